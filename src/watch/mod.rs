//! Tells when files change.
//!
//! A watch on a file goes silent after one save by rename, so folders are watched instead: the one that holds the
//! file, those that hold the links on the way to it, or the nearest one that exists, and the folders above these. The
//! way is traced again after every burst of changes.

mod folders;
mod route;
#[cfg(test)]
mod tests;
mod watcher;
mod worker;

pub use watcher::Watcher;
