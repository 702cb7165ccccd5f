//! `toolcrib describe`: prints a component's description. It is how `description.json` files are made.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::catalog::{Code, Description, Loader, standard};
use crate::home::Home;

#[derive(clap::Args)]
pub struct Describe {
    /// A standard component's name, or a file
    file: PathBuf,
}

impl Describe {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let described = async {
            let code = match self.file.to_str().and_then(standard::find).and_then(|found| found.code.clone()) {
                Some((source, digest)) => Code::new(source, digest),
                None => Code::from_file(&self.file)?,
            };
            let text = Loader::new(home).description_text(&code).await?;
            Description::parse(&text)?;
            anyhow::Ok(serde_json::from_str::<serde_json::Value>(&text)?)
        };
        println!("{:#}", described.await.with_context(|| self.file.display().to_string())?);
        Ok(ExitCode::SUCCESS)
    }
}
