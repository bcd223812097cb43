//! The design role and the closure roles.

use super::{Rules, or_turn_off};
use crate::parse::{AgentPart, AgentText};
use crate::roles::is_document;
use crate::{Agent, Role, RolePrompts};

impl<'a> Rules<'a> {
    pub(super) fn check_roles(&self) {
        self.check_cont_qa();
        for (agent, text) in self.agents() {
            self.check_reviewer(agent, text, Role::Security, "V24", "`security`");
            self.check_reviewer(
                agent,
                text,
                Role::Design,
                "V25",
                "`design`, `handoff` or `decision-lineage`",
            );
            self.check_bindings(agent, text);
        }
        if self.wave.closure.require_integration {
            self.steward(Role::Integration, "V27", "IntegrationSteward");
        }
        if self.wave.closure.require_documentation {
            self.check_shared_documents();
        }
    }

    /// Checks the import and the report of cont-QA or cont-EVAL.
    pub(super) fn check_judge(
        &self,
        agent: &Agent,
        text: &AgentText<'_>,
        role: Role,
        rule: &'static str,
    ) {
        self.require_import(agent, text, role, rule);
        if let Some(report) = agent.report(role).filter(|path| !is_document(path)) {
            let message = format!("agent {} would write its {role} report to `{report}`", agent.id);
            let hint =
                format!("let it own a file such as `reviews/wave-{}-{role}.md`", self.wave.number);
            self.warn("W5", text.owned[report], &message, &hint);
        }
    }

    fn check_cont_qa(&self) {
        let id = &self.wave.bindings.cont_qa_agent_id;
        if let Some((agent, text)) = self.agent(id) {
            self.check_judge(agent, text, Role::ContQa, "V3");
        } else if self.wave.closure.require_cont_qa {
            let other_way = match self.shared.settings.validation.require_cont_qa {
                true => "set `validation.requireContQa` to false and give the wave `## Checks`",
                false => "give the wave `## Checks` to close on",
            };
            let hint = format!(
                "add agent {id}, importing {}, or {other_way}",
                self.prompts().paths[&Role::ContQa]
            );
            let message =
                format!("wave {} has no cont-QA agent {id} to judge it", self.wave.number);
            self.error("V2", self.written.parts.heading, &message, &hint);
        }
    }

    fn check_reviewer(
        &self,
        agent: &Agent,
        text: &AgentText<'_>,
        role: Role,
        rule: &'static str,
        words: &str,
    ) {
        if !agent.has_role(role) {
            return;
        }
        self.require_import(agent, text, role, rule);
        if text.has_prompt && agent.report(role).is_none() {
            let message = format!(
                "agent {} has the {role} role, and owns no file for its findings",
                agent.id
            );
            self.error(
                rule,
                text.parts.heading,
                &message,
                &format!("let it own a .md file with {words} in its path"),
            );
        }
    }

    /// Checks that the roles which the agent's id gives it agree with the prompts that it imports.
    fn check_bindings(&self, agent: &Agent, text: &AgentText<'_>) {
        let (id, mut held) = (&agent.id, Vec::new());
        for (role, bound) in self.wave.bindings.all() {
            let (key, path) =
                (format!("roles.{}AgentId", role.config_name()), &self.prompts().paths[&role]);
            let is_steward = matches!(role, Role::Integration | Role::Documentation);
            match (id == bound, agent.imports(role, self.prompts())) {
                (false, true) => {
                    let message = format!(
                        "agent {id} imports the {role} prompt, but that role is bound to {bound}"
                    );
                    let at = text.parts.locate(AgentPart::RolePrompts, path);
                    self.warn("W5", at, &message, &format!("rename the agent, or change `{key}`"));
                }
                (true, false) if is_steward => {
                    let message = format!("agent {id} is the {role} steward because of its id");
                    let hint =
                        format!("import {path}, or rename the agent if it is meant to build");
                    self.warn("W5", text.parts.heading, &message, &hint);
                }
                _ => {}
            }
            held.extend((id == bound).then(|| role.to_string()));
        }
        held.extend(agent.has_role(Role::Security).then(|| Role::Security.to_string()));
        if held.len() > 1 {
            let message = format!("agent {id} has more than one closure role: {}", held.join(", "));
            self.error(
                "V26",
                text.parts.heading,
                &message,
                "give each role to an agent of its own",
            );
        }
    }

    fn check_shared_documents(&self) {
        let Some((steward, text)) =
            self.steward(Role::Documentation, "V28", "DocumentationSteward")
        else {
            return;
        };
        let lane = &self.shared.settings.lane;
        let matrix = [&lane.paths.component_matrix_doc, &lane.paths.component_matrix];
        let matrix = matrix.into_iter().filter(|_| self.wave.closure.require_promotions);
        for path in lane.shared_plan_docs.iter().chain(matrix) {
            if text.has_prompt && !text.owned.contains_key(path) {
                let message =
                    format!("the documentation steward {} does not own `{path}`", steward.id);
                self.error(
                    "V28",
                    text.parts.heading,
                    &message,
                    "add exactly that path to its file ownership",
                );
            }
            for (agent, text) in self.agents().filter(|(agent, _)| agent.id != steward.id) {
                if let Some(at) = text.owned.get(path) {
                    let message = format!("agent {} owns the shared document `{path}`", agent.id);
                    self.error(
                        "V29",
                        at,
                        &message,
                        &format!("leave it to {}, and send that agent the changes", steward.id),
                    );
                }
            }
        }
    }

    /// The one agent that imports a steward's prompt.
    fn steward(
        &self,
        role: Role,
        rule: &'static str,
        threshold: &str,
    ) -> Option<(&'a Agent, &'a AgentText<'a>)> {
        let path = &self.prompts().paths[&role];
        let mut importers = self.agents().filter(|(agent, _)| agent.imports(role, self.prompts()));
        let Some(steward) = importers.next() else {
            let message =
                format!("wave {} has no {role} steward: no agent imports {path}", self.wave.number);
            self.error(
                rule,
                self.written.parts.heading,
                &message,
                &or_turn_off("add one", threshold),
            );
            return None;
        };
        for (agent, text) in importers {
            let message = format!("agents {} and {} both import {path}", steward.0.id, agent.id);
            let hint = format!("a wave has one {role} steward");
            self.error(rule, text.parts.locate(AgentPart::RolePrompts, path), &message, &hint);
        }
        Some(steward)
    }

    fn require_import(&self, agent: &Agent, text: &AgentText<'_>, role: Role, rule: &'static str) {
        if !agent.imports(role, self.prompts()) {
            let path = &self.prompts().paths[&role];
            let message =
                format!("agent {} has the {role} role, and does not import {path}", agent.id);
            let hint = format!("add `- {path}` under `### Role prompts`");
            self.error(rule, text.parts.locate(AgentPart::RolePrompts, ""), &message, &hint);
        }
    }

    fn prompts(&self) -> &'a RolePrompts {
        &self.shared.settings.lane.role_prompts
    }
}
