//! One connection to PostgreSQL.
//!
//! Rows come through a cursor. The server then skips those before a page itself, and sends each value as its own text,
//! which is exact for every type, those of extensions too.

use std::error::Error as _;
use std::pin::pin;

use bytes::BytesMut;
use futures::TryStreamExt;
use tokio::task::JoinHandle;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{Format, FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Config, SimpleQueryMessage, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;
use toolcrib_model::Size;

use super::metered::{Meter, Metered};
use super::tls::{self, Mode};
use super::{Address, Error, Found, LARGEST_RESULT, Query, Value, lost, read_only_denial};

/// The server holds all the rows of one `FETCH` before it sends any.
const FETCH_ROWS: usize = 2_000;

/// After a query and inside a savepoint, PostgreSQL refuses to make the transaction writable.
const BEGIN: &str = "BEGIN READ ONLY;
    SET LOCAL DateStyle = ISO; SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3;
    SET LOCAL cursor_tuple_fraction = 1; SELECT 1";

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

pub struct Link {
    client: Client,
    driver: JoinHandle<Result<(), tokio_postgres::Error>>,
    tls: MakeRustlsConnect,
    meter: Meter,
    pub is_idle: bool,
}

fn config_for(address: &Address) -> Config {
    let mut config = Config::new();
    config.user(&address.user).password(&address.password).application_name("toolcrib");
    config.dbname(if address.database.is_empty() { &address.user } else { &address.database });
    config.ssl_mode(match address.tls.mode {
        Mode::Disable => SslMode::Disable,
        Mode::Prefer => SslMode::Prefer,
        _ => SslMode::Require,
    });
    config
}

/// A connection for the host's own use, with none of the bounds of a guest's.
pub async fn connect(address: &Address) -> Result<Client, String> {
    let mut tls = MakeRustlsConnect::new(address.tls.config()?);
    let Ok(connector) = MakeTlsConnect::<tokio::net::TcpStream>::make_tls_connect(&mut tls, &address.host);
    let connected = config_for(address).connect_raw(address.dial().await?, connector).await;
    let (client, connection) = connected.map_err(|error| tls::advise(describe(&error)))?;
    tokio::spawn(connection);
    Ok(client)
}

impl Link {
    pub async fn connect(address: &Address) -> Result<Self, String> {
        let config = config_for(address);
        let (mut tls, meter) = (MakeRustlsConnect::new(address.tls.config()?), Meter::default());
        let Ok(connector) = MakeTlsConnect::<Metered>::make_tls_connect(&mut tls, &address.host);
        let connected = config.connect_raw(Metered(address.dial().await?, meter.clone()), connector).await;
        let (client, connection) = connected.map_err(|error| tls::advise(describe(&error)))?;
        Ok(Self { client, driver: tokio::spawn(connection), tls, meter, is_idle: true })
    }

    pub async fn close(mut self, address: &Address) {
        if self.is_idle {
            drop(self.client);
            let _ = self.driver.await;
            return;
        }
        self.driver.abort();
        let Ok(connector) = MakeTlsConnect::<Metered>::make_tls_connect(&mut self.tls, &address.host);
        if let Ok(stream) = address.dial().await {
            let _ = self.client.cancel_token().cancel_query_raw(Metered(stream, Meter::default()), connector).await;
        }
    }

    pub async fn query(&mut self, query: &Query<'_>) -> Result<Found, Error> {
        self.is_idle = false;
        let outcome = self.transact(query).await;
        if self.meter.is_over() {
            return Err(Error::Failed(format!("a row is too big: the limit is {}", Size(LARGEST_RESULT as u64))));
        }
        // The rest of a `FETCH` may be large, and closing the connection is the way to refuse it.
        let is_cut =
            matches!(&outcome, Ok(found) if found.rows.more && found.rows.rows.len() < query.window.max_rows as usize);
        self.is_idle = !is_cut && self.client.batch_execute("ROLLBACK").await.is_ok();
        outcome
    }

    async fn transact(&self, query: &Query<'_>) -> Result<Found, Error> {
        let timeout = query.timeout.as_millis().min(i32::MAX as u128);
        self.client
            .batch_execute(&format!("{BEGIN}; SET LOCAL statement_timeout = {timeout}; SAVEPOINT start"))
            .await?;
        let statement = self.client.prepare(query.sql).await?;
        query.check(!statement.columns().is_empty(), statement.params().len())?;
        let found =
            Found::new(statement.columns().iter().map(|column| (column.name().into(), name_of(column.type_()))));

        let declaration = format!("DECLARE found NO SCROLL CURSOR FOR {}", query.sql);
        match self.client.prepare_typed(&declaration, statement.params()).await {
            Ok(declaration) => {
                self.client.execute_raw(&declaration, query.parameters).await?;
                self.fetch(&statement, query, found).await
            }
            // It cannot be a cursor: EXPLAIN, SHOW, or a write, which the server will refuse.
            Err(_) => {
                self.client.batch_execute("ROLLBACK TO start").await?;
                self.run_directly(&statement, query, found).await
            }
        }
    }

    async fn fetch(&self, statement: &Statement, query: &Query<'_>, mut found: Found) -> Result<Found, Error> {
        if query.window.skip > 0 {
            self.client.batch_execute(&format!("MOVE {} IN found", query.window.skip)).await?;
        }
        loop {
            let before = found.rows.rows.len();
            let wanted = (query.window.max_rows as usize - before).saturating_add(1).min(FETCH_ROWS);
            let mut messages = pin!(self.client.simple_query_raw(&format!("FETCH {wanted} FROM found")).await?);
            while let Some(message) = messages.try_next().await? {
                self.meter.reset();
                let SimpleQueryMessage::Row(row) = message else { continue };
                let columns = statement.columns().iter().enumerate();
                let row = columns.map(|(at, column)| Ok(from_text(row.try_get(at)?, column.type_())));
                if !found.add(row.collect::<Result<_, Error>>()?, query.window) {
                    return Ok(found);
                }
            }
            if found.rows.rows.len() - before < wanted {
                return Ok(found);
            }
        }
    }

    async fn run_directly(&self, statement: &Statement, query: &Query<'_>, mut found: Found) -> Result<Found, Error> {
        let (mut rows, mut seen) = (pin!(self.client.query_raw(statement, query.parameters).await?), 0);
        while let Some(row) = rows.try_next().await? {
            self.meter.reset();
            seen += 1;
            let row = (0..row.len()).map(|at| row.try_get(at)).collect::<Result<_, _>>()?;
            if seen > query.window.skip && !found.add(row, query.window) {
                break;
            }
        }
        Ok(found)
    }
}

fn name_of(kind: &Type) -> String {
    match kind.kind() {
        Kind::Domain(base) => name_of(base),
        // These two are arrays inside, but are not written as arrays.
        Kind::Array(element) if ![Type::INT2_VECTOR, Type::OID_VECTOR].contains(kind) => name_of(element) + "[]",
        _ => kind.name().into(),
    }
}

fn from_text(text: Option<&str>, kind: &Type) -> Value {
    let Some(text) = text else { return Value::Null };
    let typed = match *kind {
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => text.parse().ok().map(Value::Integer),
        Type::FLOAT4 | Type::FLOAT8 => text.parse().ok().map(Value::Real),
        Type::BYTEA => text.strip_prefix(r"\x").and_then(|digits| hex::decode(digits).ok()).map(Value::Blob),
        _ => None,
    };
    typed.unwrap_or_else(|| Value::Text(text.into()))
}

/// For results that come without a cursor, and so in binary form, which for these types is their text.
impl FromSql<'_> for Value {
    fn from_sql(_: &Type, bytes: &[u8]) -> Result<Self, BoxedError> {
        Ok(Self::Text(str::from_utf8(bytes)?.into()))
    }

    fn from_sql_null(_: &Type) -> Result<Self, BoxedError> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        [Type::TEXT, Type::JSON, Type::XML].contains(kind)
    }
}

/// A parameter goes as text, which the server reads as whatever type it expects in that place.
impl ToSql for Value {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, BoxedError> {
        match self {
            Self::Null => return Ok(IsNull::Yes),
            Self::Integer(integer) => out.extend(integer.to_string().bytes()),
            Self::Real(real) => out.extend(real.to_string().bytes()),
            Self::Text(text) => out.extend(text.as_bytes()),
            Self::RawText(bytes) => out.extend(bytes),
            Self::Blob(bytes) => out.extend(format!(r"\x{}", hex::encode(bytes)).bytes()),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

pub fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(said), _) => {
            [Some(said.message()), said.detail(), said.hint()].into_iter().flatten().collect::<Vec<_>>().join(". ")
        }
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let is_io = error.source().is_some_and(|cause| cause.is::<std::io::Error>());
        match error.code() {
            Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => read_only_denial(),
            Some(&SqlState::ADMIN_SHUTDOWN) => lost(describe(&error)),
            None if error.is_closed() || is_io => lost(describe(&error)),
            _ => Self::Failed(describe(&error)),
        }
    }
}
