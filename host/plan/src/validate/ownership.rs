//! Who may write where.

use std::collections::{HashMap, HashSet};

use super::Rules;
use crate::parse::AgentPart;
use crate::{Agent, Enforcement, Severity, paths, text};

impl Rules<'_> {
    pub(super) fn check_ownership(&self) {
        for (agent, text) in self.agents() {
            if text.has_prompt && text.owned.is_empty() {
                let hint = "list its files and folders under `### File ownership`, \
                            or in its prompt after a line `File ownership:`";
                let message = format!("agent {} owns no path", agent.id);
                self.error("V4", text.parts.locate(AgentPart::Prompt, ""), &message, hint);
            }
            for (path, at) in &text.owned {
                self.check_owned_path(agent, path, at);
            }
        }
        self.check_overlaps();
    }

    fn check_owned_path(&self, agent: &Agent, path: &str, at: &str) {
        let owns = |fault| format!("agent {} owns `{path}`, which {fault}", agent.id);
        let on_disk = self.shared.root.join(&*paths::comparable(path));
        let in_quotes = at != path && text::unwrap_quotes(at) == path;
        if !paths::is_inside(path) {
            let hint = "use a path relative to the workspace root";
            self.error("V5", at, &owns("is not inside the workspace"), hint);
        } else if path.contains('*') {
            let hint = "there are no globs; a folder with a trailing `/` covers all that is in it";
            self.warn("W4", at, &owns("is read as one file of that name"), hint);
        } else if path.contains(char::is_whitespace) && !in_quotes && !on_disk.exists() {
            let hint = "put the path alone on its line, in backticks if its name has spaces";
            self.warn("W4", at, &owns("is read as one file of that name"), hint);
        } else if !path.ends_with(['/', '\\']) && on_disk.is_dir() {
            self.warn("W4", at, &owns("covers nothing inside that folder"), "add a trailing `/`");
        }
    }

    /// Reports each agent once for every other that it overlaps.
    fn check_overlaps(&self) {
        let (severity, hint) = match self.shared.settings.lane.enforcement {
            Enforcement::Strict => {
                (Severity::Error, "`enforcement` is strict, so give each path one owner")
            }
            _ => (
                Severity::Warning,
                "they will run one after the other; give each path one owner to avoid that",
            ),
        };
        let mut first_owners = HashMap::new();
        for agent in &self.wave.agents {
            for path in &agent.owned_paths {
                first_owners.entry(paths::comparable(path)).or_insert(agent);
            }
        }
        let mut reported = HashSet::new();
        for (agent, text) in self.agents() {
            for (path, at) in &text.owned {
                let path = paths::comparable(path);
                for above in paths::covering(&path) {
                    let Some(&other) = first_owners.get(above) else { continue };
                    // A closure agent runs alone, so its files may lie in a builder's folder.
                    let harmless =
                        above != path && (agent.role.is_closure() || other.role.is_closure());
                    let pair = ((&agent.id).min(&other.id), (&agent.id).max(&other.id));
                    if other.id != agent.id && !harmless && reported.insert(pair) {
                        let message =
                            format!("agents {} and {} both own `{path}`", other.id, agent.id);
                        self.written.source.report(severity, "V31", at, &message, hint);
                    }
                }
            }
        }
    }
}
