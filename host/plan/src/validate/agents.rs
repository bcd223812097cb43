//! Ids, required sections and executors.

use std::collections::HashMap;

use super::{Rules, or_turn_off};
use crate::parse::{AgentPart, AgentText, CONTRACT_KEYS};
use crate::{Agent, ExitContract};

/// The executor that runs no model, and so can prove nothing.
const SMOKE_EXECUTOR: &str = "local";

impl Rules<'_> {
    pub(super) fn check_agents(&self) {
        self.check_ids();
        self.check_context7();
        self.check_runtime_mix();
        for (agent, text) in self.agents() {
            self.check_references(agent, text);
            self.check_executor_keys(agent, text);
            self.check_contract(agent, text);
            self.check_proof(agent, text);
        }
    }

    fn check_ids(&self) {
        let mut by_slug = HashMap::new();
        for (Agent { id, slug, .. }, text) in self.agents() {
            let message = match by_slug.insert(slug, id) {
                None => continue,
                Some(other) if other == id => format!("two agents have the id {id}"),
                Some(other) => {
                    format!("agents {other} and {id} would share the files named `{slug}`")
                }
            };
            self.error(
                "V1",
                text.parts.heading,
                &message,
                "give each an id that differs in a letter or digit",
            );
        }
    }

    fn check_context7(&self) {
        if !self.reached(self.shared.settings.validation.context7_from) {
            return;
        }
        let hint = or_turn_off(
            "add it, with `- bundle: none` if there is nothing to fetch",
            "Context7Declarations",
        );
        if self.wave.context7_defaults.is_none() {
            let message = format!("wave {} has no `## Context7 defaults`", self.wave.number);
            self.error("V8", self.written.parts.heading, &message, &hint);
        }
        for (agent, text) in self.agents().filter(|(agent, _)| agent.context7_config.is_none()) {
            self.error(
                "V8",
                text.parts.heading,
                &format!("agent {} has no `### Context7`", agent.id),
                &hint,
            );
        }
    }

    fn check_runtime_mix(&self) {
        if self.shared.options.forced_executor.is_some() {
            return;
        }
        for (id, &limit) in &self.shared.settings.lane.runtime_mix {
            let on_it: Vec<_> = self.agents().filter(|(agent, _)| starts_on(agent, id)).collect();
            if let Some((_, text)) = on_it.get(limit) {
                let message =
                    format!("{} agents run on {id}, and the lane allows {limit}", on_it.len());
                let hint =
                    format!("move some to another executor, or raise `runtimeMixTargets.{id}`");
                self.error("V30", text.parts.heading, &message, &hint);
            }
        }
    }

    fn check_references(&self, agent: &Agent, text: &AgentText<'_>) {
        let required = self.shared.settings.validation.required_references.iter();
        let missing: Vec<_> =
            required.map(String::as_str).filter(|path| !agent.prompt.contains(path)).collect();
        if text.has_prompt && !missing.is_empty() {
            let message = format!(
                "the prompt of agent {} does not mention {}",
                agent.id,
                missing.join(" or ")
            );
            let hint =
                "tell the agent what to read, or set `validation.requiredPromptReferences` to []";
            self.error("V6", text.parts.locate(AgentPart::Prompt, ""), &message, hint);
        }
    }

    fn check_executor_keys(&self, agent: &Agent, text: &AgentText<'_>) {
        let Some(config) = &agent.executor_config else { return };
        let Some(id) = &config.id else { return };
        for other in config.settings.keys().filter(|&other| other != id) {
            let at = text.parts.locate(AgentPart::Executor, &format!("{other}."));
            let message = format!("agent {} has `id: {id}` and settings for {other}", agent.id);
            self.error(
                "V7",
                at,
                &message,
                "remove them, or move them into a profile for fallbacks to use",
            );
        }
    }

    fn check_contract(&self, agent: &Agent, text: &AgentText<'_>) {
        if !agent.builder || !self.reached(self.shared.settings.validation.contracts_from) {
            return;
        }
        let ExitContract { completion, durability, proof, doc_impact } =
            agent.exit_contract.unwrap_or_default();
        let unset =
            [completion.is_none(), durability.is_none(), proof.is_none(), doc_impact.is_none()];
        let missing: Vec<_> = CONTRACT_KEYS
            .into_iter()
            .zip(unset)
            .filter_map(|(key, unset)| unset.then_some(key))
            .collect();
        if !missing.is_empty() {
            let message = format!(
                "agent {} needs an `### Exit contract` with {}",
                agent.id,
                missing.join(", ")
            );
            let hint = or_turn_off("add lines such as `- proof: unit`", "ExitContracts");
            self.error("V9", text.parts.locate(AgentPart::ExitContract, ""), &message, &hint);
        }
    }

    fn check_proof(&self, agent: &Agent, text: &AgentText<'_>) {
        if !agent.is_proof_centric() {
            return;
        }
        if agent.builder && agent.proof_artifacts.is_empty() {
            let message = format!(
                "agent {} takes a component live, and lists no `### Proof artifacts`",
                agent.id
            );
            self.error(
                "V19",
                text.parts.heading,
                &message,
                "list the files that will show it running",
            );
        }
        if starts_on(agent, SMOKE_EXECUTOR) {
            let message = format!(
                "agent {} must give live proof, so it cannot run on {SMOKE_EXECUTOR}",
                agent.id
            );
            let at = text.parts.locate(AgentPart::Executor, SMOKE_EXECUTOR);
            self.error("V20", at, &message, "choose an executor that does real work");
        }
    }
}

fn starts_on(agent: &Agent, id: &str) -> bool {
    agent.execution.chain.first().is_some_and(|executor| executor.id == id)
}
