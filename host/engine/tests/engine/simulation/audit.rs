//! Judges each event by what really happened. It never asks the engine's gates.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use wave_engine::{
    AgentStart, CheckExit, CheckStart, Ending, Event, Kind, Landing, OPERATOR, Pass, Record,
};
use wave_plan::{Agent, Role};

use crate::world::{Conduct, World};

/// An agent's id and one of its passes.
pub(super) type Task = (String, Pass);

#[derive(Default)]
pub(super) struct Audit {
    seen: usize,
    /// The agents that are running, as they were declared when they started.
    running: Vec<(AgentStart, Agent)>,
    /// The check that is running, and the revision that it sees.
    running_check: Option<(CheckStart, u32)>,
    /// The latest run of each task.
    pub(super) runs: BTreeMap<Task, Run>,
    /// Each command and revision on which it passed, or failed on the base as it should.
    pub(super) proved: BTreeSet<(String, bool, u32)>,
    /// The candidates that have landed.
    landed: BTreeSet<String>,
    /// The stages that were skipped, with nothing before them having run since.
    pub(super) skipped: BTreeSet<Role>,
    /// The tasks that a rerun request waits for.
    pub(super) owed: BTreeSet<Task>,
    /// How many reruns of each task the operator has asked for and not yet been charged with.
    allowance: BTreeMap<Task, u32>,
    /// How many more attempts the launch may make.
    attempts_left: u32,
    request_is_pending: bool,
}

pub(super) struct Run {
    pub(super) fingerprint: String,
    pub(super) conduct: Conduct,
    /// The commit with its work, if it had a worktree.
    candidate: Option<String>,
    /// It did, or at least claimed, all that was asked.
    pub(super) is_sound: bool,
    /// What it built on or judged has since been done again.
    pub(super) is_stale: bool,
    /// A check or a record has since spoken against it.
    is_doubted: bool,
}

impl Audit {
    pub(super) fn catch_up(&mut self, world: &World, conducts: &HashMap<String, Conduct>) {
        for (_, event) in &world.log[std::mem::replace(&mut self.seen, world.log.len())..] {
            match event {
                Event::LaunchStarted(options) => {
                    self.attempts_left = options.max_retries + 1;
                    self.outdate(world, |agent, _| agent.role.is_closure());
                }
                Event::AttemptStarted { .. } => self.attempt_started(world),
                Event::AgentStarted(start) => self.agent_started(world, start),
                Event::AgentFinished { job, result, .. } => {
                    let conduct = match &result.report.ending {
                        Ending::Done => conducts[job].clone(),
                        ending => Conduct::Ends(ending.clone()),
                    };
                    let candidate = result.changes.as_ref().map(|it| it.candidate.commit.clone());
                    self.agent_finished(world, job, conduct, candidate);
                }
                Event::CheckStarted(start) => self.check_started(world, start),
                Event::CheckFinished { result, .. } => self.check_finished(world, &result.exit),
                Event::WorkLanded(landing) => self.work_landed(world, landing),
                Event::LandingConflicted { agent_id, .. } => self.doubt_all_of(agent_id),
                Event::GatesRuled { candidate: Some(candidate), rulings } => {
                    let mut runs = self.runs.values_mut();
                    let run = runs.find(|run| run.candidate.as_ref() == Some(candidate)).unwrap();
                    run.is_doubted |= !rulings[0].findings.is_empty();
                }
                Event::GatesRuled { candidate: None, rulings } => {
                    let paths = rulings[0].findings.iter().filter_map(|it| it.path.as_ref());
                    self.doubt(world, |agent| paths.clone().any(|path| agent.owns(path)));
                }
                Event::StageSkipped { role, .. } => drop(self.skipped.insert(*role)),
                Event::AttemptEnded(_) => self.note_open_records(world),
                Event::RerunRequested(request) if request.requested_by == OPERATOR => {
                    self.rerun_requested(world, &request.selected_agent_ids[0]);
                }
                Event::RerunCleared { .. } => self.forgive_pending_request(),
                Event::LaunchEnded(outcome) => {
                    assert!(self.is_idle(), "the launch ended while a job was running");
                    self.launch_ended(world, outcome);
                }
                _ => {}
            }
        }
    }

    fn is_idle(&self) -> bool {
        self.running.is_empty() && self.running_check.is_none()
    }

    fn attempt_started(&mut self, world: &World) {
        assert!(self.is_idle(), "an attempt began while a job was running");
        self.attempts_left = self.attempts_left.checked_sub(1).expect("one attempt too many");
        self.request_is_pending = false;
        self.skipped.clear();
        self.note_open_records(world);
    }

    fn agent_started(&mut self, world: &World, start: &AgentStart) {
        let agent = world.plan.wave.agent(&start.agent_id).unwrap();
        let task = (agent.id.clone(), start.pass);
        self.check_company(world, agent, start.pass);
        self.check_order(world, agent, start.pass);
        self.check_need(agent, &task);
        let missing = world.options.uninstalled.get(&agent.id);
        assert!(!missing.is_some_and(|it| it.contains(&start.executor)), "not installed");

        self.owed.remove(&task);
        self.skipped.retain(|role| *role < agent.role);
        self.outdate(world, |other, pass| match other.role.is_closure() {
            true => other.role > agent.role,
            false => other.id == agent.id && pass > start.pass,
        });
        self.running.push((start.clone(), agent.clone()));
    }

    fn check_company(&self, world: &World, agent: &Agent, pass: Pass) {
        let id = &agent.id;
        let is_isolated = world.situation().is_isolated();
        assert!(is_isolated || self.running_check.is_none(), "{id} started beside a check");
        for (start, other) in &self.running {
            let shares_files = other.owned_paths.iter().any(|it| agent.owned_paths.contains(it));
            let is_closure = agent.role.is_closure() || other.role.is_closure();
            assert_ne!(other.id, *id, "an agent runs twice at once");
            assert!(!agent.depends_on.contains(&other.id), "{id} did not wait for {}", other.id);
            assert!(!shares_files, "{id} and {} own the same file and run together", other.id);
            assert!(!is_closure && start.pass == pass, "{id} runs in the stage of {}", other.id);
        }
    }

    /// Every earlier stage must have gone well. Only the last gates look at infrastructure, and a
    /// closure agent's proof gap is passed on.
    fn check_order(&self, world: &World, agent: &Agent, pass: Pass) {
        let stage = |agent: &Agent, pass| (agent.role.is_closure().then_some(agent.role), pass);
        for (other, earlier) in tasks(world).filter(|&(it, p)| stage(it, p) < stage(agent, pass)) {
            let is_passable = |run: &Run| match run.conduct {
                Conduct::Says(Conduct::BROKEN_INFRA) => true,
                Conduct::Says(Conduct::PROOF_GAP) | Conduct::Objects if other.builder => {
                    run.is_sound || other.role.is_closure()
                }
                _ => run.is_sound,
            };
            let is_behind = self.skipped.contains(&other.role)
                || self.current_run(other, earlier).is_some_and(is_passable);
            assert!(is_behind, "{} started before {}'s {earlier} was done", agent.id, other.id);
        }
    }

    fn check_need(&mut self, agent: &Agent, task: &Task) {
        if self.current_run(agent, task.1).is_some_and(|run| run.is_sound && !run.is_doubted) {
            let left = self.allowance.entry(task.clone()).or_default();
            assert!(*left > 0, "{}'s finished {} was run again unasked", agent.id, task.1);
            *left -= 1;
        }
    }

    pub(super) fn current_run(&self, agent: &Agent, pass: Pass) -> Option<&Run> {
        let run = self.runs.get(&(agent.id.clone(), pass));
        run.filter(|run| run.fingerprint == agent.fingerprint && !run.is_stale)
    }

    fn agent_finished(
        &mut self,
        world: &World,
        job: &str,
        conduct: Conduct,
        candidate: Option<String>,
    ) {
        let index = self.running.iter().position(|(start, _)| start.job == job).unwrap();
        let (start, agent) = self.running.remove(index);
        let run = Run {
            fingerprint: start.fingerprint,
            is_sound: is_sound(world, &agent, start.pass, &conduct),
            conduct,
            candidate,
            is_stale: false,
            is_doubted: false,
        };
        self.runs.insert((agent.id, start.pass), run);
    }

    fn check_started(&mut self, world: &World, start: &CheckStart) {
        assert!(self.running_check.is_none(), "two checks run at once");
        assert!(start.commit.is_some() || self.is_idle(), "a check started beside an agent");
        let wave = &world.plan.wave;
        let mut planned = wave.agents.iter().flat_map(|agent| &agent.checks).chain(&wave.checks);
        assert!(planned.any(|check| *check == start.check), "the plan has no such check");
        self.running_check = Some((start.clone(), world.revision_of(start)));
    }

    fn check_finished(&mut self, world: &World, exit: &CheckExit) {
        let (CheckStart { check, on_base, .. }, revision) = self.running_check.take().unwrap();
        match *exit {
            CheckExit::Code(code) if (code != 0) == on_base => {
                self.proved.insert((check.command, on_base, revision));
            }
            // Which landing is blamed has scenarios of its own.
            CheckExit::Code(_) if world.situation().is_isolated() => self.doubt(world, |_| true),
            CheckExit::Code(_) => {
                let has_passed = self.proved.iter().any(|(command, ..)| *command == check.command);
                self.doubt(world, |agent| {
                    agent.id == check.command
                        || (agent.builder && check.command == "all")
                        || (agent.role.is_closure() && has_passed)
                });
            }
            _ => {}
        }
    }

    fn work_landed(&mut self, world: &World, landing: &Landing) {
        assert!(self.landed.insert(landing.candidate.clone()), "work landed twice");
        let is_gated = !world.plan.plugins.gates.is_empty();
        let secrets = &world.git.files_of(&landing.head.commit).secrets;
        assert!(!is_gated || secrets.is_empty(), "a secret reached the branch");
    }

    fn doubt_all_of(&mut self, id: &str) {
        let own = self.runs.iter_mut().filter(|((agent, _), _)| agent == id);
        own.for_each(|(_, run)| run.is_doubted = true);
    }

    fn note_open_records(&mut self, world: &World) {
        for record in world.coordination.open().filter(|record| record.blocking) {
            self.doubt(world, |agent| concerns(record, &agent.id));
        }
        if world.state.contradictions.values().any(|contradiction| contradiction.is_open()) {
            self.doubt(world, |agent| agent.role == wave_plan::Role::Integration);
        }
    }

    fn rerun_requested(&mut self, world: &World, id: &str) {
        self.forgive_pending_request();
        self.request_is_pending = true;
        self.attempts_left += 1;
        for (agent, pass) in tasks(world).filter(|(agent, _)| agent.id == id) {
            *self.allowance.entry((agent.id.clone(), pass)).or_default() += 1;
            self.owed.insert((agent.id.clone(), pass));
        }
    }

    /// A request can be withdrawn or replaced until an attempt takes it up.
    fn forgive_pending_request(&mut self) {
        if std::mem::take(&mut self.request_is_pending) {
            self.owed.clear();
        }
    }

    fn outdate(&mut self, world: &World, is_meant: impl Fn(&Agent, Pass) -> bool) {
        for (agent, pass) in tasks(world).filter(|&(agent, pass)| is_meant(agent, pass)) {
            self.runs.entry((agent.id.clone(), pass)).and_modify(|run| run.is_stale = true);
        }
    }

    fn doubt(&mut self, world: &World, is_meant: impl Fn(&Agent) -> bool) {
        for agent in world.plan.wave.agents.iter().filter(|agent| is_meant(agent)) {
            let task = (agent.id.clone(), Pass::last(agent));
            self.runs.entry(task).and_modify(|run| run.is_doubted = true);
        }
    }
}

pub(super) fn tasks(world: &World) -> impl Iterator<Item = (&Agent, Pass)> {
    let agents = world.plan.wave.agents.iter();
    agents.flat_map(|agent| Pass::all(agent).iter().map(move |&pass| (agent, pass)))
}

fn concerns(record: &Record, agent: &str) -> bool {
    record.target_agents().any(|id| id == agent)
        || record.kind == Kind::Blocker && record.agent_id == agent
}

fn is_sound(world: &World, agent: &Agent, pass: Pass, conduct: &Conduct) -> bool {
    let has_contract = agent.exit_contract.is_some() && pass == Pass::Work;
    match conduct {
        Conduct::Ends(_) | Conduct::Exits(_) => false,
        Conduct::Silent | Conduct::Objects => {
            !has_contract && pass == Pass::Work && !agent.role.is_closure()
        }
        Conduct::ForgetsFiles => match agent.role {
            Role::Integration => true,
            Role::Documentation => world.plan.wave.component_promotions.is_empty(),
            _ => false,
        },
        Conduct::Says(Conduct::PROOF_GAP) => !has_contract,
        Conduct::Says(Conduct::BROKEN_INFRA) => pass != Pass::last(agent),
        _ => true,
    }
}
