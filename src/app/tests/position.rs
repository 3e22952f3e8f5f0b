use super::{recorded, recorded_with, stage_named};
use crate::app::Left;
use crate::app::position::{LoadCause, Position};
use crate::load::Loaded;
use crate::mir::LineIdx;
use crate::model::{Anchor, Place, first_stage_of_interest};
use crate::trace::StageIdx;

fn position_at(loaded: &Loaded, pass: &str) -> Position {
    let mut position = Position::new(None);
    position.restore(None, &loaded.run, LoadCause::Settings);
    position.set_stage(stage_named(loaded, pass));
    position
}

fn reload(position: &mut Position, old: &Loaded, new: &Loaded, cause: LoadCause) {
    let bookmark = position.bookmark(&old.run);
    position.restore(bookmark.as_ref(), &new.run, cause);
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
    reload(&mut position, &old, &new, LoadCause::Rebuild);
    assert_eq!(position.stage(), stage_named(&old, "prologepilog") - 1);
    assert_eq!(position.left(), Left::Fixed(stage_named(&old, "greedy#3") - 1));
}

#[test]
fn without_its_pass_a_rebuild_stays_near_and_new_flags_start_over() {
    let old = recorded();
    let lost = stage_named(&old, "prologepilog");
    let new = recorded_with(|timeline| timeline.stages.truncate(lost.index()));
    let first = first_stage_of_interest(&new.run.functions[0]);
    assert!(first < lost - 1);
    for (cause, expected) in [(LoadCause::Rebuild, lost - 1), (LoadCause::Settings, first)] {
        let mut position = position_at(&old, "prologepilog");
        reload(&mut position, &old, &new, cause);
        assert_eq!(position.stage(), expected, "{cause:?}");
    }
}

#[test]
fn without_its_function_it_goes_to_the_start_of_the_run() {
    let old = recorded();
    let new = recorded_with(|timeline| timeline.name = "renamed".into());
    let mut position = position_at(&old, "prologepilog");
    position.set_anchor(Some(anchor(&old, LineIdx::new(5))));
    reload(&mut position, &old, &new, LoadCause::Rebuild);
    assert!(position.is_at("renamed", StageIdx::FIRST));
    assert!(position.anchor().is_none());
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
