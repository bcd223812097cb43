//! Tests of the `wave` binary.

mod support;
mod vendor_clis;
