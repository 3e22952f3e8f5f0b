use super::{recorded, recorded_with, stage_named};
use crate::app::position::{Bookmark, Position};
use crate::app::session::Arrival;
use crate::app::testing::start;
use crate::app::{Effect, Session, Ticket};
use crate::load::Loaded;
use crate::trace::StageIdx;

fn new_session() -> Session {
    let mut session = Session::new(start(None).request, None, true);
    session.first_load();
    session
}

fn session_showing(loaded: Loaded) -> Session {
    let mut session = new_session();
    assert_eq!(session.receive_snapshot(loaded, None), Arrival::Shown);
    session
}

fn failed() -> Loaded {
    Loaded { done: true, error: Some("no such file".into()), ..Loaded::default() }
}

fn unfinished(end: StageIdx) -> Loaded {
    Loaded { done: false, ..recorded_with(|timeline| timeline.stages.truncate(end.index())) }
}

fn bookmark(loaded: &Loaded, stage: StageIdx) -> Option<Bookmark> {
    let mut position = Position::new(None);
    position.restore(None, &loaded.run);
    position.set_stage(stage);
    position.bookmark(&loaded.run)
}

fn ticket(effect: Effect) -> Ticket {
    let Effect::Load { ticket, .. } = effect else { panic!("this is no load") };
    ticket
}

#[test]
fn only_the_first_load_is_fatal() {
    assert_eq!(new_session().receive_snapshot(failed(), None), Arrival::Fatal("no such file".into()));
    let mut session = session_showing(recorded());
    session.rerun("f", |request| request.full = true);
    assert_eq!(session.receive_snapshot(failed(), None), Arrival::Shown);
}

#[test]
fn a_reload_is_shown_once_it_reaches_the_users_place() {
    let stage = stage_named(&recorded(), "greedy#3");
    let place = bookmark(&recorded(), stage);
    let mut session = session_showing(recorded());
    session.rebuild("f");
    assert_eq!(session.receive_snapshot(unfinished(stage), place.as_ref()), Arrival::HeldBack);
    assert!(session.shown().done && session.incoming().is_some());
    assert_eq!(session.receive_snapshot(unfinished(stage + 1), place.as_ref()), Arrival::Shown);
    assert!(!session.shown().done && session.incoming().is_none());
}

#[test]
fn a_broken_save_keeps_the_last_good_run_until_it_is_mended() {
    let without_functions = Loaded { done: true, ..Loaded::default() };
    for broken in [failed(), without_functions] {
        let mut session = session_showing(recorded());
        session.rebuild("f");
        assert_eq!(session.receive_snapshot(broken, None), Arrival::HeldBack);
        assert!(session.broken().is_some());
        assert_eq!(session.run().functions.len(), 1);
        session.rebuild("f");
        assert_eq!(session.receive_snapshot(recorded(), None), Arrival::Shown);
        assert!(session.broken().is_none());
    }
}

#[test]
fn a_rebuild_gives_a_baseline_and_new_flags_drop_it() {
    let mut session = session_showing(recorded());
    assert!(session.baseline().loaded().is_none());
    session.rebuild("f");
    assert!(session.baseline().loaded().is_some());
    session.rerun("f", |request| request.verify = true);
    assert!(session.baseline().loaded().is_none());
    assert!(session.request().verify);
}

#[test]
fn a_run_that_was_cut_short_is_no_baseline() {
    let mut session = session_showing(unfinished(StageIdx::new(2)));
    session.rebuild("f");
    assert!(session.baseline().loaded().is_none());
}

#[test]
fn a_newer_load_makes_the_older_stale() {
    let mut session = session_showing(recorded());
    let older = ticket(session.rebuild("f"));
    let newer = ticket(session.rebuild("f"));
    assert!(!session.accept(older));
    assert!(session.accept(newer));
}

#[test]
fn dismissed_notices_return_only_when_they_change() {
    let with_notice = |text: &str| {
        let mut loaded = recorded();
        loaded.info.notices = vec![text.into()];
        loaded
    };
    let mut session = session_showing(with_notice("old"));
    session.hide_notices();
    session.rebuild("f");
    session.receive_snapshot(with_notice("old"), None);
    assert!(session.notices().is_empty());
    session.rebuild("f");
    session.receive_snapshot(with_notice("new"), None);
    assert_eq!(session.notices(), ["new"]);
}
