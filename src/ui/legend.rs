//! What each mark means, for the help.

use super::theme::Role;
use crate::view::{ExecGutter, glyphs};

/// Where a mark stands. One glyph may mean different things in two places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Exec,
    Lanes,
    Changes,
    Findings,
    Branches,
    Pressure,
    Blame,
    Shortening,
    Passes,
    Values,
    Waits,
    Verdicts,
}

pub struct Legend {
    pub topic: Topic,
    pub mark: String,
    pub role: Role,
    pub meaning: &'static str,
    /// It is on the screen if one of these is, or without any, if its topic shows anything at all.
    signs: Vec<String>,
}

impl Legend {
    /// `signs` stand between spaces.
    fn new(topic: Topic, mark: &str, signs: &str, role: Role, meaning: &'static str) -> Self {
        Self { topic, mark: mark.into(), role, meaning, signs: signs.split_whitespace().map(String::from).collect() }
    }

    fn of_glyph(topic: Topic, glyph: char, role: Role, meaning: &'static str) -> Self {
        Self::new(topic, &glyph.to_string(), &glyph.to_string(), role, meaning)
    }

    /// `drawn` is what the screen shows under its topic.
    pub fn is_in(&self, drawn: &str) -> bool {
        if self.signs.is_empty() {
            !drawn.trim().is_empty()
        } else {
            self.signs.iter().any(|sign| drawn.contains(sign))
        }
    }
}

pub const CHANGE_SIGNS: [(char, &str); 6] = [
    ('+', "added"),
    ('-', "removed, or the old form of a line"),
    ('~', "changed; the operands are marked"),
    ('↕', "moved"),
    ('^', "only flags changed"),
    ('#', "only renumbered"),
];

pub fn all() -> Vec<Legend> {
    let mut all = Vec::new();
    for (sign, meaning) in CHANGE_SIGNS {
        all.push(Legend::of_glyph(Topic::Changes, sign, Role::of_sign(sign), meaning));
    }
    all.extend(masks());
    for (glyph, meaning) in ExecGutter::LEGEND {
        all.push(Legend::of_glyph(Topic::Exec, glyph, Role::Rail, meaning));
    }
    for (cell, meaning) in glyphs::CELLS {
        let glyph = glyphs::cell(cell).to_string();
        all.push(Legend::new(Topic::Lanes, &format!("[{glyph}]"), &glyph, Role::of_cell(cell), meaning));
    }
    all.extend(runs());
    all.extend(others());
    all
}

fn masks() -> [Legend; 10] {
    let mask = |mark, signs, role, meaning| Legend::new(Topic::Exec, mark, signs, role, meaning);
    [
        mask("entry", "entry", Role::ExecEntry, "the mask that the function was entered with"),
        mask("&%2", "&", Role::ExecPartial, "narrowed to the threads where %2 was true"),
        mask("&~%2", "~", Role::ExecPartial, "the else arm: those where %2 was false"),
        mask("&loop3", "loop", Role::ExecPartial, "the threads still in the loop at bb.3"),
        mask("&same", "same", Role::ExecPartial, "those that share a value in a waterfall loop"),
        mask("&live", "live", Role::ExecPartial, "less the threads that were killed or demoted"),
        mask("all 0x7 wqm", "all 0x wqm", Role::ExecWhole, "every thread, a constant, whole quads"),
        mask("inactive mask", "inactive mask", Role::ExecWhole, "those that were off; some other known mask"),
        mask("none", "none", Role::ExecNone, "no thread"),
        mask("?", "?", Role::ExecUnknown, "not known"),
    ]
}

fn runs() -> [Legend; 11] {
    let value = |mark, signs, role, meaning| Legend::new(Topic::Values, mark, signs, role, meaning);
    let verdict = |glyph, role, meaning| Legend::of_glyph(Topic::Verdicts, glyph, role, meaning);
    [
        value("0x11≠", "≠", Role::Error, "the other stage has another value here"),
        value("0x11*", "*", Role::Warning, "it has, in another thread or round"),
        value("0x11'", "'", Role::Dim, "from another round; it did not run in this one"),
        value("0x11?", "?", Role::Dim, "the path here rests on a value that is not known"),
        value("?", "?", Role::Note, "a value that rests on what is not modelled"),
        value("undef 0x_1", "undef _", Role::Dim, "an undefined value; undefined digits"),
        value("off", "off", Role::Dim, "the thread is not active"),
        verdict('≡', Role::Dim, "a pass after which runs give the same"),
        verdict('≢', Role::Error, "a pass after which a run differs"),
        verdict('?', Role::Note, "a pass that runs could not judge"),
        verdict('∅', Role::Dim, "a pass with nothing for a run to observe"),
    ]
}

fn others() -> [Legend; 19] {
    use Topic::*;
    [
        Legend::new(Lanes, "[│¹⁷] [_³]", "¹ ² ³ ⁴ ⁵ ⁶ ⁷ ⁸ ⁹ _", Role::LaneLive, "17 live ones in a row; 3 undefined"),
        Legend::new(Findings, "✗ ▲ i", "✗ ▲ i", Role::Error, "an error, a warning, a note"),
        Legend::new(Findings, "→", "→", Role::Error, "an instruction that plays a part in a finding"),
        Legend::new(Findings, "»", "»", Role::Note, "an instruction of the marked source line"),
        Legend::new(Branches, "╭ │ ╰", "", Role::Border, "a branch; ┆ goes back, closing a loop"),
        Legend::new(Pressure, "4 12", "", Role::Pressure, "live registers of each file after the line"),
        Legend::of_glyph(Waits, glyphs::WAIT, Role::Dim, "a wait for memory"),
        Legend::of_glyph(Waits, glyphs::OPERATION, Role::Dim, "an operation that a counter counts"),
        Legend::of_glyph(Waits, '←', Role::Warning, "it ends at the cursor's wait, or ends its operation"),
        Legend::new(Blame, "greedy", "", Role::Dim, "the pass that made or last changed the line"),
        Legend::new(Shortening, "…", "…", Role::Dim, "unchanged operands that had no room"),
        Legend::new(Shortening, "↳", "↳", Role::Dim, "the rest of the line above"),
        Legend::new(Shortening, "⋯", "⋯", Role::Dim, "a run of lines that is folded"),
        Legend::new(Passes, "·3", "", Role::Dim, "in a summary: other lines, such as live-ins"),
        Legend::new(Pressure, "▂ ▄ ▇", "▂", Role::Pressure, "a stage's peak pressure"),
        Legend::new(Passes, "↓2↑3", "↓ ↑", Role::Pressure, "spills and reloads, after a pass that changed them"),
        Legend::new(Passes, "[4w]", "w]", Role::Pressure, "waves for each SIMD, after a pass that changed them"),
        Legend::new(Passes, "≠", "", Role::Warning, "differs from the previous or other run"),
        Legend::new(Passes, "=", "", Role::Note, "the stage that is fixed on the left"),
    ]
}
