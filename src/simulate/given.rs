//! The inputs that the user sets.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::floats::encoded;
use super::kernel::Kernel;
use super::word::{hex, ones};
use crate::model::Model;
use crate::target::{Architecture, RegPart};
use crate::trace::Timeline;
use crate::trace::parameters::Parameter;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Given {
    /// A later one outranks an earlier one.
    pub registers: Vec<RegisterSetting>,
    pub arguments: Vec<ArgumentSetting>,
    pub memory: Vec<MemorySetting>,
    /// Picks the inputs that stand in for all that is not set.
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Number {
    Integer(i128),
    /// The bits of a double. The register's width gives the format.
    Float(u64),
    /// `1.5f`, for a register whose width does not tell.
    Single(u32),
}

/// `v0=1,2,3`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegisterSetting {
    text: String,
    name: String,
    /// One for each thread, repeated as needed. Never empty.
    values: Vec<Number>,
}

/// `2=7`, or `2=1,2,3` for a vector, an array, or the words of a struct
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArgumentSetting {
    text: String,
    pub(super) position: usize,
    values: Vec<Number>,
}

/// `0x1000=1,2,3` or `0x1000=@FILE`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemorySetting {
    text: String,
    pub(super) address: u64,
    pub(super) bytes: Arc<[u8]>,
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
            _ if let Some(Ok(float)) = text.strip_suffix('f').map(str::parse::<f32>) => {
                Ok(Self::Single(float.to_bits()))
            }
            _ => Err(format!("`{text}` is no number of at most 64 bits; write one such as 7, -1, 0x1f or 0.5")),
        }
    }

    /// `None` if it does not fit.
    fn bits(self, width: u8) -> Option<u64> {
        match self {
            Self::Integer(value) => {
                let fits = (-(1 << (width - 1))..=i128::from(ones(width))).contains(&value);
                if fits { Some(value as u64 & ones(width)) } else { None }
            }
            Self::Float(double) if matches!(width, 16 | 32 | 64) => Some(encoded(f64::from_bits(double), width)),
            Self::Single(bits) if width >= 32 => Some(bits.into()),
            Self::Float(_) | Self::Single(_) => None,
        }
    }
}

impl FromStr for RegisterSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.split_once('=').ok_or("write a register and its values, as in v0=1,2,3")?;
        let values = values.split(',').map(Number::read).collect::<Result<_, _>>()?;
        Ok(Self { text: text.into(), name: name.trim().trim_start_matches('$').into(), values })
    }
}

impl RegisterSetting {
    /// `values` has one for each thread, or one for all.
    pub(super) fn of(units: RegPart, values: &[u64]) -> Self {
        let name = units.short_name().replace('$', "");
        let written: Vec<String> = values.iter().map(|&value| hex(value)).collect();
        let values = values.iter().map(|&value| Number::Integer(value.into())).collect();
        Self { text: format!("{name}={}", written.join(",")), name, values }
    }

    /// The register, and its value in each of 64 threads.
    pub(super) fn resolve(&self, architecture: &Architecture) -> Result<(RegPart, Vec<u64>), String> {
        let Self { name, values, .. } = self;
        let registers = architecture.registers;
        let Some(part) = registers.physical(name).or_else(|| registers.named_in_assembly(name)) else {
            return Err(format!("{} has no register `{name}` that mirdbg knows", architecture.name));
        };
        let mut width = 16 * u32::from(part.lanes().half_count());
        if part.has_uneven_lanes() {
            if !part.pieces().all(|(unit, _)| registers.register_of(unit) == registers.register_of(part.reg)) {
                return Err(format!("`{name}` is several registers; set them one by one"));
            }
            width = part.pieces().map(|(unit, _)| registers.bits_of_unit(unit).len() as u32).sum::<u32>().min(64);
        } else if !matches!(width, 32 | 64) {
            return Err(format!("`{name}` has {width} bits; set registers of 32 or 64 bits"));
        }
        let bits: Option<Vec<u64>> = values.iter().cycle().take(64).map(|value| value.bits(width as u8)).collect();
        Ok((part, bits.ok_or_else(|| format!("a value does not fit the {width} bits of `{name}`"))?))
    }
}

impl FromStr for ArgumentSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (position, values) =
            text.split_once('=').ok_or("write an argument's number and its value, as in 0=0x1000")?;
        let position = position.trim().parse().map_err(|_| format!("`{position}` is no number of an argument"))?;
        Ok(Self { text: text.into(), position, values: values.split(',').map(Number::read).collect::<Result<_, _>>()? })
    }
}

impl ArgumentSetting {
    /// An error is the rest of a sentence that starts with the argument's name.
    pub(super) fn bytes(&self, parameter: &Parameter) -> Result<Vec<u8>, String> {
        let width = parameter.element_bits.unwrap_or(32).min(64) as u8;
        let mut bytes = Vec::new();
        for value in &self.values {
            let bits = value.bits(width.max(1));
            let bits = bits.ok_or_else(|| format!("takes numbers of {width} bits, and a value does not fit"))?;
            bytes.extend(&bits.to_le_bytes()[..usize::from(width.div_ceil(8))]);
        }
        if bytes.len() as u64 > parameter.size {
            return Err(format!("has {} bytes, and the values take {}", parameter.size, bytes.len()));
        }
        Ok(bytes)
    }
}

impl FromStr for MemorySetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (address, content) = text.split_once('=').ok_or("write an address and its words, as in 0x1000=1,2,3")?;
        let Number::Integer(address @ 0..) = Number::read(address)? else {
            return Err(format!("`{address}` is no address"));
        };
        let mut bytes = Vec::new();
        if let Some(path) = content.strip_prefix('@') {
            bytes = std::fs::read(path).map_err(|error| format!("cannot read {path}: {error}"))?;
        } else {
            for word in content.split(',') {
                let bits =
                    Number::read(word)?.bits(32).ok_or_else(|| format!("`{word}` does not fit a word of 32 bits"))?;
                bytes.extend((bits as u32).to_le_bytes());
            }
        }
        Ok(Self { text: text.into(), address: address as u64, bytes: bytes.into() })
    }
}

impl Given {
    /// Whether more than the seed is set.
    pub fn has_settings(&self) -> bool {
        !self.registers.is_empty() || !self.arguments.is_empty() || !self.memory.is_empty()
    }

    /// Says what is wrong with the settings. An argument need only fit one of the functions.
    pub fn check(&self, model: &Model, timelines: &[&Timeline]) -> Result<(), String> {
        let mut stages = timelines.iter().flat_map(|timeline| &timeline.stages);
        let Some(function) = stages.find_map(|stage| model.function(stage)) else { return Ok(()) };
        for setting in &self.registers {
            setting.resolve(function.target.architecture)?;
        }
        for setting in &self.arguments {
            let kernels = timelines.iter().filter(|timeline| Kernel::of(model, timeline).is_some());
            let places: Vec<_> = kernels.map(|timeline| Kernel::place(timeline, setting)).collect();
            if !places.iter().any(Result::is_ok) {
                let no_kernel =
                    "arguments can be set only for a function that IR shows to be a kernel; set its registers";
                return Err(places.into_iter().find_map(Result::err).unwrap_or(no_kernel.into()));
            }
        }
        Ok(())
    }

    /// The flags of `simulate` that give these inputs, each with its value.
    pub fn flags(&self) -> Vec<(&'static str, String)> {
        let mut flags = vec![("--seed", self.seed.to_string())];
        flags.extend(self.registers.iter().map(|setting| ("--set", setting.text.clone())));
        flags.extend(self.arguments.iter().map(|setting| ("--arg", setting.text.clone())));
        flags.extend(self.memory.iter().map(|setting| ("--memory", setting.text.clone())));
        flags
    }
}

/// All on one line: `v0=1,2 exec=0xf arg0=0x1000 0x1000=7,8 seed=3`.
impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words: Vec<String> = self.registers.iter().map(|setting| setting.text.clone()).collect();
        words.extend(self.arguments.iter().map(|setting| format!("arg{}", setting.text)));
        words.extend(self.memory.iter().map(|setting| setting.text.clone()));
        for word in &words {
            match shlex::try_quote(word) {
                Ok(quoted) if word.contains(char::is_whitespace) => write!(f, "{quoted} ")?,
                _ => write!(f, "{word} ")?,
            }
        }
        write!(f, "seed={}", self.seed)
    }
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut given = Self::default();
        for word in shlex::split(text).ok_or("the inputs have an open quote")? {
            if let Some(seed) = word.strip_prefix("seed=") {
                given.seed = seed.parse().map_err(|_| format!("`{seed}` is no seed; write a number such as 3"))?;
            } else if let Some(argument) = word.strip_prefix("arg") {
                given.arguments.push(argument.parse()?);
            } else if word.starts_with(|symbol: char| symbol.is_ascii_digit()) {
                given.memory.push(word.parse()?);
            } else {
                given.registers.push(word.parse()?);
            }
        }
        Ok(given)
    }
}
