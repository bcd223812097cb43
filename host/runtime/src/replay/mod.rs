//! Recomputes what the log recorded.
