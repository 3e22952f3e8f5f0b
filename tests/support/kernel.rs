//! Seeded AMDGPU functions in LLVM IR, with nested branches and loops around a tuple. They use no pointers, so that
//! every LLVM version reads them.

use std::fmt::Write;

use fastrand::Rng;

const TUPLE: &str = "<8 x i32>";
const DEEPEST: usize = 4;

struct Writer {
    rng: Rng,
    text: String,
    names: usize,
    statements_left: usize,
    /// 0 gives a single block.
    deepest: usize,
    block: String,
}

pub fn module(seed: u64, functions: usize, statements: usize) -> String {
    generate(seed, functions, statements, DEEPEST)
}

pub fn straight_line(seed: u64, statements: usize) -> String {
    generate(seed, 1, statements, 0)
}

fn generate(seed: u64, functions: usize, statements: usize, deepest: usize) -> String {
    let text = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s\n".to_owned();
    let mut writer =
        Writer { rng: Rng::with_seed(seed), text, names: 0, statements_left: 0, deepest, block: String::new() };
    for number in 0..functions {
        writer.line(format!("define void @kernel{number}() {{"));
        writer.statements_left = statements;
        let entry = writer.name();
        writer.enter(&entry);
        let mut tuple = writer.opaque(TUPLE, 'v');
        while writer.statements_left > 0 {
            tuple = writer.statement(tuple, 0);
        }
        writer.line(format!("call void asm sideeffect \"; take $0\", \"v\"({TUPLE} {tuple})\nret void\n}}"));
    }
    writer.text
}

impl Writer {
    fn line(&mut self, text: String) {
        writeln!(self.text, "{text}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%n{}", self.names)
    }

    fn enter(&mut self, label: &str) {
        self.block = label.into();
        self.line(format!("{}:", &label[1..]));
    }

    fn value(&mut self, expression: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {expression}"));
        name
    }

    fn opaque(&mut self, kind: &str, bank: char) -> String {
        self.value(format!("call {kind} asm sideeffect \"; give $0\", \"={bank}\"()"))
    }

    /// Three in four differ between threads.
    fn condition(&mut self) -> String {
        let (bank, limit) = (if self.rng.u8(..4) == 0 { 's' } else { 'v' }, self.rng.u8(1..64));
        let number = self.opaque("i32", bank);
        self.value(format!("icmp ugt i32 {number}, {limit}"))
    }

    fn sequence(&mut self, tuple: String, depth: usize) -> String {
        // An effect keeps a short arm from becoming a select.
        self.line("call void asm sideeffect \"; arm\", \"\"()".into());
        (0..self.rng.u8(1..4)).fold(tuple, |tuple, _| self.statement(tuple, depth))
    }

    fn statement(&mut self, tuple: String, depth: usize) -> String {
        self.statements_left = self.statements_left.saturating_sub(1);
        match self.rng.u8(..10) {
            kind @ 0..4 if depth < self.deepest && self.statements_left > 0 => self.branch(tuple, depth + 1, kind < 2),
            4 | 5 if depth < self.deepest && self.statements_left > 0 => self.repeat(tuple, depth + 1),
            _ => {
                let [a, b, to] = [(); 3].map(|()| self.rng.u8(..8));
                let [a, b] = [a, b].map(|lane| self.value(format!("extractelement {TUPLE} {tuple}, i32 {lane}")));
                let (opcode, salt) = (["add", "mul", "sub"][self.rng.usize(..3)], self.rng.u8(1..60));
                let mixed = self.value(format!("xor i32 {a}, {salt}"));
                let result = self.value(format!("{opcode} i32 {mixed}, {b}"));
                self.value(format!("insertelement {TUPLE} {tuple}, i32 {result}, i32 {to}"))
            }
        }
    }

    fn branch(&mut self, tuple: String, depth: usize, has_else: bool) -> String {
        let (condition, [then, otherwise, join]) = (self.condition(), [(); 3].map(|()| self.name()));
        self.line(format!("br i1 {condition}, label {then}, label {}", if has_else { &otherwise } else { &join }));
        let mut incoming = if has_else { Vec::new() } else { vec![format!("[{tuple}, {}]", self.block)] };
        for arm in [then, otherwise].iter().take(1 + usize::from(has_else)) {
            self.enter(arm);
            let result = self.sequence(tuple.clone(), depth);
            incoming.push(format!("[{result}, {}]", self.block));
            self.line(format!("br label {join}"));
        }
        self.enter(&join);
        self.value(format!("phi {TUPLE} {}", incoming.join(", ")))
    }

    fn repeat(&mut self, tuple: String, depth: usize) -> String {
        let (before, [head, latch, exit, next]) = (self.block.clone(), [(); 4].map(|()| self.name()));
        self.line(format!("br label {head}"));
        self.enter(&head);
        let carried = self.value(format!("phi {TUPLE} [{tuple}, {before}], [{next}, {latch}]"));
        let result = self.sequence(carried, depth);
        self.line(format!("br label {latch}"));
        self.enter(&latch);
        self.line(format!("{next} = bitcast {TUPLE} {result} to {TUPLE}"));
        let condition = self.condition();
        self.line(format!("br i1 {condition}, label {head}, label {exit}"));
        self.enter(&exit);
        next
    }
}
