//! The one table of rules. Their names are part of the interface.

use std::fmt;
use std::str::FromStr;

use super::Fault;
use super::rules::*;
use super::subject::Subject;
use crate::trace::{DiagnosticKind, StageIdx, Timeline};

bitflags::bitflags! {
    /// What a rule cannot do without. Where a stage lacks any of it, the rule does not run.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(super) struct Needs: u8 {
        /// A target with an exec mask.
        const EXEC = 1;
        /// A target whose subregisters and physical registers are modelled.
        const LANES = 1 << 1;
        /// MIR before the pass as well as after it.
        const TWO_STAGES = 1 << 2;
        /// The pass that inserts waits has run.
        const WAITS = 1 << 3;
        /// The pass that sets the type of vectors has run.
        const VECTOR_TYPE = 1 << 4;
    }
}

impl Needs {
    /// Those that the passes up to this stage have met.
    pub(super) fn met_by_passes(timeline: &Timeline, stage: StageIdx) -> Self {
        let mut met = Self::empty();
        met.set(Self::WAITS, timeline.wait_stage().is_some_and(|first| first <= stage));
        met.set(Self::VECTOR_TYPE, timeline.vector_type_stage().is_some_and(|first| first <= stage));
        met
    }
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
    Waits,
    VectorType,
    Limits,
    Llc,
}

pub(super) enum Judge {
    Mirdbg {
        needs: Needs,
        check: fn(&Subject) -> Vec<Fault>,
    },
    /// Runs of the stages, which are compared along the whole timeline.
    Simulator,
    /// llc's own diagnostics of these kinds.
    Llc(&'static [DiagnosticKind]),
}

struct Entry {
    name: &'static str,
    family: Family,
    judge: Judge,
}

const fn own(name: &'static str, family: Family, needs: Needs, check: fn(&Subject) -> Vec<Fault>) -> Entry {
    Entry { name, family, judge: Judge::Mirdbg { needs, check } }
}

const fn llc(name: &'static str, kinds: &'static [DiagnosticKind]) -> Entry {
    Entry { name, family: Family::Llc, judge: Judge::Llc(kinds) }
}

const EXEC_AND_LANES: Needs = Needs::EXEC.union(Needs::LANES);

/// In the order of the manual.
static TABLE: &[Entry] = &[
    own("inactive-threads", Family::Values, EXEC_AND_LANES, inactive_threads::check),
    own("exec-not-restored", Family::Exec, Needs::EXEC, exec_not_restored::check),
    own("bad-exec-restore", Family::Exec, Needs::EXEC, bad_exec_restore::check),
    own("store-in-whole-wave", Family::Exec, Needs::EXEC, store_in_whole_wave::check),
    own("whole-wave-move", Family::Values, EXEC_AND_LANES, whole_wave_move::check),
    own("undefined-lane", Family::Values, Needs::LANES, undefined_lane::check),
    own("undef-flag-missing", Family::Values, Needs::LANES, undef_flag_missing::check),
    own("stale-kill", Family::Flags, Needs::LANES, stale_kill::check),
    own("changed-flag-source", Family::Transition, Needs::LANES.union(Needs::TWO_STAGES), changed_flag_source::check),
    own("temporal-divergence", Family::Divergence, EXEC_AND_LANES, temporal_divergence::check),
    own("missing-wait", Family::Waits, Needs::WAITS, missing_wait::check),
    own("missing-vsetvli", Family::VectorType, Needs::VECTOR_TYPE, missing_vsetvli::check),
    Entry { name: "changed-behaviour", family: Family::Transition, judge: Judge::Simulator },
    own("not-checked", Family::Limits, Needs::EXEC, not_checked::check),
    llc("llc-verifier", &[DiagnosticKind::Verifier]),
    llc("llc-crash", &[DiagnosticKind::Crash]),
    llc("llc-error", &[DiagnosticKind::Error, DiagnosticKind::Stopped]),
];

/// A row of the table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rule(usize);

impl Rule {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..TABLE.len()).map(Self)
    }

    pub fn name(self) -> &'static str {
        TABLE[self.0].name
    }

    pub(super) fn family(self) -> Family {
        TABLE[self.0].family
    }

    pub(super) fn judge(self) -> &'static Judge {
        &TABLE[self.0].judge
    }

    /// Whether a finding of this rule is llc's fact, and not mirdbg's.
    pub fn is_llcs(self) -> bool {
        self.family() == Family::Llc
    }

    pub fn source(self) -> &'static str {
        if self.is_llcs() { "llc" } else { "mirdbg" }
    }

    /// The rule under which any other says that it could not look.
    pub(super) fn for_limits() -> Self {
        Self::all().find(|rule| rule.family() == Family::Limits).expect("the table has a rule for limits")
    }

    pub(super) fn for_behaviour() -> Self {
        Self::all().find(|rule| matches!(rule.judge(), Judge::Simulator)).expect("the table has a rule for runs")
    }

    pub(super) fn for_diagnostic(kind: DiagnosticKind) -> Self {
        let reports_kind = |rule: &Self| matches!(rule.judge(), Judge::Llc(kinds) if kinds.contains(&kind));
        Self::all().find(reports_kind).expect("the table has a rule for each kind of diagnostic")
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|rule| rule.name() == name).ok_or_else(|| {
            let names: Vec<&str> = Self::all().map(Self::name).collect();
            format!("no rule is named `{name}`; there are: {}", names.join(", "))
        })
    }
}

/// The rules that are switched on. The default is all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleSet(u64);

impl Default for RuleSet {
    fn default() -> Self {
        Self(u64::MAX)
    }
}

impl RuleSet {
    pub fn only(rules: &[Rule]) -> Self {
        let mut bits = 0;
        for rule in rules {
            bits |= 1 << rule.0;
        }
        Self(bits)
    }

    pub fn without(self, rules: &[Rule]) -> Self {
        Self(self.0 & !Self::only(rules).0)
    }

    pub fn has(self, rule: Rule) -> bool {
        self.0 >> rule.0 & 1 == 1
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Rule> {
        Rule::all().filter(move |&rule| self.has(rule))
    }
}
