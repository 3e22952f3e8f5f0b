//! The rules by name. The names are part of the interface.

use std::str::FromStr;

macro_rules! rules {
    ($($rule:ident = $name:literal in $family:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rule {
            $($rule,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Rule::$rule => $name,)*
                }
            }

            pub(super) fn family(self) -> Family {
                match self {
                    $(Rule::$rule => Family::$family,)*
                }
            }
        }
    };
}

rules! {
    InactiveThreads = "inactive-threads" in Values,
    ExecNotRestored = "exec-not-restored" in Exec,
    BadExecRestore = "bad-exec-restore" in Exec,
    StoreInWholeWave = "store-in-whole-wave" in Exec,
    WholeWaveMove = "whole-wave-move" in Values,
    UndefinedLane = "undefined-lane" in Values,
    UndefFlagMissing = "undef-flag-missing" in Values,
    StaleKill = "stale-kill" in Flags,
    ChangedFlagSource = "changed-flag-source" in Transition,
    TemporalDivergence = "temporal-divergence" in Divergence,
    NotChecked = "not-checked" in Limits,
    LlcVerifier = "llc-verifier" in Llc,
    LlcCrash = "llc-crash" in Llc,
    LlcError = "llc-error" in Llc,
}

/// As passes rewrite one fault, it may come to break another rule of the same family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Values,
    Exec,
    Flags,
    /// Seen only in the step from one stage to the next.
    Transition,
    Divergence,
    Limits,
    Llc,
}

impl Rule {
    /// Whose fact a finding of this rule is.
    pub fn source(self) -> &'static str {
        if self.family() == Family::Llc { "llc" } else { "mirdbg" }
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = || Self::ALL.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(", ");
        Self::ALL
            .iter()
            .copied()
            .find(|rule| rule.name() == name)
            .ok_or_else(|| format!("no rule is named `{name}`; there are: {}", names()))
    }
}

/// The rules that are switched on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleSet(u32);

impl Default for RuleSet {
    fn default() -> Self {
        Self(u32::MAX)
    }
}

impl RuleSet {
    pub fn only(rules: &[Rule]) -> Self {
        Self(rules.iter().fold(0, |set, &rule| set | 1 << rule as u32))
    }

    pub fn without(self, rules: &[Rule]) -> Self {
        Self(self.0 & !Self::only(rules).0)
    }

    pub fn has(self, rule: Rule) -> bool {
        self.0 >> rule as u32 & 1 == 1
    }
}
