//! Which machine a function is compiled for.

use super::{Architecture, CallingConvention, Name, Registers, Wave};

/// The processor and features, as llc's flags and the function's attributes give them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subtarget {
    processor: Name,
    features: Name,
    platform: Name,
}

impl Subtarget {
    /// `features` is a list such as `+wavefrontsize64,-xnack`, in which a later entry outranks an earlier one.
    /// llc ignores their case.
    pub fn new(processor: Option<&str>, features: &str) -> Self {
        Self {
            processor: Name::new(processor.unwrap_or_default()),
            features: Name::new(&features.to_ascii_lowercase()),
            platform: Name::default(),
        }
    }

    pub fn on_platform(self, platform: &str) -> Self {
        Self { platform: Name::new(platform), ..self }
    }

    /// The values of `-march`, the triple and `-target-abi`, as far as they are known.
    pub fn platform(self) -> &'static str {
        self.platform.text()
    }

    pub fn processor(self) -> Option<&'static str> {
        match self.processor.text() {
            "" => None,
            name => Some(name),
        }
    }

    /// The features that are turned on, the one that outranks the others first.
    pub fn enabled_features(self) -> impl Iterator<Item = &'static str> {
        let (mut enabled, mut disabled) = (Vec::new(), Vec::new());
        for entry in self.features.text().rsplit(',').filter(|entry| !entry.is_empty()) {
            let name = entry.trim_start_matches(['+', '-']);
            if entry.starts_with('-') {
                disabled.push(name);
            } else if !disabled.contains(&name) {
                enabled.push(name);
            }
        }
        enabled.into_iter()
    }
}

/// What flags and attributes say about the target. What they leave open is read off the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetHint {
    pub architecture: Option<&'static Architecture>,
    pub subtarget: Subtarget,
}

impl TargetHint {
    /// For text that has no MIR to read the target off.
    pub fn likely_architecture(self) -> &'static Architecture {
        self.architecture.unwrap_or(Architecture::likeliest())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub architecture: &'static Architecture,
    pub subtarget: Subtarget,
    /// `None` on a target without an exec mask.
    pub wave: Option<&'static Wave>,
}

impl Target {
    pub fn registers(self) -> &'static dyn Registers {
        self.architecture.registers
    }

    pub fn convention(self) -> &'static dyn CallingConvention {
        self.architecture.convention
    }
}
