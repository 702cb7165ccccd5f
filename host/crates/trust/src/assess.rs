//! Assesses what a component asks for, so that the operator can decide without reading its source.

use anyhow::Result;
use toolcrib_capabilities::Boundaries;
use toolcrib_model::{Config, Entry, Form, Permission, Secrets, text};
use toolcrib_runtime::Host;

use crate::{Configured, secret_uses};

pub struct Assessment {
    pub permission: Permission,
    pub state: State,
    /// What it means or why it is refused, where the grant alone does not say.
    pub note: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Granted,
    Open,
    /// It would take another component's secret somewhere new, so it is never granted along with the rest.
    Borrowed,
    Refused,
}

impl Assessment {
    /// Whether it is for the operator to decide.
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open | State::Borrowed)
    }
}

pub struct Assessor<'a> {
    configured: &'a Configured,
    standard_tools: Vec<&'a str>,
    boundaries: Boundaries,
    secrets: Secrets,
    /// The other components' grants that draw on secrets.
    others: Vec<(String, Permission)>,
}

impl<'a> Assessor<'a> {
    pub fn new(host: &'a Host, config: &Config, component: &str, configured: &'a Configured) -> Result<Self> {
        let mut others = secret_uses(host, config);
        others.retain(|(name, _)| name != component);
        let tools = host.standard.iter().flat_map(|standard| &standard.description.tools).map(|tool| &*tool.name);
        let (boundaries, secrets) = (Boundaries::new(&host.home, config, &[]), Secrets::load(&host.home)?);
        Ok(Self { configured, standard_tools: tools.collect(), boundaries, secrets, others })
    }

    /// Counts these secrets as stored, since they are about to be.
    pub fn with_secrets(mut self, values: &std::collections::BTreeMap<String, String>) -> Self {
        values.iter().for_each(|(name, value)| self.secrets.set(name, value));
        self
    }

    pub fn assess(&self, permission: Permission) -> Assessment {
        let (state, note) = match (self.refusal(&permission), self.borrowing(&permission)) {
            (Err(reason), _) => (State::Refused, reason),
            _ if self.configured.has(&permission) => (State::Granted, self.meaning(&permission)),
            (Ok(()), Some(warning)) => (State::Borrowed, warning),
            (Ok(()), None) => (State::Open, self.meaning(&permission)),
        };
        Assessment { permission, state, note: text::one_line(&note).into_owned() }
    }

    pub fn assess_all(&self, permissions: impl IntoIterator<Item = Permission>) -> Vec<Assessment> {
        permissions.into_iter().map(|permission| self.assess(permission)).collect()
    }

    /// What it has been granted beyond `asked`.
    pub fn beyond(&self, asked: &[Permission]) -> Vec<Assessment> {
        let unasked = |held: &&Permission| !asked.iter().any(|ask| self.configured.same(ask, held));
        self.assess_all(self.configured.granted.iter().filter(unasked).cloned())
    }

    fn refusal(&self, permission: &Permission) -> Result<(), String> {
        match (permission.key.form, &permission.entry) {
            (Form::Folders { writable }, Entry::Value(path)) => {
                self.boundaries.folders(path.as_ref(), writable).map(drop).map_err(|error| error.to_string())
            }
            (Form::Files, Entry::Named { value, .. }) if toolcrib_capabilities::is_url(value) => {
                toolcrib_capabilities::database::check_url(value)
            }
            (Form::Files, Entry::Named { value, .. }) => {
                self.boundaries.file(value.as_ref()).map(drop).map_err(|error| error.to_string())
            }
            _ => permission.check(),
        }
    }

    fn borrowing(&self, permission: &Permission) -> Option<String> {
        let destination = permission.target();
        let fate = match permission.entry {
            Entry::Header(_) => format!("send it to {destination}"),
            _ if permission.key.form == Form::Files => format!("log in with it to {destination}"),
            _ => "give this component its value".to_owned(),
        };
        permission.secrets().iter().find_map(|secret| {
            let uses = self.others.iter().filter(|(_, used)| used.draws_on(secret.name));
            let (owner, _) = uses.clone().next()?;
            let familiar = uses.clone().any(|(_, used)| used.key == permission.key && used.target() == destination);
            (!familiar).then(|| format!("{} belongs to `{owner}`, and this would {fate}", secret.name))
        })
    }

    fn meaning(&self, permission: &Permission) -> String {
        if let Some(entry) = permission.folder() {
            let places = self.configured.places(entry).into_iter().filter_map(|place| match place.exists() {
                true => (place != entry).then(|| place.display().to_string()),
                false => Some(format!("{} does not exist", place.display())),
            });
            return places.collect::<Vec<_>>().join(", ");
        }
        let secrets = permission.secrets().into_iter().map(|secret| {
            let state = match (self.secrets.is_stored(secret.name), self.secrets.get(secret.name)) {
                (true, _) => "is stored",
                (false, Some(_)) => "is in the environment",
                (false, None) if secret.optional => "is optional, and not set",
                (false, None) => "is not set",
            };
            format!("{} {state}", secret.name)
        });
        let mut notes: Vec<_> = secrets.collect();
        if !notes.is_empty() && permission.key.form == Form::Settings {
            notes.push("the component sees the value".into());
        }
        if notes.is_empty() {
            (permission.key.meaning)(&permission.target(), &self.standard_tools)
        } else {
            notes.join("; ")
        }
    }
}
