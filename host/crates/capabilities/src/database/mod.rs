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

use toolcrib_model::{Access, ComponentConfig, Form, GrantKey, Limits, text};
use toolcrib_sandbox::{Grant, State};
use wasmtime::component::{Linker, Resource};

pub use self::connection::Connection;
use self::private::Store;
use self::toolcrib::tool::database::{self as wit, Changes, Error, Parameters, Rows, Window};
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};
use crate::folders::{Folders, READ, host_path};

wasmtime::component::bindgen!({
    path: "../../../wit",
    interfaces: "import toolcrib:tool/database@1.0.0;",
    with: { "toolcrib:tool/database.connection": Connection },
});

pub const DATABASE: &GrantKey = &GrantKey {
    meaning: |_, _| "a private one, for its own data".into(),
    ..GrantKey::new("database", Form::Switch, "A private database of its own")
};

pub const DATABASES: &GrantKey = &GrantKey {
    askable: false,
    ..GrantKey::new("databases", Form::Files, "A SQLite file that it may query, read-only, under a name")
};

/// Each has a page cache and open files, which no guest limit counts.
const MAX_OPEN: usize = 8;

#[derive(Default)]
pub struct Databases {
    private: Option<Arc<Store>>,
    named: BTreeMap<String, PathBuf>,
}

impl Capability for Databases {
    const KEYS: &[&GrantKey] = &[DATABASE, DATABASES];
    /// How many connections are open.
    type State = usize;

    fn resolve(component: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let named =
            table.named(DATABASES).map(|(name, path)| Ok((name.into(), context.boundaries.file(path.as_ref())?)));
        let store =
            |_| Arc::new(Store::new(context.home.database(component), Limits::from_config(table).database_quota));
        Ok(Self {
            named: named.collect::<Result<_, _>>().map_err(GrantError::at(DATABASES))?,
            private: table.entries(DATABASE).next().map(store),
        })
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        wit::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for Databases {
    fn may_block(&self) -> bool {
        self.private.is_some() || !self.named.is_empty()
    }

    fn summary(&self) -> Vec<String> {
        let private = self.private.iter().map(|_| "own database".to_owned());
        private.chain(self.named.keys().map(|name| format!("database {name}"))).collect()
    }
}

impl View<'_, Databases> {
    fn open(&mut self, open: impl FnOnce(&Self) -> Result<Connection, Error>) -> Result<Resource<Connection>, Error> {
        if *self.state >= MAX_OPEN {
            return Err(Error::Failed(format!("a call may have at most {MAX_OPEN} databases open")));
        }
        let connection = open(self)?;
        let handle = self.table.push(connection).map_err(|error| Error::Failed(error.to_string()))?;
        *self.state += 1;
        Ok(handle)
    }

    fn connection(&self, handle: &Resource<Connection>) -> Result<&Connection, Error> {
        self.table.get(handle).map_err(|error| Error::Failed(error.to_string()))
    }
}

impl wit::Host for View<'_, Databases> {
    fn open_private(&mut self) -> Result<Resource<Connection>, Error> {
        self.open(|Self { call, grant, .. }| match &grant.private {
            Some(store) => store.connect(call),
            None => Err(Error::Denied(call.deny(DATABASE, "database"))),
        })
    }

    fn open_named(&mut self, name: String) -> Result<Resource<Connection>, Error> {
        self.open(|Self { call, grant, .. }| match grant.named.get(&name) {
            Some(path) => Connection::read_only(path, call),
            None => {
                let what =
                    format!("open the database `{}`, which is not in its `databases`", text::shorten(&name, 100));
                Err(Error::Denied(call.deny(Access::FORBIDDEN, &what)))
            }
        })
    }

    fn open_file(&mut self, path: String) -> Result<Resource<Connection>, Error> {
        if path == ":memory:" {
            return self.open(|Self { call, .. }| Connection::read_only(Path::new(&path), call));
        }
        let (path, folders) = (host_path(&path), self.call.grants.get::<Folders>());
        self.open(|Self { call, .. }| match folders.locate(&path) {
            Some(Ok(real)) => Connection::read_only(&real, call),
            Some(Err(error)) => Err(Error::Failed(format!("cannot open {}: {error}", path.display()))),
            None => Err(Error::Denied(folders.deny(call, &path, READ))),
        })
    }

    fn names(&mut self) -> Vec<String> {
        self.grant.named.keys().cloned().collect()
    }
}

impl wit::HostConnection for View<'_, Databases> {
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
        *self.state -= 1;
        Ok(())
    }
}
