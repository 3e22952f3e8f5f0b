//! The kinds of fault, and how each is put in. They use registers and a slot that the generated functions leave alone.

use fastrand::Rng;
use serde_json::Value;

pub struct Kind {
    pub name: &'static str,
    /// The rule that must report it.
    pub rule: &'static str,
    /// `None` if the fault does not fit there.
    pub inject: fn(&Site, &mut Rng) -> Option<Injection>,
}

pub const AFTER_ALLOCATION: [Kind; 7] = [
    Kind { name: "spill above a restore", rule: "inactive-threads", inject: spill_above_restore },
    Kind { name: "copy above a restore", rule: "inactive-threads", inject: copy_above_restore },
    Kind { name: "outermost restore dropped", rule: "exec-not-restored", inject: drop_outermost_restore },
    Kind { name: "half of a mask overwritten", rule: "bad-exec-restore", inject: overwrite_half_of_mask },
    Kind { name: "mask never saved", rule: "bad-exec-restore", inject: restore_unsaved_mask },
    Kind { name: "store for the whole wave", rule: "store-in-whole-wave", inject: store_in_whole_wave },
    Kind { name: "whole-wave register moved", rule: "whole-wave-move", inject: move_whole_wave_register },
];

pub const BEFORE_ALLOCATION: [Kind; 4] = [
    Kind { name: "stray undef", rule: "undefined-lane", inject: add_stray_undef },
    Kind { name: "partial def dropped", rule: "undefined-lane", inject: drop_partial_def },
    Kind { name: "undef flag dropped", rule: "undef-flag-missing", inject: drop_undef_flag },
    Kind { name: "stale kill", rule: "stale-kill", inject: add_stale_kill },
];

pub struct Injection {
    /// What stands in place of the site's line.
    pub lines: Vec<String>,
    pub culprit: Culprit,
}

/// What a finding must point at.
#[derive(Clone, Copy)]
pub enum Culprit {
    /// One of the injected lines, from 0.
    Line(usize),
    /// The site is gone, so an instruction of the outermost region that it closed.
    RegionAbove,
}

/// An instruction, with what `show --json` says about it.
pub struct Site<'a> {
    /// In the file, from 0.
    pub line_index: usize,
    pub block: u64,
    pub text: &'a str,
    pub live_before: &'a Value,
    pub live_after: &'a Value,
    /// How many divergent regions enclose it.
    pub depth: u64,
}

impl Site<'_> {
    fn vgpr_live_across(&self, rng: &mut Rng) -> Option<&String> {
        let mut registers: Vec<&String> = self.live_after.as_object()?.keys().collect();
        registers.retain(|&name| name.starts_with("$vgpr") && !self.live_before[name].is_null());
        rng.choice(registers)
    }

    /// For `$exec = S_OR_B64 $exec, $sgpr4_sgpr5`: the last register.
    fn restored_mask(&self) -> Option<&str> {
        let operands = self.text.strip_prefix("$exec = S_OR_B64 $exec, ")?;
        operands.split([' ', ',']).find(|word| word.starts_with("$sgpr"))
    }

    /// For `%5.sub2 = …`: the register and the lane.
    fn partial_def(&self) -> Option<(&str, u64)> {
        let (register, lane) = self.text.split([':', ' ']).next()?.split_once(".sub")?;
        Some((register, lane.parse().ok()?))
    }

    fn is_vector_arithmetic(&self) -> bool {
        self.text.contains(" = V_")
    }
}

fn spill_above_restore(site: &Site, rng: &mut Rng) -> Option<Injection> {
    let vgpr = site.vgpr_live_across(rng)?;
    site.restored_mask()?;
    let lines = vec![
        format!("SI_SPILL_V32_SAVE {vgpr}, %stack.90, $sgpr32, 0, implicit $exec"),
        site.text.into(),
        format!("{vgpr} = SI_SPILL_V32_RESTORE %stack.90, $sgpr32, 0, implicit $exec"),
    ];
    Some(Injection { lines, culprit: Culprit::Line(0) })
}

fn copy_above_restore(site: &Site, rng: &mut Rng) -> Option<Injection> {
    let vgpr = site.vgpr_live_across(rng)?;
    site.restored_mask()?;
    let lines = vec![
        format!("$vgpr200 = COPY {vgpr}"),
        site.text.into(),
        format!("{vgpr} = V_NOT_B32_e32 $vgpr200, implicit $exec"),
    ];
    Some(Injection { lines, culprit: Culprit::Line(0) })
}

/// An inner restore may be left out, since the outer one does its work too.
fn drop_outermost_restore(site: &Site, _: &mut Rng) -> Option<Injection> {
    if site.restored_mask().is_none() || site.depth != 1 {
        return None;
    }
    Some(Injection { lines: Vec::new(), culprit: Culprit::RegionAbove })
}

fn overwrite_half_of_mask(site: &Site, rng: &mut Rng) -> Option<Injection> {
    let halves: Vec<&str> = site.restored_mask()?.trim_start_matches('$').split('_').collect();
    let half = rng.choice(halves)?;
    let lines = vec![format!("${half} = S_MOV_B32 {}", rng.u32(0..1000)), site.text.into()];
    Some(Injection { lines, culprit: Culprit::Line(0) })
}

fn restore_unsaved_mask(site: &Site, _: &mut Rng) -> Option<Injection> {
    let lines = vec![site.text.replace(site.restored_mask()?, "$sgpr90_sgpr91")];
    Some(Injection { lines, culprit: Culprit::Line(0) })
}

fn store_in_whole_wave(site: &Site, rng: &mut Rng) -> Option<Injection> {
    let vgpr = site.vgpr_live_across(rng)?;
    if !site.is_vector_arithmetic() {
        return None;
    }
    let lines = vec![
        "$sgpr90_sgpr91 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit $exec".into(),
        format!("DS_WRITE_B32_gfx9 {vgpr}, {vgpr}, 0, 0, implicit $exec"),
        "$exec = S_MOV_B64 $sgpr90_sgpr91".into(),
        site.text.into(),
    ];
    Some(Injection { lines, culprit: Culprit::Line(1) })
}

fn move_whole_wave_register(site: &Site, _: &mut Rng) -> Option<Injection> {
    if site.depth == 0 || !site.is_vector_arithmetic() {
        return None;
    }
    let lines = vec![
        "$vgpr200 = V_WRITELANE_B32 $sgpr32, 7, undef $vgpr200".into(),
        "$vgpr201 = COPY $vgpr200".into(),
        "$sgpr90 = V_READLANE_B32 $vgpr201, 7".into(),
        site.text.into(),
    ];
    Some(Injection { lines, culprit: Culprit::Line(1) })
}

/// The flag discards the other lanes, so one of them must be live.
fn add_stray_undef(site: &Site, _: &mut Rng) -> Option<Injection> {
    let (register, _) = site.partial_def()?;
    if site.live_after[register].as_array()?.len() < 2 {
        return None;
    }
    Some(Injection { lines: vec![format!("undef {}", site.text)], culprit: Culprit::Line(0) })
}

/// The lane's old value must go too, or the fault would be a wrong value and not a missing one. So the other lanes are
/// copied to a new tuple, and that is copied back.
fn drop_partial_def(site: &Site, _: &mut Rng) -> Option<Injection> {
    let (register, dropped_lane) = site.partial_def()?;
    let is_live = site.live_after[register].as_array()?.contains(&dropped_lane.into());
    if !is_live || !site.text.contains(":vreg_256") {
        return None;
    }
    let mut lines = Vec::new();
    for lane in (0..8).filter(|&lane| lane != dropped_lane) {
        let flag = if lines.is_empty() { "undef " } else { "" };
        lines.push(format!("{flag}%900.sub{lane}:vreg_256 = COPY {register}.sub{lane}"));
    }
    lines.push(format!("{register}:vreg_256 = COPY %900"));
    // The new tuple starts without the lane at its `undef` def.
    Some(Injection { lines, culprit: Culprit::Line(0) })
}

fn drop_undef_flag(site: &Site, _: &mut Rng) -> Option<Injection> {
    let (result, rest) = site.text.split_once(":vgpr_32 = V_")?;
    let lines = vec![format!("%900.sub1:vreg_64 = V_{rest}"), format!("{result}:vgpr_32 = COPY %900.sub1")];
    Some(Injection { lines, culprit: Culprit::Line(0) })
}

fn add_stale_kill(site: &Site, _: &mut Rng) -> Option<Injection> {
    let (result, rest) = site.text.split_once(" = V_")?;
    let lives_on = |word: &str| word.starts_with('%') && !site.live_after[word].is_null() && !result.contains(word);
    let source = rest.split([' ', ',', '.']).find(|word| lives_on(word))?;
    let rest = rest.replacen(source, &format!("killed {source}"), 1);
    Some(Injection { lines: vec![format!("{result} = V_{rest}")], culprit: Culprit::Line(0) })
}
