//! The ways in which the test plugins of every world can fail.

use std::hint::black_box;

use wave_sdk::{Grants, log, workspace};

/// What every test plugin declares.
pub const GRANTS: Grants = Grants {
    read: &["OWNERS", "notes/"],
    programs: &["sh"],
    variables: &["TOKEN"],
    ..Grants::NONE
};

/// Does what `fault` names, if that is the same in every world, and returns a text for the answer.
///
/// | `fault` | Effect |
/// |---|---|
/// | `loop`, `memory`, `trap`, `recursion`, `log-flood` | never returns |
/// | `flood` | a text of 64 MiB |
/// | `read:<path>` | the file's text, or the error |
/// | anything else | `fault` itself |
pub fn commit(fault: &str) -> String {
    match fault {
        "loop" => loop {
            black_box(());
        },
        "memory" => loop {
            black_box(Vec::<u8>::with_capacity(32 << 20).leak());
        },
        "trap" => panic!("the settings asked for a trap"),
        "recursion" => descend(0).to_string(),
        "log-flood" => loop {
            log::debug("again");
        },
        "flood" => "x".repeat(64 << 20),
        _ => match fault.strip_prefix("read:") {
            Some(path) => workspace::read(path).unwrap_or_else(|error| error.to_string()),
            None => fault.into(),
        },
    }
}

fn descend(depth: u64) -> u64 {
    if black_box(true) { black_box(descend(depth + 1)) } else { depth }
}
