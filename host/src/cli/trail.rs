//! Where `log` reads the audit trail: the home's files, or the shared store, which has every machine's.

use std::sync::Arc;

use anyhow::Result;
use toolcrib_capabilities::store::SharedStore;
use toolcrib_runtime::Host;
use toolcrib_runtime::audit::{Reader, Record, Sender};

use super::terminal;

/// How far back the shared trail is searched, unless all of it is asked for. The home's files hold about as many.
const RECENT: i64 = 50_000;

pub struct Trail {
    pub reader: Reader,
    /// With the number of the last line that was read.
    shared: Option<(Arc<SharedStore>, i64)>,
}

impl Trail {
    pub async fn open(host: &Host, whole: bool) -> Result<Self> {
        let mut shared = host.config().ok().map(|config| SharedStore::of(&host.home, &config)).transpose()?.flatten();
        if let Some(store) = &shared
            && let Err(error) = async { store.check().await.and(Sender::new(&host.home, store).send().await) }.await
        {
            terminal::warning(format!("these are the calls of this home alone, since {error:#}"));
            shared = None;
        }
        Ok(Self {
            reader: Reader::new(&host.home),
            shared: shared.map(|store| (store, if whole { 0 } else { -RECENT })),
        })
    }

    /// Passes on each record that has been written since the last time.
    pub async fn read(&mut self, mut take: impl FnMut(Record<'static>)) -> Result<()> {
        let Some((store, last)) = &mut self.shared else { return self.reader.read(take) };
        while let page @ [.., (number, _)] = &store.audit_after(*last).await?[..] {
            page.iter().filter_map(|(_, line)| self.reader.parse(line.as_bytes())).for_each(&mut take);
            *last = *number;
        }
        Ok(())
    }
}
