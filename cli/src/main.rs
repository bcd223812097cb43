//! The `wave` command.

fn main() {}
