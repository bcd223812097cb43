//! Workspace-relative paths as users write them. Everything here is lexical.

use std::borrow::Cow;

/// The form in which owned paths are compared: forward slashes and no leading `./`.
pub(crate) fn comparable(path: &str) -> Cow<'_, str> {
    if path.contains('\\') {
        path.replace('\\', "/").trim_start_matches("./").to_owned().into()
    } else {
        path.trim_start_matches("./").into()
    }
}
