//! The vectors of passages, which one server makes and the others fetch.

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{SharedStore, within};

fn digest(model: &str, text: &str) -> Vec<u8> {
    Sha256::new().chain_update(model).chain_update([0]).chain_update(text).finalize().to_vec()
}

impl SharedStore {
    /// For each text, its vector if some server has stored one.
    pub(crate) async fn vectors(&self, model: &str, texts: &[String]) -> Result<Vec<Option<Vec<f32>>>> {
        let (lease, digests) = (self.lease().await?, Vec::from_iter(texts.iter().map(|text| digest(model, text))));
        let sql = "SELECT embedding::real[] FROM unnest($1::bytea[]) WITH ORDINALITY AS wanted (digest, place)
                   LEFT JOIN toolcrib_vectors USING (digest) ORDER BY place";
        let rows = within(lease.client.query(sql, &[&digests])).await?;
        self.release(lease);
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    pub(crate) async fn add_vectors(&self, model: &str, texts: &[String], vectors: &[Vec<f32>]) -> Result<()> {
        let lease = self.lease().await?;
        let sql = "INSERT INTO toolcrib_vectors VALUES ($1, $2::real[]) ON CONFLICT DO NOTHING";
        let statement = within(lease.client.prepare(sql)).await?;
        for (text, vector) in texts.iter().zip(vectors) {
            within(lease.client.execute(&statement, &[&digest(model, text), vector])).await?;
        }
        self.release(lease);
        Ok(())
    }
}
