//! `toolcrib describe`: prints a component's description. It is how `description.json` files are made.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::catalog::{Code, Description, Loader};
use crate::home::Home;

#[derive(clap::Args)]
pub struct Describe {
    file: PathBuf,
}

impl Describe {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let described = async {
            let text = Loader::new(home).description_text(&Code::from_file(&self.file)?).await?;
            Description::parse(&text)?;
            anyhow::Ok(serde_json::from_str::<serde_json::Value>(&text)?)
        };
        println!("{:#}", described.await.with_context(|| self.file.display().to_string())?);
        Ok(ExitCode::SUCCESS)
    }
}
