//! Limits on input, all well above real use.

/// The size of a `.mir` or `.ll` file, and of what llc writes as its result.
pub const MAX_SOURCE_BYTES: u64 = 1 << 30;
/// The length of one line, in a source file or a log.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The size of a log, or of the dumps of one llc run.
pub const MAX_LOG_BYTES: u64 = 64 << 30;
/// The depth of brackets and other nested forms.
pub const MAX_NESTING: usize = 256;
/// The errors that are kept of one run, and also its crashes and verifier reports.
pub const MAX_DIAGNOSTICS: usize = 1000;
/// The length of one line of llc's messages, as it is kept.
pub const MAX_MESSAGE_BYTES: usize = 4096;
