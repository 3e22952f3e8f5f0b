//! RUN lines that prepare the input of llc.
