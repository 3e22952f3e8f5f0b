//! Writes expressions. `depth` is how many more operations may nest.

use super::*;

impl Writer {
    pub(super) fn variable(&mut self, kind: Type) -> Value {
        let mut candidates = self.variables.clone();
        candidates.retain(|variable| variable.kind == kind);
        self.pick(&candidates)
    }

    /// A number below `count`, which is a power of two.
    pub(super) fn index(&mut self, count: u32) -> Value {
        if self.one_in(3) {
            return literal(Type::Word, self.rng.u32(..count));
        }
        let source = self.variable(Type::Word);
        self.with_constant("and", &source, count - 1)
    }

    pub(super) fn word(&mut self, depth: usize) -> Value {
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

    pub(super) fn extend(&mut self, value: &Value, kind: Type) -> Value {
        let opcode = self.pick(&["zext", "sext"]);
        self.cast(opcode, value, kind)
    }

    pub(super) fn integer(&mut self, kind: Type, depth: usize) -> Value {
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

    pub(super) fn integer_or_constant(&mut self, kind: Type, depth: usize) -> Value {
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

    pub(super) fn integer_operation(&mut self, kind: Type, depth: usize) -> Value {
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
    pub(super) fn arithmetic(&mut self, left: &Value, right: &Value) -> Value {
        if self.one_in(4) {
            let name = self.pick(&["smin", "smax", "umin", "umax"]);
            return self.intrinsic(name, &[left, right]);
        }
        let opcode = self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"]);
        self.binary(opcode, left, right)
    }

    pub(super) fn select(&mut self, if_true: &Value, if_false: &Value) -> Value {
        let condition = self.condition(0);
        self.instruction(if_true.kind, format!("select {condition}, {if_true}, {if_false}"))
    }

    pub(super) fn count_or_permute_bits(&mut self, depth: usize) -> Value {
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
    pub(super) fn divide(&mut self, depth: usize) -> Value {
        let dividend = self.word(depth);
        let opcode = self.pick(&["udiv", "sdiv", "urem", "srem"]);
        let divisor = self.pick(&[3, 8, 11, 641]);
        self.with_constant(opcode, &dividend, divisor)
    }

    pub(super) fn word_from_memory(&mut self) -> Value {
        let (array, kind, index) = self.element();
        let loaded = self.load(&array, kind, &index);
        if kind == Type::Word { loaded } else { self.extend(&loaded, Type::Word) }
    }

    pub(super) fn element(&mut self) -> (Array, Type, Value) {
        let array = pick(&mut self.rng, &self.arrays);
        let kind = self.pick(&[Type::Word, Type::Word, Type::Short, Type::Byte]);
        let index = self.index(array.length * 32 / kind.bits());
        (array, kind, index)
    }

    pub(super) fn short_pair(&mut self, depth: usize) -> Value {
        let word = self.word(depth);
        self.cast("bitcast", &word, Type::ShortPair)
    }

    pub(super) fn vector(&mut self, depth: usize) -> Value {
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
    pub(super) fn small_float(&mut self) -> Value {
        let short = self.integer(Type::Short, 0);
        let whole = self.cast("sitofp", &short, Type::Float);
        self.with_constant("fmul", &whole, "0.25")
    }

    /// At a depth of 2 it is below 2^56, and no nearer to 0 than 2^-8 unless it is 0.
    pub(super) fn float(&mut self, kind: Type, depth: usize) -> Value {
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

    pub(super) fn word_from_float(&mut self) -> Value {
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

    pub(super) fn bits_of(&mut self, float: &Value) -> Value {
        // `minnum` may give either zero, and this makes both +0.
        let without_negative_zero = self.with_constant("fadd", float, "0.0");
        self.cast("bitcast", &without_negative_zero, Type::Word)
    }

    pub(super) fn condition(&mut self, depth: usize) -> Value {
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
