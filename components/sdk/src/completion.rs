//! Suggestions while a user types an argument of a prompt or a resource template.
//!
//! An enum parameter suggests its variants. For any other, name a function:
//!
//! ```ignore
//! #[prompt(complete(city = cities))]
//! fn plan_trip(city: String) -> String { … }
//!
//! fn cities(typed: &Typed) -> Result<Vec<String>> {
//!     Ok(typed.matching(["Lagos", "Lima", "Lisbon"]))
//! }
//! ```

use serde_json::Value;

use crate::Result;
use crate::schema::{Texts, choices};

/// A function that suggests values, best first.
pub type Completer = fn(&Typed) -> Result<Vec<String>>;

/// What the user has typed so far.
#[derive(Debug, Default)]
pub struct Typed {
    text: String,
    others: Texts,
}

impl Typed {
    /// For testing a completer.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), others: Texts::new() }
    }

    /// The text of the argument being completed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Another argument, if the user has filled it in.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.others.get(name).map(String::as_str)
    }

    /// The candidates that start with the text, then those that contain it, ignoring case.
    pub fn matching(&self, candidates: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
        let text = self.text.to_lowercase();
        let found = candidates.into_iter().filter_map(|candidate| {
            let candidate: String = candidate.into();
            Some((candidate.to_lowercase().find(&text)? > 0, candidate))
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|(inside, _)| *inside);
        found.into_iter().map(|(_, candidate)| candidate).collect()
    }
}

/// The parameters of MCP's `completion/complete`.
pub(crate) struct Request(Value);

impl Request {
    /// The request, if it is about this prompt name or URI template.
    pub fn about(reference: &str, json: &str) -> Option<Self> {
        let request: Value = serde_json::from_str(json).ok()?;
        (request["ref"]["name"] == reference || request["ref"]["uri"] == reference).then_some(Self(request))
    }

    pub fn answer(mut self, completers: &[(&str, Completer)], schema: fn() -> Value) -> Result<Vec<String>> {
        let others = self.0.pointer_mut("/context/arguments").map(Value::take).unwrap_or_default();
        let [name, text] = ["name", "value"].map(|key| self.0["argument"][key].as_str().unwrap_or_default());
        let typed = Typed { text: text.into(), others: serde_json::from_value(others).unwrap_or_default() };
        match completers.iter().find(|(parameter, _)| *parameter == name) {
            Some((_, completer)) => completer(&typed),
            None => Ok(typed.matching(choices(&schema()["properties"][name]).into_iter().map(|(text, _)| text))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Typed;

    #[test]
    fn prefixes_come_before_other_matches() {
        assert_eq!(Typed::new("li").matching(["Berlin", "Oslo", "Lima"]), ["Lima", "Berlin"]);
    }
}
