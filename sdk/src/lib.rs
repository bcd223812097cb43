//! Write executors, severity policies and routers for wave.
