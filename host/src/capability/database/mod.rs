//! The `database` and `databases` grants: SQLite, on the host's side of the boundary.
//!
//! It runs a guest's SQL as native code, outside every Wasm limit, so it has limits of its own.

mod authorize;
mod connection;
mod explain;
mod math;
mod private;
mod statement;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker, Resource};

pub use self::connection::Connection;
use self::private::Store;
use super::folders::host_path;
use super::{Access, Refusal, Surroundings};
use crate::config::ComponentConfig;
use crate::sandbox::wit::database::{self, Changes, Error, Parameters, Rows, Window};
use crate::sandbox::{Limits, State};
use crate::text;

/// Each has a page cache and open files, which no guest limit counts.
const MOST_OPEN: usize = 8;

#[derive(Default)]
pub struct Grant {
    private: Option<Arc<Store>>,
    named: BTreeMap<String, PathBuf>,
}

impl Grant {
    pub fn resolve(component: &str, config: &ComponentConfig, around: &Surroundings) -> Result<Self, Refusal> {
        let named = config.databases.iter().map(|(name, path)| Ok((name.clone(), around.boundaries.file(path)?)));
        let store =
            || Arc::new(Store::new(around.home.database(component), Limits::from_config(config).database_quota));
        Ok(Self {
            named: named.collect::<Result<_, _>>().map_err(Refusal::at("databases"))?,
            private: (config.database == Some(true)).then(store),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.private.is_none() && self.named.is_empty()
    }

    pub fn summary(&self) -> Vec<String> {
        let private = self.private.iter().map(|_| "own database".to_owned());
        private.chain(self.named.keys().map(|name| format!("database {name}"))).collect()
    }
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    database::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl State {
    fn open(&mut self, open: impl FnOnce(&Self) -> Result<Connection, Error>) -> Result<Resource<Connection>, Error> {
        if self.open_databases >= MOST_OPEN {
            return Err(Error::Failed(format!("a call may have at most {MOST_OPEN} databases open")));
        }
        let handle = self.table.push(open(self)?).map_err(|error| Error::Failed(error.to_string()))?;
        self.open_databases += 1;
        Ok(handle)
    }

    fn connection(&self, handle: &Resource<Connection>) -> Result<&Connection, Error> {
        self.table.get(handle).map_err(|error| Error::Failed(error.to_string()))
    }
}

impl database::Host for State {
    fn open_private(&mut self) -> Result<Resource<Connection>, Error> {
        self.open(|Self { call, .. }| match &call.grants.database.private {
            Some(store) => store.connect(call),
            None => Err(Error::Denied(call.deny(Access::Database, "database"))),
        })
    }

    fn open_named(&mut self, name: String) -> Result<Resource<Connection>, Error> {
        self.open(|Self { call, .. }| match call.grants.database.named.get(&name) {
            Some(path) => Connection::read_only(path, call),
            None => {
                let what =
                    format!("open the database `{}`, which is not in its `databases`", text::shorten(&name, 100));
                Err(Error::Denied(call.deny(Access::Forbidden, &what)))
            }
        })
    }

    fn open_file(&mut self, path: String) -> Result<Resource<Connection>, Error> {
        if path == ":memory:" {
            return self.open(|Self { call, .. }| Connection::read_only(Path::new(&path), call));
        }
        let path = host_path(&path);
        self.open(|Self { call, .. }| match call.grants.folders.locate(&path) {
            Some(Ok(real)) => Connection::read_only(&real, call),
            Some(Err(error)) => Err(Error::Failed(format!("cannot open {}: {error}", path.display()))),
            None => Err(Error::Denied(call.grants.folders.deny(call, &path, Access::Read))),
        })
    }

    fn names(&mut self) -> Vec<String> {
        self.call.grants.database.named.keys().cloned().collect()
    }
}

impl database::HostConnection for State {
    fn execute(&mut self, handle: Resource<Connection>, sql: String, parameters: Parameters) -> Result<Changes, Error> {
        self.connection(&handle)?.execute(&sql, &parameters)
    }

    fn script(&mut self, handle: Resource<Connection>, sql: String) -> Result<(), Error> {
        self.connection(&handle)?.script(&sql)
    }

    fn query(
        &mut self,
        handle: Resource<Connection>,
        sql: String,
        parameters: Parameters,
        window: Window,
    ) -> Result<Rows, Error> {
        self.connection(&handle)?.query(&sql, &parameters, window)
    }

    fn drop(&mut self, handle: Resource<Connection>) -> wasmtime::Result<()> {
        self.table.delete(handle)?;
        self.open_databases -= 1;
        Ok(())
    }
}
