//! How the commands before llc make its input from the test file.

use std::sync::Arc;

use crate::llc::{Args, Program, Sed, SplitFile};
use crate::text::limits::MAX_SOURCE_BYTES;

#[derive(Clone, Debug, PartialEq)]
pub enum Recipe {
    TestFile,
    Sed {
        sed: Sed,
        input: Arc<Recipe>,
    },
    /// One of the files that split-file makes.
    Part {
        split_file: SplitFile,
        name: String,
        input: Arc<Recipe>,
    },
    /// One after the other, as `cat` and `>>` put them.
    Joined(Vec<Arc<Recipe>>),
    /// `args` are guarded, and without the input and `-o`.
    Output {
        program: Program,
        args: Args,
        input: Arc<Recipe>,
    },
}

/// What must be made before llc can run.
#[derive(Clone, Debug, PartialEq)]
pub struct Preparation {
    pub input: Arc<Recipe>,
    /// By its name or `-x`, llc takes that input for MIR.
    pub is_read_as_mir: bool,
    /// The `%t` files that llc's flags name, such as a profile that split-file makes.
    pub side_files: Vec<(String, Arc<Recipe>)>,
}

/// For what `cat` has put together. An error is a phrase that follows "the RUN line ".
pub fn check_joined_size(bytes: usize) -> Result<(), String> {
    if bytes as u64 > MAX_SOURCE_BYTES {
        return Err(format!("joins more than the limit of {} GiB", MAX_SOURCE_BYTES >> 30));
    }
    Ok(())
}
