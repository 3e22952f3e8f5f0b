//! Walks every changed row of every sample, and reads its changed operands off the screen.
//!
//! What must be there is worked out from the two instructions alone, and not from the marks that the screen uses.

use super::Ui;
use crate::app::{Choice, Scene, SceneLine};
use crate::mir::{Operand, RegFlags};
use crate::target::{Decoded, Showing};
use crate::view::{Pane, RowIdx, is_move_note};

const SIZES: [(u16, u16); 3] = [(80, 24), (120, 35), (200, 50)];

/// The opcode and the operands of the instruction on a line, as the screen writes them.
fn words_of(scene: &Scene, at: SceneLine) -> Option<Vec<String>> {
    let (stage, index) = scene.side(at.pane)?.instr(at.line)?;
    let function = &*stage.function;
    let instr = function.instr(index);
    let text = function.text(index);
    let is_routine = |operand: &Operand| {
        let Some(register) = operand.reg() else { return operand.is_debug_note() };
        let is_dead = register.has(RegFlags::DEAD);
        register.implicit_name(text).is_some_and(|name| function.target.registers().is_routine(name, is_dead))
    };
    let mut words = vec![instr.opcode_span.of(text).to_owned()];
    let sources = instr.decoded(text, function.target);
    for operand in instr.operands.iter().filter(|operand| !is_routine(operand)) {
        match sources.iter().find(|(source, _)| source.span == operand.span).map(|(_, decoded)| decoded) {
            Some(Decoded { showing: Showing::LeftOut | Showing::Around(..), .. }) => continue,
            Some(Decoded { showing: Showing::AsMeaning, meaning, .. }) => {
                words.push(meaning.clone());
                continue;
            }
            _ => {}
        }
        words.push(match operand.reg() {
            Some(register) => register.physical().map_or(register.name.of(text).into(), |part| part.short_name()),
            None if operand.span.of(text).starts_with("<regmask") => "regmask".into(),
            None => operand.span.of(text).trim_start_matches("%subreg.").into(),
        });
    }
    Some(words)
}

/// All of a line that was added, removed or moved. Of any other, its opcode and what its counterpart lacks.
fn words_to_see(scene: &Scene, at: SceneLine, has_moved: bool) -> Vec<String> {
    let Some(mut words) = words_of(scene, at) else { return Vec::new() };
    if !has_moved && let Some(others) = scene.counterpart(at).and_then(|other| words_of(scene, other)) {
        for other in &others[1..] {
            if let Some(position) = words.iter().rposition(|word| word == other) {
                words.remove(position);
            }
        }
    }
    words
}

/// `-20` is not in `-2048`, nor in `-20…`.
fn count_whole(text: &str, word: &str) -> usize {
    let continues = |symbol: char| symbol.is_alphanumeric() || matches!(symbol, '_' | '…' | '-');
    let is_modifier = |symbol: char| symbol == '-' && !word.starts_with(char::is_numeric);
    let is_whole = |start: usize| {
        !text[..start].trim_end_matches(is_modifier).ends_with(continues)
            && !text[start + word.len()..].starts_with(continues)
    };
    text.match_indices(word).filter(|&(start, _)| is_whole(start)).count()
}

impl Ui {
    /// The code on the cursor's row in one pane, with its wrapped lines joined.
    fn code_at_cursor(&mut self, screen: &[String], pane: Pane) -> String {
        let viewport = self.driver.app.viewport();
        let scene = viewport.scene().unwrap();
        let layout = &scene.layout;
        let top_border = screen.iter().position(|row| row.contains('╭')).unwrap();
        let first = top_border + 1 + viewport.lines_above_cursor();
        let last = (first + scene.height_of(viewport.cursor_row())).min(top_border + 1 + viewport.height());
        let right_width = if pane == Pane::Left && !scene.is_unified() { layout.pane_width(Pane::Right) } else { 0 };
        let end = usize::from(self.area.width) - right_width - 1;
        let start = end.saturating_sub(layout.code_width(pane));
        let rows: Vec<String> =
            screen[first..last].iter().map(|row| row.chars().take(end).skip(start).collect()).collect();
        rows.join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Gives how many words it has looked for, or the first that is cut off.
    fn walk_changed_rows(&mut self) -> Result<usize, String> {
        let scene = self.driver.app.viewport().shared_scene().unwrap();
        let changed =
            scene.rows.iter().filter(|(_, row)| row.is_change() && !(scene.is_unified() && is_move_note(row)));
        let changed: Vec<RowIdx> = changed.map(|(index, _)| index).collect();
        let mut looked_for = 0;
        for index in changed {
            self.driver.app.move_cursor(|viewport| viewport.reveal_with_context(index));
            let screen = self.rows();
            let row = scene.rows.get(index).unwrap();
            for &pane in scene.panes_on(row) {
                let Some(line) = pane.line_in(row) else { continue };
                let code = self.code_at_cursor(&screen, pane);
                let words = words_to_see(&scene, SceneLine { pane, line }, row.moved);
                for word in &words {
                    if count_whole(&code, word) < words.iter().filter(|other| *other == word).count() {
                        return Err(format!("`{word}` is cut off in `{code}`:\n{}", screen.join("\n")));
                    }
                }
                looked_for += words.len();
            }
        }
        Ok(looked_for)
    }
}

#[test]
fn no_changed_operand_of_any_sample_is_cut_off() {
    let samples: Vec<_> = std::fs::read_dir("samples").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!samples.is_empty());
    for path in samples {
        let mut ui = Ui::on_sample(path.to_str().unwrap(), SIZES[0]);
        ui.driver.app.touch();
        for size in SIZES {
            let mut looked_for = 0;
            for timeline in ui.driver.app.session().run().functions.clone() {
                ui.driver.app.choose(Choice::Function(timeline.name.clone()));
                for stage in timeline.changed_stages() {
                    ui.driver.app.go_to_first_change_in(stage);
                    match ui.resize(size).walk_changed_rows() {
                        Ok(count) => looked_for += count,
                        Err(fault) => panic!("{} at {size:?}: {fault}", path.display()),
                    }
                }
            }
            assert!(looked_for > 20, "{} at {size:?}: only {looked_for} words", path.display());
        }
    }
}

/// For a moment after the terminal has shrunk, the lines are still set for the old width, and really are cut off.
#[test]
fn the_walk_notices_an_operand_that_is_cut_off() {
    let mut ui = Ui::on_sample("samples/reg-sequence.mir", (99, 24));
    assert!(ui.walk_changed_rows().is_ok());
    ui.area.width = 50;
    assert!(ui.walk_changed_rows().unwrap_err().contains("is cut off"));
}
