//! Stops a wave for a blocker that mentions a word.

use wave_sdk::severity::{Decision, Policy, Record, Severity};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Watchword {
    /// The word to watch for. It is `security` unless set.
    word: Option<String>,
}

impl Policy for Watchword {
    fn decide(&self, record: &Record, _now: u64) -> Decision {
        let word = self.word.as_deref().unwrap_or("security").to_lowercase();
        if record.kind == "blocker" && record.summary.to_lowercase().contains(&word) {
            return record.change_to(Severity::Hard, &format!("it mentions {word}"));
        }
        record.so_far()
    }
}

wave_sdk::export_severity_policy!(Watchword, name = "{{name}}");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_word_makes_a_blocker_hard() {
        let policy: Watchword = wave_sdk::testing::configured(r#"{"word": "outage"}"#);
        let record = Record {
            kind: "blocker".into(),
            summary: "An outage in staging".into(),
            ..Record::default()
        };
        assert_eq!(policy.decide(&record, 0).severity, Severity::Hard);
    }
}
