//! An X86 instruction, with its name taken apart and the five operands of an address as one.

use crate::target::meaning::{Arg, Code, IntOp, Place, Site, Temp};
use crate::target::x86::opcodes::{stem_and_form, without_avx_letters};

/// The flags of a symbol that stand for the place that holds its address.
const ENTRIES: [&str; 9] =
    ["gotpcrel", "gottpoff", "gotntpoff", "indntpoff", "dllimport", "coffstub", "nonlazy", "tlvp", "x86-got,"];

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Plain(&'a Arg),
    /// A base, a scale, an index, a displacement and a segment.
    Memory(&'a [Arg]),
}

pub struct Instruction<'a> {
    pub site: &'a Site<'a>,
    /// The capitals and digits that it starts with: `ADD32` of `LOCK_ADD32mi8`, or `VADDSSZ` of `VADDSSZrr_Int`.
    pub stem: &'static str,
    /// What follows, up to a suffix: `mi8`, or `rr`.
    pub form: &'static str,
    pub operands: Vec<Operand<'a>>,
}

fn is_address(operands: &[Arg]) -> bool {
    let is_register = |operand: &Arg| matches!(operand, Arg::Reg(_) | Arg::Imm(0) | Arg::Slot(_));
    matches!(operands, [base, Arg::Imm(1 | 2 | 4 | 8), index, _, segment] if [base, index, segment].into_iter().all(is_register))
}

impl<'a> Instruction<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        let (stem, form) = stem_and_form(site.opcode.name.trim_start_matches("LOCK_"));
        let start = site.sources.windows(5).position(is_address);
        let mut operands = Vec::new();
        for (position, source) in site.sources.iter().enumerate() {
            match start {
                Some(start) if position == start => operands.push(Operand::Memory(&site.sources[start..start + 5])),
                Some(start) if (start..start + 5).contains(&position) => {}
                _ => operands.push(Operand::Plain(source)),
            }
        }
        Self { site, stem, form, operands }
    }

    pub fn name(&self) -> &'static str {
        self.site.opcode.name
    }

    /// `ADD` and 32.
    pub fn mnemonic_and_bits(&self) -> Option<(&'static str, u8)> {
        let mnemonic = self.stem.trim_end_matches(|symbol: char| symbol.is_ascii_digit());
        Some((mnemonic, self.stem[mnemonic.len()..].parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?))
    }

    /// `ADDSS` of `VADDSSZ`, and `PXORD` of `VPXORDZ128`.
    pub fn vector_stem(&self) -> &'static str {
        without_avx_letters(self.stem)
    }

    /// For an operation on one float.
    pub fn scalar_float_bits(&self) -> Option<u8> {
        let stem = self.vector_stem();
        let is_scalar = !stem.starts_with(['P', 'K']) && !stem.contains("BROADCAST") && !stem.contains("CVT");
        if !is_scalar || self.mnemonic_and_bits().is_some() {
            return None;
        }
        float_bits(stem.get(stem.len().checked_sub(2)?..)?)
    }

    /// LLVM's other forms of a scalar operation leave those undefined.
    pub fn keeps_upper_lanes(&self) -> bool {
        self.name().contains("_Int")
    }

    pub fn is_masked(&self) -> bool {
        self.form.ends_with('k') || self.form.ends_with("kz") || self.name().contains("_Intk")
    }

    pub fn imm(&self, position: usize) -> Option<i64> {
        self.operands.get(position)?.plain()?.imm()
    }

    pub fn last_imm(&self) -> Option<i64> {
        self.operands.last()?.plain()?.imm()
    }

    pub fn read(&self, code: &mut Code, position: usize, bits: u8) -> Option<Temp> {
        self.read_at(code, position, 0, bits)
    }

    pub fn read_at(&self, code: &mut Code, position: usize, offset: u32, bits: u8) -> Option<Temp> {
        match self.operands.get(position)? {
            Operand::Plain(Arg::Imm(value)) if self.form.contains("i32") => {
                code.read(&Arg::Imm((*value as i32).into()), bits)
            }
            Operand::Plain(operand) if offset == 0 => number(code, operand, bits),
            Operand::Plain(operand) => code.read_at(operand, offset, bits),
            memory => {
                let place = memory.place(self.site, code)?;
                let place = code.beyond(place, offset / 8);
                Some(code.load(place, bits))
            }
        }
    }

    /// To its result, or else to the memory that is its first operand.
    pub fn write(&self, code: &mut Code, value: Temp) -> Option<()> {
        self.write_at(code, 0, value)
    }

    pub fn write_at(&self, code: &mut Code, offset: u32, value: Temp) -> Option<()> {
        match self.site.result(0) {
            Some(result) => code.write_at(result, offset, value),
            None => {
                let place = self.operands.first()?.place(self.site, code)?;
                let place = code.beyond(place, offset / 8);
                code.store(place, value);
            }
        }
        Some(())
    }

    /// Whether both sources are one register, so that `x ^ x` is 0 even if that is undefined.
    pub fn has_equal_sources(&self) -> bool {
        matches!(self.operands[..], [Operand::Plain(a), Operand::Plain(b)] if a.is_same_register(b))
    }
}

/// `SS`, `SD` or `SH`.
pub fn float_bits(suffix: &str) -> Option<u8> {
    match suffix {
        "SH" => Some(16),
        "SS" => Some(32),
        "SD" => Some(64),
        _ => None,
    }
}

/// The program counter and the base of position-independent code count as 0.
fn number(code: &mut Code, operand: &Arg, bits: u8) -> Option<Temp> {
    let flags = format!("{},", operand.flags());
    let value = match operand {
        Arg::Symbol { .. } if flags.contains("got-absolute") => code.constant(0, 64),
        Arg::Symbol { .. } => code.symbol(operand, ENTRIES.iter().any(|entry| flags.contains(entry)))?,
        Arg::Reg(register) if matches!(register.name.text(), "$rip" | "$eip") => code.constant(0, 64),
        _ => return code.read(operand, bits),
    };
    Some(code.resize(value, bits))
}

impl<'a> Operand<'a> {
    pub fn plain(&self) -> Option<&'a Arg> {
        match self {
            Self::Plain(operand) => Some(operand),
            Self::Memory(_) => None,
        }
    }

    /// Without its segment, in at most `bits` bits.
    pub fn address(&self, code: &mut Code, bits: u8) -> Option<Temp> {
        let Self::Memory([base, scale, index, displacement, _]) = self else { return None };
        let mut bits = bits;
        for register in [base, index].into_iter().filter_map(Arg::bits) {
            bits = bits.min(u8::try_from(register).ok().filter(|&own| own <= 64)?);
        }
        // The encoding has 32 bits for it, and only frame lowering can see to that.
        let displacement = match (base, displacement) {
            (Arg::Reg(_), Arg::Imm(value)) => &Arg::Imm((*value as i32).into()),
            _ => displacement,
        };
        let base = number(code, base, bits)?;
        let index = number(code, index, bits)?;
        let displacement = number(code, displacement, bits)?;
        let scaled = code.int_with(IntOp::ShiftLeft, index, scale.imm()?.ilog2().into());
        let sum = code.int(IntOp::Add, base, scaled);
        Some(code.int(IntOp::Add, sum, displacement))
    }

    pub fn place(&self, site: &Site, code: &mut Code) -> Option<Place> {
        let Self::Memory([.., segment]) = self else { return None };
        let address = self.address(code, code.word)?;
        let mut address = code.resize(address, code.word);
        if segment.reg().is_some() {
            let base = code.read(segment, code.word)?;
            address = code.int(IntOp::Add, address, base);
        }
        Some(code.memory(site, address))
    }
}
