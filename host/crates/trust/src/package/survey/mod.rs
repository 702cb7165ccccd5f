//! Reads a package's text for what it is likely to need, and for what cannot work. These are only suggestions.

mod grants;

use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;
use serde_json::Value;
use toolcrib_model::{Origin, text};

use super::invocation::is_secret_name;
use super::manifest::PackageJson;
use super::npm::telling_words;

/// Libraries that cannot work in the sandbox, by what they need.
const UNWORKABLE: [(&str, &str); 2] = [
    (
        "a raw network connection",
        "pg postgres mysql mysql2 mariadb mongodb mongoose redis ioredis mssql tedious oracledb neo4j-driver ssh2 amqplib kafkajs mqtt nodemailer imapflow",
    ),
    ("to run a browser", "playwright playwright-core puppeteer puppeteer-core selenium-webdriver"),
];

/// Something that a package may try, and that cannot work.
pub struct Limitation {
    pub text: String,
    /// Whether its tools are likely to depend on it.
    pub serious: bool,
}

#[derive(Default)]
pub struct Survey {
    /// The package's own folder, and those of the libraries that are named for the same service.
    folders: Vec<String>,
    /// The telling words of its name.
    words: Vec<String>,
    dependencies: Vec<String>,
    /// The origins in its strings, and whether each is ever written as an API's is.
    origins: BTreeMap<String, bool>,
    /// Words in capitals: those in its code, and those of them that follow `env.`.
    constants: BTreeSet<String>,
    variables: BTreeSet<String>,
    /// The words in capitals that its README and `server.json` mention, with what they say of each.
    documented: BTreeMap<String, String>,
    add_ons: BTreeSet<String>,
    install_scripts: BTreeSet<String>,
    runs_programs: bool,
}

impl Survey {
    pub fn new(manifest: &PackageJson, folder: &str) -> Self {
        let words: Vec<_> =
            telling_words(&manifest.name).into_iter().filter(|word| word.len() > 2).map(str::to_lowercase).collect();
        let dependencies: Vec<_> = manifest.dependencies.keys().cloned().collect();
        let related = dependencies
            .iter()
            .filter(|name| telling_words(name).iter().any(|word| words.iter().any(|own| own == word)));
        let folders =
            [folder.to_owned()].into_iter().chain(related.map(|name| format!("node_modules/{name}/"))).collect();
        Self { folders, words, dependencies, ..Self::default() }
    }

    /// Takes in one file of the tree.
    pub fn read(&mut self, path: &str, contents: &[u8]) {
        let (name, ending) = (path.rsplit('/').next().unwrap_or_default(), path.rsplit('.').next().unwrap_or_default());
        if ending == "node" || name == "binding.gyp" {
            self.add_ons.insert(package_of(path));
        } else if name == "package.json" && has_install_script(contents) {
            self.install_scripts.insert(package_of(path));
        }
        let within =
            |folder: &String| path.strip_prefix(folder.as_str()).is_some_and(|rest| !rest.contains("node_modules/"));
        let Some(place) = self.folders.iter().position(within) else { return };
        let (is_own, is_code) = (place == 0, ["js", "mjs", "cjs"].contains(&ending));
        if is_code || (is_own && ending == "json" && !name.starts_with("package") && name != "server.json") {
            self.read_origins(contents);
        }
        match &*path[self.folders[place].len()..].to_lowercase() {
            _ if !is_own => {}
            "readme.md" => self.read_readme(&String::from_utf8_lossy(contents)),
            "server.json" => self.read_registry_entry(&serde_json::from_slice(contents).unwrap_or_default()),
            _ if is_code => self.read_code(contents),
            _ => {}
        }
    }

    fn read_origins(&mut self, code: &[u8]) {
        for at in memmem::find_iter(code, "https://").filter(|at| *at > 0 && b"\"'`".contains(&code[at - 1])) {
            let url = code[at..]
                .iter()
                .take(200)
                .take_while(|byte| !b"\"'`\\ \n$".contains(byte))
                .map(|byte| char::from(*byte));
            let url: String = url.collect();
            let Ok(origin) = Origin::of_url(&url) else { continue };
            let mut parts = url["https://".len()..].split('/');
            let (host, first) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            let is_version = first.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
            let is_api = host.split(['.', '-']).any(|label| label == "api" || label.ends_with("apis"))
                || first == "api"
                || is_version;
            *self.origins.entry(origin.to_string()).or_default() |= is_api;
        }
    }

    fn read_code(&mut self, code: &[u8]) {
        self.runs_programs |= memmem::find(code, b"child_process").is_some();
        // From one underscore to the next, which is far quicker than looking at every letter.
        let mut done = 0;
        for at in memchr::memchr_iter(b'_', code) {
            if at >= done && code[..at].last().is_some_and(|byte| is_constant_letter(*byte)) {
                let start =
                    code[..at].iter().rposition(|byte| !is_constant_letter(*byte)).map_or(0, |before| before + 1);
                done = code[at..]
                    .iter()
                    .position(|byte| !is_constant_letter(*byte))
                    .map_or(code.len(), |length| at + length);
                let word = String::from_utf8_lossy(&code[start..done]).into_owned();
                if [&b"env."[..], b"env[\"", b"env['"].iter().any(|lead| code[..start].ends_with(lead)) {
                    self.variables.insert(word.clone());
                }
                self.constants.insert(word);
            }
        }
    }

    fn read_readme(&mut self, readme: &str) {
        for line in readme.lines() {
            let words = line
                .split(|letter| !u8::try_from(letter).is_ok_and(is_constant_letter))
                .filter(|word| word.contains('_'));
            for word in words.filter(|word| word.starts_with(|first: char| first.is_ascii_uppercase())) {
                // A row of a table, or an item of a list, that starts with the name.
                let about = line
                    .trim_start_matches([' ', '|', '-', '*', '`'])
                    .strip_prefix(word)
                    .filter(|rest| rest.starts_with(['`', '*', ' ']));
                let about = about.unwrap_or_default().trim_matches([' ', '|', '-', '*', '`', ':']);
                let known = self.documented.entry(word.to_owned()).or_default();
                if known.is_empty() {
                    *known = text::shorten(&about.split_whitespace().collect::<Vec<_>>().join(" "), 160).into_owned();
                }
            }
        }
    }

    /// The package's entry in the MCP registry.
    fn read_registry_entry(&mut self, entry: &Value) {
        let packages = entry["packages"].as_array().into_iter().flatten();
        for variable in packages.filter_map(|package| package["environmentVariables"].as_array()).flatten() {
            let [name, about] =
                ["name", "description"].map(|key| variable[key].as_str().unwrap_or_default().to_owned());
            self.constants.insert(name.clone());
            self.documented.insert(name, about);
        }
    }

    /// The variables that it documents and reads, with what it says of them. With none, the keys that it reads.
    fn settings(&self) -> BTreeMap<&str, &str> {
        let documented = self.documented.iter().filter(|(name, _)| self.constants.contains(*name));
        let documented: BTreeMap<_, _> = documented.map(|(name, about)| (&**name, &**about)).collect();
        if documented.is_empty() { self.secrets().map(|name| (name, "")).collect() } else { documented }
    }

    /// The variables that it may read a key from.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let read =
            self.constants.iter().filter(|name| self.variables.contains(*name) || self.documented.contains_key(*name));
        read.filter(|name| is_secret_name(name)).map(String::as_str)
    }

    pub fn limitations(&self) -> Vec<Limitation> {
        let list = |names: &BTreeSet<String>| {
            text::shorten(&Vec::from_iter(names.iter().map(String::as_str)).join(", "), 200).into_owned()
        };
        let mut found = Vec::new();
        for (need, libraries) in UNWORKABLE {
            let used: BTreeSet<_> =
                self.dependencies.iter().filter(|name| libraries.split(' ').any(|it| it == *name)).cloned().collect();
            found.extend((!used.is_empty()).then(|| {
                (format!("it uses {}, which needs {need}; that cannot work in the sandbox", list(&used)), true)
            }));
        }
        if !self.add_ons.is_empty() {
            let is_direct = self.add_ons.iter().any(|name| self.dependencies.contains(name));
            found.push((
                format!("it has native add-ons, which cannot be loaded in the sandbox, in {}", list(&self.add_ons)),
                is_direct,
            ));
        }
        if !self.install_scripts.is_empty() {
            found.push((format!("the install scripts of {} were not run", list(&self.install_scripts)), false));
        }
        if self.runs_programs {
            found
                .push(("it has code to run other programs; a tool that needs one will fail, and say so".into(), false));
        }
        found
            .into_iter()
            .map(|(text, serious)| Limitation { text: text::one_line(&text).into_owned(), serious })
            .collect()
    }
}

fn is_constant_letter(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_'
}

fn has_install_script(manifest: &[u8]) -> bool {
    let scripts = || serde_json::from_slice::<Value>(manifest).unwrap_or_default()["scripts"].clone();
    memmem::find(manifest, b"install\"").is_some()
        && ["preinstall", "install", "postinstall"].iter().any(|name| scripts()[name].is_string())
}

/// The name of the package that a file belongs to.
fn package_of(path: &str) -> String {
    let Some((_, rest)) = path.rsplit_once("node_modules/") else { return "the package itself".into() };
    Vec::from_iter(rest.split('/').take(if rest.starts_with('@') { 2 } else { 1 })).join("/")
}
