//! The `background` grant: a component asking for rounds of work that no client waits for.
//!
//! A request is a write to `data/background/NAME.JOB`. Every server on the home watches that folder, and the file
//! stays, so that a server which starts later knows which components to run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use toolcrib_model::{ComponentConfig, Form, GrantKey, Home, disk};
use toolcrib_sandbox::{Grant, Job, State};
use wasmtime::component::Linker;

use self::toolcrib::background::scheduler::{self, Status};
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};

wasmtime::component::bindgen!({
    path: "../../../wit/background",
    interfaces: "import toolcrib:background/scheduler@1.0.0;",
});

pub const BACKGROUND: &GrantKey = &GrantKey {
    meaning: |_, _| "it may run, with its other grants, while no client calls it".into(),
    ..GrantKey::new("background", Form::Switch, "Work in the background")
};

#[derive(Default)]
pub struct Background {
    /// Present with the grant.
    home: Option<Home>,
    read_only: bool,
    /// The runtime sets it once it watches the component's folders.
    pub watching: AtomicBool,
}

impl Background {
    pub fn is_granted(&self) -> bool {
        self.home.is_some()
    }

    pub fn may_run(&self) -> bool {
        self.is_granted() && !self.read_only
    }
}

pub fn folder(home: &Home) -> PathBuf {
    home.data().join("background")
}

fn extension(job: Job) -> &'static str {
    match job {
        Job::Folders => "folders",
        Job::Shared => "shared",
    }
}

/// The component and the job that a file of [`folder`] wakes.
pub fn woken_by(file: &Path) -> Option<(String, Job)> {
    let job = [Job::Folders, Job::Shared].into_iter().find(|job| file.extension() == Some(extension(*job).as_ref()))?;
    Some((file.file_stem()?.to_str()?.to_owned(), job))
}

/// Every job that was ever asked for.
pub fn requested(home: &Home) -> Vec<(String, Job)> {
    std::fs::read_dir(folder(home)).into_iter().flatten().flatten().filter_map(|file| woken_by(&file.path())).collect()
}

/// Asks every server for a round of a component's work.
pub fn wake(home: &Home, component: &str, job: Job) -> io::Result<()> {
    // Background work belongs to no principal, so it could not be held to the folders of a space's users.
    if job == Job::Folders && home.space().is_some() {
        return Ok(());
    }
    let folder = folder(home);
    disk::create_private_folder(&folder)?;
    disk::private_file()
        .write(true)
        .open(folder.join(home.data_name(component)).with_added_extension(extension(job)))?
        .write_all(b"\n")
}

impl Capability for Background {
    const KEYS: &[&GrantKey] = &[BACKGROUND];
    type State = ();

    fn resolve(_: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let home = table.entries(BACKGROUND).next().map(|_| context.home.clone());
        Ok(Self { home, read_only: context.read_only, watching: false.into() })
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        scheduler::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for Background {
    fn summary(&self) -> Vec<String> {
        self.home.iter().map(|_| "background work".into()).collect()
    }

    fn may_block(&self) -> bool {
        self.is_granted()
    }
}

impl scheduler::Host for View<'_, Background> {
    fn wake(&mut self, job: scheduler::Job) -> Result<(), String> {
        let home = self.grant.home.as_ref().ok_or_else(|| self.call.deny(BACKGROUND, "background"))?;
        let job = if job == scheduler::Job::Folders { Job::Folders } else { Job::Shared };
        wake(home, &self.call.component, job).map_err(|error| format!("cannot ask for background work: {error}"))
    }

    fn current_status(&mut self) -> Status {
        match self.grant {
            Background { read_only: true, .. } => Status::ReadOnly,
            Background { home: None, .. } => Status::Denied,
            Background { watching, .. } if watching.load(Ordering::Relaxed) => Status::Watching,
            _ => Status::Idle,
        }
    }
}
