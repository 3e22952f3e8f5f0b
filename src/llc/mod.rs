//! Finds llc, reads RUN lines and compile commands, and runs LLVM's programs. No other module starts a process.

mod args;
mod call;
mod check_guard;
mod editor;
mod file_check;
mod front_end;
mod guard;
mod libraries;
mod links;
mod lit;
mod locate;
mod memory;
mod probe;
mod process;
mod program;
mod run_line;
mod scratch;
mod script;
mod sed;
mod shell;
mod signals;
mod split_file;
#[cfg(test)]
pub mod testing;

pub use args::{Args, shell_words};
pub use call::Expect;
pub use editor::edit;
pub use file_check::{Mismatch, Verdict, file_check};
pub use front_end::{Bounds, Family, FrontEnd, files_in_rule};
pub use libraries::shared_libraries;
pub use lit::{Features, Paths, TestFile, Truth};
pub use locate::{HOW_TO_INSTALL, absolute_from_home, find, find_clang, find_program, installed};
pub use probe::Llc;
pub use process::{Cancel, End, Finished, Job, kill_all};
pub use program::Program;
pub use run_line::{Preparation, Recipe, RunLine, check_joined_size, run_lines};
pub use scratch::{NO_ROOM, names_scratch_file, scratch_folder, shut_down, write_temporary};
pub use script::{LlvmCall, LlvmOutput, Script, ScriptLine, Step, Tool, folder_of, with_folders};
pub use sed::Sed;
pub use shell::{Joint, Sink};
pub use signals::{on_ending_signal, suspend_job};
pub use split_file::{Part, SplitFile};
