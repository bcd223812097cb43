//! What a command says of its work, as a JSON object.

use indexmap::IndexMap;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::Category;

/// Token counts, under names of the command's choosing.
pub type Tokens = IndexMap<String, u64>;

/// A command's own account. Only a verifier's `success` makes a task solved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Outcome {
    pub success: Option<bool>,
    #[serde(deserialize_with = "amount")]
    pub wall_clock_ms: Option<f64>,
    #[serde(deserialize_with = "amount")]
    pub total_cost_usd: Option<f64>,
    pub token_usage: Option<Tokens>,
    #[serde(deserialize_with = "amount")]
    pub partial_correctness: Option<f64>,
    #[serde(deserialize_with = "amount")]
    pub communication_density: Option<f64>,
    pub artifact_path: Option<String>,
    pub patch_path: Option<String>,
    pub trace_path: Option<String>,
    pub summary_path: Option<String>,
    pub verification_stdout_path: Option<String>,
    pub verification_stderr_path: Option<String>,
    pub verification_output_dir: Option<String>,
    pub review_category: Option<Category>,
    pub detail: Option<String>,
}

impl Outcome {
    /// The object that is the whole of `stdout`, or its last line. Any other output says nothing.
    pub fn printed(stdout: &str) -> Result<Self, String> {
        object_in(stdout).map_or_else(|| Ok(Self::default()), |object| Self::from_value(&object))
    }

    /// Whether `stdout` ends with an object that is about `success`, and yet does not settle it:
    /// a Python dictionary, JSON over several lines after a log, or a null.
    pub(super) fn is_garbled(stdout: &str) -> bool {
        let has_key = [r#""success""#, "'success'"].iter().any(|key| stdout.contains(key));
        match object_in(stdout) {
            Some(object) => object.get("success").is_some_and(Value::is_null),
            None => has_key && stdout.trim_end().ends_with('}'),
        }
    }

    /// An outcome that only says what kind of failure there was.
    pub fn failed(category: Category, detail: impl Into<String>) -> Self {
        let (review_category, detail) = (Some(category), Some(detail.into()));
        Self { success: Some(false), review_category, detail, ..Self::default() }
    }

    pub(super) fn from_value(object: &Value) -> Result<Self, String> {
        let mut outcome: Self =
            serde_path_to_error::deserialize(object).map_err(|error| error.to_string())?;
        // `harness-env` asks for the category to be worked out.
        let is_open = |name: &str| matches!(name, "" | "harness-env");
        outcome.review_category.take_if(|it| matches!(it, Category::Other(name) if is_open(name)));
        Ok(outcome)
    }

    /// A solver's outcome, overridden by what its verifier says.
    pub(super) fn judged_by(self, verifier: Self) -> Self {
        // A solver may know why its patch is wrong.
        let reason = self.review_category.filter(Category::is_model_failure);
        let category = match verifier.review_category {
            None | Some(Category::IncorrectPatch) if reason.is_some() => reason,
            category => category,
        };
        Self {
            success: verifier.success,
            wall_clock_ms: verifier.wall_clock_ms.or(self.wall_clock_ms),
            total_cost_usd: verifier.total_cost_usd.or(self.total_cost_usd),
            token_usage: verifier.token_usage.or(self.token_usage),
            partial_correctness: verifier.partial_correctness.or(self.partial_correctness),
            communication_density: verifier.communication_density.or(self.communication_density),
            artifact_path: verifier.artifact_path.or(self.artifact_path),
            patch_path: verifier.patch_path.or(self.patch_path),
            trace_path: self.trace_path,
            summary_path: self.summary_path,
            verification_stdout_path: verifier
                .verification_stdout_path
                .or(self.verification_stdout_path),
            verification_stderr_path: verifier
                .verification_stderr_path
                .or(self.verification_stderr_path),
            verification_output_dir: verifier
                .verification_output_dir
                .or(self.verification_output_dir),
            review_category: category,
            detail: verifier.detail,
        }
    }
}

fn object_in(stdout: &str) -> Option<Value> {
    let whole = stdout.trim();
    let object = |text| serde_json::from_str(text).ok().filter(Value::is_object);
    object(whole).or_else(|| object(whole.lines().next_back()?))
}

fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match Option::<f64>::deserialize(deserializer)? {
        Some(number) if number < 0.0 => Err(D::Error::custom(format!("{number} is negative"))),
        number => Ok(number),
    }
}
