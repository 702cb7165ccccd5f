//! The files of a new tool project: a language's template, with its SDK and the WIT, so that it stands alone.

use std::borrow::Cow;

/// `templates/`, `wit/` and `components/sdk/`, by their paths in the repository.
static SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The project's folder for what is ours. Nothing in it mentions the project, so a newer one can replace it.
const OURS: &str = "toolcrib/";

/// Hides a template from the tools, such as cargo and git, that would act on it where it lies.
const TEMPLATE_SUFFIX: &str = ".in";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

/// A project's commands are run in its folder.
pub struct Project<'a> {
    pub name: &'a str,
    pub language: Language,
}

impl Project<'_> {
    /// The file that holds its tools.
    pub fn source(&self) -> &'static str {
        match self.language {
            Language::Rust => "src/lib.rs",
            Language::Python => "tools.py",
            Language::Js => "tools.js",
        }
    }

    pub fn test(&self) -> &'static str {
        match self.language {
            Language::Rust => "cargo test",
            Language::Python => "python3 -m unittest",
            Language::Js => "npm test",
        }
    }

    pub fn build(&self) -> &'static str {
        match self.language {
            Language::Rust => "cargo build --release --target wasm32-wasip2",
            Language::Python => "python3 build.py",
            Language::Js => "toolcrib pack",
        }
    }

    pub fn install(&self) -> String {
        match self.language {
            // Cargo writes `my-tool` as `my_tool.wasm`.
            Language::Rust if self.name.contains('-') => {
                format!("toolcrib install {} --name {}", self.wasm(), self.name)
            }
            _ => format!("toolcrib install {}", self.wasm()),
        }
    }

    fn wasm(&self) -> String {
        match self.language {
            Language::Rust => format!("target/wasm32-wasip2/release/{}.wasm", self.name.replace('-', "_")),
            Language::Python | Language::Js => format!("{}.wasm", self.name),
        }
    }

    /// Each file's path within the project, and its contents.
    pub fn files(&self) -> impl Iterator<Item = (String, Cow<'static, [u8]>)> {
        let moves: &[_] = match self.language {
            // The SDK finds the WIT two folders up, as it does in the repository.
            Language::Rust => {
                &[("templates/rust/", ""), ("components/sdk/", "toolcrib/rust/sdk/"), ("wit/", "toolcrib/wit/")]
            }
            Language::Python => &[("templates/python/", ""), ("wit/", "toolcrib/wit/deps/tool/")],
            Language::Js => &[("templates/js/", "")],
        };
        SOURCES.iter().filter_map(move |&(source, contents)| {
            let source = source.strip_suffix(TEMPLATE_SUFFIX).unwrap_or(source);
            let path = moves.iter().find_map(|(from, to)| Some(format!("{to}{}", source.strip_prefix(from)?)))?;
            let contents = if path.starts_with(OURS) { contents.into() } else { self.fill(contents).into() };
            Some((path, contents))
        })
    }

    fn fill(&self, template: &[u8]) -> Vec<u8> {
        let values = [
            ("{{name}}", self.name),
            ("{{test}}", self.test()),
            ("{{build}}", self.build()),
            ("{{wasm}}", &self.wasm()),
            ("{{install}}", &self.install()),
        ];
        let template = String::from_utf8_lossy(template).into_owned();
        values.iter().fold(template, |text, (mark, value)| text.replace(mark, value)).into_bytes()
    }
}
