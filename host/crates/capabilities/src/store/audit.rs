//! The audit trail of all servers.

use anyhow::Result;

use super::{SCHEMA_LOCK, SharedStore, within};

const PAGE: i64 = 5000;

impl SharedStore {
    /// Adds those lines that it does not have. Each comes with its time, in RFC 3339.
    pub async fn add_audit(&self, lines: &[(String, String)]) -> Result<()> {
        let lease = self.lease().await?;
        for page in lines.chunks(PAGE as usize) {
            let (times, records): (Vec<_>, Vec<_>) = page.iter().map(|(time, line)| (time, line)).unzip();
            // One writer at a time, so that numbers become visible in order and a reader who follows misses none.
            within(lease.client.batch_execute(&format!("BEGIN; SELECT pg_advisory_xact_lock({})", SCHEMA_LOCK + 1)))
                .await?;
            let sql = "INSERT INTO toolcrib_audit (digest, time, record)
                       SELECT sha256(convert_to(record, 'UTF8')), time::timestamptz, record
                       FROM unnest($1::text[], $2::text[]) AS given (time, record) ON CONFLICT DO NOTHING";
            within(lease.client.execute(sql, &[&times, &records])).await?;
            within(lease.client.batch_execute("COMMIT")).await?;
        }
        self.release(lease);
        Ok(())
    }

    /// The next lines after the one numbered `after`, with their numbers. A negative number counts from the end.
    pub async fn audit_after(&self, after: i64) -> Result<Vec<(i64, String)>> {
        let lease = self.lease().await?;
        let sql = "SELECT number, record FROM toolcrib_audit WHERE number > CASE WHEN $1::bigint >= 0 THEN $1 ELSE
                   coalesce((SELECT number FROM toolcrib_audit ORDER BY number DESC OFFSET -$1 LIMIT 1), 0) END
                   ORDER BY number LIMIT $2";
        let rows = within(lease.client.query(sql, &[&after, &PAGE])).await?;
        self.release(lease);
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }
}
