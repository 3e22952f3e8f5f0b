//! How facts are written, without a terminal: folded lines, rows, glyphs, gutters and toned text.

mod bearings;
mod code_text;
mod columns;
pub mod costs;
mod decoded;
mod fold;
mod folded_rows;
pub mod glyphs;
mod gutter;
mod layout;
mod rails;
mod rows;
mod search;
mod strip;
mod text;
mod values;
mod wrap;

pub use bearings::{Bearings, bearings, block_name, enclosure_name, text_labels};
pub use code_text::{CodeText, Importance, marks_to_keep};
pub use columns::{Columns, GutterContent, GutterWishes, LaneExtent, PressureColumn};
pub use fold::{Brevity, Symbol, folded, shown_part, symbols};
pub use folded_rows::{Fold, FoldedRows, Quiet};
pub use gutter::{ExecExtent, ExecGutter, mask_in_words};
pub use layout::{Demand, Layout, LayoutWishes, LeftSide, Room, percentile};
pub use rails::BranchRail;
pub use rows::{Pane, RowIdx, Rows, is_move_note};
pub use search::Search;
pub use strip::lane_strip;
pub use text::{Text, Tone, brief_lanes, counted, shorten};
pub use values::{NumberFormat, across_threads, in_thread, verdict_in_words};
pub use wrap::{cut_off, symbols_width, wrapped};
