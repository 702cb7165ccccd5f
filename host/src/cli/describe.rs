//! `toolcrib describe`: prints a component's description. It is how `description.json` files are made.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use toolcrib_model::Description;
use toolcrib_runtime::{Code, Host, Loader};

#[derive(clap::Args)]
pub struct Describe {
    /// A standard component's name, or a file
    file: PathBuf,
}

impl Describe {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let described = async {
            let code = match self.file.to_str().and_then(|name| Code::of_standard(host.standard(name)?)) {
                Some(code) => code,
                None => Code::from_file(&self.file)?,
            };
            let text = Loader::new(host).description_text(&code).await?;
            Description::parse(&text, &toolcrib_capabilities::keys())?;
            anyhow::Ok(serde_json::from_str::<serde_json::Value>(&text)?)
        };
        println!("{:#}", described.await.with_context(|| self.file.display().to_string())?);
        Ok(ExitCode::SUCCESS)
    }
}
