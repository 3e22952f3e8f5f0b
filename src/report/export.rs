//! `mirdbg export`: how the replay of the written test fared.

use std::io::{self, Write};

use super::Output;
use crate::lit::{Exported, Replay};
use crate::trace::Timeline;

pub fn exported(out: &mut Output<impl Write>, place: (&Timeline, usize), exported: &Exported) -> io::Result<()> {
    match out.json {
        true => out.record(
            Some(place),
            serde_json::json!({ "faithful": exported.replay == Replay::Same, "message": exported.message }),
        ),
        false => out.line(&exported.message),
    }
}
