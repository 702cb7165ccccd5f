//! The PostgreSQL database that servers share, when the config has `store`. `schema.sql` says what is in it.
//!
//! Nothing connects until it is needed, and a connection that has failed is dropped, so it heals with the database.

mod audit;
mod files;
pub(crate) mod records;
mod vectors;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio_postgres::Client;
use toolcrib_model::{Config, Digest, Home, Secrets};

pub use self::records::{COMPONENT, database_of};
use crate::database::server::{self, Address};

const VERSION: i32 = 1;

/// An arbitrary key for PostgreSQL's advisory locks. The next number is the audit trail's.
const SCHEMA_LOCK: i64 = 0x746f_6f6c_6372_6900;

/// For each server. PostgreSQL allows 100 by default.
const MAX_CONNECTIONS: usize = 16;
/// Calls that wait for a space's write lock may not take the connections that checking tokens needs.
const MAX_WRITERS: usize = 8;

/// For connecting, and for each short exchange. A database that has vanished sends no error.
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct SharedStore {
    home: Home,
    url: String,
    /// Tells this database from any other, whoever connects to it.
    pub id: String,
    idle: Mutex<Vec<Client>>,
    places: Arc<Semaphore>,
    writers: Arc<Semaphore>,
    migrated: OnceCell<()>,
}

/// A connection in use. Unless it is released, it closes, which rolls back whatever it has open.
struct Lease {
    client: Client,
    _place: OwnedSemaphorePermit,
}

impl SharedStore {
    pub fn of(home: &Home, config: &Config) -> Result<Option<Arc<Self>>> {
        let open = |url: &String| Self::new(home, url).map_err(|error| config.error_at(&["store"], &error.to_string()));
        config.store.as_ref().map(open).transpose()
    }

    pub fn new(home: &Home, url: &str) -> Result<Arc<Self>> {
        ensure!(url.starts_with("postgres"), "the store is a URL such as postgresql://USER:${{SECRET}}@HOST/DATABASE");
        let location = server::location(url).map_err(anyhow::Error::msg)?;
        Ok(Arc::new(Self {
            home: home.clone(),
            url: url.into(),
            id: Digest::of(location.as_bytes()).as_str()[..8].into(),
            idle: Mutex::default(),
            places: Semaphore::new(MAX_CONNECTIONS).into(),
            writers: Semaphore::new(MAX_WRITERS).into(),
            migrated: OnceCell::new(),
        }))
    }

    /// Fails unless the database can be reached, and has a schema that this release knows.
    pub async fn check(&self) -> Result<()> {
        let lease = self.lease().await?;
        within(lease.client.batch_execute("")).await.map(|()| self.release(lease))
    }

    async fn lease(&self) -> Result<Lease> {
        let lease = async {
            let _place = Arc::clone(&self.places).acquire_owned().await?;
            if let Some(client) = std::iter::from_fn(|| self.idle.lock().pop()).find(|client| !client.is_closed()) {
                return Ok(Lease { client, _place });
            }
            // Read each time, so that a changed password needs no restart.
            let address = Address::new(&self.url, &Secrets::load(&self.home)?).map_err(anyhow::Error::msg)?;
            let client = server::connect_to_postgresql(&address).await.map_err(anyhow::Error::msg)?;
            self.migrated.get_or_try_init(|| migrate(&client)).await?;
            Ok(Lease { client, _place })
        };
        tokio::time::timeout(TIMEOUT, lease).await.unwrap_or_else(|_| Err(silent())).context(UNAVAILABLE)
    }

    fn release(&self, lease: Lease) {
        self.idle.lock().push(lease.client);
    }
}

const UNAVAILABLE: &str = "the shared store in PostgreSQL is unavailable";

fn silent() -> anyhow::Error {
    anyhow!("it did not answer within {TIMEOUT:?}")
}

fn explain(error: tokio_postgres::Error) -> anyhow::Error {
    anyhow!(server::describe_postgresql_error(&error))
}

async fn within<T>(exchange: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
    let outcome = tokio::time::timeout(TIMEOUT, pin!(exchange)).await;
    outcome.map_err(|_| silent()).and_then(|answer| answer.map_err(explain)).context(UNAVAILABLE)
}

/// Of the servers that start together, one makes the schema while the others wait.
async fn migrate(client: &Client) -> Result<()> {
    let version = async {
        client.batch_execute(&format!("BEGIN; SELECT pg_advisory_xact_lock({SCHEMA_LOCK})")).await?;
        if client.query_one("SELECT to_regclass('toolcrib_schema') IS NULL", &[]).await?.get(0) {
            client.batch_execute(include_str!("schema.sql")).await?;
        }
        let version: i32 = client.query_one("SELECT version FROM toolcrib_schema", &[]).await?.get(0);
        client.batch_execute("COMMIT").await.map(|()| version)
    };
    let version = version.await.map_err(explain)?;
    ensure!(version <= VERSION, "its schema has version {version}, written by a newer toolcrib; upgrade this one");
    Ok(())
}
