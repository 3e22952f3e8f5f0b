//! Seeded functions in LLVM IR that compute the same number on every target: `i32 @f(i32, i32, i32)`.
//!
//! A program is a tree of assignments, stores, branches and loops over a few variables, and returns a hash of those and
//! of its memory. The third argument must be the same in all threads, so that a GPU gets scalar code too.
//!
//! It is defined for every input:
//!
//! - Shift amounts and indices are masked, divisors are constants above 1, and no operation has a flag such as `nsw`.
//! - Loops count to a masked bound, and all memory is written before it is read.
//! - Floats start as small multiples of 1/4 and pass through few operations, so none is infinite, NaN or denormal. Each
//!   operation is one that IEEE 754 rounds exactly, and the sign of a zero is never observed.
//!
//! What is computed rests on the seed and the [`Features`] alone. A [`Dialect`] only changes how that is written.

use std::collections::BTreeSet;
use std::fmt;

use fastrand::Rng;

/// What a target computes without calling a library, and without an approximate reciprocal.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub vectors: bool,
    pub doubles: bool,
    pub fused_multiply_add: bool,
    /// By constants.
    pub division: bool,
}

impl Features {
    pub const ALL: Self = Self { vectors: true, doubles: true, fused_multiply_add: true, division: true };
    /// For any CPU with a multiplier and single precision.
    pub const PLAIN: Self = Self { vectors: false, doubles: false, fused_multiply_add: false, division: true };
}

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    stack_address_space: u8,
    /// An intrinsic that tells llc that a value is the same in all threads.
    make_uniform: Option<&'static str>,
}

impl Dialect {
    /// For any little-endian CPU, the host among them.
    pub const CPU: Self = Self { stack_address_space: 0, make_uniform: None };
    pub const AMDGPU: Self = Self { stack_address_space: 5, make_uniform: Some("amdgcn.readfirstlane") };
}

/// Those of one thread.
pub type Arguments = [u32; 3];

#[derive(Clone, Copy, Debug)]
pub struct Program {
    pub seed: u64,
    pub statements: usize,
    pub features: Features,
}

impl Program {
    /// A module without a triple.
    pub fn text(&self, dialect: Dialect) -> String {
        let writer = Writer {
            rng: Rng::with_seed(self.seed),
            features: self.features,
            dialect,
            lines: Vec::new(),
            declarations: BTreeSet::new(),
            names_used: 0,
            statements_left: self.statements,
            current_block: String::new(),
            variables: Vec::new(),
            arrays: Vec::new(),
        };
        writer.module()
    }

    /// Small, extreme and random numbers.
    pub fn arguments(&self, thread_count: usize) -> Vec<Arguments> {
        let mut rng = Rng::with_seed(!self.seed);
        let uniform = rng.u32(..);
        let mut number = || match rng.u8(..4) {
            0 => rng.u32(..16),
            1 => pick(&mut rng, &CONSTANTS) as u32,
            _ => rng.u32(..),
        };
        (0..thread_count).map(|_| [number(), number(), uniform]).collect()
    }
}

/// The edges of inline constants, of 8, 16 and 24 bits, and of the sign.
const CONSTANTS: [i32; 16] =
    [0, 1, 4, 64, 65, -1, -16, -17, 0xff, 0xff00, 0x7fff, 0xffff, 0xff_ffff, 0x3f80_0000, i32::MAX, i32::MIN];
const DEEPEST_NESTING: usize = 3;
const DEEPEST_EXPRESSION: usize = 2;
const VECTOR_LENGTH: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Bool,
    Byte,
    Short,
    Word,
    Long,
    Float,
    Double,
    Words,
    ShortPair,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "i1",
            Self::Byte => "i8",
            Self::Short => "i16",
            Self::Word => "i32",
            Self::Long => "i64",
            Self::Float => "float",
            Self::Double => "double",
            Self::Words => "<4 x i32>",
            Self::ShortPair => "<2 x i16>",
        })
    }
}

impl Type {
    /// As it stands in the name of an intrinsic.
    fn suffix(self) -> String {
        match self {
            Self::Float => "f32".into(),
            Self::Double => "f64".into(),
            Self::Words => "v4i32".into(),
            Self::ShortPair => "v2i16".into(),
            _ => self.to_string(),
        }
    }

    /// Of an integer type.
    fn bits(self) -> u32 {
        match self {
            Self::Byte => 8,
            Self::Short => 16,
            Self::Long => 64,
            _ => 32,
        }
    }
}

/// Displays as an operand with its type: `i32 %v7`.
#[derive(Clone, PartialEq)]
struct Value {
    kind: Type,
    name: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

fn literal(kind: Type, text: impl ToString) -> Value {
    Value { kind, name: text.to_string() }
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    // A `usize` would draw other numbers on a 32-bit host.
    choices[rng.u32(..choices.len() as u32) as usize].clone()
}

/// An `alloca` of 32-bit words.
#[derive(Clone)]
struct Array {
    name: String,
    /// A power of two.
    length: u32,
    /// This keeps it in memory, where llc would else move it to registers.
    is_volatile: bool,
}

/// The variables as they are on one way into a block.
struct Edge {
    from: String,
    variables: Vec<Value>,
}

/// The position of the variable that is computed from the third argument alone.
const UNIFORM: usize = 0;

struct Writer {
    rng: Rng,
    features: Features,
    dialect: Dialect,
    lines: Vec<String>,
    declarations: BTreeSet<String>,
    names_used: usize,
    statements_left: usize,
    current_block: String,
    /// The value that each has at the end of `lines`.
    variables: Vec<Value>,
    arrays: Vec<Array>,
}

/// Instructions.
impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn new_name(&mut self, stem: &str) -> String {
        self.names_used += 1;
        format!("{stem}{}", self.names_used)
    }

    fn instruction(&mut self, kind: Type, text: String) -> Value {
        let name = self.new_name("%v");
        self.lines.push(format!("  {name} = {text}"));
        Value { kind, name }
    }

    fn binary(&mut self, opcode: &str, left: &Value, right: &Value) -> Value {
        self.instruction(left.kind, format!("{opcode} {left}, {}", right.name))
    }

    fn with_constant(&mut self, opcode: &str, left: &Value, right: impl ToString) -> Value {
        self.binary(opcode, left, &literal(left.kind, right))
    }

    fn cast(&mut self, opcode: &str, value: &Value, kind: Type) -> Value {
        self.instruction(kind, format!("{opcode} {value} to {kind}"))
    }

    fn compare(&mut self, opcode_and_predicate: &str, left: &Value, right: &Value) -> Value {
        self.instruction(Type::Bool, format!("{opcode_and_predicate} {left}, {}", right.name))
    }

    /// For an intrinsic that is overloaded on the type of its first argument, and returns that type.
    fn intrinsic(&mut self, name: &str, arguments: &[&Value]) -> Value {
        self.call(&format!("{name}.{}", arguments[0].kind.suffix()), arguments)
    }

    fn call(&mut self, intrinsic: &str, arguments: &[&Value]) -> Value {
        let kind = arguments[0].kind;
        let types: Vec<String> = arguments.iter().map(|argument| argument.kind.to_string()).collect();
        let operands: Vec<String> = arguments.iter().map(|argument| argument.to_string()).collect();
        self.declarations.insert(format!("declare {kind} @llvm.{intrinsic}({})", types.join(", ")));
        self.instruction(kind, format!("call {kind} @llvm.{intrinsic}({})", operands.join(", ")))
    }

    /// The operand `ptr %v9` for the element at `index`, if the array is taken as one of `kind`.
    fn address(&mut self, array: &Array, kind: Type, index: &Value) -> String {
        let pointer = format!("ptr addrspace({})", self.dialect.stack_address_space);
        let name = self.new_name("%address");
        self.lines.push(format!("  {name} = getelementptr {kind}, {pointer} {}, {index}", array.name));
        format!("{pointer} {name}")
    }

    fn load(&mut self, array: &Array, kind: Type, index: &Value) -> Value {
        let address = self.address(array, kind, index);
        let opcode = if array.is_volatile { "load volatile" } else { "load" };
        self.instruction(kind, format!("{opcode} {kind}, {address}"))
    }

    fn store(&mut self, array: &Array, value: &Value, index: &Value) {
        let address = self.address(array, value.kind, index);
        let opcode = if array.is_volatile { "store volatile" } else { "store" };
        self.lines.push(format!("  {opcode} {value}, {address}"));
    }
}

/// Expressions. `depth` is how many more operations may nest.
impl Writer {
    fn variable(&mut self, kind: Type) -> Value {
        let mut candidates = self.variables.clone();
        candidates.retain(|variable| variable.kind == kind);
        self.pick(&candidates)
    }

    /// A number below `count`, which is a power of two.
    fn index(&mut self, count: u32) -> Value {
        if self.one_in(3) {
            return literal(Type::Word, self.rng.u32(..count));
        }
        let source = self.variable(Type::Word);
        self.with_constant("and", &source, count - 1)
    }

    fn word(&mut self, depth: usize) -> Value {
        if depth == 0 {
            return self.variable(Type::Word);
        }
        match self.rng.u8(..14) {
            0 => self.count_or_permute_bits(depth - 1),
            1 if self.features.division => self.divide(depth - 1),
            2 => {
                let kind = self.pick(&[Type::Byte, Type::Short]);
                let narrow = self.integer(kind, depth);
                self.extend(&narrow, Type::Word)
            }
            3 => {
                let long = self.integer(Type::Long, depth);
                let amount = self.pick(&[0, 13, 32]);
                let shifted = self.with_constant("lshr", &long, amount);
                self.cast("trunc", &shifted, Type::Word)
            }
            4 | 5 => self.word_from_float(),
            6 => self.word_from_memory(),
            7 => {
                let condition = self.condition(depth - 1);
                self.extend(&condition, Type::Word)
            }
            8 if self.features.vectors => {
                let vector = self.vector(depth);
                let index = self.index(VECTOR_LENGTH);
                self.instruction(Type::Word, format!("extractelement {vector}, {index}"))
            }
            9 if self.features.vectors => {
                let left = self.short_pair(depth - 1);
                let right = self.short_pair(depth - 1);
                let pair = self.arithmetic(&left, &right);
                self.cast("bitcast", &pair, Type::Word)
            }
            _ => self.integer_operation(Type::Word, depth),
        }
    }

    fn extend(&mut self, value: &Value, kind: Type) -> Value {
        let opcode = self.pick(&["zext", "sext"]);
        self.cast(opcode, value, kind)
    }

    fn integer(&mut self, kind: Type, depth: usize) -> Value {
        match kind {
            Type::Word => self.word(depth),
            _ if depth > 0 => self.integer_operation(kind, depth),
            Type::Long if self.one_in(2) => self.variable(Type::Long),
            Type::Long => {
                let word = self.variable(Type::Word);
                self.extend(&word, kind)
            }
            // Any byte or half of a word, which some targets can select in the instruction that reads it.
            _ => {
                let word = self.variable(Type::Word);
                let amount = kind.bits() * self.rng.u32(..32 / kind.bits());
                let shifted = self.with_constant("lshr", &word, amount);
                self.cast("trunc", &shifted, kind)
            }
        }
    }

    fn integer_or_constant(&mut self, kind: Type, depth: usize) -> Value {
        if !self.one_in(4) {
            return self.integer(kind, depth);
        }
        let number = self.pick(&CONSTANTS);
        match kind {
            Type::Byte => literal(kind, number as i8),
            Type::Short => literal(kind, number as i16),
            Type::Long => literal(kind, i64::from(number) << self.pick(&[0, 20, 32])),
            _ => literal(kind, number),
        }
    }

    fn integer_operation(&mut self, kind: Type, depth: usize) -> Value {
        let left = self.integer(kind, depth - 1);
        let right = self.integer_or_constant(kind, depth - 1);
        match self.rng.u8(..5) {
            0 => {
                let amount = self.with_constant("and", &right, kind.bits() - 1);
                let opcode = self.pick(&["shl", "lshr", "ashr"]);
                self.binary(opcode, &left, &amount)
            }
            1 => self.select(&left, &right),
            _ => self.arithmetic(&left, &right),
        }
    }

    /// For integers and vectors of them.
    fn arithmetic(&mut self, left: &Value, right: &Value) -> Value {
        if self.one_in(4) {
            let name = self.pick(&["smin", "smax", "umin", "umax"]);
            return self.intrinsic(name, &[left, right]);
        }
        let opcode = self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"]);
        self.binary(opcode, left, right)
    }

    fn select(&mut self, if_true: &Value, if_false: &Value) -> Value {
        let condition = self.condition(0);
        self.instruction(if_true.kind, format!("select {condition}, {if_true}, {if_false}"))
    }

    fn count_or_permute_bits(&mut self, depth: usize) -> Value {
        let word = self.word(depth);
        match self.rng.u8(..3) {
            0 => {
                // With `false`, these are defined for 0 and for the lowest number too.
                let name = self.pick(&["ctlz", "abs"]);
                self.intrinsic(name, &[&word, &literal(Type::Bool, false)])
            }
            1 => {
                let name = self.pick(&["ctpop", "bswap", "bitreverse"]);
                self.intrinsic(name, &[&word])
            }
            _ => {
                let low = self.word(depth);
                let amount = self.index(32);
                let name = self.pick(&["fshl", "fshr"]);
                self.intrinsic(name, &[&word, &low, &amount])
            }
        }
    }

    /// By a constant, since a GPU divides by a variable with an approximate reciprocal.
    fn divide(&mut self, depth: usize) -> Value {
        let dividend = self.word(depth);
        let opcode = self.pick(&["udiv", "sdiv", "urem", "srem"]);
        let divisor = self.pick(&[3, 8, 11, 641]);
        self.with_constant(opcode, &dividend, divisor)
    }

    fn word_from_memory(&mut self) -> Value {
        let (array, kind, index) = self.element();
        let loaded = self.load(&array, kind, &index);
        if kind == Type::Word { loaded } else { self.extend(&loaded, Type::Word) }
    }

    fn element(&mut self) -> (Array, Type, Value) {
        let array = pick(&mut self.rng, &self.arrays);
        let kind = self.pick(&[Type::Word, Type::Word, Type::Short, Type::Byte]);
        let index = self.index(array.length * 32 / kind.bits());
        (array, kind, index)
    }

    fn short_pair(&mut self, depth: usize) -> Value {
        let word = self.word(depth);
        self.cast("bitcast", &word, Type::ShortPair)
    }

    fn vector(&mut self, depth: usize) -> Value {
        if depth == 0 {
            return self.variable(Type::Words);
        }
        let vector = self.vector(depth - 1);
        if self.one_in(2) {
            let element = self.word(depth - 1);
            let index = self.index(VECTOR_LENGTH);
            return self.instruction(Type::Words, format!("insertelement {vector}, {element}, {index}"));
        }
        let other = self.variable(Type::Words);
        let mask: Vec<String> = (0..VECTOR_LENGTH).map(|_| format!("i32 {}", self.rng.u32(..8))).collect();
        let shuffle = format!("shufflevector {vector}, {other}, {} <{}>", Type::Words, mask.join(", "));
        let shuffled = self.instruction(Type::Words, shuffle);
        self.arithmetic(&vector, &shuffled)
    }

    /// A multiple of 1/4 of at most 2^13.
    fn small_float(&mut self) -> Value {
        let short = self.integer(Type::Short, 0);
        let whole = self.cast("sitofp", &short, Type::Float);
        self.with_constant("fmul", &whole, "0.25")
    }

    /// At a depth of 2 it is below 2^56, and no nearer to 0 than 2^-8 unless it is 0.
    fn float(&mut self, kind: Type, depth: usize) -> Value {
        if depth == 0 {
            let single = if self.one_in(2) { self.variable(Type::Float) } else { self.small_float() };
            return if kind == Type::Double { self.cast("fpext", &single, kind) } else { single };
        }
        let mut left = self.float(kind, depth - 1);
        if self.one_in(4) {
            left = self.intrinsic("fabs", &[&left]);
        }
        if self.one_in(4) {
            left = self.instruction(kind, format!("fneg {left}"));
        }
        let right = if self.one_in(4) {
            literal(kind, self.pick(&["0.5", "1.0", "-2.0", "4.0", "100.25"]))
        } else {
            self.float(kind, depth - 1)
        };
        match self.rng.u8(..7) {
            0 => self.select(&left, &right),
            1 => {
                let name = self.pick(&["minnum", "maxnum"]);
                self.intrinsic(name, &[&left, &right])
            }
            2 if self.features.fused_multiply_add => {
                let addend = self.float(kind, 0);
                self.intrinsic("fma", &[&left, &right, &addend])
            }
            _ => {
                let opcode = self.pick(&["fadd", "fsub", "fmul"]);
                self.binary(opcode, &left, &right)
            }
        }
    }

    fn word_from_float(&mut self) -> Value {
        let depth = self.pick(&[1, DEEPEST_EXPRESSION]);
        let float = if self.features.doubles && self.one_in(3) {
            let double = self.float(Type::Double, depth);
            self.cast("fptrunc", &double, Type::Float)
        } else {
            self.float(Type::Float, depth)
        };
        if self.one_in(2) {
            return self.bits_of(&float);
        }
        let below = self.intrinsic("minnum", &[&float, &literal(Type::Float, "1.0e9")]);
        let within = self.intrinsic("maxnum", &[&below, &literal(Type::Float, "-1.0e9")]);
        self.cast("fptosi", &within, Type::Word)
    }

    fn bits_of(&mut self, float: &Value) -> Value {
        // `minnum` may give either zero, and this makes both +0.
        let without_negative_zero = self.with_constant("fadd", float, "0.0");
        self.cast("bitcast", &without_negative_zero, Type::Word)
    }

    fn condition(&mut self, depth: usize) -> Value {
        match self.rng.u8(..8) {
            0 if depth > 0 => {
                let left = self.condition(depth - 1);
                let right = self.condition(depth - 1);
                let opcode = self.pick(&["and", "or", "xor"]);
                self.binary(opcode, &left, &right)
            }
            1 => {
                let left = self.float(Type::Float, 0);
                let right = self.small_float();
                let opcode = self.pick(&["fcmp olt", "fcmp oge", "fcmp ugt", "fcmp ule"]);
                self.compare(opcode, &left, &right)
            }
            2 | 3 => {
                let kind = self.pick(&[Type::Short, Type::Word, Type::Word, Type::Long]);
                let left = self.integer(kind, 0);
                let right = self.integer(kind, 0);
                let opcode = self.pick(&["icmp ult", "icmp uge", "icmp slt", "icmp sgt"]);
                self.compare(opcode, &left, &right)
            }
            // Random numbers are never equal, and single bits often are.
            _ => {
                let word = self.variable(Type::Word);
                let mask = 1 << self.rng.u8(..12);
                let bit = self.with_constant("and", &word, mask);
                let opcode = self.pick(&["icmp eq", "icmp ne"]);
                self.compare(opcode, &bit, &literal(Type::Word, 0))
            }
        }
    }
}

/// Statements. `nesting` is the number of branches and loops around them.
impl Writer {
    fn statements(&mut self, nesting: usize) {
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
    fn assign(&mut self) {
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

    fn start_block(&mut self, label: &str) {
        self.lines.push(format!("{label}:"));
        self.current_block = label.into();
    }

    fn edge(&self) -> Edge {
        Edge { from: self.current_block.clone(), variables: self.variables.clone() }
    }

    fn jump(&mut self, label: &str) -> Edge {
        self.lines.push(format!("  br label %{label}"));
        self.edge()
    }

    fn jump_if(&mut self, condition: &Value, if_true: &str, if_false: &str) -> Edge {
        self.lines.push(format!("  br {condition}, label %{if_true}, label %{if_false}"));
        self.edge()
    }

    fn join(&mut self, label: &str, edges: &[Edge]) {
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

    fn branch(&mut self, nesting: usize) {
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
    fn repeat(&mut self, nesting: usize) {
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

fn phi(edges: &[Edge], position: usize) -> String {
    let incoming: Vec<String> =
        edges.iter().map(|edge| format!("[{}, %{}]", edge.variables[position].name, edge.from)).collect();
    format!("phi {} {}", edges[0].variables[position].kind, incoming.join(", "))
}

/// The function around the statements.
impl Writer {
    fn module(mut self) -> String {
        self.lines.push("define i32 @f(i32 %first, i32 %second, i32 %third) nounwind {".into());
        self.start_block("entry");
        self.allocate_arrays();
        self.define_variables();
        self.fill_arrays();
        while self.statements_left > 0 {
            self.statements(0);
        }
        let result = self.hash_of_everything();
        self.lines.push(format!("  ret {result}\n}}"));
        self.lines.extend(self.declarations);
        self.lines.join("\n") + "\n"
    }

    fn allocate_arrays(&mut self) {
        let space = self.dialect.stack_address_space;
        for length in [1, self.pick(&[2, 4, 8])] {
            let array = Array { name: self.new_name("%array"), length, is_volatile: self.one_in(3) };
            let kind = if length == 1 { "i32".into() } else { format!("[{length} x i32]") };
            self.lines.push(format!("  {} = alloca {kind}, align 4, addrspace({space})", array.name));
            self.arrays.push(array);
        }
    }

    fn define_variables(&mut self) {
        let first = literal(Type::Word, "%first");
        let second = literal(Type::Word, "%second");
        let mut uniform = literal(Type::Word, "%third");
        if let Some(intrinsic) = self.dialect.make_uniform {
            uniform = self.call(intrinsic, &[&uniform]);
        }
        let sum = self.binary("add", &first, &uniform);
        let difference = self.binary("sub", &second, &first);
        let long = self.cast("sext", &second, Type::Long);
        self.variables = vec![uniform, first, second, sum, difference, long];

        let float = self.small_float();
        self.variables.push(float);
        if self.features.vectors {
            let start = literal(Type::Words, "<i32 1, i32 -2, i32 300, i32 70000>");
            let element = self.variable(Type::Word);
            let vector = self.instruction(Type::Words, format!("insertelement {start}, {element}, i32 1"));
            self.variables.push(vector);
        }
    }

    fn fill_arrays(&mut self) {
        for array in self.arrays.clone() {
            for index in 0..array.length {
                let value = self.integer_or_constant(Type::Word, 0);
                self.store(&array, &value, &literal(Type::Word, index));
            }
        }
    }

    fn hash_of_everything(&mut self) -> Value {
        let mut words = Vec::new();
        for variable in self.variables.clone() {
            words.extend(self.words_of(variable));
        }
        for array in self.arrays.clone() {
            for index in 0..array.length {
                words.push(self.load(&array, Type::Word, &literal(Type::Word, index)));
            }
        }
        // Each step can be undone, so a single wrong word always changes the hash.
        let mut hash = literal(Type::Word, 1);
        for word in words {
            let scaled = self.with_constant("mul", &hash, 0x0100_0193);
            hash = self.binary("xor", &scaled, &word);
        }
        hash
    }

    fn words_of(&mut self, value: Value) -> Vec<Value> {
        match value.kind {
            Type::Long => {
                let high = self.with_constant("lshr", &value, 32);
                vec![self.cast("trunc", &value, Type::Word), self.cast("trunc", &high, Type::Word)]
            }
            Type::Float => vec![self.bits_of(&value)],
            Type::Words => (0..VECTOR_LENGTH)
                .map(|index| self.instruction(Type::Word, format!("extractelement {value}, i32 {index}")))
                .collect(),
            _ => vec![value],
        }
    }
}
