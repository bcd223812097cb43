//! Starts, watches and ends the process trees of wave's agents.
