//! Which agents run on another machine.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexMap;
use wave_engine::Place;
use wave_plan::{Agent, HostRole, Isolation, Lane, NEVER_OFFLOADED, RemoteHost, Role};

type Ask<'a> = &'a dyn Fn(&RemoteHost) -> Result<bool>;

/// Says which hosts are ready. A host that nobody vouches for is not.
#[derive(Default)]
pub(super) struct Witness<'a> {
    pub(super) known: BTreeMap<String, bool>,
    /// Asked at most once about each host that is not known.
    pub(super) ask: Option<Ask<'a>>,
}

pub(super) struct Placer<'a, 'w> {
    pub(super) lane: &'a Lane,
    pub(super) witness: Witness<'w>,
    /// Whether this machine cannot take every agent at once.
    pub(super) is_short: bool,
    /// How many it could take.
    pub(super) local: usize,
    pub(super) reasons: Vec<String>,
}

impl<'a> Placer<'a, '_> {
    /// The place of each agent that leaves this machine.
    pub(super) fn place(&mut self, agents: &[Agent]) -> BTreeMap<String, Place> {
        let lane = self.lane;
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for agent in agents.iter().filter(|agent| may_leave(agent)) {
            groups.entry(agent.placement.as_deref()).or_default().push(&agent.id);
        }
        if lane.resource_awareness && lane.offload_first && lane.remote_hosts.is_empty() {
            self.reasons
                .push(format!("offloadFirst: no remoteHosts declared, {}", self.otherwise()));
        }
        if lane.isolation != Isolation::Worktree {
            let has_hosts = |role: &&str| self.candidates(role).is_some_and(|it| !it.is_empty());
            if groups
                .keys()
                .any(|role| lane.cluster.is_some() || role.as_ref().is_some_and(has_hosts))
            {
                let reason = "other machines need \"isolation\": \"worktree\", staying local";
                self.reasons.push(reason.into());
            }
            return BTreeMap::new();
        }
        let mut places = BTreeMap::new();
        for (role, ids) in groups {
            let host = role.and_then(|role| self.host_for(role));
            if let Some(place) = host.or(lane.cluster.as_ref().map(|_| Place::Cluster)) {
                places.extend(ids.into_iter().map(|id| (id.clone(), place.clone())));
            }
        }
        match places.values().filter(|&place| *place == Place::Cluster).count() {
            0 => {}
            count => self.reasons.push(format!("offload: {count} agent(s) go to the cluster")),
        }
        places
    }

    /// The hosts to try for a role, in order. `None` if nothing calls for one.
    fn candidates(&self, role: &str) -> Option<Vec<&'a RemoteHost>> {
        let lane = self.lane;
        if !lane.resource_awareness || lane.remote_hosts.is_empty() {
            return None;
        }
        let needed = HostRole::of(role);
        let pin_of = |role: &str| lane.agent_mapping.get(role)?.strip_prefix("ssh:");
        let pinned = pin_of(role).or_else(|| pin_of(&needed?.to_string()));
        // A cluster's agents are no load on this machine.
        let is_wanted = lane.offload_first || self.is_short && lane.cluster.is_none();
        let fits = |host: &&RemoteHost| {
            pinned.is_none_or(|alias| alias == host.alias)
                && needed.is_none_or(|needed| host.roles_allowed.contains(&needed))
        };
        (pinned.is_some() || is_wanted && needed.is_some())
            .then(|| lane.remote_hosts.iter().filter(fits).collect())
    }

    fn host_for(&mut self, role: &str) -> Option<Place> {
        let hosts = self.candidates(role)?;
        let label = match HostRole::of(role).filter(|needed| needed.to_string() != role) {
            Some(needed) => format!("'{role}' (host role '{needed}')"),
            None => format!("'{role}'"),
        };
        let mut failures = Vec::new();
        let ready = hosts.iter().find(|host| {
            self.witness.is_ready(host).unwrap_or_else(|error| {
                failures.push(format!("{} is not ready: {error:#}", host.alias));
                false
            })
        });
        if let Some(RemoteHost { alias, .. }) = ready {
            let local = self.local;
            self.reasons.extend(failures);
            self.reasons
                .push(format!("offload: {label} goes to {alias}, in place of {local} local"));
            return Some(Place::Ssh(alias.clone()));
        }
        let otherwise = self.otherwise();
        self.reasons.extend(failures.iter().map(|failure| format!("{failure}, {otherwise}")));
        let aliases = hosts.iter().map(|host| host.alias.as_str());
        let unasked: Vec<_> = aliases.filter(|&it| !self.witness.known.contains_key(it)).collect();
        if unasked.is_empty() {
            self.reasons.push(format!("no ready host for {label}, {otherwise}"));
        } else {
            let unasked = unasked.join(", then ");
            self.reasons.push(format!("no host was contacted: a launch would ask {unasked}"));
        }
        None
    }

    /// What becomes of the agents that no host takes.
    fn otherwise(&self) -> &'static str {
        if self.lane.cluster.is_some() { "using the cluster" } else { "staying local" }
    }
}

impl Witness<'_> {
    fn is_ready(&mut self, host: &RemoteHost) -> Result<bool> {
        match (self.known.get(&host.alias), self.ask) {
            (Some(&is_ready), _) => Ok(is_ready),
            (None, None) => Ok(false),
            (None, Some(ask)) => {
                let answer = ask(host);
                self.known.insert(host.alias.clone(), matches!(answer, Ok(true)));
                answer
            }
        }
    }
}

fn may_leave(agent: &Agent) -> bool {
    !matches!(agent.role, Role::Security | Role::Deploy | Role::Infra)
        && agent.placement.as_deref().is_none_or(|role| !NEVER_OFFLOADED.contains(&role))
}
