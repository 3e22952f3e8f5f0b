//! Sets of lanes across all the variables of a function.

use index_vec::{IndexVec, index_vec};

use super::access::Var;
use crate::target::LaneMask;

/// Sorted by variable, without empty masks.
pub type LaneSet = Vec<(Var, LaneMask)>;

pub fn lanes_in(set: &[(Var, LaneMask)], var: Var) -> LaneMask {
    match set.binary_search_by_key(&var, |&(own, _)| own) {
        Ok(position) => set[position].1,
        Err(_) => LaneMask::NONE,
    }
}

/// A lane set that is quick to change and to empty, for walking through a block.
pub struct WorkingSet {
    lanes: IndexVec<Var, LaneMask>,
    /// Every variable that has a lane, and some that had.
    touched: Vec<Var>,
}

impl WorkingSet {
    pub fn new(var_count: usize) -> Self {
        Self { lanes: index_vec![LaneMask::NONE; var_count], touched: Vec::new() }
    }

    pub fn get(&self, var: Var) -> LaneMask {
        self.lanes[var]
    }

    pub fn set(&mut self, var: Var, lanes: LaneMask) {
        if self.lanes[var].is_empty() && lanes.any() {
            self.touched.push(var);
        }
        self.lanes[var] = lanes;
    }

    pub fn add(&mut self, var: Var, lanes: LaneMask) {
        self.set(var, self.lanes[var] | lanes);
    }

    pub fn add_all(&mut self, set: &[(Var, LaneMask)]) {
        for &(var, lanes) in set {
            self.add(var, lanes);
        }
    }

    pub fn clear(&mut self) {
        for var in self.touched.drain(..) {
            self.lanes[var] = LaneMask::NONE;
        }
    }

    /// Gives what it holds, and leaves it empty.
    pub fn take(&mut self) -> LaneSet {
        let mut set = LaneSet::new();
        for var in self.touched.drain(..) {
            let lanes = std::mem::take(&mut self.lanes[var]);
            if lanes.any() {
                set.push((var, lanes));
            }
        }
        set.sort_unstable_by_key(|&(var, _)| var);
        set
    }
}
