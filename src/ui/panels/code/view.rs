//! What one pane on the screen is laid out from. Its rows and its gutter columns all read this.

use crate::app::{App, Scene, ShownPin, Side};
use crate::check::Fault;
use crate::target::RegPart;
use crate::ui::painter::Painter;
use crate::view::{Columns, Pane};

/// A side of the scene, with what is marked on it.
pub struct ShownSide<'a> {
    pub pane: Pane,
    pub side: &'a Side,
    pub faults: Vec<&'a Fault>,
    pub pins: Vec<ShownPin>,
    /// The register whose lanes the gutter shows.
    pub strip: Option<RegPart>,
}

pub struct PaneView<'a> {
    pub app: &'a App,
    pub scene: &'a Scene,
    pub painter: &'a Painter,
    /// One, or in a unified view both. A row shows the first that has a line there.
    pub sides: Vec<ShownSide<'a>>,
    /// Inside the border.
    pub width: usize,
}

impl<'a> PaneView<'a> {
    /// The scene must have the first of `panes`.
    pub(super) fn new(app: &'a App, scene: &'a Scene, painter: &'a Painter, panes: &[Pane], width: usize) -> Self {
        let mut sides = Vec::new();
        for &pane in panes {
            if let Some(side) = scene.side(pane) {
                let faults = app.sightings_in(pane).iter().map(|seen| seen.fault).collect();
                let strip = app.viewport().strip_register(pane);
                sides.push(ShownSide { pane, side, faults, pins: app.pins().shown_on(side), strip });
            }
        }
        Self { app, scene, painter, sides, width }
    }

    /// The side that gives the pane its name.
    pub fn main_side(&self) -> &ShownSide<'a> {
        &self.sides[0]
    }

    pub fn shown_side(&self, pane: Pane) -> Option<&ShownSide<'a>> {
        self.sides.iter().find(|shown| shown.pane == pane)
    }

    pub fn shows(&self, pane: Pane) -> bool {
        self.shown_side(pane).is_some()
    }

    pub fn has_cursor(&self) -> bool {
        self.shows(self.app.viewport().cursor().pane)
    }

    pub fn columns(&self) -> &'a Columns {
        &self.scene.layout.columns
    }
}
