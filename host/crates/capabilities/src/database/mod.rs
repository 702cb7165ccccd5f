//! The `database` and `databases` grants: SQLite, on the host's side of the boundary.
//!
//! It runs a guest's SQL as native code, outside every Wasm limit, so it does that in worker processes.
//! Only a standard component's own database, whose SQL is ours and whose file no guest can open, stays in the server.

mod authorize;
mod connection;
mod explain;
mod math;
#[cfg_attr(not(unix), path = "no_pool.rs")]
mod pool;
mod private;
mod records;
mod statement;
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
use self::statement::{Answer, Statement};
use self::toolcrib::tool::database::{self as wit, Changes, Error, Parameters, Rows, Window};
use self::worker::Request;
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};
use crate::folders::{Folders, READ, host_path};

wasmtime::component::bindgen!({
    path: "../../../wit",
    interfaces: "import toolcrib:tool/database@1.0.0;",
    imports: { "toolcrib:tool/database.open-file": async },
    with: { "toolcrib:tool/database.connection": Open },
    additional_derives: [serde::Serialize, serde::Deserialize],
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
    /// Its own, so that no worker sees the data of two components.
    workers: Option<Arc<Workers>>,
    standard: bool,
    read_only: bool,
}

/// A guest's connection.
pub struct Open(Place);

enum Place {
    Here(Connection),
    InWorker(Remote),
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
            named: named.collect::<Result<_, _>>().map_err(|error: crate::PathError| error.at(DATABASES))?,
            workers: Some(Arc::new(Workers::new(context.helper.clone()))),
            standard: context.standard.contains(&component),
            read_only: context.read_only,
            private: table.entries(DATABASE).next().map(store),
        })
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        wit::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for Databases {
    /// A connection may hold a transaction, and with it a lock that others wait for.
    fn end_call(&self, state: &mut State) -> bool {
        *view::<Self>(state).state == 0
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
        if *self.state >= MAX_OPEN {
            return Err(Error::Failed(format!("a call may have at most {MAX_OPEN} databases open")));
        }
        let connection = Open(open(self)?);
        let handle = self.table.push(connection).map_err(|error| Error::Failed(error.to_string()))?;
        *self.state += 1;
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

    fn users_file(&self, real: &Path) -> Result<Place, Error> {
        let allowed = self.call.grants.get::<Folders>().check_file(self.call, real);
        allowed.map_err(|error| self.forbid(&error.to_string())).and_then(|()| self.read_only(real))
    }

    fn forbid(&self, what: &str) -> Error {
        Error::Denied(self.call.deny(Access::FORBIDDEN, what))
    }

    fn run(&mut self, handle: &Resource<Open>, statement: Statement) -> Result<Answer, Error> {
        let answer = match self.table.get_mut(handle).map_err(|error| Error::Failed(error.to_string()))? {
            Open(Place::Here(connection)) => connection.run(&statement),
            Open(Place::InWorker(remote)) => remote.ask(&Request::Run(statement)),
        };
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
            Some(path) => view.users_file(path),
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
        let (path, folders) = (host_path(&path), self.call.grants.get::<Folders>());
        folders.check_fence(&path, false, false).map_err(|error| self.forbid(&error.to_string()))?;
        self.open(|view| match folders.locate(&path) {
            Some(Ok(real)) => view.users_file(&real),
            Some(Err(error)) => Err(Error::Failed(format!("cannot open {}: {error}", path.display()))),
            None => Err(Error::Denied(folders.deny(view.call, &path, READ))),
        })
    }

    fn names(&mut self) -> Vec<String> {
        self.grant.named.keys().cloned().collect()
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
        *self.state -= 1;
        Ok(())
    }
}
