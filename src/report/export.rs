//! `mirdbg export`: how the replay of the written test fared.

use std::io::{self, Write};

use serde::Serialize;

use super::Output;
use crate::lit::{Exported, Replay};
use crate::trace::{StageIdx, Timeline};

#[derive(Serialize)]
struct Fields<'a> {
    faithful: bool,
    message: &'a str,
}

pub fn exported(
    out: &mut Output<impl Write>,
    timeline: &Timeline,
    stage: StageIdx,
    exported: &Exported,
) -> io::Result<()> {
    if out.json {
        out.record(timeline, stage, Fields { faithful: exported.replay == Replay::Same, message: &exported.message })
    } else {
        out.line(&exported.message)
    }
}
