//! PostgreSQL and MySQL. The host connects, so the password never enters a component.
//!
//! Each call has a connection of its own, so no setting or lock reaches the next call, and a lost connection costs one
//! call at most. Each statement is prepared, which admits only one, and runs in a read-only transaction that is rolled
//! back. It runs only if the server says that it returns rows, which no statement that ends a transaction does.

mod address;
mod metered;
mod mysql;
mod mysql_wire;
mod postgres;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::time::timeout;
use toolcrib_sandbox::Call;

pub use self::address::{Address, check_url, location};
pub use self::postgres::{connect as connect_to_postgresql, describe as describe_postgresql_error};
use super::sql_wit::toolcrib::sql::servers::Dialect;
use super::statement::{LARGEST_RESULT, Statement};
use super::wit::{Error, Parameters, Rows, Value, Window};

/// Well inside a call's default deadline, so that the caller hears the reason.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For cancelling a query, or closing a connection politely.
const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(3);
/// The server's own timeout stops a query if toolcrib is killed. It comes this long after the call's deadline.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(1);

/// One statement, and which of its rows are wanted.
struct Query<'a> {
    sql: &'a str,
    parameters: &'a [Value],
    window: Window,
    timeout: Duration,
}

/// The rows of a result so far.
pub struct Found {
    pub rows: Rows,
    /// The server's name for each column's type.
    pub types: Vec<String>,
    bytes: usize,
    held: usize,
}

impl Found {
    /// Takes the name and type of each column.
    fn new(columns: impl Iterator<Item = (String, String)>) -> Self {
        let (columns, types) = columns.unzip();
        Self { rows: Rows { columns, rows: Vec::new(), more: false }, types, bytes: 0, held: 0 }
    }

    /// False if the row lies beyond the window.
    fn add(&mut self, row: Vec<Value>, window: Window) -> bool {
        let size = |value: &Value| match value {
            Value::Text(text) => text.len(),
            Value::Blob(bytes) | Value::RawText(bytes) => bytes.len(),
            _ => 8,
        };
        let size: usize = row.iter().map(size).sum();
        self.held += size + size_of_val(&row[..]);
        let is_full = self.rows.rows.len() >= window.max_rows as usize || self.bytes >= window.max_bytes as usize;
        self.rows.more = is_full || self.held > LARGEST_RESULT;
        if !self.rows.more {
            self.bytes += size;
            self.rows.rows.push(row);
        }
        !self.rows.more
    }
}

impl Query<'_> {
    /// Checks what the server said of the prepared statement.
    fn check(&self, returns_rows: bool, parameters: usize) -> Result<(), Error> {
        if !returns_rows {
            return Err(Error::Denied("run a statement that returns no rows on a read-only database".into()));
        }
        let given = self.parameters.len();
        if parameters != given {
            return Err(Error::Failed(format!("wrong number of parameters: {parameters} needed, {given} given")));
        }
        Ok(())
    }
}

fn read_only_denial() -> Error {
    Error::Denied("change a read-only database".into())
}

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("the connection to the server was lost ({cause}). The next call will connect again"))
}

enum Link {
    Postgres(Box<postgres::Link>),
    MySql(Box<mysql::Link>),
}

impl Link {
    async fn connect(address: &Address) -> Result<Self, Error> {
        let connecting = async {
            Ok(match address.dialect {
                Dialect::Mysql => Self::MySql(mysql::Link::connect(address).await?.into()),
                _ => Self::Postgres(postgres::Link::connect(address).await?.into()),
            })
        };
        let connected = timeout(CONNECT_TIMEOUT, connecting).await.unwrap_or_else(|_| Err("it does not answer".into()));
        let Address { host, port, .. } = address;
        connected.map_err(|reason: String| Error::Failed(format!("cannot connect to {host}:{port}: {reason}")))
    }

    async fn query(&mut self, query: &Query<'_>) -> Result<Found, Error> {
        match self {
            Self::Postgres(link) => link.query(query).await,
            Self::MySql(link) => link.query(query).await,
        }
    }

    /// Whether its last transaction was seen to end.
    fn is_idle(&self) -> bool {
        match self {
            Self::Postgres(link) => link.is_idle,
            Self::MySql(link) => link.is_idle,
        }
    }

    /// Stops on the server whatever may still run there.
    async fn close(self, address: &Address) {
        let closing = async {
            match self {
                Self::Postgres(link) => link.close(address).await,
                Self::MySql(link) => link.close(address).await,
            }
        };
        let _ = timeout(CLEAN_UP_TIMEOUT, closing).await;
    }
}

/// Connects and logs in, for `doctor`.
pub async fn try_connecting(address: &Address) -> Result<(), String> {
    Link::connect(address).await.map_err(Error::into_message)?.close(address).await;
    Ok(())
}

/// A guest's connection. It connects at its first statement, and again after a loss.
pub struct Session {
    address: Arc<Address>,
    call: Arc<Call>,
    /// Its own, so that decoding a large result holds up no other call. Present until the session is dropped.
    runtime: Option<Runtime>,
    link: Option<Link>,
}

/// Guests' SQL is synchronous, and the call's thread is inside another runtime, so this takes a thread.
fn block_on<T: Send>(runtime: &Runtime, work: impl Future<Output = T> + Send) -> Option<T> {
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, || runtime.block_on(work)).ok()?.join().ok()
    })
}

impl Session {
    pub fn new(address: &Arc<Address>, call: &Arc<Call>) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::Failed(format!("cannot connect: {error}")))?;
        Ok(Self { address: Arc::clone(address), call: Arc::clone(call), runtime: Some(runtime), link: None })
    }

    pub fn run(&mut self, statement: &Statement) -> Result<Found, Error> {
        let Statement::Query(sql, parameters, window) = statement else { return Err(read_only_denial()) };
        let parameters = match parameters {
            Parameters::Positional(values) => &values[..],
            Parameters::Named(values) if values.is_empty() => &[],
            Parameters::Named(_) => return Err(Error::Failed("this database takes no named parameters".into())),
        };
        let Self { address, call, runtime, link } = self;
        let query = Query { sql, parameters, window: *window, timeout: call.time_left() + TIMEOUT_MARGIN };
        let work = async {
            let querying = async {
                match link {
                    Some(link) => link.query(&query).await,
                    None => link.insert(Link::connect(address).await?).query(&query).await,
                }
            };
            let outcome = call.bounded(async { Ok(querying.await) }).await;
            if let Some(busy) = link.take_if(|link| !link.is_idle()) {
                busy.close(address).await;
            }
            outcome.ok()
        };
        let outcome = runtime.as_ref().and_then(|runtime| block_on(runtime, work)).flatten();
        outcome.unwrap_or_else(|| Err(Error::Failed("interrupted".into())))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        if let Some(link) = self.link.take() {
            block_on(&runtime, link.close(&self.address));
        }
        runtime.shutdown_background();
    }
}
