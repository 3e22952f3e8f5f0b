//! Looks for the test whose replay is closest to the real run.

use color_eyre::eyre::Result;

use super::cuts::{Cut, Cuts};
use super::draft::{Draft, Test};
use super::recipes::{self, Recipe};
use super::replay::{Replay, Replayer};
use super::{test_file, tokens};
use crate::llc::Args;
use crate::load::{Compiler, Invocation};
use crate::trace::StageIdx;

pub struct Found {
    pub test: Test,
    /// The stage whose pass the test runs first.
    pub start: StageIdx,
    pub replay: Replay,
    /// The cuts without which llc cannot read what it printed.
    pub repairs: Cuts,
}

/// `None` if llc cannot stop before the pass.
pub fn closest(compiler: &Compiler, replayer: &Replayer, invocations: &[Invocation]) -> Result<Option<Found>> {
    let mut search = Search { replayer, best: None };
    for recipes_of in [recipes::for_stage, recipes::with_earlier_start] {
        for invocation in invocations {
            let compiler = compiler.with_source(invocation.source.clone())?;
            for recipe in recipes_of(invocation, replayer.timeline, replayer.stage) {
                if search.try_recipe(&compiler, &recipe)? {
                    return Ok(search.best);
                }
            }
        }
    }
    Ok(search.best)
}

/// The function alone, then the whole module.
fn scopes(draft: &Draft) -> Vec<Cuts> {
    let mut alone = Cuts::from_iter(draft.other_functions());
    if alone.is_empty() {
        return vec![Cuts::new()];
    }
    alone.insert(Cut::Unused);
    vec![alone, Cuts::new()]
}

struct Search<'a> {
    replayer: &'a Replayer<'a>,
    best: Option<Found>,
}

impl Search<'_> {
    /// Whether it gives the same result as the real run.
    fn try_recipe(&mut self, compiler: &Compiler, recipe: &Recipe) -> Result<bool> {
        let state = compiler.capture(&recipe.flags_for_state)?;
        let function = &self.replayer.timeline.name;
        let Some(draft) = Draft::read(&String::from_utf8_lossy(&state.stdout), function) else { return Ok(false) };
        for flags in &recipe.flags_for_test {
            for scope in scopes(&draft) {
                if self.try_with_repairs(&draft, flags, &scope, recipe.start) == Replay::Same {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// llc refuses some of what it prints, and that is seldom what the pass is about.
    fn try_with_repairs(&mut self, draft: &Draft, flags: &Args, scope: &Cuts, start: StageIdx) -> Replay {
        let mut repairs = Cuts::new();
        loop {
            let test = draft.cut(flags, &(scope | &repairs));
            let replay = self.replayer.replay(&test_file::bare(&test));
            tracing::debug!(?replay, ?flags, ?repairs, "tried a test");
            // Further passes are worth having in a test only if they make it faithful.
            let is_fit = start == self.replayer.stage || replay == Replay::Same;
            if is_fit && self.best.as_ref().is_none_or(|best| replay > best.replay) {
                self.best = Some(Found { test, start, replay: replay.clone(), repairs: repairs.clone() });
            }
            let Replay::Fails(message) = &replay else { return replay };
            let repairs_so_far = repairs.len();
            repairs.extend(repairs_for(message, draft));
            if repairs.len() == repairs_so_far {
                return replay;
            }
        }
    }
}

fn repairs_for(message: &str, draft: &Draft) -> Vec<Cut> {
    // missing implicit register operand 'implicit $vcc'. llc narrows it again for a wave of 32 once it has read it.
    if let Some((_, operand)) = message.split_once("missing implicit register operand") {
        let register = tokens::split(operand.trim().trim_matches('\''), ' ').pop().unwrap_or_default();
        return vec![Cut::PartOfImplicit(register.into())];
    }
    // `scavengeFI: '%stack.5'` keeps its number, though llc leaves out the dead objects before it.
    if message.contains("invalid frame index") {
        let mut cuts = Vec::new();
        for field in &draft.subject().fields {
            if field.path.starts_with("machineFunctionInfo.") && field.lines[0].contains("%stack.") {
                cuts.push(Cut::Field(field.path.clone()));
            }
        }
        return cuts;
    }
    // The code may name IR values and metadata that the module no longer holds.
    draft.cuts_of_links_to_ir()
}
