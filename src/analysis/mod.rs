//! Pure functions of one [`Function`]: lane liveness, the exec mask, def-use chains, pressure and waits.

mod access;
mod cells;
mod def_use;
mod entry;
pub mod exec;
mod holes;
mod lane_set;
mod liveness;
mod moves;
mod passing;
mod pressure;
mod slots;
mod unnamed;
pub mod waits;

use std::sync::{Arc, OnceLock};

pub use cells::Cell;
pub use holes::{Holes, VacantRead};
pub use liveness::Liveness;
pub use moves::{Moves, Source, Transfer};
pub use passing::passed_on;
pub use pressure::{Pressure, Pressures, Share};
pub use slots::SpillCounts;

use crate::mir::{Cfg, Function};
use exec::Exec;
use waits::Waits;

/// A function with its analyses, each computed when it is first asked for.
pub struct Analysed {
    pub function: Arc<Function>,
    cfg: OnceLock<Cfg>,
    moves: OnceLock<Moves>,
    liveness: OnceLock<Liveness>,
    exec: OnceLock<Option<Exec>>,
    pressures: OnceLock<Pressures>,
    waits: OnceLock<Option<Waits>>,
}

impl Analysed {
    pub fn new(function: Arc<Function>) -> Self {
        Self {
            function,
            cfg: OnceLock::new(),
            moves: OnceLock::new(),
            liveness: OnceLock::new(),
            exec: OnceLock::new(),
            pressures: OnceLock::new(),
            waits: OnceLock::new(),
        }
    }

    pub fn cfg(&self) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::new(&self.function))
    }

    pub fn moves(&self) -> &Moves {
        self.moves.get_or_init(|| Moves::new(&self.function))
    }

    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::new(&self.function, self.cfg(), self.moves()))
    }

    /// `None` on targets without an exec mask.
    pub fn exec(&self) -> Option<&Exec> {
        self.exec.get_or_init(|| Some(Exec::new(self, self.function.target.wave?))).as_ref()
    }

    #[cfg(test)]
    pub fn has_computed_exec(&self) -> bool {
        self.exec.get().is_some()
    }

    pub fn pressures(&self) -> &Pressures {
        self.pressures.get_or_init(|| Pressures::new(&self.function, self.liveness()))
    }

    /// `None` on a target without counters, and where the processor is not known.
    pub fn waits(&self) -> Option<&Waits> {
        self.waits.get_or_init(|| Waits::new(&self.function, self.cfg())).as_ref()
    }
}

#[cfg(test)]
pub fn analysed(body: &str) -> Analysed {
    Analysed::new(Arc::new(crate::mir::testing::function(body)))
}
