//! What comes in from other threads.

use std::sync::Arc;

use super::detail::Detail;
use super::latest::Ticket;
use super::pins::TracedPins;
use super::scene::BuiltScene;
use super::search::{Matches, WantedMatch};
use super::session::Judgement;
use super::{CheckUpdate, List, Remark, Runs, WhichRun};
use crate::load::Loaded;
use crate::model::PairedFunction;
use crate::review::Review;

/// One that could mislead if it came late has a ticket. The others name the timeline that they hold for.
pub enum Message {
    /// A load has got further.
    Snapshot {
        ticket: Ticket,
        run: WhichRun,
        loaded: Box<Loaded>,
    },
    Reviewed(Vec<Arc<Review>>),
    /// A RUN line was run as lit would run it.
    Judged(Ticket, Judgement),
    /// `None` if the two runs have no function in common.
    Paired(Option<PairedFunction>),
    Scene(Ticket, Box<BuiltScene>),
    Detail(Ticket, Detail),
    Runs(Ticket, Box<Runs>),
    PinsTraced(TracedPins),
    /// With the one that the user is waiting to go to.
    Matches(Ticket, Matches, WantedMatch),
    /// The list that [`App::work_out_list`](super::App::work_out_list) was asked for.
    List(Ticket, List),
    /// How some work ended, in words.
    Remark(Remark),
    /// The source files of the cursor's line have been looked for.
    SourceRead,
    ChecksUpdated(CheckUpdate),
}

impl Message {
    /// For the log, which a whole message would flood.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Snapshot { .. } => "snapshot",
            Self::Reviewed(_) => "reviewed",
            Self::Judged(..) => "judged",
            Self::Paired(_) => "paired",
            Self::Scene(..) => "scene",
            Self::Detail(..) => "detail",
            Self::Runs(..) => "runs",
            Self::PinsTraced(_) => "pins traced",
            Self::Matches(..) => "matches",
            Self::List(..) => "list",
            Self::Remark(_) => "remark",
            Self::SourceRead => "source read",
            Self::ChecksUpdated(_) => "checks updated",
        }
    }
}
