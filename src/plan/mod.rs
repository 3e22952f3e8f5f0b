//! What the user asked for, what the input is, and which flags llc needs for it. Nothing here starts a process.

mod as_written;
mod course;
mod detect;
mod dump_flags;
mod flags;
mod hint;
mod input;
mod open;
mod pass_flags;
mod program;
mod request;
mod resume;
mod shares;
mod verifying;

pub use as_written::WrittenFile;
pub use course::{Course, starts_after_listed_passes, starts_without_run_line};
pub use dump_flags::{
    can_print_alone, focus_function, input_dump_flags, ir_dump_flags, pass_name_flags, stage_dump_flags,
};
pub use flags::{DEBUG_FLAGS, PlannedFlags, requested_flags, with_users_flags, without_printing};
pub use hint::target_hint;
pub use input::{Input, InputKind, Source};
pub use open::Opened;
pub use pass_flags::{has_stop, listed_passes, lists_passes, only_reading, with_passes, without, without_stop};
pub use program::{CompileCommand, Language, compiler_flags, usual_flags, without_compiler_flags};
pub use request::Request;
pub use shares::{Share, shares};
pub use verifying::{input_verifier_flags, verifier_flags, with_function_exempt};
