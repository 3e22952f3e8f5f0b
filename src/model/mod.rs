//! All that is derived from stages: parsed functions, analyses, diffs, histories and pins.

mod anchor;
mod branches;
mod history;
mod landmarks;
mod lane_states;
mod masks;
mod memo;
mod names;
mod neighbours;
mod operands;
mod origin;
mod pairing;
mod peak;
mod queries;
mod refs;
mod search;
mod value;

pub use anchor::Anchor;
pub use branches::{Branch, branches, header_line, linked_headers};
pub use history::{BlockEvent, HistoryEvent, HistoryKind, Place};
pub use landmarks::{PairedFunction, first_differing_function, first_stage_of_interest};
pub use lane_states::{HeldValue, cells_on_line, lanes_in_state, lines_accessing, live_lanes_after};
pub use masks::mask_steps;
pub use memo::Memo;
pub use neighbours::{instr_above, next_in_block};
pub use operands::{RegisterOperand, selectable_registers};
pub use pairing::Pairing;
pub use peak::Peak;
pub use queries::{Digest, Model};
pub use refs::Query;
pub use search::Search;
pub use value::{Holder, Trail};
