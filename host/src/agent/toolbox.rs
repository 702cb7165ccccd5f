//! The server's tools as a model sees them. Whatever goes wrong with a call becomes text for the model.

use anyhow::Result;
use futures::future::try_join_all;
use toolcrib_model::{Object, text};

use super::api::{Call, Offer, Outcome};
use super::{Operator, Step};
use crate::client::{Client, Tool};

/// Model APIs refuse longer tool names.
const LONGEST_NAME: usize = 64;

/// About 25,000 tokens. Every later turn pays for it again.
const LONGEST_RESULT: usize = 100_000;

pub struct Toolbox<'a> {
    client: &'a Client,
    /// Each with the name that the model knows it by.
    tools: Vec<(String, &'a Tool)>,
    operator: &'a dyn Operator,
}

impl<'a> Toolbox<'a> {
    pub fn new(client: &'a Client, tools: &'a [Tool], operator: &'a dyn Operator) -> Self {
        let mut named: Vec<(String, &Tool)> = Vec::new();
        for tool in tools {
            // MCP allows names that model APIs refuse, such as `files.read`.
            let legal = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
            let spelt = |suffix: String| {
                tool.name.chars().map(legal).take(LONGEST_NAME - suffix.len()).chain(suffix.chars()).collect::<String>()
            };
            let is_free = |name: &String| {
                let is_anothers = *name != tool.name && tools.iter().any(|other| other.name == *name);
                !name.is_empty() && !is_anothers && named.iter().all(|(taken, _)| taken != name)
            };
            let suffixes = [String::new()].into_iter().chain((2..=tools.len() + 2).map(|number| format!("_{number}")));
            let name = suffixes.map(spelt).find(is_free);
            named.extend(name.map(|name| (name, tool)));
        }
        Self { client, tools: named, operator }
    }

    pub fn offers(&self) -> Vec<Offer> {
        let offer = |(name, tool): &(String, &Tool)| Offer {
            name: name.clone(),
            description: tool.description().to_owned(),
            schema: tool.input_schema(),
        };
        self.tools.iter().map(offer).collect()
    }

    pub fn real_name<'b>(&'b self, name: &'b str) -> &'b str {
        self.find(name).map_or(name, |tool| &tool.name)
    }

    /// Asks about each destructive call in turn, then runs them all at once. It fails only if the server has gone.
    pub async fn run(&self, calls: &[Call]) -> Result<Vec<Outcome>> {
        let admitted: Vec<_> = calls.iter().map(|call| (self.real_name(&call.name), self.admit(call))).collect();
        let runs = admitted.into_iter().map(async |(tool, admitted)| {
            let outcome = match admitted {
                Ok(arguments) => self.call(tool, arguments).await?,
                Err(reason) => Outcome::error(reason),
            };
            self.operator.follow(Step::Called { tool, outcome: &outcome });
            Ok(outcome)
        });
        try_join_all(runs).await
    }

    fn find(&self, name: &str) -> Option<&'a Tool> {
        self.tools.iter().find(|(known, _)| known == name).map(|(_, tool)| *tool)
    }

    fn admit<'c>(&self, call: &'c Call) -> Result<&'c Object, String> {
        let Some(tool) = self.find(&call.name) else {
            let names: Vec<_> = self.tools.iter().map(|(name, _)| name.as_str()).collect();
            let suggestion = text::did_you_mean(&call.name, names.iter().copied());
            return Err(format!("Unknown tool `{}`.{suggestion}\nThe tools are: {}", call.name, names.join(", ")));
        };
        let arguments = call.arguments.as_ref().map_err(Clone::clone)?;
        if tool.is_destructive() {
            self.operator.approve(&tool.name, arguments)?;
        }
        Ok(arguments)
    }

    async fn call(&self, tool: &str, arguments: &Object) -> Result<Outcome> {
        self.operator.follow(Step::Calling { tool, arguments });
        let reply = match self.client.call(tool, arguments.clone()).await {
            Ok(reply) => reply,
            Err(error) if self.client.is_closed() => return Err(error),
            Err(error) => return Ok(Outcome::error(format!("{error:#}"))),
        };
        if reply.is_denied() {
            self.operator.follow(Step::Denied);
        }
        let mut text = reply.text();
        if let Some((end, _)) = text.char_indices().nth(LONGEST_RESULT) {
            text.replace_range(end.., "\n[The rest was cut, because the result is too long. Ask for less.]");
        }
        if text.trim().is_empty() {
            text = "(no text)".to_owned();
        }
        let media = reply.media().map(|(mime_type, base64)| (mime_type.to_owned(), base64.to_owned())).collect();
        Ok(Outcome { text, media, is_error: reply.is_error() })
    }
}
