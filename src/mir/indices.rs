//! Walks a range of an index type. A `Range` of one is no iterator in stable Rust.

use std::ops::Range;

use index_vec::Idx;

pub fn indices<I: Idx>(range: Range<I>) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
    (range.start.index()..range.end.index()).map(I::from_usize)
}
