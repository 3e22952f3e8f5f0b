//! The inputs that the user sets.

use std::str::FromStr;

use super::floats::encoded;
use super::word::ones;
use crate::target::{Architecture, RegPart};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Given {
    /// A later one outranks an earlier one.
    pub registers: Vec<RegisterSetting>,
    pub memory: Vec<MemorySetting>,
    /// Picks the inputs that stand in for all that is not set.
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Number {
    Integer(i128),
    /// The bits of a double. The register's width gives the format.
    Float(u64),
}

/// `v0=1,2,3`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegisterSetting {
    pub(super) name: String,
    /// One for each thread, repeated as needed. Never empty.
    pub(super) values: Vec<Number>,
}

/// `0x1000=1,2,3` or `0x1000=@FILE`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemorySetting {
    pub(super) address: u64,
    pub(super) bytes: Vec<u8>,
}

impl Number {
    fn read(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        let is_integer = digits.bytes().all(|byte| byte.is_ascii_digit());
        match (magnitude, text.parse::<f64>()) {
            (Ok(magnitude), _) => Ok(Self::Integer(sign * i128::from(magnitude))),
            (_, Ok(float)) if !is_integer => Ok(Self::Float(float.to_bits())),
            _ => Err(format!("`{text}` is no number of at most 64 bits; write one such as 7, -1, 0x1f or 0.5")),
        }
    }

    /// `None` if it does not fit.
    pub(super) fn bits(self, width: u8) -> Option<u64> {
        match self {
            Self::Integer(value) => {
                let fits = (-(1 << (width - 1))..=i128::from(ones(width))).contains(&value);
                fits.then_some(value as u64 & ones(width))
            }
            Self::Float(double) => Some(encoded(f64::from_bits(double), width)),
        }
    }
}

impl FromStr for RegisterSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.split_once('=').ok_or("write a register and its values, as in v0=1,2,3")?;
        let values = values.split(',').map(Number::read).collect::<Result<_, _>>()?;
        Ok(Self { name: name.trim().trim_start_matches('$').into(), values })
    }
}

impl RegisterSetting {
    /// The register, and its value in each of 64 threads.
    pub(super) fn resolve(&self, architecture: &Architecture) -> Result<(RegPart, Vec<u64>), String> {
        let Self { name, values } = self;
        let registers = architecture.registers;
        let Some(part) = registers.physical(name).or_else(|| registers.named_in_assembly(name)) else {
            return Err(format!("--set: {} has no register `{name}` that mirdbg knows", architecture.name));
        };
        let width = 16 * u32::from(part.lanes().half_count());
        if !matches!(width, 32 | 64) {
            return Err(format!("--set: `{name}` has {width} bits; set registers of 32 or 64 bits"));
        }
        let bits: Option<Vec<u64>> = values.iter().cycle().take(64).map(|value| value.bits(width as u8)).collect();
        Ok((part, bits.ok_or_else(|| format!("--set: a value does not fit the {width} bits of `{name}`"))?))
    }
}

impl MemorySetting {
    /// `read_file` gives the bytes of the file that `@` names.
    pub fn parse(text: &str, read_file: impl Fn(&str) -> Result<Vec<u8>, String>) -> Result<Self, String> {
        let (address, content) = text.split_once('=').ok_or("write an address and its words, as in 0x1000=1,2,3")?;
        let Number::Integer(address @ 0..) = Number::read(address)? else {
            return Err(format!("`{address}` is no address"));
        };
        if let Some(path) = content.strip_prefix('@') {
            return Ok(Self { address: address as u64, bytes: read_file(path)? });
        }
        let mut bytes = Vec::new();
        for word in content.split(',') {
            let bits =
                Number::read(word)?.bits(32).ok_or_else(|| format!("`{word}` does not fit a word of 32 bits"))?;
            bytes.extend((bits as u32).to_le_bytes());
        }
        Ok(Self { address: address as u64, bytes })
    }
}

impl Given {
    /// Says what is wrong with the registers, for this target.
    pub fn check(&self, architecture: &Architecture) -> Result<(), String> {
        for setting in &self.registers {
            setting.resolve(architecture)?;
        }
        Ok(())
    }
}
