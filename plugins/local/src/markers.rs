//! The markers with which each role passes its gate.

use wave_sdk::executor::{Agent, EvalTarget};

const DETAIL: &str = "detail=claimed by the local executor, which does no work";

pub(crate) fn passing(agent: &Agent) -> Vec<String> {
    let mut markers = if agent.builder { proof(agent) } else { Vec::new() };
    let fixed: &[&str] = match agent.role.as_str() {
        "design" => &[
            "[wave-design] state=ready-for-implementation decisions=0 assumptions=0 open_questions=0",
        ],
        "security" => &["[wave-security] state=clear findings=0 approvals=0"],
        "integration" => {
            &["[wave-integration] state=ready-for-doc-closure claims=0 conflicts=0 blockers=0"]
        }
        "documentation" => &["[wave-doc-closure] state=no-change"],
        "cont-qa" => &[
            "[wave-gate] architecture=pass integration=pass durability=pass live=pass docs=pass",
            "[wave-verdict] pass",
        ],
        "cont-eval" => &[&eval(&agent.eval_targets)],
        _ => &[],
    };
    markers.extend(fixed.iter().map(|&marker| marker.into()));
    markers.iter().map(|marker| format!("{marker} {DETAIL}")).collect()
}

fn proof(agent: &Agent) -> Vec<String> {
    let contract = agent.exit_contract.clone().unwrap_or_default();
    let mut markers = vec![
        format!(
            "[wave-proof] completion={} durability={} proof={} state=met",
            contract.completion.as_deref().unwrap_or("contract"),
            contract.durability.as_deref().unwrap_or("none"),
            contract.proof.as_deref().unwrap_or("unit"),
        ),
        format!("[wave-doc-delta] state={}", contract.doc_impact.as_deref().unwrap_or("none")),
    ];
    markers.extend(agent.components.iter().map(|component| {
        let level = component.level.as_deref().unwrap_or("repo-landed");
        format!("[wave-component] component={} level={level} state=met", component.id)
    }));
    markers
}

fn eval(targets: &[EvalTarget]) -> String {
    let ids: Vec<_> = targets.iter().map(|target| target.id.as_str()).collect();
    let mut benchmarks = Vec::new();
    for benchmark in targets.iter().flat_map(|target| &target.benchmarks) {
        if !benchmarks.contains(&benchmark.as_str()) {
            benchmarks.push(benchmark.as_str());
        }
    }
    format!(
        "[wave-eval] state=satisfied targets={} benchmarks={} regressions=0 \
         target_ids={} benchmark_ids={}",
        ids.len(),
        benchmarks.len(),
        ids.join(","),
        benchmarks.join(","),
    )
}
