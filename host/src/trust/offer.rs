//! Weighs what a component asks for, so that the operator can decide without reading its source.

use anyhow::Result;

use super::{Permission, Standing, secret_uses};
use crate::capability::ClientFeature;
use crate::capability::folders::Boundaries;
use crate::capability::net::Rule;
use crate::catalog::standard::STANDARD;
use crate::config::Config;
use crate::home::Home;
use crate::secrets::Secrets;
use crate::text;

pub struct Ask {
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

impl Ask {
    /// Whether it is for the operator to decide.
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open | State::Borrowed)
    }
}

pub struct Scales<'a> {
    standing: &'a Standing,
    boundaries: Boundaries,
    secrets: Secrets,
    /// The other components' grants that draw on secrets.
    others: Vec<(String, Permission)>,
}

impl<'a> Scales<'a> {
    pub fn new(home: &Home, config: &Config, component: &str, standing: &'a Standing) -> Result<Self> {
        let mut others = secret_uses(home, config);
        others.retain(|(name, _)| name != component);
        Ok(Self { standing, boundaries: Boundaries::new(home, config, &[])?, secrets: Secrets::load(home)?, others })
    }

    pub fn weigh(&self, permission: Permission) -> Ask {
        let (state, note) = match (self.refusal(&permission), self.borrowing(&permission)) {
            (Err(reason), _) => (State::Refused, reason),
            _ if self.standing.has(&permission) => (State::Granted, self.meaning(&permission)),
            (Ok(()), Some(warning)) => (State::Borrowed, warning),
            (Ok(()), None) => (State::Open, self.meaning(&permission)),
        };
        Ask { permission, state, note: text::one_line(&note).into_owned() }
    }

    pub fn weigh_all(&self, permissions: impl IntoIterator<Item = Permission>) -> Vec<Ask> {
        permissions.into_iter().map(|permission| self.weigh(permission)).collect()
    }

    /// What it has been granted beyond `asked`.
    pub fn beyond(&self, asked: &[Permission]) -> Vec<Ask> {
        let unasked = |held: &&Permission| !asked.iter().any(|ask| self.standing.same(ask, held));
        self.weigh_all(self.standing.granted.iter().filter(unasked).cloned())
    }

    fn refusal(&self, permission: &Permission) -> Result<(), String> {
        match permission {
            Permission::Read(path) => self.boundaries.folders(path, false).map(drop),
            Permission::Write(path) => self.boundaries.folders(path, true).map(drop),
            Permission::NamedDatabase { path, .. } => self.boundaries.file(path).map(drop),
            other => other.check(),
        }
    }

    fn borrowing(&self, permission: &Permission) -> Option<String> {
        let destination = permission.target();
        let fate = match permission {
            Permission::Header(_) => format!("send it to {destination}"),
            _ => "give this component its value".to_owned(),
        };
        permission.secrets().iter().find_map(|secret| {
            let uses = self.others.iter().filter(|(_, used)| used.secrets().iter().any(|its| its.name == secret.name));
            let (owner, _) = uses.clone().next()?;
            let familiar = uses.clone().any(|(_, used)| used.key() == permission.key() && used.target() == destination);
            (!familiar).then(|| format!("{} belongs to `{owner}`, and this would {fate}", secret.name))
        })
    }

    fn meaning(&self, permission: &Permission) -> String {
        let fixed = match permission {
            Permission::Net(Rule::Public) => "any public address",
            Permission::Net(Rule::Subdomains(_)) => "every name below that one",
            Permission::Net(Rule::Origin(origin)) if origin.is_private() => "on this machine or a private network",
            Permission::Database => "a private one, for its own data",
            Permission::Calls(tool) if !tool.contains("__") && !standard_tools().any(|name| name == tool) => {
                return format!("no standard tool has that name.{}", text::did_you_mean(tool, standard_tools()));
            }
            Permission::Calls(_) => "with that tool's own grants, and without the client asking you",
            Permission::Client(ClientFeature::Input) => "ask you questions through the client",
            Permission::Client(ClientFeature::Sampling) => "use the client's model",
            Permission::Client(ClientFeature::Roots) => "see which folders the client has open",
            Permission::Read(entry) | Permission::Write(entry) => {
                let places = self.standing.places(entry).into_iter().filter_map(|place| match place.exists() {
                    true => (place != *entry).then(|| place.display().to_string()),
                    false => Some(format!("{} does not exist", place.display())),
                });
                return places.collect::<Vec<_>>().join(", ");
            }
            _ => "",
        };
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
        if !notes.is_empty() && matches!(permission, Permission::Env { .. }) {
            notes.push("the component sees the value".into());
        }
        if notes.is_empty() { fixed.to_owned() } else { notes.join("; ") }
    }
}

fn standard_tools<'a>() -> impl Iterator<Item = &'a str> {
    STANDARD.iter().flat_map(|standard| &standard.description.tools).map(|tool| tool.name.as_str())
}
