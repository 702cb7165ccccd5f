//! Which model to ask, where, and with what key.

use std::num::NonZeroU32;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::variables::{Origin, Variables};

const DEFAULT_MAX_TURNS: u32 = 8;
const AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Provider {
    Anthropic,
    Openai,
    OpenaiResponses,
}

/// What was said on the command line.
#[derive(Default)]
pub struct Choices {
    pub provider: Option<Provider>,
    pub model: Option<String>,
    pub max_turns: Option<NonZeroU32>,
    pub with_resources: bool,
}

pub struct Settings {
    pub provider: Provider,
    pub base_url: Url,
    pub key: Option<String>,
    /// The key is Anthropic's `ANTHROPIC_AUTH_TOKEN`, which gateways take as a bearer token.
    pub is_auth_token: bool,
    pub model: String,
    pub temperature: Option<f64>,
    pub max_turns: u32,
    pub with_resources: bool,
    /// Why a key that is set will not be sent.
    pub withheld: Option<String>,
}

/// A provider's variables and defaults.
pub struct Vendor {
    pub key: &'static str,
    pub base_url: &'static str,
    pub model: &'static str,
    default_base_url: &'static str,
    default_model: &'static str,
}

impl Provider {
    pub fn vendor(self) -> Vendor {
        match self {
            Self::Anthropic => Vendor {
                key: "ANTHROPIC_API_KEY",
                base_url: "ANTHROPIC_BASE_URL",
                model: "ANTHROPIC_MODEL",
                default_base_url: "https://api.anthropic.com",
                default_model: "claude-sonnet-5-5",
            },
            Self::Openai | Self::OpenaiResponses => Vendor {
                key: "OPENAI_API_KEY",
                base_url: "OPENAI_BASE_URL",
                model: "OPENAI_MODEL",
                default_base_url: "https://api.openai.com/v1",
                default_model: "gpt-5.4-mini",
            },
        }
    }

    fn key_name(self, variables: &Variables) -> &'static str {
        let usual = self.vendor().key;
        let has_token_only = variables.get(usual).is_none() && variables.get(AUTH_TOKEN).is_some();
        if self == Self::Anthropic && has_token_only { AUTH_TOKEN } else { usual }
    }

    /// The one whose key is set. Between two, the model's name decides, then the environment, then Anthropic.
    fn infer(model: Option<&str>, variables: &Variables) -> Option<Self> {
        let key = |provider: Self| variables.get(provider.key_name(variables)).map(|(_, origin)| origin);
        let can_use_openai = key(Self::Openai).is_some() || variables.get(Self::Openai.vendor().base_url).is_some();
        match (key(Self::Anthropic), model) {
            (None, _) => can_use_openai.then_some(Self::Openai),
            (Some(_), Some(model)) if can_use_openai => {
                Some(if model.contains("claude") { Self::Anthropic } else { Self::Openai })
            }
            (anthropic, _) => Some(if key(Self::Openai) > anthropic { Self::Openai } else { Self::Anthropic }),
        }
    }
}

impl Settings {
    pub fn resolve(choices: Choices, variables: &Variables) -> Result<Self> {
        let Some(provider) = choices.provider.or_else(|| Provider::infer(choices.model.as_deref(), variables)) else {
            return Err(no_key("ANTHROPIC_API_KEY or OPENAI_API_KEY"));
        };
        let vendor = Vendor { key: provider.key_name(variables), ..provider.vendor() };
        let named_url =
            variables.get(vendor.base_url).filter(|(url, _)| url.trim_end_matches('/') != vendor.default_base_url);
        let (key, withheld) = match (variables.get(vendor.key), named_url) {
            (None, None) => return Err(no_key(vendor.key)),
            (Some((_, Origin::Environment)), Some((_, Origin::File))) => {
                let Vendor { key, base_url, .. } = vendor;
                (None, Some(format!("{key} is not sent: it comes from the environment, and {base_url} from .env")))
            }
            (key, _) => (key.map(|(key, _)| key.to_owned()), None),
        };
        let is_token = |key: &String| key.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(key.as_ref().is_none_or(is_token), "{} holds a space or another character that no key has", vendor.key);

        let base_url = Url::parse(named_url.map_or(vendor.default_base_url, |(url, _)| url)).ok();
        let Some(base_url) = base_url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            bail!("{} must be a URL that begins with http:// or https://", vendor.base_url);
        };
        let temperature =
            variables.value("OPENAI_TEMPERATURE").filter(|_| provider != Provider::Anthropic).map(|text| {
                let number = text.parse().ok().filter(|number| (0.0..=2.0).contains(number));
                number.with_context(|| format!("OPENAI_TEMPERATURE must be a number from 0 to 2, but it is `{text}`"))
            });
        let max_turns = match (choices.max_turns, variables.value("AGENT_MAX_TURNS")) {
            (Some(turns), _) => turns.get(),
            (None, Some(text)) => {
                let turns = text.parse().ok().filter(|turns| *turns > 0);
                turns.with_context(|| format!("AGENT_MAX_TURNS must be a whole number above 0, but it is `{text}`"))?
            }
            (None, None) => DEFAULT_MAX_TURNS,
        };
        let model =
            choices.model.unwrap_or_else(|| variables.value(vendor.model).unwrap_or(vendor.default_model).into());
        let (temperature, with_resources) = (temperature.transpose()?, choices.with_resources);
        Ok(Self {
            provider,
            base_url,
            key,
            is_auth_token: vendor.key == AUTH_TOKEN,
            model,
            temperature,
            max_turns,
            with_resources,
            withheld,
        })
    }

    pub fn is_self_hosted(&self) -> bool {
        !self.provider.vendor().default_base_url.starts_with(&self.origin())
    }

    /// Where requests go, without any password that the URL holds.
    pub fn origin(&self) -> String {
        self.base_url.origin().ascii_serialization()
    }
}

fn no_key(names: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "no API key: set {names}, in the environment or in .env\n\
         For Ollama or llama.cpp, set OPENAI_BASE_URL alone.\n\
         To see the tools at work without a model, run `toolcrib demo`."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(environment: &[(&str, &str)], file: &str, model: Option<&str>) -> Settings {
        let environment = environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let choices = Choices { model: model.map(Into::into), ..Choices::default() };
        Settings::resolve(choices, &Variables::new(environment, file)).unwrap()
    }

    #[test]
    fn between_two_keys_the_model_decides_and_then_the_environment() {
        let both = [("ANTHROPIC_API_KEY", "a"), ("OPENAI_API_KEY", "o")];
        assert_eq!(resolve(&both, "", None).provider, Provider::Anthropic);
        assert_eq!(resolve(&both, "", Some("gpt-6-astra")).provider, Provider::Openai);
        assert_eq!(resolve(&both[1..], "ANTHROPIC_API_KEY=a", None).provider, Provider::Openai);
    }

    #[test]
    fn a_file_that_spells_out_the_default_url_does_not_cost_the_key() {
        let settings = resolve(&[("OPENAI_API_KEY", "o")], "OPENAI_BASE_URL=https://api.openai.com/v1/", None);
        assert_eq!((settings.key.as_deref(), settings.origin().as_str()), (Some("o"), "https://api.openai.com"));
    }
}
