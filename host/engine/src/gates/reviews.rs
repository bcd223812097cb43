//! The verdicts of the design agents and the closure agents.

use wave_plan::{Agent, Role};

use super::result::{Failure, Finding, finding, noting};
use super::{Gate, evals, judging};
use crate::markers::{
    Claims, DesignState, DocClosureState, EvalState, GateState, IntegrationState, Kind,
    SecurityState, VerdictState,
};
use crate::{AgentResult, AgentRun, Pass, Situation};

type Judgement = Result<(), Finding>;

/// A design agent that also builds keeps its first claim, unless its second pass states another.
pub(super) fn design(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    if agent.role != Role::Design {
        return None;
    }
    let first = situation.finished_run(agent, Pass::Design);
    let restates_it = |second: &&AgentRun| {
        first.is_none_or(|first| first.started < second.started)
            && second.result().map(|result| &result.report.claims).is_some_and(|claims| {
                claims.design.is_some() || claims.diagnostics.rejected(Kind::Design)
            })
    };
    let run = situation.finished_run(agent, Pass::Work).filter(restates_it).or(first);
    let review = Review { situation, agent, result: run.and_then(|run| run.result()) };
    let failure = judging(situation, Gate::Design, agent, |_| review.design())?;
    Some(Failure { job: run.map(|run| run.start.job.clone()), ..failure })
}

/// A stage's failures. One that was skipped passes, and so does an optional one with no agent.
pub(super) fn stage(situation: Situation<'_>, role: Role) -> Vec<Failure> {
    let rules = situation.wave().closure;
    let absent = match role {
        _ if situation.skip(role).is_some() => return Vec::new(),
        _ if situation.with_role(role).next().is_some() => None,
        Role::Integration if rules.require_integration => Some("missing-integration"),
        Role::Documentation if rules.require_documentation => Some("missing-doc-closure"),
        Role::ContQa if rules.require_cont_qa => Some("missing-cont-qa"),
        _ => None,
    };
    let absent = absent.zip(gate_of(role)).map(|(code, gate)| {
        Failure::new(gate, finding(code, format!("the wave needs a {role} agent and has none")))
    });
    let judged = situation.with_role(role).filter_map(|agent| closer(situation, agent));
    absent.into_iter().chain(judged).collect()
}

pub(super) fn closer(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let gate = gate_of(agent.role)?;
    judging(situation, gate, agent, |result| {
        let review = Review { situation, agent, result };
        match gate {
            Gate::ContEval => review.eval(),
            Gate::Security => review.security(),
            Gate::Integration => review.integration(),
            Gate::Documentation => review.documentation(),
            _ => review.qa(),
        }
    })
}

/// What there is to say about a gate that passes.
pub(super) fn qualification(situation: Situation<'_>, gate: Gate) -> Option<Finding> {
    let role = Role::CLOSURE.into_iter().find(|&role| gate_of(role) == Some(gate))?;
    if let Some(reason) = situation.skip(role) {
        return Some(finding("pass", format!("the stage was skipped: {reason}")));
    }
    situation.with_role(role).filter_map(|agent| situation.claims(agent)).find_map(|claims| {
        match role {
            Role::Security => {
                let review =
                    claims.security.as_ref().filter(|it| it.state == SecurityState::Concerns)?;
                Some(finding("security-concerns", &review.detail))
            }
            Role::ContQa => {
                let dimensions = claims.gate.as_ref()?.dimensions();
                let (name, _) =
                    dimensions.into_iter().find(|(_, state)| *state == GateState::Gap)?;
                Some(finding("conditional-pass", format!("passed with a known gap in {name}")))
            }
            _ => None,
        }
    })
}

fn gate_of(role: Role) -> Option<Gate> {
    match role {
        Role::ContEval => Some(Gate::ContEval),
        Role::Security => Some(Gate::Security),
        Role::Integration => Some(Gate::Integration),
        Role::Documentation => Some(Gate::Documentation),
        Role::ContQa => Some(Gate::ContQa),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Review<'a> {
    situation: Situation<'a>,
    agent: &'a Agent,
    result: Option<&'a AgentResult>,
}

impl<'a> Review<'a> {
    fn design(self) -> Judgement {
        let design = self.stated("missing-wave-design", "[wave-design]", |it| &it.design)?;
        self.report("missing-design-packet")?;
        match design.state {
            DesignState::ReadyForImplementation => Ok(()),
            state => Err(self.says(format!("design-{state}"), state, &design.detail)),
        }
    }

    fn eval(self) -> Judgement {
        let eval = self.stated("missing-wave-eval", "[wave-eval]", |it| &it.eval)?;
        if eval.state != EvalState::Satisfied && self.agent.report_path.is_some() {
            return Err(self.says(format!("cont-eval-{}", eval.state), eval.state, &eval.detail));
        }
        self.report("missing-cont-eval-report")?;
        let fault = evals::fault(eval, &self.situation.wave().eval_targets);
        fault.map_or(Ok(()), |(code, what)| Err(finding(code, format!("{} {what}", self.agent.id))))
    }

    fn security(self) -> Judgement {
        let review = self.stated("missing-wave-security", "[wave-security]", |it| &it.security)?;
        self.report("missing-security-report")?;
        match review.state {
            SecurityState::Clear if review.findings > 0 || review.approvals > 0 => Err(self.says(
                "invalid-security-clear-state",
                "clear with findings or approvals open",
                "",
            )),
            SecurityState::Blocked => Err(self.says("security-blocked", "blocked", &review.detail)),
            SecurityState::Clear | SecurityState::Concerns => Ok(()),
        }
    }

    fn integration(self) -> Judgement {
        let claim =
            self.stated("missing-wave-integration", "[wave-integration]", |it| &it.integration)?;
        match claim.state {
            IntegrationState::ReadyForDocClosure => Ok(()),
            state => Err(self.says("integration-needs-more-work", state, &claim.detail)),
        }
    }

    fn documentation(self) -> Judgement {
        let claim =
            self.stated("missing-doc-closure", "[wave-doc-closure]", |it| &it.doc_closure)?;
        match claim.state {
            DocClosureState::Delta => {
                Err(self.says("doc-closure-open", "an open delta", &claim.detail))
            }
            DocClosureState::Closed | DocClosureState::NoChange => Ok(()),
        }
    }

    fn qa(self) -> Judgement {
        self.result
            .ok_or_else(|| finding("missing-cont-qa", format!("{} has not run", self.agent.id)))?;
        let gate = self.stated("missing-wave-gate", "[wave-gate]", |it| &it.gate)?;
        self.report("missing-cont-qa-report")?;
        let verdict = self.stated("missing-cont-qa-verdict", "[wave-verdict]", |it| &it.verdict)?;
        if verdict.verdict != VerdictState::Pass {
            return Err(self.says(
                format!("cont-qa-{}", verdict.verdict),
                verdict.verdict,
                &verdict.detail,
            ));
        }
        let is_bad =
            |(_, state): &(_, _)| matches!(state, GateState::Concerns | GateState::Blocked);
        match gate.dimensions().into_iter().find(is_bad) {
            Some((name, state)) => Err(self.says(
                format!("gate-{name}-{state}"),
                format!("{name}={state}"),
                &gate.detail,
            )),
            None => Ok(()),
        }
    }

    fn stated<T>(
        self,
        code: &str,
        marker: &str,
        pick: fn(&Claims) -> &Option<T>,
    ) -> Result<&'a T, Finding> {
        let claim = self.result.and_then(|result| pick(&result.report.claims).as_ref());
        claim.ok_or_else(|| finding(code, format!("{} stated no {marker}", self.agent.id)))
    }

    fn report(self, code: &str) -> Judgement {
        let id = &self.agent.id;
        match &self.agent.report_path {
            Some(path) if self.result.is_some_and(|it| self.situation.has_file(it, path)) => Ok(()),
            Some(path) => Err(finding(code, format!("{id} owes {path}, which is missing"))),
            None => Err(finding(code, format!("{id} owns no file to report in"))),
        }
    }

    fn says(self, code: impl Into<String>, what: impl std::fmt::Display, note: &str) -> Finding {
        finding(code, noting(format!("{} reports {what}", self.agent.id), note))
    }
}
