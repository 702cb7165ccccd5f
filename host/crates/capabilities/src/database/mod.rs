//! The `database` and `databases` grants: SQLite and database servers, on the host's side of the boundary.
//!
//! SQLite runs a guest's SQL as native code, outside every Wasm limit, so it does that in worker processes.
//! Only a standard component's own database, whose SQL is ours and whose file no guest can open, stays in the server.

mod aggregates;
mod authorize;
mod backup;
mod connection;
mod explain;
mod math;
#[cfg_attr(not(unix), path = "no_pool.rs")]
mod pool;
mod private;
mod records;
mod regexp;
pub(crate) mod server;
mod statement;
mod tables;
pub mod worker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib_model::{Access, ComponentConfig, Form, GrantKey, Limits, text};
use toolcrib_sandbox::{Grant, State};
use wasmtime::component::{Linker, Resource};

use self::connection::{Connection, Deadline};
use self::pool::{Remote, Workers};
use self::private::Store;
pub use self::server::check_url;
use self::server::{Address, Session};
use self::sql_wit::toolcrib::sql::servers::{self, Dialect};
use self::statement::{Answer, Statement};
use self::toolcrib::tool::database::{self as wit, Changes, Error, Parameters, Rows, Window};
use self::worker::Request;
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};
use crate::folders::{Folders, READ, host_path};
use crate::{PathError, is_url};

wasmtime::component::bindgen!({
    path: "../../../wit",
    interfaces: "import toolcrib:tool/database@1.0.0;",
    imports: { "toolcrib:tool/database.open-file": async },
    with: { "toolcrib:tool/database.connection": Open },
    additional_derives: [serde::Serialize, serde::Deserialize],
});

mod sql_wit {
    wasmtime::component::bindgen!({
        path: "../../../components/sql/wit",
        with: { "toolcrib:sql/tables.table": super::tables::Handle },
        additional_derives: [serde::Serialize, serde::Deserialize],
    });
}

pub const DATABASE: &GrantKey = &GrantKey {
    meaning: |_, _| "a private one, for its own data".into(),
    ..GrantKey::new("database", Form::Switch, "A private database of its own")
};

pub const DATABASES: &GrantKey = &GrantKey {
    askable: false,
    ..GrantKey::new("databases", Form::Files, "A SQLite file, or a postgresql:// or mysql:// URL, to query read-only")
};

/// Each has a page cache and open files, which no guest limit counts.
const MAX_OPEN: usize = 8;

#[derive(Default)]
pub struct Databases {
    private: Option<Arc<Store>>,
    named: BTreeMap<String, Named>,
    /// Only a standard component has it.
    tables: Option<tables::Cache>,
    /// Its own, so that no worker sees the data of two components.
    workers: Option<Arc<Workers>>,
    standard: bool,
    read_only: bool,
}

/// One of the operator's `databases`.
enum Named {
    File(PathBuf),
    Server(Arc<Address>),
}

/// What one instance has open.
#[derive(Default)]
pub struct InUse {
    connections: usize,
    attached: Vec<tables::Attached>,
    /// Of the last result from a server.
    column_types: Vec<String>,
}

/// A guest's connection.
pub struct Open {
    place: Place,
    /// How many of the instance's attached tables it has been shown.
    attached: usize,
}

enum Place {
    Here(Connection),
    InWorker(Remote),
    Server(Session),
}

impl Error {
    fn into_message(self) -> String {
        let (Self::Denied(message) | Self::Failed(message)) = self;
        message
    }
}

impl Named {
    /// A faulty URL or a missing secret costs this one database, and not the whole component.
    fn resolve(value: &str, context: &GrantContext) -> Result<Self, PathError> {
        if is_url(value) {
            return Ok(Self::Server(Address::new(value, &context.secrets).map_err(PathError::Unavailable)?.into()));
        }
        context.boundaries.file(value.as_ref()).map(Self::File)
    }
}

impl Databases {
    /// Connects to each of its servers, and gives the name of each that fails, with the reason.
    pub async fn failing_servers(&self) -> Vec<(&str, String)> {
        let attempts = self.named.iter().map(async |(name, named)| match named {
            Named::Server(address) => Some((name.as_str(), server::try_connecting(address).await.err()?)),
            Named::File(_) => None,
        });
        futures::future::join_all(attempts).await.into_iter().flatten().collect()
    }
}

impl Capability for Databases {
    const KEYS: &[&GrantKey] = &[DATABASE, DATABASES];
    type State = InUse;

    fn resolve(component: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let named = table.named(DATABASES).map(|(name, value)| Ok((name.into(), Named::resolve(value, context)?)));
        let (standard, quota) = (context.standard.contains(&component), Limits::from_config(table).database_quota);
        let file = crate::store::database_of(&context.home, component, context.store.as_deref().filter(|_| standard));
        let store = |_| Arc::new(Store::new(file, quota));
        Ok(Self {
            named: named.collect::<Result<_, _>>().map_err(|error: PathError| error.at(DATABASES))?,
            tables: standard.then(|| tables::Cache { folder: context.home.cache().join("tables"), quota }),
            workers: Some(Arc::new(Workers::new(context.helper.clone()))),
            standard,
            read_only: context.read_only,
            private: table.entries(DATABASE).next().map(store),
        })
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        sql_wit::Imports::add_to_linker::<_, Has<Self>>(linker, view)?;
        wit::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for Databases {
    /// A connection may hold a transaction, and with it a lock that others wait for. An attached table would go stale.
    fn end_call(&self, state: &mut State) -> bool {
        let InUse { connections, attached, .. } = view::<Self>(state).state;
        *connections == 0 && attached.is_empty()
    }

    fn may_block(&self) -> bool {
        self.private.is_some() || !self.named.is_empty()
    }

    fn may_change(&self) -> bool {
        self.private.is_some()
    }

    fn summary(&self) -> Vec<String> {
        let private = self.private.iter().map(|_| "own database".to_owned());
        private.chain(self.named.keys().map(|name| format!("database {name}"))).collect()
    }
}

impl View<'_, Databases> {
    fn open(&mut self, open: impl FnOnce(&Self) -> Result<Place, Error>) -> Result<Resource<Open>, Error> {
        if self.state.connections >= MAX_OPEN {
            return Err(Error::Failed(format!("a call may have at most {MAX_OPEN} databases open")));
        }
        let connection = Open { place: open(self)?, attached: 0 };
        let handle = self.table.push(connection).map_err(|error| Error::Failed(error.to_string()))?;
        self.state.connections += 1;
        Ok(handle)
    }

    /// Opens it in a worker if there can be one.
    fn connect(
        &self,
        request: Request,
        here: impl FnOnce(&Arc<dyn Deadline>) -> Result<Connection, Error>,
    ) -> Result<Place, Error> {
        match self.grant.workers.as_ref().and_then(|workers| workers.open(self.call, &request)) {
            Some(opened) => opened.map(Place::InWorker),
            None => here(&(Arc::clone(self.call) as _)).map(Place::Here),
        }
    }

    fn read_only(&self, path: &Path) -> Result<Place, Error> {
        self.connect(Request::OpenReadOnly(path.into()), |deadline| Connection::read_only(path, deadline))
    }

    fn check_file(&self, real: &Path) -> Result<(), Error> {
        let allowed = self.call.grants.get::<Folders>().check_file(self.call, real);
        allowed.map_err(|error| self.forbid(&error.to_string()))
    }

    /// The real path of a file that the guest names, if it may read that file.
    fn locate(&self, path: &str) -> Result<PathBuf, Error> {
        let (path, folders) = (host_path(path), self.call.grants.get::<Folders>());
        folders.check_fence(&path, false, false).map_err(|error| self.forbid(&error.to_string()))?;
        match folders.locate(&path) {
            Some(Ok(real)) => self.check_file(&real).map(|()| real),
            Some(Err(error)) => Err(Error::Failed(format!("cannot open {}: {error}", path.display()))),
            None => Err(Error::Denied(folders.deny(self.call, &path, READ))),
        }
    }

    fn forbid(&self, what: &str) -> Error {
        Error::Denied(self.call.deny(Access::FORBIDDEN, what))
    }

    fn run(&mut self, handle: &Resource<Open>, statement: Statement) -> Result<Answer, Error> {
        let open = self.table.get_mut(handle).map_err(|error| Error::Failed(error.to_string()))?;
        let InUse { attached, column_types, .. } = &mut *self.state;
        let mut run = |statement| match &mut open.place {
            Place::Here(connection) => connection.run(&statement),
            Place::InWorker(remote) => remote.ask(&Request::Run(statement)),
            Place::Server(_) if matches!(statement, Statement::Attach(..)) => Ok(Answer::Done),
            Place::Server(session) => session.run(&statement).map(|found| {
                *column_types = found.types;
                Answer::Rows(found.rows)
            }),
        };
        for (name, path) in &attached[std::mem::replace(&mut open.attached, attached.len())..] {
            run(Statement::Attach(name.clone(), path.as_os_str().into()))?;
        }
        let answer = run(statement);
        answer.map_err(|error| if let Error::Denied(what) = &error { self.forbid(what) } else { error })
    }
}

impl wit::Host for View<'_, Databases> {
    fn open_private(&mut self) -> Result<Resource<Open>, Error> {
        self.open(|view @ Self { call, grant, .. }| match &grant.private {
            None => Err(Error::Denied(call.deny(DATABASE, "database"))),
            // A read-only server leaves out a standard component's tools that write, and the others may set up its store.
            Some(store) if grant.standard => {
                let connection = store.connect(&(Arc::clone(call) as _))?;
                connection.lease.iter().for_each(|lease| lease.records.tie_to(Some(call)));
                Ok(Place::Here(connection))
            }
            Some(store) if grant.read_only => {
                view.read_only(&store.path.canonicalize().unwrap_or_else(|_| ":memory:".into()))
            }
            Some(store) => {
                let request = Request::OpenPrivate { path: store.path.clone().into(), quota: store.quota.0 };
                view.connect(request, |deadline| store.connect(deadline))
            }
        })
    }

    fn open_named(&mut self, name: String) -> Result<Resource<Open>, Error> {
        self.open(|view| match view.grant.named.get(&name) {
            Some(Named::File(path)) => view.check_file(path).and_then(|()| view.read_only(path)),
            Some(Named::Server(address)) => Session::new(address, view.call).map(Place::Server),
            None => Err(view.forbid(&format!(
                "open the database `{}`, which is not in its `databases`",
                text::shorten(&name, 100)
            ))),
        })
    }

    async fn open_file(&mut self, path: String) -> Result<Resource<Open>, Error> {
        if path == ":memory:" {
            // This needs no grant, so nothing has said that the call may block.
            self.call.leave_shared_thread().await;
            return self.open(|view| view.read_only(Path::new(&path)));
        }
        self.open(|view| view.read_only(&view.locate(&path)?))
    }

    fn names(&mut self) -> Vec<String> {
        self.grant.named.keys().cloned().collect()
    }
}

impl servers::Host for View<'_, Databases> {
    fn dialect_of(&mut self, name: String) -> Dialect {
        if let Some(Named::Server(address)) = self.grant.named.get(&name) { address.dialect } else { Dialect::Sqlite }
    }

    fn column_types(&mut self) -> Vec<String> {
        self.state.column_types.clone()
    }
}

impl wit::HostConnection for View<'_, Databases> {
    fn execute(&mut self, handle: Resource<Open>, sql: String, parameters: Parameters) -> Result<Changes, Error> {
        let Answer::Changes(changes) = self.run(&handle, Statement::Execute(sql, parameters))? else { unreachable!() };
        Ok(changes)
    }

    fn script(&mut self, handle: Resource<Open>, sql: String) -> Result<(), Error> {
        self.run(&handle, Statement::Script(sql)).map(drop)
    }

    fn query(
        &mut self,
        handle: Resource<Open>,
        sql: String,
        parameters: Parameters,
        window: Window,
    ) -> Result<Rows, Error> {
        let Answer::Rows(rows) = self.run(&handle, Statement::Query(sql, parameters, window))? else { unreachable!() };
        Ok(rows)
    }

    fn drop(&mut self, handle: Resource<Open>) -> wasmtime::Result<()> {
        self.table.delete(handle)?;
        self.state.connections -= 1;
        Ok(())
    }
}
