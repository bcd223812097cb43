//! Asks the gate plugins about one agent's work before it lands, or about the whole wave's.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::json;
use wave_engine::gates::{CheckStanding, check_standing};
use wave_engine::{AgentRun, Branch, Event, GateFinding, GateRuling, GateVerdict, Situation, Task};
use wave_plan::{Agent, Check};
use wave_sandbox::gate::{self, Review, Verdict, Work};

use super::isolation::Site;
use crate::Repo;
use crate::plugins::gates::{Asked, Question, ask};

/// Each plugin's decision, and then the rulings that the engine reads.
pub(super) fn consult(
    repo: &Repo,
    site: Option<&Site>,
    situation: Situation<'_>,
    task: Option<Task>,
) -> Result<Vec<Event>> {
    let pins = &situation.plan.plugins.gates;
    let (candidate, question) = match site.zip(task) {
        Some((site, task)) => {
            let (candidate, question) = about_run(site, situation, &task)?;
            (Some(candidate), Some(question))
        }
        None => (None, about_wave(situation)?),
    };
    let Some(question) = question else {
        let fault = || Err("gate plugins need the workspace to be in a git repository".into());
        let rulings = pins.iter().map(|pin| ruling(pin.name.clone(), fault())).collect();
        return Ok(vec![Event::GatesRuled { candidate, rulings }]);
    };
    let (mut events, mut rulings) = (Vec::new(), Vec::new());
    for Asked { decision, review } in ask(repo, pins, &question)? {
        rulings.push(ruling(decision.plugin.clone(), review));
        events.push(Event::PluginAnswered(Box::new(decision)));
    }
    events.push(Event::GatesRuled { candidate, rulings });
    Ok(events)
}

fn about_run(site: &Site, situation: Situation<'_>, task: &Task) -> Result<(String, Question)> {
    let run = situation.state.last_run(&task.agent_id, task.pass);
    let (base, changes) = (run.and_then(|run| run.start.base.as_ref().zip(run.changes())))
        .context("the run left nothing to judge")?;
    let agents = situation.agents().filter(|agent| agent.id == task.agent_id);
    let question = Question {
        work: work(situation, agents),
        from: site.git().tree_of(&base.parse()?)?,
        to: changes.candidate.tree.parse()?,
        authors: changes.owned.iter().map(|path| (path.clone(), task.agent_id.clone())).collect(),
        authored_only: false,
    };
    Ok((changes.candidate.commit.clone(), question))
}

/// `None` outside a repository.
fn about_wave(situation: Situation<'_>) -> Result<Option<Question>> {
    let state = situation.state;
    let Some((from, to)) = state.base_tree.as_ref().zip(state.observation.tree.as_ref()) else {
        return Ok(None);
    };
    let own =
        situation.agents().flat_map(|it| it.checks.iter().map(move |check| (check, Some(it))));
    let checks = own.chain(situation.wave().checks.iter().map(|check| (check, None)));
    let checks = checks.filter_map(|(check, agent)| result_of(situation, check, agent)).collect();
    let work = Work { checks, ..work(situation, situation.agents()) };
    let (from, to, authors) = (from.parse()?, to.parse()?, authors(situation));
    let authored_only = situation.branch().is_some_and(Branch::has_operators_commits);
    Ok(Some(Question { work, from, to, authors, authored_only }))
}

/// The last to land a change to each path.
fn authors(situation: Situation<'_>) -> BTreeMap<String, String> {
    let mut authors = BTreeMap::new();
    for (agent_id, changes) in situation.landed_work() {
        authors.extend(changes.owned.iter().map(|path| (path.clone(), agent_id.into())));
    }
    authors
}

fn work<'a>(situation: Situation<'_>, agents: impl Iterator<Item = &'a Agent>) -> Work {
    let describe = |agent: &Agent| {
        let ending = situation.state.runs_of(&agent.id).last().and_then(AgentRun::ending);
        gate::Agent {
            id: agent.id.clone(),
            role: agent.role.to_string(),
            ending: json!(ending)["kind"].as_str().map(Into::into),
            owned_paths: agent.owned_paths.clone(),
        }
    };
    let wave = situation.wave();
    let title = wave.title.clone().unwrap_or_default();
    Work { wave: wave.number, title, agents: agents.map(describe).collect(), ..Work::default() }
}

fn result_of(
    situation: Situation<'_>,
    check: &Check,
    agent: Option<&Agent>,
) -> Option<gate::Check> {
    let passed = match check_standing(situation.state, check) {
        CheckStanding::Due { .. } => return None,
        standing => standing == CheckStanding::Passed,
    };
    Some(gate::Check {
        command: check.command.clone(),
        agent: agent.map(|it| it.id.clone()),
        passed,
    })
}

fn ruling(plugin: String, review: Result<Review, String>) -> GateRuling {
    let Review { verdict, findings } = match review {
        Ok(review) => review,
        Err(message) => {
            let findings = vec![GateFinding { message, ..GateFinding::default() }];
            return GateRuling { plugin, verdict: GateVerdict::Fault, findings };
        }
    };
    let verdict = match verdict {
        Verdict::Pass => GateVerdict::Pass,
        Verdict::Warn => GateVerdict::Warn,
        Verdict::Block => GateVerdict::Block,
    };
    let finding = |gate::Finding { message, path, line, agent }| GateFinding {
        message,
        path,
        line,
        agent_id: agent,
    };
    GateRuling { plugin, verdict, findings: findings.into_iter().map(finding).collect() }
}
