//! A plugin under trial, and one question to it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wave_sandbox::{Access, Answer, Fault, FileRead, Plugin, Settings};

use crate::json::spell_out_attributes;
use crate::worlds::{Kit, with_kit};
use crate::{Result, Source};

/// A plugin that has every grant it asks for. It is only asked questions, so it starts nothing.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(crate) plugin: Plugin,
    pub(crate) access: Access,
}

/// A world's input, and the workspace files that go with it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Question<K> {
    pub(crate) input: K,
    pub(crate) files: BTreeMap<String, String>,
}

/// The part of an input file that is the same in every world.
#[derive(Serialize, Deserialize)]
struct Files {
    files: BTreeMap<String, String>,
}

impl<K: Kit> Question<K> {
    pub(crate) fn parse(source: &Source) -> Result<Self> {
        let mut rest = source.clone();
        let mut files = BTreeMap::new();
        if let Some(entry) = rest.value.as_object_mut().and_then(|it| it.remove_entry("files")) {
            let mut part = source.clone();
            part.value = Value::from_iter([entry]);
            files = part.parse::<Files>()?.files;
        }
        spell_out_attributes(&mut rest.value);
        let mut input: K = rest.parse()?;
        input.complete().map_err(|problem| source.invalid(problem))?;
        Ok(Self { input, files })
    }
}

impl Subject {
    /// Granted files that an input does not supply are read from `workspace`, if there is one.
    pub fn new(plugin: Plugin, workspace: Option<PathBuf>) -> Self {
        let approved = plugin.manifest().grants.clone();
        Self { plugin, access: Access { approved, workspace: workspace.unwrap_or_default() } }
    }

    /// Calls the plugin once. `settings` go over those of the input.
    pub fn run(&self, input: &Source, settings: &Settings) -> Result<Answer<Value>> {
        with_kit!(self.plugin.manifest().world, K => {
            let mut question = Question::<K>::parse(input)?;
            question.input.settings().extend(settings.clone());
            Ok(self.ask(&mut question)?)
        })
    }

    pub(crate) fn ask<K: Kit>(&self, question: &mut Question<K>) -> Result<Answer<Value>, Fault> {
        self.plugin.check_settings(question.input.settings())?;
        question.input.ask(&self.among_files(question))
    }

    pub(crate) fn among_files<K>(&self, question: &Question<K>) -> Self {
        let files = question.files.clone().into_iter();
        let files = files.map(|(path, text)| FileRead::new(path, Ok(text)));
        Self { plugin: self.plugin.with_files(files), access: self.access.clone() }
    }
}
