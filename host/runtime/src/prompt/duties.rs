//! What an agent owes, and the markers in which it says so.
//!
//! Every template has a `<placeholder>`, so one that is echoed back is never taken for a claim.

use wave_engine::{Pass, Situation};
use wave_plan::{Agent, EvalTarget, ExitContract, Role, Selection};

use super::bullets;

pub(super) fn owed(situation: Situation<'_>, agent: &Agent, pass: Pass) -> String {
    let wave = situation.wave();
    let builds = agent.builder && pass == Pass::Work;
    let is_last_pass = pass == Pass::last(agent);
    let mut items = Vec::new();
    let mut list = |label: &str, entries: Vec<String>| {
        items.extend((!entries.is_empty()).then(|| format!("{label}: {}", entries.join(", "))));
    };
    list("You own", agent.owned_paths.clone());
    list("Your report goes in", agent.report_path.iter().cloned().collect());
    list(
        "This wave promotes",
        wave.component_promotions
            .iter()
            .map(|it| format!("{} to {}", it.component_id, it.target_level))
            .collect(),
    );
    if builds {
        list(
            "Exit contract, the least that you may claim",
            agent.exit_contract.map(contract).unwrap_or_default(),
        );
        list(
            "Your components",
            agent
                .component_targets
                .iter()
                .map(|(id, level)| format!("{id} ({})", level.as_deref().unwrap_or("not promoted")))
                .collect(),
        );
    }
    if is_last_pass {
        list("Deliverables, which must exist when you exit", agent.deliverables.clone());
        let artifacts = agent.proof_artifacts.iter().filter(|artifact| agent.requires(artifact));
        list(
            "Proof artifacts, likewise",
            artifacts.map(|artifact| artifact.path.clone()).collect(),
        );
        let checks = agent.checks.iter().chain(&wave.checks);
        list(
            "Checks that wave runs itself, and that outweigh any marker",
            checks.map(|it| format!("`{}`", it.command)).collect(),
        );
    }
    if pass == Pass::Work {
        list(
            "Design packets to read first",
            situation.with_role(Role::Design).filter_map(|it| it.report_path.clone()).collect(),
        );
    }
    if !wave.eval_targets.is_empty() {
        items.push(format!("Benchmark catalog: {}", situation.plan.lane.paths.benchmark_catalog));
        items.extend(wave.eval_targets.iter().map(eval_target));
    }
    format!("## What you owe\n\n{}", bullets(items))
}

fn contract(contract: ExitContract) -> Vec<String> {
    let levels = [
        contract.completion.map(|level| format!("completion {level}")),
        contract.durability.map(|level| format!("durability {level}")),
        contract.proof.map(|level| format!("proof {level}")),
        contract.doc_impact.map(|level| format!("doc impact {level}")),
    ];
    levels.into_iter().flatten().collect()
}

fn eval_target(target: &EvalTarget) -> String {
    let how_many = if target.selection == Selection::Pinned { "all" } else { "one or more" };
    let EvalTarget { id, objective, threshold, allowed_benchmarks, .. } = target;
    format!(
        "Eval target {id}: {objective}. Threshold: {threshold}. Run {how_many} of: {}",
        allowed_benchmarks.join(", ")
    )
}

pub(super) fn markers(agent: &Agent, pass: Pass) -> String {
    let (mut templates, mut notes) = (Vec::new(), Vec::new());
    if let Some((template, note)) =
        review(agent.role).filter(|_| agent.role != Role::Design || pass == Pass::Design)
    {
        templates.push(template.to_owned());
        notes.push(note);
    }
    if agent.builder && pass == Pass::Work {
        templates.push(BUILDER.into());
        templates.extend(agent.component_targets.iter().map(|(id, level)| {
            let level = level.as_deref().unwrap_or("<level>");
            format!("[wave-component] component={id} level={level} state=<met|gap> detail=<note>")
        }));
        notes.push("If work is left, give the same markers with state=gap and say what. Put no [wave-gap] line after them.");
    } else if agent.role == Role::ContEval {
        notes.push("Change nothing but your report.");
    }
    format!(
        "## How to finish\n\nEnd your final message with these lines, each on a line of its own, with every \
         <placeholder> filled in. `wave signal --help` shows a way to print them.\n\n```text\n{}\n```\n\n{}\n\n{PROGRESS}",
        templates.join("\n"),
        notes.join(" "),
    )
}

const BUILDER: &str = "\
[wave-proof] completion=<contract|integrated|authoritative|live> durability=<none|ephemeral|durable> proof=<unit|integration|live> state=<met|gap> detail=<note>
[wave-doc-delta] state=<none|owned|shared-plan> paths=<a,b> detail=<note>";

const PROGRESS: &str = "On the way you may report your phase, and what you deploy or inspect, unindented:

```text
[wave-phase] <coding|validating|deploying|finalizing>
[deploy-status] service=<id> state=<deploying|healthy|failed|rolledover> detail=<note>
[infra-status] kind=<conformance|role-drift|dependency|identity|admission|action> target=<id> \
state=<checking|setup-required|setup-in-progress|conformant|drift|blocked|failed|action-required|action-approved|action-complete> detail=<note>
```";

/// The marker of a role that designs or reviews, and what else it is told.
fn review(role: Role) -> Option<(&'static str, &'static str)> {
    Some(match role {
        Role::Design => (
            "[wave-design] state=<ready-for-implementation|needs-clarification|blocked> decisions=<n> assumptions=<n> open_questions=<n> detail=<note>",
            "Write only the design packet, with the sections Problem, Constraints, Decisions, Assumptions, Open \
             Questions, Interface Impacts, Validation Plan and Implementation Handoff.",
        ),
        Role::ContEval => (
            "[wave-eval] state=<satisfied|needs-more-work|blocked> targets=<n> benchmarks=<n> regressions=<n> target_ids=<a,b> benchmark_ids=<a,b> detail=<note>",
            "Judge by what you measure. Append to your report; never rewrite it.",
        ),
        Role::Security => (
            "[wave-security] state=<clear|concerns|blocked> findings=<n> approvals=<n> detail=<note>",
            "Give your report the sections Threat Model, Risky Surfaces, Findings, Required Approvals, Requested \
             Fixes and Final Disposition. Hand each fix to the owner of the file. State clear only with both counts at 0.",
        ),
        Role::Integration => (
            "[wave-integration] state=<ready-for-doc-closure|needs-more-work> claims=<n> conflicts=<n> blockers=<n> detail=<note>",
            "Judge whether the builders' work fits together. The counts are of what is still open.",
        ),
        Role::Documentation => (
            "[wave-doc-closure] state=<closed|no-change|delta> paths=<a,b> detail=<note>",
            "Notes posted early in the wave are provisional: document what the tree holds now. A delta keeps the wave open.",
        ),
        Role::ContQa => (
            "[wave-verdict] <pass|concerns|blocked> detail=<note>\n\
             [wave-gate] architecture=<pass|concerns|blocked|gap> integration=<same> durability=<same> live=<same> docs=<same> detail=<note>",
            "End your report with `Verdict: PASS`, `Verdict: CONCERNS` or `Verdict: BLOCKED`, and remove any earlier \
             such line. Give no pass before the documentation is closed. Your last marker is the one that counts.",
        ),
        Role::Implementation | Role::Infra | Role::Deploy | Role::Research => return None,
    })
}
