//! Compares an answer with what was expected of it.

use serde::Serialize;
use serde_json::Value;

use crate::json::child;

/// One place where an answer is not as expected.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// Such as `[0].severity`. It is empty for the whole answer.
    pub path: String,
    /// What should be there, if anything.
    pub expected: Option<Value>,
    /// What is there, if anything.
    pub actual: Option<Value>,
}

/// Fields that `expected` leaves out are not compared. Lists must match item for item.
pub(crate) fn differences(expected: &Value, actual: &Value) -> Vec<Difference> {
    compare(String::new(), Some(expected), Some(actual))
}

fn compare(path: String, expected: Option<&Value>, actual: Option<&Value>) -> Vec<Difference> {
    match (expected, actual) {
        (Some(Value::Object(expected)), Some(Value::Object(actual)))
            // Where one is a fault and the other an answer, both are best shown whole.
            if expected.contains_key("fault") == actual.contains_key("fault") =>
        {
            let field = |(key, value): (&String, _)| {
                compare(child(&path, key), Some(value), actual.get(key))
            };
            expected.iter().flat_map(field).collect()
        }
        (Some(Value::Array(expected)), Some(Value::Array(actual))) => {
            let item = |at| compare(format!("{path}[{at}]"), expected.get(at), actual.get(at));
            (0..expected.len().max(actual.len())).flat_map(item).collect()
        }
        _ if expected == actual => Vec::new(),
        // People write `2` where a price is `2.0`.
        (Some(Value::Number(a)), Some(Value::Number(b))) if b.is_f64() && a.as_f64() == b.as_f64() => {
            Vec::new()
        }
        _ => vec![Difference { path, expected: expected.cloned(), actual: actual.cloned() }],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_what_is_expected_is_compared() {
        let actual = json!({"events": [{"line": "a"}, {"cost": 2.0}], "kind": "done"});
        for (expected, paths) in [
            (json!({"kind": "done"}), vec![]),
            (json!({"events": [{}, {"cost": 2}]}), vec![]),
            (
                json!({"events": [{"line": "b"}], "knid": "done"}),
                vec!["events[0].line", "events[1]", "knid"],
            ),
            (json!({"fault": {"kind": "trap"}}), vec![""]),
        ] {
            let found = super::differences(&expected, &actual);
            assert_eq!(found.iter().map(|it| &it.path).collect::<Vec<_>>(), paths);
        }
    }
}
