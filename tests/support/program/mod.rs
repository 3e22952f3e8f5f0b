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

mod expressions;
mod statements;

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
