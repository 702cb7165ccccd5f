//! Small files that every server must agree on.

use anyhow::Result;

use super::{SharedStore, within};

impl SharedStore {
    pub async fn read_file(&self, name: &str) -> Result<Option<String>> {
        let lease = self.lease().await?;
        let (sql, types) = ("SELECT contents FROM toolcrib_files WHERE name = $1", tokio_postgres::types::Type::TEXT);
        // In one round trip, since every request's token is checked.
        let rows = within(lease.client.query_typed(sql, &[(&name, types)])).await?;
        self.release(lease);
        Ok(rows.first().and_then(|row| row.get(0)))
    }

    /// Replaces a file with what `change` makes of it. Other changes to it wait their turn.
    pub async fn change_file<T>(
        &self,
        name: &str,
        change: impl FnOnce(Option<String>) -> Result<(String, T)>,
    ) -> Result<T> {
        let lease = self.lease().await?;
        within(lease.client.batch_execute("BEGIN")).await?;
        let lock =
            "INSERT INTO toolcrib_files VALUES ($1) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING contents";
        let (contents, outcome) = change(within(lease.client.query_one(lock, &[&name])).await?.get(0))?;
        within(lease.client.execute("UPDATE toolcrib_files SET contents = $2 WHERE name = $1", &[&name, &contents]))
            .await?;
        within(lease.client.batch_execute("COMMIT")).await?;
        self.release(lease);
        Ok(outcome)
    }
}
