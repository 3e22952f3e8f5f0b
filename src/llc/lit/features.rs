//! The conditions of `REQUIRES:`, `UNSUPPORTED:`, `XFAIL:` and `%if`.
//!
//! lit learns its features from LLVM's build folder. `llc --version` tells only some of them, so a condition has three
//! values: `asserts && zlib` is false for a release build, and unknown for any other.

use std::iter::Peekable;
use std::vec;

use fancy_regex::Regex;

use crate::llc::Llc;
use crate::text::limits::MAX_NESTING;

/// Each back end as a feature names it, and one of the targets that it registers.
const BACK_ENDS: [(&str, &str); 25] = [
    ("aarch64", "aarch64"),
    ("amdgpu", "amdgcn"),
    ("arc", "arc"),
    ("arm", "arm"),
    ("avr", "avr"),
    ("bpf", "bpf"),
    ("csky", "csky"),
    ("directx", "dxil"),
    ("hexagon", "hexagon"),
    ("lanai", "lanai"),
    ("loongarch", "loongarch64"),
    ("m68k", "m68k"),
    ("mips", "mips"),
    ("msp430", "msp430"),
    ("nvptx", "nvptx"),
    ("powerpc", "ppc64"),
    ("riscv", "riscv64"),
    ("sparc", "sparc"),
    ("spirv", "spirv64"),
    ("systemz", "systemz"),
    ("ve", "ve"),
    ("webassembly", "wasm32"),
    ("x86", "x86-64"),
    ("xcore", "xcore"),
    ("xtensa", "xtensa"),
];

/// Of the features that start so, all that hold are known.
const KNOWN_FAMILIES: [&str; 3] = ["target=", "system-", "host-byteorder-"];

/// In this order, "and" is the lesser of two and "or" the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    False,
    Unknown,
    True,
}

impl Truth {
    fn negated(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::Unknown => Self::Unknown,
            Self::True => Self::False,
        }
    }
}

#[derive(Default)]
pub struct Features {
    present: Vec<String>,
    absent: Vec<String>,
}

impl Features {
    pub fn of(llc: &Llc) -> Self {
        let mut features = Self::default();
        let triple = &llc.default_triple;
        let system = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
        let byte_order = if cfg!(target_endian = "big") { "big" } else { "little" };
        features.set("true", true);
        features.set("false", false);
        features.set("asserts", llc.assertions);
        features.set("default_triple", !triple.is_empty());
        features.set(&format!("target={triple}"), true);
        features.set(&format!("system-{system}"), true);
        features.set(&format!("host-byteorder-{byte_order}-endian"), true);
        features.set("target-x86_64", triple.starts_with("x86_64"));
        features.set("target-aarch64", triple.starts_with("aarch64") || triple.starts_with("arm64"));
        features.set("x86_64-linux", triple.starts_with("x86_64") && triple.contains("-linux"));
        features.set("x86_64-apple", triple.starts_with("x86_64") && triple.contains("-apple"));
        for (back_end, target) in BACK_ENDS {
            features.set(&format!("{back_end}-registered-target"), llc.targets.iter().any(|own| own == target));
        }
        features
    }

    fn set(&mut self, name: &str, is_present: bool) {
        let list = if is_present { &mut self.present } else { &mut self.absent };
        list.push(name.into());
    }

    /// `None` if lit cannot parse the condition.
    pub fn evaluate(&self, condition: &str) -> Option<Truth> {
        let mut parser = Parser { features: self, tokens: tokens(condition)?.into_iter().peekable() };
        let truth = parser.either(0)?;
        if parser.tokens.next().is_some() { None } else { Some(truth) }
    }

    /// `name` may hold regular expressions: `target={{.*}}-aix{{.*}}`.
    fn has(&self, name: &str) -> Option<Truth> {
        let pattern = pattern_of(name)?;
        for feature in &self.present {
            if pattern.is_match(feature).ok()? {
                return Some(Truth::True);
            }
        }
        let is_known = self.absent.iter().any(|absent| absent == name)
            || KNOWN_FAMILIES.iter().any(|family| name.starts_with(family));
        Some(if is_known { Truth::False } else { Truth::Unknown })
    }
}

fn pattern_of(name: &str) -> Option<Regex> {
    let mut pattern = String::new();
    let mut rest = name;
    while let Some((literal, after)) = rest.split_once("{{") {
        let (expression, after) = after.split_once("}}")?;
        pattern += &format!("{}(?:{expression})", fancy_regex::escape(literal));
        rest = after;
    }
    Regex::new(&format!("^{pattern}{}$", fancy_regex::escape(rest))).ok()
}

fn tokens(condition: &str) -> Option<Vec<&str>> {
    let mut tokens = Vec::new();
    let mut rest = condition.trim();
    while !rest.is_empty() {
        let length = match ["&&", "||", "!", "(", ")"].iter().find(|operator| rest.starts_with(**operator)) {
            Some(operator) => operator.len(),
            None => name_length(rest)?,
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Some(tokens)
}

/// `None` unless `text` starts with a name.
fn name_length(text: &str) -> Option<usize> {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
        let Some(expression) = rest.strip_prefix("{{") else { break };
        rest = expression.split_once("}}")?.1;
    }
    if rest.len() == text.len() { None } else { Some(text.len() - rest.len()) }
}

struct Parser<'a> {
    features: &'a Features,
    tokens: Peekable<vec::IntoIter<&'a str>>,
}

impl Parser<'_> {
    fn either(&mut self, depth: usize) -> Option<Truth> {
        let mut truth = self.both(depth)?;
        while self.tokens.next_if_eq(&"||").is_some() {
            truth = truth.max(self.both(depth)?);
        }
        Some(truth)
    }

    fn both(&mut self, depth: usize) -> Option<Truth> {
        let mut truth = self.single(depth)?;
        while self.tokens.next_if_eq(&"&&").is_some() {
            truth = truth.min(self.single(depth)?);
        }
        Some(truth)
    }

    fn single(&mut self, depth: usize) -> Option<Truth> {
        if depth > MAX_NESTING {
            return None;
        }
        match self.tokens.next()? {
            "!" => Some(self.single(depth + 1)?.negated()),
            "(" => {
                let truth = self.either(depth + 1)?;
                self.tokens.next_if_eq(&")")?;
                Some(truth)
            }
            "&&" | "||" | ")" => None,
            name => self.features.has(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::real_llc;

    #[test]
    fn a_condition_is_unknown_only_if_an_unknown_feature_decides_it() {
        let default_triple = "x86_64-pc-linux-gnu".into();
        let llc = Llc { assertions: false, targets: vec!["amdgcn".into()], default_triple, ..real_llc() };
        let features = Features::of(&llc);
        for (condition, truth) in [
            ("amdgpu-registered-target && !x86-registered-target", Truth::True),
            ("true || false && false", Truth::True),
            ("(true || false) && false", Truth::False),
            ("!(asserts && zlib)", Truth::True),
            ("asserts || zlib", Truth::Unknown),
            ("!zlib", Truth::Unknown),
            ("target={{x86_64|i.86}}-{{.*}}", Truth::True),
            ("target={{.*}}-aix{{.*}}", Truth::False),
            ("target=x86_64", Truth::False),
            ("{{z.*}}", Truth::Unknown),
        ] {
            assert_eq!(features.evaluate(condition), Some(truth), "{condition}");
        }
        for malformed in ["", "*", "a b", "a &", "(a", "a)", "{{(}}", "{{a", "é", &"!(".repeat(100_000)] {
            assert_eq!(features.evaluate(malformed), None, "{malformed}");
        }
    }
}
