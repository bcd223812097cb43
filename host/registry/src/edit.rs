//! Changing the config and the lockfile together.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;
use wave_plan::CONFIG_FILE;

use crate::error::{Error, Result};
use crate::files::{self, Staged};
use crate::{LOCK_FILE, Lock};

const BOM: &str = "\u{feff}";
const EMPTY_CONFIG: &str = "{\n}\n";

/// Changes to a config and its lockfile, which reach the disk only in [`Edit::save`].
///
/// The rest of the config stays as it was written. One edit of a folder waits for another.
pub struct Edit {
    root: PathBuf,
    config_before: Option<String>,
    lock_before: Option<String>,
    config: CstRootNode,
    /// The lockfile as it is to be.
    pub lock: Lock,
    _turn: File,
}

impl Edit {
    /// Reads both files in `root`. Either may be missing.
    pub fn open(root: &Path) -> Result<Self> {
        let turn = fs::create_dir_all(root).and_then(|()| File::open(root));
        let turn = turn.and_then(|folder| folder.lock().map(|()| folder));
        let _turn = turn.map_err(Error::file("lock", root))?;
        let path = root.join(CONFIG_FILE);
        let config_before = files::read_text(&path)?;
        let text = config_before.as_deref().unwrap_or(EMPTY_CONFIG).trim_start_matches(BOM);
        let config = CstRootNode::parse(text, &ParseOptions::default())
            .map_err(|error| Error::Edit { path, reason: error.to_string() })?;
        let lock_before = files::read_text(&root.join(LOCK_FILE))?;
        let lock = lock_before.as_deref().map(Lock::parse).transpose()?.unwrap_or_default();
        Ok(Self { root: root.to_owned(), config_before, lock_before, config, lock, _turn })
    }

    /// The config's text as it is to be.
    pub fn config_text(&self) -> String {
        let had_bom = self.config_before.as_ref().is_some_and(|text| text.starts_with(BOM));
        format!("{}{}", if had_bom { BOM } else { "" }, self.config)
    }

    /// The value under these keys, or null.
    pub fn get(&self, keys: &[&str]) -> Value {
        let text = self.find(keys).and_then(|member| member.value()).map(|it| it.to_string());
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// Sets a value in place, or adds it after its siblings.
    pub fn set(&mut self, keys: &[&str], value: &Value) {
        let Some((last, parents)) = keys.split_last() else { return };
        if self.get(keys) == *value {
            return;
        }
        let enter = |object: CstObject, key: &&str| match member(&object, key) {
            Some(member) => member.object_value_or_set(),
            None => object.object_value_or_set(key),
        };
        let object = parents.iter().fold(self.config.object_value_or_set(), enter);
        match member(&object, last) {
            Some(member) => member.set_value(input(value)),
            None => _ = object.append(last, input(value)),
        }
    }

    /// Removes a value, and those of its parents that are left empty, but for the first `kept`.
    pub fn remove(&mut self, keys: &[&str], kept: usize) {
        let Some(member) = self.find(keys) else { return };
        member.remove();
        let parent = &keys[..keys.len() - 1];
        if parent.len() > kept && self.get(parent).as_object().is_some_and(|it| it.is_empty()) {
            self.remove(parent, kept);
        }
    }

    /// Writes whichever file has changed. After an error both are as they were. A crash between
    /// the two leaves a lockfile that is ahead of the config, which a sync puts right.
    pub fn save(self) -> Result<()> {
        let [config_path, lock_path] = [CONFIG_FILE, LOCK_FILE].map(|name| self.root.join(name));
        let (config, lock) = (self.config_text(), self.lock_text());
        let config =
            Some(config).filter(|it| it != self.config_before.as_deref().unwrap_or(EMPTY_CONFIG));
        let config = stage(&config_path, config, self.config_before.as_deref())?;
        let lock = stage(&lock_path, lock, self.lock_before.as_deref())?;
        let changes_lock = lock.map(Staged::put).transpose()?.is_some();
        let saved = config.map_or(Ok(()), Staged::put);
        if saved.is_err() && changes_lock {
            match &self.lock_before {
                Some(text) => files::replace(&lock_path, text.as_bytes())?,
                None => fs::remove_file(&lock_path).map_err(Error::file("remove", &lock_path))?,
            }
        }
        saved
    }

    /// The lockfile's new text, if what it says has changed. Git may have given it CRLF.
    fn lock_text(&self) -> Option<String> {
        let before = self.lock_before.as_deref();
        let unchanged = before.and_then(|text| Lock::parse(text).ok()).unwrap_or_default();
        let line_end = if before.is_some_and(|text| text.contains("\r\n")) { "\r\n" } else { "\n" };
        (self.lock != unchanged).then(|| self.lock.render().replace('\n', line_end))
    }

    fn find(&self, keys: &[&str]) -> Option<CstObjectProp> {
        let (last, parents) = keys.split_last()?;
        let enter = |object, key: &&str| member(&object, key)?.object_value();
        member(&parents.iter().try_fold(self.config.object_value()?, enter)?, last)
    }
}

/// Someone may have saved the file while a download or a question was pending.
fn stage(path: &Path, text: Option<String>, before: Option<&str>) -> Result<Option<Staged>> {
    let Some(text) = text else { return Ok(None) };
    if files::read_text(path)?.as_deref() != before {
        let reason = "it was changed in the meantime; run the command again".into();
        return Err(Error::Edit { path: path.to_owned(), reason });
    }
    Staged::new(path, text.as_bytes()).map(Some)
}

/// Of a key that is given twice, the last one counts.
fn member(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|it| it.decoded_name().as_deref() == Some(key))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const LOCKED: &str = r#"{"lockfileVersion": 1, "plugins": {"p": {"source": "p.wasm",
        "version": "1.0.0", "world": "router",
        "digest": "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}}}"#;

    #[test]
    fn neither_file_is_written_if_one_was_saved_meanwhile() {
        for saved in [CONFIG_FILE, LOCK_FILE] {
            let root = tempfile::tempdir().unwrap();
            let mut edit = Edit::open(root.path()).unwrap();
            edit.set(&["plugins", "router"], &json!("p"));
            edit.lock = Lock::parse(LOCKED).unwrap();
            fs::write(root.path().join(saved), "theirs").unwrap();
            assert!(edit.save().unwrap_err().to_string().contains("changed in the meantime"));
            assert_eq!(fs::read_to_string(root.path().join(saved)).unwrap(), "theirs");
            assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn of_a_repeated_key_the_one_that_counts_is_edited() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join(CONFIG_FILE), r#"{"a": {"b": 1}, "a": {"b": 2}}"#).unwrap();
        let mut edit = Edit::open(root.path()).unwrap();
        edit.set(&["a", "b"], &json!(3));
        assert_eq!(edit.config_text(), r#"{"a": {"b": 1}, "a": {"b": 3}}"#);
    }
}
