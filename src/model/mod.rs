//! All that is derived from stages: parsed functions, analyses, diffs, histories and pins.

mod history;
mod memo;
mod origin;
mod pairing;
mod queries;
mod refs;
mod value;

pub use history::{HistoryEvent, HistoryKind, Place};
pub use memo::Memo;
pub use pairing::Pairing;
pub use queries::{Digest, Model};
pub use refs::Query;
pub use value::{Holder, Trail};
