//! Who may write where.

use std::collections::HashSet;

use super::Rules;
use super::dependencies::Order;
use crate::claims::{Claim, Claims};
use crate::parse::AgentPart;
use crate::{Agent, Enforcement, Severity, paths, pattern, text};

impl Rules<'_> {
    pub(super) fn check_ownership(&self, order: &Order) {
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
        self.check_overlaps(order);
    }

    fn check_owned_path(&self, agent: &Agent, path: &str, at: &str) {
        let owns = |fault| format!("agent {} owns `{path}`, which {fault}", agent.id);
        let on_disk = self.shared.root.join(&*paths::comparable(path));
        let in_quotes = at != path && text::unwrap_quotes(at) == path;
        if !paths::is_inside(path) {
            let hint = "use a path relative to the workspace root";
            self.error("V5", at, &owns("is not inside the workspace"), hint);
        } else if path.contains('?') || (path.contains('{') && path.contains(',')) {
            let hint = "only `*` and `**` are wildcards; list each alternative on its own line";
            self.warn("W4", at, &owns("has characters that match only themselves"), hint);
        } else if path.contains(char::is_whitespace) && !in_quotes && !on_disk.exists() {
            let hint = "put the path alone on its line, in backticks if its name has spaces";
            self.warn("W4", at, &owns("is read as one file of that name"), hint);
        } else if !path.ends_with(['/', '\\']) && on_disk.is_dir() {
            self.warn("W4", at, &owns("covers nothing inside that folder"), "add a trailing `/`");
        }
    }

    /// Reports, for each entry, the first agent that could run beside its owner and write there too.
    fn check_overlaps(&self, order: &Order) {
        let agents = &self.wave.agents;
        let claims = Claims::new(agents, |_| true);
        let mut reported = HashSet::new();
        for (place, (agent, text)) in self.agents().enumerate() {
            for (entry, at) in &text.owned {
                let ours = Claim { owner: place, entry: paths::comparable(entry) };
                let Some((theirs, file)) = self.first_rival(&ours, &claims, order) else {
                    continue;
                };
                if reported.insert((place.min(theirs.owner), place.max(theirs.owner))) {
                    let what = describe(&theirs.entry, &ours.entry, file);
                    let message =
                        format!("agents {} and {} {what}", agents[theirs.owner].id, agent.id);
                    self.report_overlap(at, &message);
                }
            }
        }
    }

    /// A claim that collides with ours, and the file that shows it if the entries alone do not.
    fn first_rival<'c>(
        &'c self,
        ours: &'c Claim<'_>,
        claims: &'c Claims<'_>,
        order: &Order,
    ) -> Option<(&'c Claim<'c>, Option<&'c String>)> {
        let agents = &self.wave.agents;
        let may_meet = |theirs: &&Claim<'_>| {
            // Equal entries are reported at the later one. A closure agent runs alone, so its
            // files may lie in a builder's folder.
            let counts = match theirs.entry == ours.entry {
                true => theirs.owner < ours.owner,
                false => ![ours, theirs].iter().any(|it| agents[it.owner].role.is_closure()),
            };
            counts && theirs.owner != ours.owner && !order.separates(ours.owner, theirs.owner)
        };
        let contested = agents[ours.owner].contested_files.iter();
        let contested: Vec<_> =
            contested.filter(|file| pattern::matches(&ours.entry, file)).collect();
        claims.near(&ours.entry).filter(may_meet).find_map(|theirs| {
            if pattern::collide(&ours.entry, &theirs.entry) {
                return Some((theirs, None));
            }
            let file = contested.iter().find(|file| pattern::matches(&theirs.entry, file))?;
            Some((theirs, Some(*file)))
        })
    }

    fn report_overlap(&self, at: &str, message: &str) {
        let (severity, outcome) = match self.shared.settings.lane.enforcement {
            Enforcement::Strict => (Severity::Error, "`enforcement` is strict"),
            _ => (Severity::Warning, "they will run one after the other"),
        };
        let hint =
            format!("{outcome}; give each path one owner, or order them with `### Depends on`");
        self.written.source.report(severity, "V31", at, message, &hint);
    }
}

/// How two entries collide, as the end of a sentence about their owners, with the kind's name.
fn describe(theirs: &str, ours: &str, file: Option<&String>) -> String {
    let (wide, narrow) =
        if pattern::matches(theirs, ours) { (theirs, ours) } else { (ours, theirs) };
    match file {
        Some(file) => format!("both own `{file}`, through `{theirs}` and `{ours}` (glob-expanded)"),
        None if theirs == ours => format!("both own `{ours}` (concrete)"),
        None if pattern::collide_concretely(theirs, ours) => {
            format!("both own `{narrow}`, which `{wide}` covers (concrete)")
        }
        None => {
            format!("own `{theirs}` and `{ours}`, which can cover the same files (glob-prefix)")
        }
    }
}
