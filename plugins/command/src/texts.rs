//! Finds what an agent said in JSON of unknown shape, without building the value in memory.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use wave_sdk::executor::json::Text;

/// The strings under a key `text` or `aggregated_output`, at any depth, if the line is JSON.
pub(crate) fn in_line(line: &str) -> Vec<String> {
    let mut texts = Vec::new();
    if line.trim_ascii_start().starts_with(['{', '[']) {
        let mut parser = serde_json::Deserializer::from_str(line);
        let walk = Walk { texts: &mut texts, is_text: false };
        if walk.deserialize(&mut parser).and_then(|()| parser.end()).is_err() {
            texts.clear();
        }
    }
    texts
}

/// Visits one value. `is_text` says that its key is one of those that hold a text.
struct Walk<'a> {
    texts: &'a mut Vec<String>,
    is_text: bool,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<Text<'_>>()? {
            let is_text = matches!(&*key, "text" | "aggregated_output");
            map.next_value_seed(Walk { texts: self.texts, is_text })?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Walk { texts: self.texts, is_text: false })?.is_some() {}
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if self.is_text && !text.is_empty() {
            self.texts.push(text.into());
        }
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}
