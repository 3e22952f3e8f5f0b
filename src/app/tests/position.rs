use super::{recorded, recorded_with, stage_named};
use crate::app::Left;
use crate::app::position::Position;
use crate::load::Loaded;
use crate::mir::LineIdx;
use crate::model::{Anchor, Place, first_stage_of_interest};
use crate::trace::StageIdx;

fn position_at(loaded: &Loaded, pass: &str) -> Position {
    let mut position = Position::new(None);
    position.restore(None, &loaded.run);
    position.set_stage(stage_named(loaded, pass));
    position
}

fn reload(position: &mut Position, old: &Loaded, new: &Loaded) {
    let bookmark = position.bookmark(&old.run);
    position.restore(bookmark, &new.run);
}

fn anchor(loaded: &Loaded, line: LineIdx) -> Anchor {
    Anchor { timeline: loaded.run.functions[0].clone(), place: Place { stage: StageIdx::FIRST, line } }
}

#[test]
fn both_panes_keep_their_passes_when_a_reload_drops_an_earlier_one() {
    let old = recorded();
    let new = recorded_with(|timeline| drop(timeline.stages.remove(StageIdx::new(1))));
    let mut position = position_at(&old, "prologepilog");
    position.set_left(Left::Fixed(stage_named(&old, "greedy#3")));
    reload(&mut position, &old, &new);
    assert_eq!(position.stage(), stage_named(&old, "prologepilog") - 1);
    assert_eq!(position.left(), Left::Fixed(stage_named(&old, "greedy#3") - 1));
}

#[test]
fn without_its_pass_it_stays_at_the_one_before_until_that_is_back() {
    let old = recorded();
    let lost = stage_named(&old, "prologepilog");
    let new = recorded_with(|timeline| {
        timeline.stages.remove(lost);
        timeline.stages.remove(StageIdx::new(1));
    });
    let mut position = position_at(&old, "prologepilog");
    position.end_opening();
    reload(&mut position, &old, &new);
    assert_eq!(position.stage(), lost - 2);
    assert_eq!(position.missing_from(&new.run).as_deref(), Some("prologepilog"));
    reload(&mut position, &new, &old);
    assert_eq!(position.stage(), lost);
    assert_eq!(position.missing_from(&old.run), None);
}

#[test]
fn a_run_of_other_passes_opens_at_its_first_change_and_a_step_there_is_a_new_choice() {
    let old = recorded();
    let kept = stage_named(&old, "prologepilog");
    let new = recorded_with(|timeline| drop(timeline.stages.drain(StageIdx::new(1)..kept)));
    let mut position = position_at(&old, "greedy#3");
    position.end_opening();
    reload(&mut position, &old, &new);
    assert_eq!(position.stage(), first_stage_of_interest(&new.run.functions[0]));
    position.set_stage(stage_named(&new, "prologepilog"));
    reload(&mut position, &new, &old);
    assert_eq!(position.stage(), kept);
}

#[test]
fn a_renamed_function_keeps_the_pass_and_its_old_name_brings_the_cursor_back() {
    let old = recorded();
    let new = recorded_with(|timeline| timeline.name = "renamed".into());
    let mut position = position_at(&old, "prologepilog");
    position.set_anchor(Some(anchor(&old, LineIdx::new(5))));
    position.end_opening();
    reload(&mut position, &old, &new);
    assert!(position.is_at("renamed", stage_named(&old, "prologepilog")));
    assert!(position.anchor().is_none());
    reload(&mut position, &new, &old);
    assert!(position.is_at(&old.run.functions[0].name, stage_named(&old, "prologepilog")));
    assert_eq!(position.anchor().unwrap().place.line, 5);
}

#[test]
fn another_function_opens_at_the_same_pass_and_frees_the_left_pane() {
    let own = recorded();
    let other = recorded_with(|timeline| {
        timeline.name = "other".into();
        timeline.stages.remove(StageIdx::new(1));
    });
    let mut position = position_at(&own, "prologepilog");
    position.set_left(Left::Fixed(StageIdx::new(2)));
    position.enter_function(&own.run, &other.run.functions[0]);
    assert!(position.is_at("other", stage_named(&other, "prologepilog")));
    assert_eq!(position.left(), Left::Previous);
}

#[test]
fn only_the_users_own_jumps_lead_back() {
    let loaded = recorded();
    let mut position = position_at(&loaded, "greedy#3");
    position.set_anchor(Some(anchor(&loaded, LineIdx::new(5))));
    position.depart(Some(anchor(&loaded, LineIdx::new(6))));
    position.end_opening();
    position.depart(Some(anchor(&loaded, LineIdx::new(7))));
    assert_eq!(position.take_last_departure().unwrap().anchor.place.line, 7);
    assert!(position.take_last_departure().is_none());
}
