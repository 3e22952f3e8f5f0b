//! Which machine a function is compiled for.

use super::{Architecture, CallingConvention, Name, Registers, Wave};

/// The processor and features, as llc's flags and the module give them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subtarget {
    processor: Name,
    features: Name,
    platform: Name,
    sync_scopes: Name,
}

impl Subtarget {
    /// `features` is a list such as `+wavefrontsize64,-xnack`, in which a later entry outranks an earlier one.
    /// llc ignores their case.
    pub fn new(processor: Option<&str>, features: &str) -> Self {
        Self {
            processor: Name::new(processor.unwrap_or_default()),
            features: Name::new(&features.to_ascii_lowercase()),
            ..Self::default()
        }
    }

    pub fn on_platform(self, platform: &str) -> Self {
        Self { platform: Name::new(platform), ..self }
    }

    /// The names in the module's `syncscope("agent")`, in the order in which they first appear. LLVM numbers them so.
    pub fn with_sync_scopes(self, names: &[&str]) -> Self {
        Self { sync_scopes: Name::new(&names.join(",")), ..self }
    }

    /// `None` for one that a pass has added.
    pub fn sync_scope(self, number: i64) -> Option<&'static str> {
        let named = self.sync_scopes.text().split_terminator(',').filter(|&name| name != "singlethread");
        ["singlethread", "system"].into_iter().chain(named).nth(usize::try_from(number).ok()?)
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

    pub fn enables(self, feature: &str) -> bool {
        self.enabled_features().any(|own| own == feature)
    }

    /// Whether the last word on a feature turns it off.
    pub fn disables(self, feature: &str) -> bool {
        let mut entries = self.features.text().rsplit(',');
        entries.find(|entry| entry.trim_start_matches(['+', '-']) == feature).is_some_and(|last| last.starts_with('-'))
    }

    /// Whether the processor alone may say as much as `feature`. A baseline names no extension, and a mode is a choice.
    pub fn may_imply(self, feature: &str) -> bool {
        const MODES: [&str; 7] =
            ["wavefrontsize", "xnack", "sramecc", "cumode", "tgsplit", "real-true16", "thumb-mode"];
        let is_baseline = self.processor().is_none_or(|name| name.starts_with("generic") || name == "x86-64");
        !is_baseline && !MODES.iter().any(|mode| feature.starts_with(mode))
    }

    /// The features that are turned on, the one that outranks the others first.
    pub fn enabled_features(self) -> impl Iterator<Item = &'static str> {
        let mut enabled = Vec::new();
        let mut disabled = Vec::new();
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
