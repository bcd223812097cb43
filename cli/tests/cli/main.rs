//! Tests of the `wave` binary.

mod signal;
mod support;
mod vendor_clis;
