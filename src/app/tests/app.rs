use crate::app::testing::{Driver, start};
use crate::app::{Action, Direction, Effect, Left, List, Message, Remark, Start, WantedMatch, WhichRun};
use crate::mir::LineIdx;
use crate::model::Place;
use crate::plan::{Input, Request};
use crate::trace::StageIdx;
use crate::view::{Search, Tone};

#[test]
fn it_opens_on_the_finding() {
    let driver = Driver::opened_at(None);
    assert_eq!(driver.shown_pass(), "greedy#3");
    assert!(driver.cursor_text().contains("SI_SPILL_V32_SAVE"));
}

#[test]
fn a_key_ends_the_opening_unless_it_is_for_help() {
    for (action, opens_on_finding) in [(Action::Help, true), (Action::Down, false)] {
        let mut driver = Driver::new(start(None));
        let snapshot = driver.work();
        driver.deliver(snapshot);
        driver.app.begin(action);
        driver.settle();
        assert_eq!(driver.shown_pass() == "greedy#3", opens_on_finding, "{action:?}");
    }
}

#[test]
fn a_pass_that_no_function_has_is_an_error() {
    let driver = Driver::opened_at(Some("nope"));
    assert!(matches!(&driver.unhandled[0], Effect::Fail(error) if error.starts_with("no pass is named `nope`")));
}

#[test]
fn a_scene_that_was_overtaken_is_dropped() {
    let mut driver = Driver::opened_at(Some("greedy#3"));
    driver.app.touch();
    driver.app.go_to_stage(StageIdx::FIRST);
    let overtaken = driver.work();
    driver.app.go_to_stage(driver.stage_named("prologepilog"));
    let latest = driver.work();

    driver.deliver(overtaken);
    assert_eq!(driver.shown_pass(), "greedy#3");
    assert!(driver.app.is_busy());
    driver.deliver(latest);
    assert_eq!(driver.shown_pass(), "prologepilog");
    assert!(!driver.app.is_busy());
}

#[test]
fn a_snapshot_of_an_earlier_load_is_dropped() {
    let mut driver = Driver::new(start(None));
    let earlier = driver.work();
    driver.app.files_changed();
    driver.deliver(earlier);
    assert!(driver.app.session().run().functions.is_empty());
    driver.settle();
    assert_eq!(driver.app.session().run().functions.len(), 1);
}

#[test]
fn the_detail_of_an_earlier_cursor_is_dropped() {
    let mut driver = Driver::opened_at(Some("virtregrewriter#3"));
    driver.app.touch();
    assert!(driver.app.detail().earlier_name.is_some());
    driver.app.move_cursor(|viewport| viewport.move_by(0));
    let earlier = driver.work();
    assert_eq!(earlier.len(), 1);
    driver.app.move_cursor(|viewport| viewport.move_by(isize::MIN));
    driver.deliver(earlier);
    assert_eq!(driver.app.detail().earlier_name, None);
}

#[test]
fn stepping_back_and_on_returns_to_an_instruction_that_was_not_there() {
    let mut driver = Driver::opened_at(None);
    driver.app.touch();
    let spill = driver.cursor_text().to_owned();
    driver.app.go_to_stage(StageIdx::FIRST);
    driver.settle();
    assert!(!driver.cursor_text().contains("SI_SPILL"));
    driver.app.go_to_stage(driver.stage_named("greedy#3"));
    driver.settle();
    assert_eq!(driver.cursor_text(), spill);
}

#[test]
fn back_undoes_a_jump_to_another_pass() {
    let mut driver = Driver::opened_at(None);
    driver.app.touch();
    let function = driver.app.position().function().to_owned();
    driver.app.jump(&function, Place { stage: driver.stage_named("prologepilog"), line: LineIdx::new(1) });
    driver.settle();
    assert_eq!(driver.shown_pass(), "prologepilog");
    driver.app.jump_back();
    driver.settle();
    assert_eq!(driver.shown_pass(), "greedy#3");
    assert!(driver.cursor_text().contains("SI_SPILL_V32_SAVE"));
}

#[test]
fn an_equal_reload_keeps_the_place_and_pairs_with_the_build_before() {
    let mut driver = Driver::opened_at(Some("prologepilog"));
    driver.app.move_cursor(|viewport| viewport.move_by(3));
    let cursor = driver.app.viewport().cursor();
    driver.app.files_changed();
    driver.settle();
    assert_eq!(driver.shown_pass(), "prologepilog");
    assert_eq!(driver.app.viewport().cursor(), cursor);
    assert_eq!(driver.app.remark, Some(Remark::new(Tone::Dim, "reloaded")));
    assert_eq!(driver.app.pairing().unwrap().parting, None);
}

#[test]
fn a_save_that_only_moves_the_code_gives_its_new_line() {
    let mir = "---\nname: f\nbody: |\n  bb.0:\n    $eax = COPY $edi\n...\n";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.mir");
    std::fs::write(&path, mir).unwrap();
    let request = Request { no_llc: true, ..Request::new(Input::path(&path)) };
    let mut driver = Driver::new(Start { request, ..start(None) });
    driver.settle();
    assert_eq!(driver.app.detail().file_line, Some(5));

    std::fs::write(&path, format!("# A comment.\n{mir}")).unwrap();
    driver.app.files_changed();
    driver.settle();
    assert_eq!(driver.app.detail().file_line, Some(6));
}

#[test]
fn a_comparison_puts_the_other_run_on_the_left() {
    let mut comparison = start(None);
    comparison.other = Some(comparison.request.clone());
    let mut driver = Driver::new(comparison);
    driver.settle();
    assert_eq!(driver.app.position().left(), Left::Baseline);
    assert!(driver.app.viewport().scene().unwrap().left_is_foreign);
    assert_eq!(driver.app.remark, Some(Remark::new(Tone::Good, "no difference between the two runs")));
}

#[test]
fn checks_that_end_after_the_pairing_leave_the_verdict_of_a_comparison() {
    let mut comparison = start(None);
    comparison.other = Some(comparison.request.clone());
    let mut driver = Driver::new(comparison);
    // The save comes while the other run is still under way.
    let mut snapshots = driver.work();
    snapshots.retain(|message| !matches!(message, Message::Snapshot { run: WhichRun::Other, .. }));
    driver.deliver(snapshots);
    driver.settle();
    driver.app.files_changed();
    let mut reviews = Vec::new();
    loop {
        let messages = driver.work();
        if messages.is_empty() {
            break;
        }
        for message in messages {
            match message {
                Message::Reviewed(_) => reviews.push(message),
                _ => driver.app.receive(message),
            }
        }
    }
    assert!(!reviews.is_empty());
    driver.deliver(reviews);
    assert_eq!(driver.app.remark, Some(Remark::new(Tone::Good, "no difference between the two runs")));
}

#[test]
fn the_app_is_busy_until_a_list_is_offered() {
    let mut driver = Driver::opened_at(None);
    driver.app.work_out_list(|_| List::new("mine", Vec::new()));
    assert!(driver.app.is_busy());
    driver.settle();
    assert!(!driver.app.is_busy());
    assert!(matches!(&driver.unhandled[..], [Effect::Offer(list)] if list.title == "mine"));
}

#[test]
fn a_fifth_pin_takes_the_place_and_colour_of_the_first_and_pins_go_last() {
    let mut driver = Driver::opened_at(None);
    let pins = |driver: &Driver| {
        let shown = driver.app.pins().shown_on(driver.app.viewport().cursor_side().unwrap());
        shown.into_iter().map(|pin| format!("{}{}", pin.name, pin.colour)).collect::<Vec<_>>()
    };
    let viewport = driver.app.viewport();
    let part = viewport.cursor_register().unwrap().part.unwrap();
    for name in ["a", "b", "c", "d", "e"] {
        driver.app.pin(name.into(), driver.app.cursor_anchor().unwrap(), part);
    }
    assert_eq!(pins(&driver), ["b1", "c2", "d3", "e0"]);

    driver.app.set_search(Some(Search::new("exec")));
    driver.app.dismiss();
    assert!(driver.app.search().is_none());
    assert_eq!(pins(&driver).len(), 4);
    for _notices_then_pins in 0..2 {
        driver.app.dismiss();
    }
    assert!(pins(&driver).is_empty());
}

#[test]
fn a_pass_opens_at_its_first_run_that_changed_something_and_a_unique_part_names_it() {
    for (wanted, shown) in [("greedy#2", "greedy#2"), ("gree#3", "greedy#3"), ("prologep", "prologepilog")] {
        assert_eq!(Driver::opened_at(Some(wanted)).shown_pass(), shown);
    }
    let driver = Driver::opened_at(Some("greedy"));
    let timeline = driver.app.timeline().unwrap();
    assert!(!timeline.stages[driver.stage_named("greedy")].changed);
    assert!(driver.shown_pass().starts_with("greedy#") && timeline.stages[driver.app.position().stage()].changed);

    let driver = Driver::opened_at(Some("machine"));
    assert!(matches!(&driver.unhandled[0], Effect::Fail(error) if error.contains("a part of several names")));
}

#[test]
fn matches_are_found_by_a_job_and_those_of_an_earlier_scene_are_dropped() {
    let mut driver = Driver::opened_at(None);
    driver.app.touch();
    driver.app.set_search(Some(Search::new("s_endpgm")));
    driver.app.go_to_match(WantedMatch::Below);
    assert!(driver.app.is_busy() && driver.cursor_text().contains("SI_SPILL"));
    let late = driver.work();
    driver.app.go_to_stage(driver.stage_named("prologepilog"));
    driver.settle();
    driver.deliver(late);
    assert!(!driver.app.is_busy() && !driver.cursor_text().contains("S_ENDPGM"));
    driver.app.go_to_match(WantedMatch::Below);
    driver.settle();
    assert!(driver.cursor_text().contains("S_ENDPGM"));
}

#[test]
fn the_register_that_it_opens_on_does_not_depend_on_earlier_scenes() {
    let register = |driver: &Driver| driver.app.viewport().cursor_register().unwrap().name().to_owned();
    let mut driver = Driver::opened_at(None);
    let expected = register(&driver);
    driver.app.step_register(Direction::Forward);
    assert_ne!(register(&driver), expected);
    driver.app.switches.exact = true;
    driver.settle();
    assert_eq!(register(&driver), expected);
}
