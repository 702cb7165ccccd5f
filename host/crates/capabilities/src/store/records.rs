//! The records of the document store. PostgreSQL holds them, and each server keeps a copy that it indexes and searches.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::OwnedSemaphorePermit;
use toolcrib_model::{Cause, ComponentConfig, GrantKey, Home};
use toolcrib_sandbox::{Call, Grant, State};
use wasmtime::component::Linker;

use self::toolcrib::shared::records::{self as wit, Change};
use super::{Lease, SharedStore, UNAVAILABLE, explain, within};
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};

wasmtime::component::bindgen!({
    path: "../../../components/documents/wit",
    world: "sharing",
    imports: { default: async },
});

/// The standard component whose records are shared.
pub const COMPONENT: &str = "documents";

/// One page of changes. It has at least one record, however large.
const PAGE_RECORDS: i64 = 200;
const PAGE_BYTES: i64 = 4 << 20;

/// A component's database. The copy of a shared store has a file of its own, so the home's own documents stay as they were.
pub fn database_of(home: &Home, component: &str, store: Option<&SharedStore>) -> PathBuf {
    match store.filter(|_| component == COMPONENT) {
        Some(store) => home.data().join(format!("{}+{}.db", home.data_name(component), store.id)),
        None => home.database(component),
    }
}

impl SharedStore {
    /// The names of the collections, each of which is a [`Home::data_name`].
    pub async fn collections(&self) -> Result<Vec<String>> {
        let lease = self.lease().await?;
        let rows = within(lease.client.query("SELECT name FROM toolcrib_collections WHERE revision > 0", &[])).await?;
        self.release(lease);
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    /// Each record's key, and the SHA-256 of its value in hexadecimal.
    pub async fn record_digests(&self, collection: &str) -> Result<Vec<(String, String)>> {
        let lease = self.lease().await?;
        let sql = "SELECT key, encode(sha256(convert_to(value, 'UTF8')), 'hex') FROM toolcrib_records
                   WHERE collection = $1 AND value IS NOT NULL";
        let rows = lease.client.query(sql, &[&collection]).await.map_err(explain)?;
        self.release(lease);
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }
}

#[derive(Default)]
pub struct SharedRecords(Option<Collection>);

struct Collection {
    store: Arc<SharedStore>,
    name: String,
}

/// An open transaction that has locked a collection.
pub struct Locked {
    lease: Lease,
    revision: i64,
    _writer: OwnedSemaphorePermit,
}

impl Capability for SharedRecords {
    const KEYS: &[&GrantKey] = &[];
    type State = Option<Locked>;

    fn resolve(component: &str, _: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let store = context.store.clone().filter(|_| component == COMPONENT && context.standard.contains(&component));
        Ok(Self(store.map(|store| Collection { store, name: context.home.data_name(component) })))
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        wit::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for SharedRecords {}

impl Collection {
    async fn revision(&self) -> Result<u64> {
        let (lease, text) = (self.store.lease().await?, tokio_postgres::types::Type::TEXT);
        let sql = "SELECT revision FROM toolcrib_collections WHERE name = $1";
        let rows = within(lease.client.query_typed(sql, &[(&self.name, text)])).await?;
        self.store.release(lease);
        Ok(rows.first().map_or(0, |row| row.get::<_, i64>(0) as u64))
    }

    async fn lock(&self, call: &Call) -> Result<Locked> {
        let _writer = Arc::clone(&self.store.writers).acquire_owned().await?;
        let (lease, left) = (self.store.lease().await?, call.time_left().as_millis().clamp(1, i32::MAX as u128));
        // A server that freezes or vanishes keeps the lock no longer than its call could have run.
        let begin =
            format!("BEGIN; SET LOCAL idle_in_transaction_session_timeout = {left}; SET LOCAL lock_timeout = {left}");
        within(lease.client.batch_execute(&begin)).await?;
        let sql = "INSERT INTO toolcrib_collections VALUES ($1, 0) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING revision";
        let row = lease.client.query_one(sql, &[&self.name]).await.map_err(explain).context(UNAVAILABLE)?;
        Ok(Locked { revision: row.get(0), lease, _writer })
    }

    async fn changes(&self, locked: Option<&Locked>, after: u64) -> Result<(Vec<Change>, u64)> {
        let own = if locked.is_none() { Some(self.store.lease().await?) } else { None };
        let client = &own.as_ref().or(locked.map(|locked| &locked.lease)).expect("there is one or the other").client;
        let sql = "SELECT key, value, revision FROM (
                       SELECT *, sum(size) OVER (ORDER BY revision) - size AS before FROM (
                           SELECT key, value, revision, coalesce(octet_length(value), 0) AS size FROM toolcrib_records
                           WHERE collection = $1 AND revision > $2 ORDER BY revision LIMIT $3) AS next) AS sized
                   WHERE before < $4 ORDER BY revision";
        let rows = within(client.query(sql, &[&self.name, &(after as i64), &PAGE_RECORDS, &PAGE_BYTES])).await?;
        own.into_iter().for_each(|lease| self.store.release(lease));
        let last = rows.last().map_or(after, |row| row.get::<_, i64>(2) as u64);
        Ok((rows.iter().map(|row| Change { key: row.get(0), value: row.get(1) }).collect(), last))
    }

    async fn commit(&self, Locked { lease, revision, _writer }: Locked, changes: Vec<Change>) -> Result<u64> {
        let (keys, values): (Vec<_>, Vec<_>) = changes.into_iter().map(|change| (change.key, change.value)).unzip();
        let (client, latest) = (&lease.client, revision + keys.len() as i64);
        let sql = "INSERT INTO toolcrib_records SELECT $1, key, $2 + place, value
                   FROM unnest($3::text[], $4::text[]) WITH ORDINALITY AS given (key, value, place)
                   ON CONFLICT (collection, key) DO UPDATE SET revision = excluded.revision, value = excluded.value";
        within(client.execute(sql, &[&self.name, &revision, &keys, &values])).await?;
        within(client.execute("UPDATE toolcrib_collections SET revision = $2 WHERE name = $1", &[&self.name, &latest]))
            .await?;
        within(client.batch_execute("COMMIT")).await.context("it is not known whether the change was stored")?;
        self.store.release(lease);
        Ok(latest as u64)
    }
}

impl<'a> View<'a, SharedRecords> {
    fn collection(&self) -> Result<&'a Collection, String> {
        self.grant.0.as_ref().ok_or_else(|| "this component has no shared records".into())
    }
}

async fn bounded<T>(call: &Call, work: impl Future<Output = Result<T>>) -> Result<T, String> {
    let explained = async { work.await.map_err(|error| Cause::Unavailable.saying(format!("{error:#}"))) };
    call.bounded(explained).await.map_err(|failure| failure.message)
}

impl wit::Host for View<'_, SharedRecords> {
    async fn is_shared(&mut self) -> bool {
        self.grant.0.is_some()
    }

    async fn revision(&mut self) -> Result<u64, String> {
        bounded(self.call, self.collection()?.revision()).await
    }

    async fn lock(&mut self) -> Result<u64, String> {
        *self.state = None;
        let locked = bounded(self.call, self.collection()?.lock(self.call)).await?;
        Ok(self.state.insert(locked).revision as u64)
    }

    async fn unlock(&mut self) {
        if let (Some(locked), Ok(collection)) = (self.state.take(), self.collection())
            && within(locked.lease.client.batch_execute("ROLLBACK")).await.is_ok()
        {
            collection.store.release(locked.lease);
        }
    }

    async fn changes(&mut self, after: u64) -> Result<(Vec<Change>, u64), String> {
        bounded(self.call, self.collection()?.changes(self.state.as_ref(), after)).await
    }

    async fn commit(&mut self, changes: Vec<Change>) -> Result<u64, String> {
        let locked = self.state.take().ok_or("the records are not locked")?;
        bounded(self.call, self.collection()?.commit(locked, changes)).await
    }
}
