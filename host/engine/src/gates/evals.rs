//! Whether an evaluation measured what the wave asked for.

use std::collections::BTreeSet;

use wave_plan::{EvalTarget, Selection};

use crate::markers::Eval;

/// The first way in which a satisfied evaluation departs from the wave's targets.
pub(super) fn fault(eval: &Eval, targets: &[EvalTarget]) -> Option<(&'static str, &'static str)> {
    let declared: BTreeSet<_> = targets.iter().map(|target| &target.id).collect();
    let named: BTreeSet<_> = eval.target_ids.iter().collect();
    let run: BTreeSet<_> = eval.benchmark_ids.iter().collect();
    let is_allowed = |id: &&String| targets.iter().any(|it| it.allowed_benchmarks.contains(id));
    let is_covered = |target: &EvalTarget| match target.selection {
        Selection::Pinned => target.benchmarks.iter().all(|id| run.contains(id)),
        Selection::Delegated => target.allowed_benchmarks.iter().any(|id| run.contains(id)),
    };
    let conditions = [
        (!targets.is_empty(), "missing-cont-eval-contract", "has no eval targets to measure"),
        (!named.is_empty(), "missing-cont-eval-target-ids", "names no target_ids"),
        (
            eval.targets == named.len() as u64,
            "cont-eval-target-count-mismatch",
            "miscounts its targets",
        ),
        (named == declared, "cont-eval-target-mismatch", "names other targets than the wave's"),
        (!run.is_empty(), "missing-cont-eval-benchmarks", "names no benchmark_ids"),
        (
            eval.benchmarks == run.len() as u64,
            "cont-eval-benchmark-count-mismatch",
            "miscounts its benchmarks",
        ),
        (eval.regressions == 0, "cont-eval-regressions", "found regressions"),
        (
            run.iter().all(is_allowed) && targets.iter().all(is_covered),
            "cont-eval-benchmark-mismatch",
            "ran other benchmarks than the targets ask for",
        ),
    ];
    conditions.into_iter().find(|(holds, ..)| !holds).map(|(_, code, what)| (code, what))
}
