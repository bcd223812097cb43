//! A case file: a fixture, what a good arm makes of it, and how that is scored.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;
use wave_plan::input::{Node, Object, Source, read_json};
use wave_plan::{Benchmark, BenchmarkFamily, Benchmarks, Diagnostics, Place, suggest};
use wave_plugins::DEFAULT_SCORER;
use wave_sandbox::scorer::{self, Expectations, InboxFacts, RequiredAssignment};

use super::{Arm, Fixture};
use crate::stats::Figure;

/// The rule that any fault in a case breaks.
pub(super) const RULE: &str = "B1";

/// One case, with every default filled in.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/benchmark-cases.md describes the format")]
pub struct Case {
    pub id: String,
    pub version: u32,
    pub path: String,
    pub title: String,
    pub summary: Option<String>,
    pub tags: Vec<String>,
    pub kind: CaseKind,
    pub family_id: String,
    pub benchmark_id: String,
    pub family_title: String,
    pub benchmark_title: String,
    pub supported_arms: Vec<Arm>,
    pub scoring: Scoring,
    pub attributes: IndexMap<String, String>,
    #[serde(skip)]
    pub expectations: Expectations,
    #[serde(skip)]
    pub fixture: Fixture,
}

/// What a case does.
#[derive(Clone, Copy, Debug, Default, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CaseKind {
    /// It turns records into what agents are given.
    #[default]
    Projection,
}

/// How a case is scored.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scoring {
    /// A label, which nothing reads.
    pub kind: String,
    /// The plugins that measure it.
    #[serde(rename = "scorer")]
    pub scorers: Vec<String>,
    /// The metric that is its score.
    pub primary_metric: String,
    /// The worst value of each metric that still passes.
    pub thresholds: IndexMap<String, Figure>,
    /// A number, which nothing reads.
    pub practical_win_threshold: Figure,
    /// Where the scorers are chosen.
    #[serde(skip)]
    pub(super) scorers_place: Place,
    /// Each metric that the case names, and where. Only the scorers can say whether it exists.
    #[serde(skip)]
    pub(super) named_metrics: Vec<(String, Place)>,
}

impl Case {
    /// Reads one file. `taken` has the path of each id so far.
    pub(super) fn read(
        source: Source,
        path: &str,
        catalog: &Benchmarks,
        taken: &mut HashMap<String, String>,
    ) -> Result<(Option<Self>, Diagnostics), Diagnostics> {
        read_json(source, RULE, |top| {
            let id = top.require("id").and_then(|node| unique_id(&node, path, taken));
            let entry = catalog_entry(top, catalog, id.as_deref());
            let scoring = required(top, "scoring").and_then(|it| Scoring::read(&it));
            let fixture = required(top, "fixture").and_then(|it| Fixture::read(&it));
            if let Some(name) = fixture.as_ref().and_then(Fixture::miscased_agent) {
                tracing::warn!("{path}: `{name}` in a record is no agent; write it in lower case");
            }
            let expectations = top.object("expectations");
            let expectations = expectations.zip(fixture.as_ref()).map(|(it, of)| expected(&it, of));
            let (title, summary) = (top.text("title"), top.text("summary"));
            let version = top.get("version").and_then(|node| node.int(1));
            let kind = top.get("kind").and_then(|node| node.variant());
            let (tags, supported_arms) = (top.list("tags", Node::text), supported_arms(top));
            let attributes = top.members_of("attributes").into_iter();
            let attributes = attributes.filter_map(|(key, it)| Some((key, it.text()?))).collect();
            top.finish();
            let (id, ((family_id, family), (benchmark_id, benchmark))) = (id?, entry?);
            Some(Self {
                version: version.unwrap_or(1),
                path: path.into(),
                title: title.unwrap_or_else(|| id.clone()),
                id,
                summary,
                tags,
                kind: kind.unwrap_or_default(),
                family_id,
                benchmark_id,
                family_title: family.about.title.clone(),
                benchmark_title: benchmark.title.clone(),
                supported_arms,
                scoring: scoring?,
                attributes,
                expectations: expectations.unwrap_or_default(),
                fixture: fixture?,
            })
        })
    }

    /// Whether the arm can run this case. The fair baseline can wherever the full arm can.
    pub(crate) fn supports(&self, arm: Arm) -> bool {
        self.supported_arms.iter().any(|it| *it == arm || arm == Arm::RawLog && it.is_full())
    }

    /// What a scorer is given, but for its settings and the arm's artifacts.
    pub(super) fn as_input(&self) -> scorer::Input {
        let agents = self.fixture.agents.iter().map(|agent| scorer::Agent {
            id: agent.id.clone(),
            capabilities: agent.capabilities.clone(),
            owned_paths: agent.owned_paths.clone(),
        });
        let records = self.fixture.latest().map(|record| scorer::Record {
            id: record.id.clone(),
            kind: record.kind.to_string(),
            status: record.status.to_string(),
            author: record.agent_id.clone(),
            targets: record.targets.clone(),
            summary: record.summary.clone(),
            detail: record.detail.clone(),
        });
        let case = scorer::Case {
            id: self.id.clone(),
            family_id: self.family_id.clone(),
            benchmark_id: self.benchmark_id.clone(),
            agents: agents.collect(),
            records: records.collect(),
            expectations: self.expectations.clone(),
            attributes: self.attributes.clone().into_iter().collect(),
        };
        scorer::Input { case, ..scorer::Input::default() }
    }
}

fn required<'s>(top: &Object<'s>, key: &str) -> Option<Object<'s>> {
    top.require(key)?.object()
}

fn unique_id(node: &Node<'_>, path: &str, taken: &mut HashMap<String, String>) -> Option<String> {
    let id = node.identifier()?;
    match taken.insert(id.clone(), path.into()) {
        Some(other) => node.field.reject(&format!("is also that of {other}"), "rename one of them"),
        None => Some(id),
    }
}

type Entry<'c> = ((String, &'c BenchmarkFamily), (String, &'c Benchmark));

fn catalog_entry<'c>(
    top: &Object<'_>,
    Benchmarks(families): &'c Benchmarks,
    id: Option<&str>,
) -> Option<Entry<'c>> {
    let [family_node, benchmark_node] = ["familyId", "benchmarkId"].map(|key| top.require(key));
    let (family_id, family) = look_up(&family_node?, families, "a family of the catalog")?;
    let benchmark_node = benchmark_node?;
    let (benchmark_id, benchmark) = look_up(&benchmark_node, &family.benchmarks, "in that family")?;
    let id = id?;
    let mut listed = family.about.local_cases.iter().chain(&benchmark.local_cases).peekable();
    if listed.peek().is_some() && !listed.any(|listed| listed == id) {
        let hint = format!("add \"{id}\" to the localCases of {benchmark_id} in the catalog");
        return benchmark_node.field.reject("has localCases, and this case is not one", &hint);
    }
    Some(((family_id, family), (benchmark_id, benchmark)))
}

fn look_up<'c, T>(
    node: &Node<'_>,
    known: &'c IndexMap<String, T>,
    what: &str,
) -> Option<(String, &'c T)> {
    let id = node.identifier()?;
    match known.get(&id) {
        Some(found) => Some((id, found)),
        None => node.field.reject(&format!("`{id}` is not {what}"), &suggest(&id, known.keys())),
    }
}

fn supported_arms(top: &Object<'_>) -> Vec<Arm> {
    let Some(node) = top.get("supportedArms") else { return Arm::USUAL.into() };
    if node.items().is_empty() {
        node.field.reject::<()>("is empty", "name an arm, or remove the key");
    }
    node.items().iter().filter_map(Node::variant).collect()
}

impl Scoring {
    fn read(scoring: &Object<'_>) -> Option<Self> {
        let kind = scoring.require("kind").and_then(|node| node.identifier());
        let primary = scoring.require("primaryMetric");
        let practical = scoring.get("practicalWinThreshold").and_then(|node| percentage(&node));
        let scorers = scoring.list("scorer", Node::identifier);
        let (mut thresholds, mut named_metrics) = (IndexMap::new(), Vec::new());
        for (name, node) in scoring.members_of("thresholds") {
            let name = name.trim().to_lowercase();
            thresholds.extend(percentage(&node).map(|threshold| (name.clone(), threshold)));
            named_metrics.push((name, node.key().place()));
        }
        // A misspelt `thresholds` would pass everything.
        scoring.finish_strictly();
        let (primary_metric, place) =
            primary.and_then(|it| Some((it.identifier()?, it.field.place())))?;
        named_metrics.insert(0, (primary_metric.clone(), place));
        Some(Self {
            kind: kind?,
            scorers: if scorers.is_empty() { vec![DEFAULT_SCORER.into()] } else { scorers },
            primary_metric,
            thresholds,
            practical_win_threshold: practical.unwrap_or(Figure(5.0)),
            scorers_place: scoring.get("scorer").as_ref().unwrap_or(&scoring.node).key().place(),
            named_metrics,
        })
    }
}

fn percentage(node: &Node<'_>) -> Option<Figure> {
    let text = node.text().unwrap_or_default();
    let number = text.parse().ok().filter(|number| (0.0..=100.0).contains(number));
    let reject = || node.field.reject(&format!("cannot be `{text}`"), "use a number from 0 to 100");
    number.map(Figure).or_else(reject)
}

/// An expectation about an agent or a record that is not there could only score zero.
fn expected(expectations: &Object<'_>, fixture: &Fixture) -> Expectations {
    let inboxes = expectations.members_of("targetedInboxes").into_iter();
    let inboxes = inboxes.filter_map(|(agent, facts)| {
        let agent = fixture.agent_named(&agent, &facts.key())?;
        Some(InboxFacts { agent, facts: facts.items().iter().filter_map(Node::text).collect() })
    });
    let assignment = |node: &Node<'_>| {
        let entry = node.object()?;
        let [request, agent] = ["requestId", "assignedAgentId"].map(|key| entry.require(key));
        let request = request.and_then(|node| fixture.record_named(&node));
        let assignee = agent.and_then(|node| fixture.agent_named(&node.text()?, &node.field));
        Some(RequiredAssignment { request_id: request?, assignee: assignee? })
    };
    let clarification = |node: &Node<'_>| fixture.record_named(node);
    let spread = expectations.get("minimumDistinctAssignedAgents");
    let guard = expectations.get("requireBlockingGuard");
    let expected = Expectations {
        global_facts: expectations.list("globalFacts", Node::text),
        summary_facts: expectations.list("summaryFacts", Node::text),
        targeted_inboxes: inboxes.collect(),
        required_assignments: expectations.list("requiredAssignments", assignment),
        clarification_request_ids: expectations.list("clarificationRequestIds", clarification),
        minimum_distinct_assigned_agents: spread.and_then(|node| node.int(0)),
        require_blocking_guard: guard.and_then(|node| node.bool()).unwrap_or(false),
    };
    // A misspelt key would expect nothing, and so score 100.
    expectations.finish_strictly();
    expected
}
