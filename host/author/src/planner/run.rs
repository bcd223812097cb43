//! One run: its rounds, and the files that it leaves.

use anyhow::Result;
use serde_json::{Value, json};
use wave_runtime::consult::{Consultant, Interrupted};
use wave_runtime::{PlannerDocs, planner_briefing};

use super::folder::Folder;
use super::judge::{Verdict, judge};
use super::record::{Asked, Attempt, Outcome, State};
use super::{GivenReply, Progress, normalised, prompt, sources};
use crate::{Workshop, files, timestamp};

/// Where replies come from.
pub(super) enum Voice<'a> {
    Model(Box<Consultant>),
    Given(&'a GivenReply),
}

pub(super) struct Run<'a> {
    workshop: &'a Workshop,
    asked: Asked,
    folder: Folder,
    /// `sources.json`
    sources: Value,
    prompt: String,
    outcome: Outcome,
    /// Of the last reply.
    verdict: Verdict,
}

impl<'a> Run<'a> {
    pub(super) fn start(workshop: &'a Workshop, asked: Asked) -> Result<Self> {
        let sources = sources::gather(workshop, &asked);
        let prompt = prompt::first(workshop, &asked, &sources)?;
        let folder = Folder::create(&workshop.repo)?;
        let outcome = Outcome::new(&folder, &asked);
        let paths = &outcome.paths;
        folder.save(&paths.request_path, &asked)?;
        let sources = json!({
            "schemaVersion": 1,
            "generatedAt": outcome.generated_at,
            "sources": sources,
            "plannerContext7": null,
        });
        folder.save(&paths.sources_path, &sources)?;
        files::replace(&workshop.repo.path(&paths.prompt_path), &prompt)?;
        // Until it has passed, so that a run that is killed is not taken for a plan.
        folder.save(&paths.result_path, &outcome)?;
        Ok(Self { workshop, asked, folder, sources, prompt, outcome, verdict: Verdict::default() })
    }

    /// An interrupt is recorded like any failure, and then returned as the error that it is.
    pub(super) fn finish(
        mut self,
        voice: Result<Voice<'_>>,
        report: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Outcome> {
        let ended = voice.and_then(|voice| match voice {
            Voice::Model(mut model) => self.converse(&mut model, report),
            Voice::Given(GivenReply { source, text }) => {
                self.outcome.planner_source = (*source).into();
                self.take(text);
                Ok(())
            }
        });
        self.outcome.errors = match &ended {
            Ok(()) => self.verdict.errors.clone(),
            Err(error) => super::judge::lines(error),
        };
        self.save()?;
        match ended {
            Err(error) if error.is::<Interrupted>() => Err(error),
            _ => Ok(self.outcome),
        }
    }

    fn converse(
        &mut self,
        model: &mut Consultant,
        report: &mut dyn FnMut(Progress<'_>),
    ) -> Result<()> {
        let repo = &self.workshop.repo;
        let rounds = self.workshop.authoring.planner().max_replan_iterations.saturating_add(1);
        self.outcome.executor = Some(model.executor().into());
        if let Some(docs) = planner_briefing(repo, &self.workshop.authoring)? {
            self.brief(docs)?;
        }
        let mut prompt = self.prompt.clone();
        for round in 1..=rounds {
            let [saved, log] =
                ["prompt.md", "log"].map(|kind| self.folder.path(&format!("round-{round}.{kind}")));
            report(Progress::Asking { executor: model.executor(), round, rounds, log: &log });
            let said = model.ask(&prompt, &repo.path(saved), &repo.path(&log));
            self.outcome.usage = model.spent();
            self.outcome.log_path = Some(log);
            self.take(&said?);
            if self.verdict.errors.is_empty() || round == rounds {
                break;
            }
            report(Progress::Refused(&self.verdict.errors));
            prompt = prompt::again(&self.prompt, &self.verdict);
        }
        Ok(())
    }

    fn brief(
        &mut self,
        PlannerDocs { selection, mut report, briefing }: PlannerDocs,
    ) -> Result<()> {
        self.prompt = format!("{}\n{briefing}\n", self.prompt);
        self.sources["plannerContext7"] = json!({ "selection": selection, "prefetch": report });
        report["query"] = selection.query.into();
        self.outcome.planner_context7 = Some(report);
        self.folder.save(&self.outcome.paths.sources_path, &self.sources)
    }

    fn take(&mut self, reply: &str) {
        self.verdict = judge(self.workshop, &self.asked, reply);
        self.outcome.attempts.push(Attempt {
            attempt: self.outcome.attempts.len(),
            source: self.outcome.planner_source.clone(),
            ok: self.verdict.errors.is_empty(),
            errors: self.verdict.errors.clone(),
        });
    }

    /// The waves of a plan that failed are kept too, for someone who wants to mend them.
    fn save(&mut self) -> Result<()> {
        let Self { workshop, folder, outcome, verdict, .. } = self;
        let (repo, ok) = (&workshop.repo, outcome.errors.is_empty());
        outcome.state = if ok { State::Planned } else { State::Failed };
        outcome.generated_at = timestamp();
        outcome.summary.clone_from(&verdict.plan.summary);
        outcome.open_questions.clone_from(&verdict.plan.open_questions);
        outcome.warnings.clone_from(&verdict.warnings);
        outcome.wave_order = verdict.specs.iter().map(|spec| spec.wave).collect();
        let mut waves = Vec::new();
        for spec in &verdict.specs {
            let (wave, [markdown, json]) = (spec.wave, folder.candidate(spec.wave));
            files::replace(&repo.path(&markdown), spec.render())?;
            folder.save(&json, spec)?;
            waves.push(json!({ "wave": wave, "markdownPath": markdown, "specPath": json }));
        }
        if let Some(matrix) = verdict.candidates.iter().rev().find_map(|it| it.matrix.as_ref()) {
            let [json, doc] = ["json", "md"]
                .map(|kind| folder.path(&format!("candidate/component-cutover-matrix.{kind}")));
            workshop.write_matrix(matrix, &repo.path(&json), &repo.path(&doc))?;
            outcome.paths.preview_matrix_json_path = Some(json);
            outcome.paths.preview_matrix_doc_path = Some(doc);
            outcome.preview_matrix_available = true;
        }
        let verification = json!({
            "schemaVersion": 1,
            "generatedAt": outcome.generated_at,
            "ok": ok,
            "summary": outcome.summary,
            "waveOrder": outcome.wave_order,
            "errors": outcome.errors,
            "warnings": outcome.warnings,
            "candidate": {
                "previewMatrixJsonPath": outcome.paths.preview_matrix_json_path,
                "previewMatrixDocPath": outcome.paths.preview_matrix_doc_path,
                "waves": waves,
            },
        });
        if verdict.reply.is_some() {
            let plan = normalised::plan(workshop, outcome, &verdict.specs);
            folder.save(&outcome.paths.plan_path, &plan)?;
        }
        folder.save(&outcome.paths.verification_path, &verification)?;
        folder.save(&outcome.paths.result_path, outcome)
    }
}
