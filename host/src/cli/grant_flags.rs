//! The flags of `grant` and `revoke`: one for each kind of grant that a capability declares.

use std::path::Path;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command};
use toolcrib_model::{Entry, Form, GrantKey, Permission, normalize};

use super::terminal::usage;

/// When `REVOKING`, an entry of a table is given by its name alone.
pub struct GrantFlags<const REVOKING: bool>(pub Vec<(&'static GrantKey, String)>);

/// Headers take two values, so `grant` has flags of its own for them.
fn keys() -> impl Iterator<Item = &'static GrantKey> {
    toolcrib_capabilities::keys().into_iter().filter(|key| key.form != Form::Headers)
}

impl<const REVOKING: bool> clap::Args for GrantFlags<REVOKING> {
    fn augment_args(command: Command) -> Command {
        command.next_help_heading("Grants (each may be repeated)").args(keys().map(|key| {
            let flag =
                Arg::new(key.name).long(key.name).help(key.help).action(ArgAction::Append).value_parser(key.parse);
            match key.form {
                Form::Switch | Form::Headers => flag.num_args(0).default_missing_value(""),
                Form::List(value_name) => flag.value_name(value_name),
                Form::Folders { .. } => flag.value_name("DIR"),
                _ if REVOKING => flag.value_name("NAME"),
                Form::Files => flag.value_name("NAME=FILE|URL"),
                Form::Settings => flag
                    .value_name("NAME[=VALUE]")
                    .help(format!("{}. NAME alone gives it the value of the secret of that name", key.help)),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const REVOKING: bool> clap::FromArgMatches for GrantFlags<REVOKING> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |key: &'static GrantKey| {
            matches.get_many(key.name).into_iter().flatten().cloned().map(move |text| (key, text))
        };
        Ok(Self(keys().flat_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// The grant that one flag spells.
pub fn permission(key: &'static GrantKey, text: &str) -> Result<Permission> {
    Ok(match (key.form, text.split_once('=')) {
        (Form::Switch, _) => Permission { key, entry: Entry::On },
        (Form::Folders { .. }, _) => Permission::value(key, for_config(text)?),
        (Form::Files, Some((name, url)))
            if toolcrib_capabilities::is_url(url) && !toolcrib_capabilities::is_url(name) =>
        {
            let checked = toolcrib_capabilities::database::check_url(url);
            checked.map_err(|reason| usage(format!("{reason}. Nothing was granted")))?;
            Permission::named(key, name, url)
        }
        // The URL is not repeated, since it may hold a password.
        (Form::Files, _) if toolcrib_capabilities::is_url(text) => {
            return Err(usage(format!("write --{} NAME=URL", key.name)));
        }
        (Form::Files, Some((name, path))) => Permission::named(key, name, &for_config(path)?),
        (Form::Files, None) => return Err(usage(format!("write --{} NAME=FILE", key.name))),
        (Form::Settings, Some((name, value))) => Permission::named(key, name, value),
        (Form::Settings, None) => Permission::named(key, text, &format!("${{{text}}}")),
        (Form::List(_) | Form::Headers, _) => Permission::value(key, text),
    })
}

/// A relative path starts at the working directory here, but would start at the workspace in the config.
fn for_config(text: &str) -> Result<String> {
    if ["~", "$workspace"].iter().any(|start| Path::new(text).starts_with(start)) {
        return Ok(text.to_owned());
    }
    let path = normalize(&std::path::absolute(text)?).into_os_string().into_string();
    path.map_err(|path| usage(format!("{} is not UTF-8, so the config cannot name it", path.display())))
}
