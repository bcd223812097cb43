//! Promotions, their owners and the matrix.

use std::collections::HashSet;

use super::{Rules, or_turn_off};
use crate::catalogs::Matrix;
use crate::parse::{AgentPart, AgentText, WavePart};
use crate::{Agent, Promotion, text};

impl Rules<'_> {
    pub(super) fn check_components(&self) {
        let (wave, promotions) = (self.wave, &self.wave.component_promotions);
        let components_required = self.reached(self.shared.settings.validation.components_from);
        let builders = || wave.agents.iter().filter(|agent| agent.builder);
        if wave.closure.require_promotions && promotions.is_empty() && builders().next().is_some() {
            let message =
                format!("wave {} has builders and no `## Component promotions`", wave.number);
            let hint =
                or_turn_off("add lines such as `- parser: repo-landed`", "ComponentPromotions");
            self.error("V10", self.written.parts.heading, &message, &hint);
        }
        for (agent, text) in self.agents() {
            self.check_agent_components(agent, text, components_required);
        }
        let built: HashSet<_> = builders().flat_map(|agent| &agent.components).collect();
        for id in promotions.iter().map(|item| &item.component_id).filter(|id| !built.contains(id))
        {
            let hint = "list it under `### Components` of the agent that does the work";
            self.error(
                "V18",
                self.promotion_line(id),
                &format!("`{id}` is promoted, and no builder works on it"),
                hint,
            );
        }
        if (wave.closure.require_promotions || components_required || !promotions.is_empty())
            && let Some(matrix) = self.shared.matrix()
        {
            promotions.iter().for_each(|promotion| self.check_promotion(promotion, matrix));
            self.check_planned(matrix);
        }
    }

    fn check_agent_components(&self, agent: &Agent, text: &AgentText<'_>, required: bool) {
        let (id, at) = (&agent.id, |value| text.parts.locate(AgentPart::Components, value));
        match (agent.builder, agent.components.is_empty()) {
            (false, false) if text.has_prompt => {
                let message = format!(
                    "agent {id} has `### Components`, but the {} role builds nothing",
                    agent.role
                );
                self.error("V15", at(""), &message, "move them to the agent that does the work");
            }
            (true, true) if required => {
                let hint = or_turn_off("list what it works on", "AgentComponents");
                self.error("V16", at(""), &format!("agent {id} has no `### Components`"), &hint);
            }
            _ => {
                for (component, _) in
                    agent.component_targets.iter().filter(|(_, target)| target.is_none())
                {
                    let message =
                        format!("agent {id} lists `{component}`, which this wave does not promote");
                    self.error(
                        "V17",
                        at(component),
                        &message,
                        "add it under `## Component promotions`, or remove it here",
                    );
                }
            }
        }
    }

    fn check_promotion(&self, promotion: &Promotion, matrix: &Matrix) {
        let Promotion { component_id: id, target_level: target } = promotion;
        let (number, file) = (self.wave.number, &self.shared.settings.lane.paths.component_matrix);
        let error = |rule, message: String, hint: &str| {
            self.error(rule, self.promotion_line(id), &message, hint)
        };
        let Some(component) = matrix.components.get(id) else {
            return error(
                "V12",
                format!("`{id}` is not a component of {file}"),
                &text::suggest(id, matrix.components.keys()),
            );
        };
        let Some(rank) = matrix.rank(target) else {
            return error(
                "V12",
                format!("`{target}` is not a level of {file}"),
                &text::suggest(target, &matrix.levels),
            );
        };
        let planned = component.targets.get(&number);
        if planned != Some(target) {
            let planned = planned.map_or("nothing", String::as_str);
            let hint = format!(
                "correct the level, or give it the promotion {{\"wave\": {number}, \"target\": \"{target}\"}} there"
            );
            error(
                "V12",
                format!("wave {number} takes `{id}` to {target}, and {file} plans {planned}"),
                &hint,
            );
        }
        let current = &component.current_level;
        if Some(rank) < matrix.rank(current) && !self.shared.options.completed.contains(&number) {
            let hint = "raise the target, or correct `currentLevel` in the matrix";
            error(
                "V13",
                format!("`{id}` is already at {current}, above the target {target}"),
                hint,
            );
        }
    }

    fn check_planned(&self, matrix: &Matrix) {
        // The matrix plans the lane's numbered waves, and an ad-hoc wave only borrows the number 0.
        if self.shared.settings.lane.adhoc_run_id.is_some() {
            return;
        }
        let declared: HashSet<_> =
            self.wave.component_promotions.iter().map(|item| &item.component_id).collect();
        for (id, component) in matrix.components.iter().filter(|(id, _)| !declared.contains(id)) {
            if let Some(target) = component.targets.get(&self.wave.number) {
                let message = format!(
                    "the matrix plans `{id}` for wave {}, which does not promote it",
                    self.wave.number
                );
                let hint = format!(
                    "add `- {id}: {target}` under `## Component promotions`, or change the matrix"
                );
                self.error("V14", self.promotion_line(""), &message, &hint);
            }
        }
    }

    fn promotion_line(&self, id: &str) -> &str {
        self.written.parts.locate(WavePart::Promotions, id)
    }
}
