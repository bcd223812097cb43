//! Checking a spec as a launch would, and only then writing it.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use wave_plan::{Check, Diagnostics, Wave};

use crate::{CheckSpec, Matrix, WaveSpec, Workshop, files};

/// A wave that a launch would accept. None of it is on disk yet.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// What it was made from.
    pub spec: WaveSpec,
    /// The wave file.
    pub markdown: String,
    /// That file, as a launch reads it.
    pub wave: Wave,
    /// What a launch would warn of.
    pub warnings: Diagnostics,
    /// The matrix with its promotions, if it has to do with the matrix.
    pub(crate) matrix: Option<Matrix>,
}

/// The files of a wave, from the workspace root.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    /// The Markdown.
    pub wave_path: String,
    /// The spec.
    pub spec_path: String,
    /// The matrix, if the wave has to do with it.
    pub matrix_json_path: Option<String>,
    /// The matrix's document, likewise.
    pub matrix_doc_path: Option<String>,
}

impl Workshop {
    /// Renders a spec and checks the result in memory. A rule that it breaks gives [`Diagnostics`].
    pub fn validate(&self, spec: &WaveSpec) -> Result<Candidate> {
        self.validate_after(spec, &[])
    }

    /// The same, as if these earlier waves had been written.
    pub(crate) fn validate_after(
        &self,
        spec: &WaveSpec,
        earlier: &[Candidate],
    ) -> Result<Candidate> {
        let candidate = self.check(spec, &self.wave_path(spec.wave), spec.render(), earlier)?;
        read_back(spec, &candidate.wave)?;
        Ok(candidate)
    }

    /// Checks Markdown that somebody may have edited since it was rendered from `spec`. Problems
    /// will call it `path`.
    pub(crate) fn check(
        &self,
        spec: &WaveSpec,
        path: &str,
        markdown: String,
        earlier: &[Candidate],
    ) -> Result<Candidate> {
        let matrix = self.matrix_with(spec, earlier)?;
        let json = matrix.as_ref().map(Matrix::to_json);
        let (wave, warnings) = self.authoring.check(spec.wave, path, &markdown, json.as_deref())?;
        Ok(Candidate { spec: spec.clone(), markdown, wave, warnings, matrix })
    }

    fn matrix_with(&self, spec: &WaveSpec, earlier: &[Candidate]) -> Result<Option<Matrix>> {
        let demands = self.demands(spec.wave);
        if spec.components_catalog.is_empty() && !demands.promotions && !demands.components {
            return Ok(None);
        }
        let so_far = earlier.iter().rev().find_map(|it| it.matrix.clone());
        let mut matrix = so_far.map_or_else(|| self.matrix(), Ok)?;
        // A wave that is replaced takes its promotions with it. Those of one that was never
        // written were planned by hand, and leaving them out is an error.
        if self.wave_numbers().contains(&spec.wave) {
            let is_kept = |id: &str| spec.components_catalog.iter().any(|it| it.component_id == id);
            for old in matrix.planned_for(spec.wave).iter().filter(|it| !is_kept(&it.component_id))
            {
                matrix.withdraw(spec.wave, &old.component_id);
            }
        }
        for component in &spec.components_catalog {
            matrix.promote(spec.wave, component);
        }
        Ok(Some(matrix))
    }

    /// Fails if writing this wave would replace a file.
    pub fn require_free(&self, wave: u32) -> Result<()> {
        for path in [self.wave_path(wave), self.spec_path(wave)] {
            let is_free = self.repo.path(&path).symlink_metadata().is_err();
            ensure!(is_free, "{path} exists; choose another wave, or add --force to replace it");
        }
        Ok(())
    }

    /// Writes the wave, its spec and the matrix. Replacing a wave takes `force`.
    pub fn write(&self, candidate: &Candidate, force: bool) -> Result<Written> {
        let (wave, root) = (candidate.spec.wave, self.repo.root());
        if !force {
            self.require_free(wave)?;
        }
        let [doc, json] = self.matrix_files();
        let (wave_path, spec_path) = (self.wave_path(wave), self.spec_path(wave));
        let spec_file = self.repo.writable(&spec_path)?;
        // The wave goes last: without its matrix it would fail a launch.
        if let Some(matrix) = &candidate.matrix {
            self.write_matrix(matrix, &root.join(&json), &root.join(&doc))?;
        }
        files::replace_json(&spec_file, &candidate.spec)?;
        self.repo.save(&root.join(&wave_path), &candidate.markdown)?;
        let (matrix_json_path, matrix_doc_path) =
            candidate.matrix.as_ref().map(|_| (json, doc)).unzip();
        Ok(Written { wave_path, spec_path, matrix_json_path, matrix_doc_path })
    }

    /// The document is the lane's own, with a new table.
    pub(crate) fn write_matrix(&self, matrix: &Matrix, json: &Path, doc: &Path) -> Result<()> {
        let own = &self.lane().paths.component_matrix_doc;
        let existing = match wave_plan::input::read_as_saved(&self.repo.path(own)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read {own}"))?),
        };
        self.repo.save(json, &matrix.to_json())?;
        self.repo.save(doc, &matrix.document(existing.as_deref()))
    }

    /// A wave that exists keeps its file's name, which may be `wave-01.md`.
    pub(crate) fn wave_path(&self, wave: u32) -> String {
        let usual = || format!("{}/wave-{wave}.md", self.lane().paths.waves_dir);
        self.authoring.file_of(wave).unwrap_or_else(usual)
    }

    fn spec_path(&self, wave: u32) -> String {
        format!("{}/specs/wave-{wave}.json", self.lane().paths.waves_dir)
    }
}

/// A wave file cannot spell everything. What it would read as something else is refused.
fn read_back(spec: &WaveSpec, wave: &Wave) -> Result<()> {
    same_checks(&spec.checks, &wave.checks)?;
    for agent in &spec.agents {
        let id = &agent.agent_id;
        let Some(read) = wave.agent(id) else {
            bail!("{id:?} cannot be an agent's id; use letters, digits and dashes");
        };
        same_checks(&agent.checks, &read.checks)?;
        let lists =
            [(&agent.owned_paths, &read.owned_paths), (&agent.deliverables, &read.deliverables)];
        for (given, read) in lists {
            if let Some(path) = given.iter().find(|path| !read.contains(path)) {
                bail!(
                    "agent {id} has the path {path:?}, which a wave file cannot hold; \
                     name its folder, or put `*` for the quote or line break"
                );
            }
        }
    }
    Ok(())
}

fn same_checks(given: &[CheckSpec], read: &[Check]) -> Result<()> {
    let is_lost = |check: &&CheckSpec| read.iter().all(|it| it.command != check.command.trim());
    match given.iter().find(is_lost) {
        Some(CheckSpec { command, .. }) => {
            bail!("the check {command:?} is not one line; join it with `&&`, or make it a script")
        }
        None => Ok(()),
    }
}
