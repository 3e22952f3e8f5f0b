//! Seeded AMDGPU functions in LLVM IR, with nested branches and loops around a tuple. They use no pointers, so that
//! every LLVM version reads them.

use std::fmt::Write;

use fastrand::Rng;

const TUPLE: &str = "<8 x i32>";
const LANES: u8 = 8;
const DEEPEST: usize = 4;

/// Each statement takes the tuple, and gives the name of its next value.
struct Writer {
    rng: Rng,
    text: String,
    names_used: usize,
    statements_left: usize,
    /// 0 gives a single block.
    deepest: usize,
    current_block: String,
    /// For every branch and loop so far, whether threads take it differently.
    is_divergent: Vec<bool>,
    /// The positions in `is_divergent` of those around the current block.
    open_regions: Vec<usize>,
    /// For each mark, the regions around it. `None` if no marks are wanted.
    marks: Option<Vec<Vec<usize>>>,
}

pub fn module(seed: u64, functions: usize, statements: usize) -> String {
    Writer::new(seed, DEEPEST).functions(functions, statements).text
}

pub fn straight_line(seed: u64, statements: usize) -> String {
    Writer::new(seed, 0).functions(1, statements).text
}

/// As [`module`], with the inline assembly `; mark N` after each statement. Also gives the depth of each mark, which is
/// the number of divergent branches and loops around it.
pub fn marked_module(seed: u64, functions: usize, statements: usize) -> (String, Vec<usize>) {
    let writer = Writer { marks: Some(Vec::new()), ..Writer::new(seed, DEEPEST) }.functions(functions, statements);
    let mut depths = Vec::new();
    for enclosing in writer.marks.unwrap() {
        depths.push(enclosing.into_iter().filter(|&region| writer.is_divergent[region]).count());
    }
    (writer.text, depths)
}

impl Writer {
    fn new(seed: u64, deepest: usize) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            text: "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s\n".to_owned(),
            names_used: 0,
            statements_left: 0,
            deepest,
            current_block: String::new(),
            is_divergent: Vec::new(),
            open_regions: Vec::new(),
            marks: None,
        }
    }

    fn functions(mut self, count: usize, statements: usize) -> Self {
        for number in 0..count {
            self.function(number, statements);
        }
        self
    }

    fn line(&mut self, text: String) {
        writeln!(self.text, "{text}").unwrap();
    }

    fn new_name(&mut self) -> String {
        self.names_used += 1;
        format!("%n{}", self.names_used)
    }

    fn enter_block(&mut self, label: &str) {
        self.current_block = label.into();
        self.line(format!("{}:", label.trim_start_matches('%')));
    }

    fn value(&mut self, expression: String) -> String {
        let name = self.new_name();
        self.line(format!("{name} = {expression}"));
        name
    }

    /// A value that llc knows nothing about, in a scalar (`s`) or vector (`v`) register.
    fn opaque(&mut self, ty: &str, bank: char) -> String {
        self.value(format!("call {ty} asm sideeffect \"; give $0\", \"={bank}\"()"))
    }

    fn function(&mut self, number: usize, statements: usize) {
        self.line(format!("define void @kernel{number}() {{"));
        self.statements_left = statements;
        let entry = self.new_name();
        self.enter_block(&entry);
        let mut tuple = self.opaque(TUPLE, 'v');
        while self.statements_left > 0 {
            tuple = self.statement(&tuple, 0);
        }
        self.line(format!("call void asm sideeffect \"; take $0\", \"v\"({TUPLE} {tuple})\nret void\n}}"));
    }

    fn mark(&mut self) {
        let Some(marks) = &mut self.marks else { return };
        let number = marks.len();
        marks.push(self.open_regions.clone());
        self.line(format!("call void asm sideeffect \"; mark {number}\", \"\"()"));
    }

    /// Writes a branch or a loop.
    fn region(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        self.open_regions.push(self.is_divergent.len());
        // A loop's condition is only drawn after its body.
        self.is_divergent.push(false);
        let result = write(self);
        self.open_regions.pop();
        result
    }

    /// That of the innermost open region. Three in four differ between threads.
    fn condition(&mut self) -> String {
        let is_divergent = self.rng.u8(..4) != 0;
        self.is_divergent[*self.open_regions.last().unwrap()] = is_divergent;
        let bank = if is_divergent { 'v' } else { 's' };
        let limit = self.rng.u8(1..64);
        let number = self.opaque("i32", bank);
        self.value(format!("icmp ugt i32 {number}, {limit}"))
    }

    fn sequence(&mut self, tuple: &str, depth: usize) -> String {
        // An effect keeps a short arm from becoming a select.
        self.line("call void asm sideeffect \"; arm\", \"\"()".into());
        let mut tuple = tuple.to_owned();
        for _ in 0..self.rng.u8(1..4) {
            tuple = self.statement(&tuple, depth);
        }
        tuple
    }

    fn statement(&mut self, tuple: &str, depth: usize) -> String {
        self.statements_left = self.statements_left.saturating_sub(1);
        let may_nest = depth < self.deepest && self.statements_left > 0;
        let result = match self.rng.u8(..10) {
            0 | 1 if may_nest => self.region(|writer| writer.if_else(tuple, depth + 1)),
            2 | 3 if may_nest => self.region(|writer| writer.if_alone(tuple, depth + 1)),
            4 | 5 if may_nest => self.region(|writer| writer.do_while(tuple, depth + 1)),
            _ => self.arithmetic(tuple),
        };
        self.mark();
        result
    }

    /// Computes one lane from two.
    fn arithmetic(&mut self, tuple: &str) -> String {
        let left_lane = self.rng.u8(..LANES);
        let right_lane = self.rng.u8(..LANES);
        let result_lane = self.rng.u8(..LANES);
        let opcode = ["add", "mul", "sub"][self.rng.usize(..3)];
        let salt = self.rng.u8(1..60);
        let left = self.value(format!("extractelement {TUPLE} {tuple}, i32 {left_lane}"));
        let right = self.value(format!("extractelement {TUPLE} {tuple}, i32 {right_lane}"));
        let salted = self.value(format!("xor i32 {left}, {salt}"));
        let result = self.value(format!("{opcode} i32 {salted}, {right}"));
        self.value(format!("insertelement {TUPLE} {tuple}, i32 {result}, i32 {result_lane}"))
    }

    fn if_else(&mut self, tuple: &str, depth: usize) -> String {
        let condition = self.condition();
        let then = self.new_name();
        let otherwise = self.new_name();
        let join = self.new_name();
        self.line(format!("br i1 {condition}, label {then}, label {otherwise}"));
        let from_then = self.arm(&then, &join, tuple, depth);
        let from_otherwise = self.arm(&otherwise, &join, tuple, depth);
        self.enter_block(&join);
        self.value(format!("phi {TUPLE} {from_then}, {from_otherwise}"))
    }

    fn if_alone(&mut self, tuple: &str, depth: usize) -> String {
        let condition = self.condition();
        let then = self.new_name();
        let join = self.new_name();
        self.line(format!("br i1 {condition}, label {then}, label {join}"));
        let from_above = format!("[{tuple}, {}]", self.current_block);
        let from_then = self.arm(&then, &join, tuple, depth);
        self.enter_block(&join);
        self.value(format!("phi {TUPLE} {from_above}, {from_then}"))
    }

    /// Gives the arm's entry in the phi at `join`.
    fn arm(&mut self, label: &str, join: &str, tuple: &str, depth: usize) -> String {
        self.enter_block(label);
        let result = self.sequence(tuple, depth);
        self.line(format!("br label {join}"));
        format!("[{result}, {}]", self.current_block)
    }

    fn do_while(&mut self, tuple: &str, depth: usize) -> String {
        let above = self.current_block.clone();
        let head = self.new_name();
        let latch = self.new_name();
        let exit = self.new_name();
        let next = self.new_name();
        self.line(format!("br label {head}"));
        self.enter_block(&head);
        let carried = self.value(format!("phi {TUPLE} [{tuple}, {above}], [{next}, {latch}]"));
        let result = self.sequence(&carried, depth);
        self.line(format!("br label {latch}"));
        self.enter_block(&latch);
        // The phi needed a name for the result before it was known.
        self.line(format!("{next} = bitcast {TUPLE} {result} to {TUPLE}"));
        let condition = self.condition();
        self.line(format!("br i1 {condition}, label {head}, label {exit}"));
        self.enter_block(&exit);
        next
    }
}
