//! The pure core of wave: events, state, gates and the next step.
