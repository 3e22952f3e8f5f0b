//! Writes statements. `nesting` is the number of branches and loops around them.

use super::*;

impl Writer {
    pub(super) fn statements(&mut self, nesting: usize) {
        for _ in 0..self.rng.u8(1..=3) {
            self.statements_left = self.statements_left.saturating_sub(1);
            let may_nest = nesting < DEEPEST_NESTING && self.statements_left > 0;
            match self.rng.u8(..10) {
                0 | 1 if may_nest => self.branch(nesting + 1),
                2 if may_nest => self.repeat(nesting + 1),
                3 => {
                    let (array, kind, index) = self.element();
                    let value = self.integer(kind, 1);
                    self.store(&array, &value, &index);
                }
                _ => self.assign(),
            }
        }
    }

    /// An integer keeps a trace of its old value, so that an early mistake still shows in the result.
    pub(super) fn assign(&mut self) {
        let position = self.rng.u32(..self.variables.len() as u32) as usize;
        let old = self.variables[position].clone();
        let change = match old.kind {
            Type::Float => {
                let new = self.small_float();
                self.variables[position] = self.select(&new, &old);
                return;
            }
            // This is uniform as long as no divergent branch is around it.
            _ if position == UNIFORM => {
                let amount = self.rng.u8(1..16);
                let shifted = self.with_constant("lshr", &old, amount);
                let operand = literal(Type::Word, self.pick(&CONSTANTS));
                self.arithmetic(&shifted, &operand)
            }
            Type::Words => self.vector(DEEPEST_EXPRESSION),
            kind => self.integer(kind, DEEPEST_EXPRESSION),
        };
        let opcode = self.pick(&["add", "sub", "xor"]);
        self.variables[position] = self.binary(opcode, &old, &change);
    }

    pub(super) fn start_block(&mut self, label: &str) {
        self.lines.push(format!("{label}:"));
        self.current_block = label.into();
    }

    pub(super) fn edge(&self) -> Edge {
        Edge { from: self.current_block.clone(), variables: self.variables.clone() }
    }

    pub(super) fn jump(&mut self, label: &str) -> Edge {
        self.lines.push(format!("  br label %{label}"));
        self.edge()
    }

    pub(super) fn jump_if(&mut self, condition: &Value, if_true: &str, if_false: &str) -> Edge {
        self.lines.push(format!("  br {condition}, label %{if_true}, label %{if_false}"));
        self.edge()
    }

    pub(super) fn join(&mut self, label: &str, edges: &[Edge]) {
        self.start_block(label);
        for position in 0..self.variables.len() {
            let first = &edges[0].variables[position];
            self.variables[position] = if edges.iter().all(|edge| edge.variables[position] == *first) {
                first.clone()
            } else {
                self.instruction(first.kind, phi(edges, position))
            };
        }
    }

    pub(super) fn branch(&mut self, nesting: usize) {
        let then_label = self.new_name("then");
        let else_label = self.new_name("else");
        let end_label = self.new_name("end");
        let has_else = self.one_in(2);
        let condition = self.condition(1);
        let before = self.jump_if(&condition, &then_label, if has_else { &else_label } else { &end_label });

        self.start_block(&then_label);
        self.statements(nesting);
        let taken = self.jump(&end_label);

        let mut not_taken = before;
        if has_else {
            self.start_block(&else_label);
            self.variables = not_taken.variables;
            self.statements(nesting);
            not_taken = self.jump(&end_label);
        }
        self.join(&end_label, &[taken, not_taken]);
    }

    /// A loop of one to four rounds, which may have a second way out.
    pub(super) fn repeat(&mut self, nesting: usize) {
        let header_label = self.new_name("loop");
        let end_label = self.new_name("end");
        let last_round = self.index(4);
        let entry = self.jump(&header_label);

        // The PHIs get their names now, and their lines once the values from the back edge are known.
        self.start_block(&header_label);
        let first_phi = self.lines.len();
        let round = Value { kind: Type::Word, name: self.new_name("%round") };
        for position in 0..self.variables.len() {
            self.variables[position].name = self.new_name("%carried");
        }
        let carried = self.variables.clone();

        let mut exits = Vec::new();
        self.statements(nesting);
        if self.one_in(2) {
            let rest_label = self.new_name("rest");
            let leaves = self.condition(0);
            exits.push(self.jump_if(&leaves, &end_label, &rest_label));
            self.start_block(&rest_label);
            self.statements(nesting);
        }
        let next_round = self.with_constant("add", &round, 1);
        let goes_on = self.compare("icmp ult", &round, &last_round);
        exits.push(self.jump_if(&goes_on, &header_label, &end_label));

        let back = self.edge();
        let mut phis =
            vec![format!("  {} = phi i32 [0, %{}], [{}, %{}]", round.name, entry.from, next_round.name, back.from)];
        let edges = [entry, back];
        for (position, variable) in carried.iter().enumerate() {
            phis.push(format!("  {} = {}", variable.name, phi(&edges, position)));
        }
        self.lines.splice(first_phi..first_phi, phis);
        self.join(&end_label, &exits);
    }
}

pub(super) fn phi(edges: &[Edge], position: usize) -> String {
    let incoming: Vec<String> =
        edges.iter().map(|edge| format!("[{}, %{}]", edge.variables[position].name, edge.from)).collect();
    format!("phi {} {}", edges[0].variables[position].kind, incoming.join(", "))
}
