//! Proof bundles, which only the operator may change.

use std::collections::BTreeSet;
use std::path::{Component as PathPart, Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_engine::markers::{Component, DocDelta, Proof, ProofState};
use wave_engine::{BundleArtifact, BundleState, Event, ProofBundle, WaveState};
use wave_plan::{Agent, Completion, DocImpact, Durability, Maturity, ProofLevel};

use super::Operation;
use super::questions::HUMAN_OPERATOR;
use crate::desk::{Desk, Mode};
use crate::{Repo, exports, files, now};

/// Registers a bundle. One that supersedes another inherits whatever is left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields are the flags of `wave control proof register`")]
pub struct RegisterProof {
    pub supersedes: Option<String>,
    pub agent: String,
    pub artifacts: Vec<String>,
    /// Each is an id, or `id:level`.
    pub components: Vec<String>,
    pub authoritative: bool,
    pub satisfy_owned_components: bool,
    pub completion: Option<Completion>,
    pub durability: Option<Durability>,
    pub proof_level: Option<ProofLevel>,
    pub doc_delta: Option<DocImpact>,
    pub operator: Option<String>,
    pub detail: Option<String>,
}

impl Operation for RegisterProof {
    const NAME: &'static str = "control proof register";
    const MODE: Mode = Mode::Write;
    type Reply = Value;

    fn perform(self, desk: &mut Desk) -> Result<Value> {
        let entry = desk.decide(|desk, state| {
            let earlier = self.supersedes.as_deref().map(|id| active(state, id)).transpose()?;
            let entry = self.clone().inheriting(earlier)?.into_bundle(desk, state)?;
            let superseded = earlier.map(|earlier| ProofBundle {
                state: BundleState::Superseded,
                superseded_by: Some(entry.id.clone()),
                ..earlier.clone()
            });
            let events = superseded
                .iter()
                .chain([&entry])
                .map(|it| Event::ProofChanged(Box::new(it.clone())));
            Ok((events.collect(), entry.clone()))
        })?;
        let mut reply = with_registry(desk, "entry", json!(entry))?;
        if let Some(id) = entry.supersedes {
            reply["superseded"] = id.into();
        }
        Ok(reply)
    }
}

impl RegisterProof {
    fn inheriting(mut self, earlier: Option<&ProofBundle>) -> Result<Self> {
        let Some(earlier) = earlier else { return Ok(self) };
        ensure!(
            earlier.agent_id == self.agent,
            "{} is {}'s, not {}'s",
            earlier.id,
            earlier.agent_id,
            self.agent
        );
        if self.artifacts.is_empty() {
            self.artifacts =
                earlier.artifacts.iter().map(|artifact| artifact.path.clone()).collect();
        }
        if self.components.is_empty() {
            self.components = earlier
                .components
                .iter()
                .map(|it| format!("{}:{}", it.component_id, it.level))
                .collect();
        }
        let proof = earlier.proof.as_ref();
        Ok(Self {
            authoritative: self.authoritative || earlier.authoritative,
            satisfy_owned_components: self.satisfy_owned_components
                || earlier.satisfy_owned_components,
            completion: self.completion.or(proof.map(|proof| proof.completion)),
            durability: self.durability.or(proof.map(|proof| proof.durability)),
            proof_level: self.proof_level.or(proof.map(|proof| proof.proof)),
            doc_delta: self.doc_delta.or(earlier.doc_delta.as_ref().map(|delta| delta.state)),
            detail: self.detail.or(earlier.detail.clone()),
            ..self
        })
    }

    fn into_bundle(self, desk: &Desk, state: &WaveState) -> Result<ProofBundle> {
        let agent = desk.agent(&self.agent)?;
        ensure!(!self.artifacts.is_empty(), "a bundle needs at least one --artifact");
        let (contract, detail) =
            (agent.exit_contract.unwrap_or_default(), self.detail.clone().unwrap_or_default());
        let gives_level =
            self.completion.is_some() || self.durability.is_some() || self.proof_level.is_some();
        let components = self.component_claims(agent, &detail)?;
        let second: String =
            now().to_string().chars().filter(char::is_ascii_digit).take(14).collect();
        let stem = format!("proof-{}-{second}", agent.id);
        let mut ids = [stem.clone()].into_iter().chain((2..).map(|n| format!("{stem}-{n}")));
        Ok(ProofBundle {
            id: ids.find(|id| !state.bundles.contains_key(id)).unwrap_or_default(),
            agent_id: agent.id.clone(),
            authoritative: self.authoritative,
            recorded_at: now(),
            recorded_by: self.operator.unwrap_or(HUMAN_OPERATOR.into()),
            satisfy_owned_components: self.satisfy_owned_components,
            proof: (self.authoritative || gives_level).then(|| Proof {
                completion: self.completion.or(contract.completion).unwrap_or(Completion::Contract),
                durability: self.durability.or(contract.durability).unwrap_or(Durability::None),
                proof: self.proof_level.or(contract.proof).unwrap_or(ProofLevel::Unit),
                state: ProofState::Met,
                detail: detail.clone(),
            }),
            doc_delta: self.doc_delta.map(|state| DocDelta { state, paths: Vec::new(), detail }),
            satisfies: components.iter().map(|component| component.component_id.clone()).collect(),
            components,
            artifacts: self
                .artifacts
                .iter()
                .map(|path| artifact(&desk.repo, agent, path))
                .collect::<Result<_>>()?,
            scope: "wave".into(),
            summary: self.detail.clone(),
            detail: self.detail,
            supersedes: self.supersedes,
            ..ProofBundle::default()
        })
    }

    fn component_claims(&self, agent: &Agent, detail: &str) -> Result<Vec<Component>> {
        let named = self.components.iter().map(|it| {
            it.split_once(':').map_or((it.as_str(), None), |(id, level)| (id, Some(level)))
        });
        let owned = agent
            .components
            .iter()
            .filter(|_| self.satisfy_owned_components)
            .map(|id| (id.as_str(), None));
        let mut claims: Vec<Component> = Vec::new();
        for (id, level) in named.chain(owned) {
            let target = agent
                .component_targets
                .get(id)
                .with_context(|| format!("{} has no component {id:?}", agent.id))?;
            let level = level
                .or(target.as_deref())
                .with_context(|| format!("give a level, as in {id}:repo-landed"))?;
            ensure!(
                level.parse::<Maturity>().is_ok() || target.as_deref() == Some(level),
                "{level:?} is not a component level"
            );
            if claims.iter().all(|claim| claim.component_id != id) {
                claims.push(Component {
                    component_id: id.into(),
                    level: level.into(),
                    state: ProofState::Met,
                    detail: detail.into(),
                });
            }
        }
        Ok(claims)
    }
}

fn artifact(repo: &Repo, agent: &Agent, path: &str) -> Result<BundleArtifact> {
    let relative = Path::new(path)
        .strip_prefix(repo.root())
        .unwrap_or(Path::new(path.trim_start_matches("./")));
    ensure!(
        relative.components().all(|part| matches!(part, PathPart::Normal(_))),
        "{path} is outside the workspace"
    );
    let path = relative.to_string_lossy().into_owned();
    if !repo.path(&path).exists() {
        tracing::warn!("{path} does not exist, so this bundle will not count");
    }
    let declared = agent.proof_artifacts.iter().find(|artifact| artifact.path == path);
    ensure!(!repo.path(&path).is_dir(), "{path} is a folder, which has no hash; name its files");
    Ok(BundleArtifact {
        kind: declared.and_then(|artifact| artifact.kind.clone()),
        required_for: declared
            .iter()
            .flat_map(|it| &it.required_for)
            .map(Maturity::to_string)
            .collect(),
        exists: repo.path(&path).exists(),
        sha256: files::sha256(&repo.path(&path)),
        path,
    })
}

/// The active bundles with an artifact that is missing, or has changed since they were registered.
pub(crate) fn spoiled_bundles(repo: &Repo, state: &WaveState) -> BTreeSet<String> {
    let has_changed = |artifact: &BundleArtifact| {
        let path = repo.path(&artifact.path);
        !path.exists() || files::sha256(&path) != artifact.sha256
    };
    let active = state.bundles.values().filter(|bundle| bundle.state == BundleState::Active);
    active
        .filter(|bundle| bundle.artifacts.iter().any(has_changed))
        .map(|bundle| bundle.id.clone())
        .collect()
}

fn active<'a>(state: &'a WaveState, id: &str) -> Result<&'a ProofBundle> {
    let bundle = state.bundles.get(id).filter(|bundle| bundle.state == BundleState::Active);
    bundle.with_context(|| {
        format!("there is no active proof bundle {id:?}; `wave control proof get` lists them")
    })
}

/// Writes the registry's file, and answers with it and with `value`.
fn with_registry(desk: &Desk, key: &str, value: Value) -> Result<Value> {
    let bundles: Vec<_> = desk.store.state(&desk.scope)?.bundles.into_values().collect();
    let (lane, wave) = (&desk.plan.lane.name, desk.scope.wave);
    let registry = json!({
        "schemaVersion": 1, "kind": "wave-proof-registry", "lane": lane, "wave": wave,
        "updatedAt": now(), "entries": bundles, exports::MARK: exports::mark(&desk.store)?,
    });
    files::replace_json(&desk.repo.path(desk.layout().file("proof", ".json")), &registry)?;
    Ok(json!({ "lane": lane, "wave": wave, key: value, "registry": registry }))
}

/// Withdraws a bundle.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the flags of `wave control proof revoke`")]
pub struct RevokeProof {
    pub id: String,
    pub operator: Option<String>,
    pub detail: Option<String>,
}

impl Operation for RevokeProof {
    const NAME: &'static str = "control proof revoke";
    const MODE: Mode = Mode::Write;
    type Reply = Value;

    fn perform(self, desk: &mut Desk) -> Result<Value> {
        desk.decide(|_, state| {
            let bundle = active(state, &self.id)?.clone();
            let revoked = ProofBundle {
                state: BundleState::Revoked,
                recorded_by: self.operator.clone().unwrap_or(HUMAN_OPERATOR.into()),
                detail: self.detail.clone().or(bundle.detail.clone()),
                ..bundle
            };
            Ok((vec![Event::ProofChanged(Box::new(revoked))], ()))
        })?;
        with_registry(desk, "revokedId", json!(self.id))
    }
}

/// Lists bundles, oldest first.
#[derive(Debug, Serialize, Deserialize)]
pub struct GetProof {
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only this one.
    pub id: Option<String>,
}

impl Operation for GetProof {
    const NAME: &'static str = "control proof get";
    const MODE: Mode = Mode::Read;
    type Reply = Value;

    fn perform(self, desk: &mut Desk) -> Result<Value> {
        let mut entries: Vec<_> = desk.store.state(&desk.scope)?.bundles.into_values().collect();
        entries.retain(|bundle| self.agent.as_ref().is_none_or(|agent| bundle.agent_id == *agent));
        entries.retain(|bundle| self.id.as_ref().is_none_or(|id| bundle.id == *id));
        let path = desk.layout().file("proof", ".json");
        Ok(
            json!({ "lane": desk.plan.lane.name, "wave": desk.scope.wave, "entries": entries, "registryPath": path }),
        )
    }
}
