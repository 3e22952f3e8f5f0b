//! A run as data: llc's output split into one timeline for each function, and what follows from whole timelines.

mod assembly;
mod banner;
mod cache;
mod complaint;
mod history;
pub mod ir;
mod memo;
mod origin;
mod pairing;
mod recorder;
mod refs;
mod run;
mod splitter;
#[cfg(test)]
mod tests;
mod value;

pub use cache::{Cache, Digest};
pub use complaint::{Complaint, ComplaintKind};
pub use history::{Place, Step, What};
pub use memo::Memo;
pub use pairing::Pairing;
pub use recorder::{Recorder, Scope};
pub use refs::Query;
pub use run::{Form, Hint, Pass, Run, Stage, Timeline};
pub use splitter::{Event, Splitter, looks_like_log};
pub use value::{Holder, Trail};
