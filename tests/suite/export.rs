//! The tests that `export` writes.
