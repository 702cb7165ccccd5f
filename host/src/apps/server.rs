//! Another server in a client's config, and whether it can move into the sandbox.

use serde_json::Value;
use toolcrib_model::secrets;
use toolcrib_trust::package::npm::Spec;

/// Keys with which clients narrow what a server may do, or feed it in a way that toolcrib cannot read.
const NOT_CARRIED: [&str; 8] =
    ["cwd", "envFile", "env_vars", "includeTools", "excludeTools", "disabledTools", "enabled_tools", "disabled_tools"];

/// A server that `npx` starts.
pub struct NpxServer {
    pub package: Spec,
    pub bin: Option<String>,
    pub args: Vec<String>,
    /// A value may be `${NAME}`, for the secret of that name.
    pub env: Vec<(String, String)>,
}

impl NpxServer {
    /// The error says why this entry stays where it is.
    pub fn of(entry: &Value) -> Result<Self, String> {
        if entry["disabled"] == true || entry["enabled"] == false {
            return Err("it is turned off".into());
        }
        let Some(command) = entry["command"].as_str() else {
            return Err("it is a remote server, so none of its code runs on this machine".into());
        };
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let mut words: Vec<String> = entry["args"].as_array().into_iter().flatten().map(text).collect();
        match shlex::split(command).filter(|_| words.is_empty() && command.starts_with("npx ")) {
            Some(whole_line) => words = whole_line,
            None => words.insert(0, command.into()),
        }
        let (package, bin, args) = parse_npx(after_launcher(&words)?)?;
        let package: Spec = package.parse().map_err(|_| format!("`{package}` is not a package in an npm registry"))?;
        if ["mcp-remote", "@smithery/cli", "supergateway"].contains(&&*package.name) {
            return Err(format!("{} only relays to another server", package.name));
        }
        if let Some(key) =
            NOT_CARRIED.iter().find(|key| !entry[key].is_null() && entry[key] != Value::Array(Vec::new()))
        {
            return Err(format!("its `{key}` would be lost; install it with `toolcrib install npm:{}`", package.name));
        }

        let filled_in = || "the client fills in part of its settings each time that it starts".to_owned();
        let variable = |(name, value): (&String, &Value)| {
            let value = text(value).replace("${env:", "${");
            let references = secrets::references(&value);
            let is_one_key = matches!(&references[..], [only] if value == format!("${{{}}}", only.name) && secrets::check_name(only.name).is_ok());
            let is_carried = !value.starts_with('$') && references.is_empty();
            if is_carried || (is_one_key && toolcrib_trust::package::is_secret_name(name)) {
                Ok((name.clone(), value))
            } else {
                Err(filled_in())
            }
        };
        if args.iter().any(|argument| argument.contains("${")) {
            return Err(filled_in());
        }
        let env = entry["env"].as_object().into_iter().flatten().map(variable).collect::<Result<_, _>>()?;
        Ok(Self { package, bin, args, env })
    }
}

/// The arguments of `npx`, or of a program that does the same.
fn after_launcher(words: &[String]) -> Result<&[String], String> {
    let file = words[0].rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let (program, next) = (file.trim_end_matches(".exe").trim_end_matches(".cmd"), words.get(1).map(String::as_str));
    match (program, next) {
        ("cmd", Some("/c" | "/C")) if words.len() > 2 => after_launcher(&words[2..]),
        ("npx" | "bunx" | "pnpx", _) => Ok(&words[1..]),
        ("pnpm" | "yarn", Some("dlx")) | ("npm", Some("exec")) => Ok(&words[2..]),
        ("uvx" | "uv" | "pipx" | "python" | "python3", _) => {
            Err(format!("{program} starts a Python server, and only npm servers can run in the sandbox"))
        }
        ("docker" | "podman", _) => {
            Err(format!("it runs in a {} container already", if program == "docker" { "Docker" } else { "Podman" }))
        }
        _ => Err(format!("`{program}` starts it, and not npx")),
    }
}

/// The package, the program in it if one is named, and that program's arguments.
fn parse_npx(words: &[String]) -> Result<(String, Option<String>, Vec<String>), String> {
    let (mut words, mut package) = (words.iter().cloned(), None);
    while let Some(word) = words.next() {
        match word.split_once('=').map_or((&*word, None), |(flag, value)| (flag, Some(value.to_owned()))) {
            ("-y" | "--yes" | "-q" | "--quiet" | "--silent" | "--prefer-online" | "--prefer-offline" | "--", _) => {}
            ("-p" | "--package", value) if package.is_none() => package = value.or_else(|| words.next()),
            (flag, _) if flag.starts_with('-') => return Err(format!("npx is given {flag}, which would be lost")),
            _ => {
                let args = words.skip_while(|it| it == "--").collect();
                return Ok(
                    package.map_or((word.clone(), None, Vec::clone(&args)), |package| (package, Some(word), args))
                );
            }
        }
    }
    Err("npx is given no package".into())
}
