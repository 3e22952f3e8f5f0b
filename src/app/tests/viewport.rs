use super::{recorded, stage_named};
use crate::app::scene::SceneRequest;
use crate::app::side::StageRef;
use crate::app::{Direction, Scene, SceneLine, Viewport};
use crate::model::{DebugLines, Model};
use crate::view::{LayoutWishes, Pane, Room};

const HEIGHT: usize = 10;

/// What `greedy#3` did: it added a spill and a reload.
fn scene() -> Scene {
    let loaded = recorded();
    let timeline = &loaded.run.functions[0];
    let stage = stage_named(&loaded, "greedy#3");
    let request = SceneRequest {
        left: Some(StageRef::new(timeline, stage - 1)),
        right: StageRef::new(timeline, stage),
        left_is_foreign: false,
        room: Room { width: 200, rows: 40 },
        wishes: LayoutWishes { unified: Some(false), ..LayoutWishes::default() },
        debug_lines: DebugLines::Hidden,
        blame: None,
    };
    Scene::new(&Model::default(), &request)
}

fn line_with(scene: &Scene, text: &str) -> SceneLine {
    let line = scene.right.stage().body.lines.position(|line| line.text().contains(text)).unwrap();
    SceneLine { pane: Pane::Right, line }
}

fn viewport_on(text: &str) -> Viewport {
    let scene = scene();
    let cursor = line_with(&scene, text);
    let mut viewport = Viewport::default();
    viewport.set_height(HEIGHT);
    viewport.show_centred(scene, cursor);
    viewport
}

#[test]
fn the_cursor_keeps_a_margin_except_at_the_ends() {
    let mut viewport = viewport_on("bb.0");
    viewport.move_by(isize::MIN);
    assert_eq!([viewport.visible_rows()[0].index, viewport.cursor_row()], [0, 0]);
    viewport.move_by(HEIGHT as isize);
    assert_eq!(viewport.lines_above_cursor(), HEIGHT - 3);
    viewport.move_by(isize::MAX);
    assert_eq!(viewport.cursor_row(), viewport.scene().unwrap().rows.len() - 1);
    assert_eq!(viewport.lines_above_cursor(), HEIGHT - 1);
}

#[test]
fn a_smaller_screen_keeps_the_cursor_in_view() {
    let mut viewport = viewport_on("SI_SPILL_V32_SAVE");
    assert_eq!(viewport.lines_above_cursor(), 4);
    viewport.set_height(2);
    assert_eq!(viewport.lines_above_cursor(), 1);
}

#[test]
fn a_followed_instruction_keeps_its_height() {
    let mut viewport = viewport_on("SI_SPILL_V32_SAVE");
    viewport.move_by(2);
    assert_eq!(viewport.lines_above_cursor(), 6);
    viewport.show_in_place(scene(), line_with(&scene(), "S_ENDPGM"));
    assert_eq!(viewport.lines_above_cursor(), 6);
}

#[test]
fn the_other_pane_is_taken_on_the_next_row_that_has_it() {
    let mut viewport = viewport_on("SI_SPILL_V32_SAVE");
    assert!(!viewport.switch_pane());
    assert_eq!(viewport.cursor().pane, Pane::Right);
    viewport.move_by(isize::MAX);
    assert_eq!(viewport.cursor().pane, Pane::Left);
}

#[test]
fn registers_go_round_and_leave_out_the_implicit_exec() {
    let mut viewport = viewport_on("V_CMP");
    let mut names = Vec::new();
    for _ in 0..6 {
        names.push(viewport.cursor_register().unwrap().name().to_owned());
        viewport.step_register(Direction::Forward);
    }
    assert_ne!(names[0], names[1]);
    assert!(names[2..].contains(&names[0]));
    assert!(!names.contains(&"$exec".to_owned()), "{names:?}");
}
