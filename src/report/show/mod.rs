//! `mirdbg show`: stages, with exec and lane marks.

mod json;
mod text;

use std::io::{self, Write};

use super::{Output, Selection};
use crate::model::Model;

pub fn show(out: &mut Output<impl Write>, model: &Model, selection: &Selection) -> io::Result<()> {
    for selected in &selection.functions {
        let stages = selected.named_or_changed_stages();
        if out.json {
            json::write(out, model, &selected.timeline, &stages)?;
        } else {
            text::write(out, model, &selected.timeline, &stages)?;
        }
    }
    Ok(())
}
