//! Wiping an instance's memory is a tenth of a small call, so it waits until the reply has gone.

use std::sync::Arc;

use parking_lot::Mutex;
use wasmtime::Store;

use crate::State;

/// A larger instance is wiped on its call's own thread, since that could hold up the server's.
const LARGEST: usize = 16 << 20;

/// The pool's room for instances that no call accounts for: the one that waits, and the one being wiped.
pub const MAX_WAITING: u32 = 2;

#[derive(Default)]
pub struct Spent(Mutex<Option<Store<State>>>);

impl Spent {
    /// Ends an instance. Its files, databases and requests are closed at once, and it never runs again.
    pub fn retire(&self, mut store: Store<State>) {
        store.data_mut().close();
        if store.data().memory.used() <= LARGEST {
            let earlier = self.0.lock().replace(store);
            drop(earlier);
        }
    }

    /// Wipes the waiting instance after the tasks that are ready now, which send the reply, have run.
    pub fn wipe_soon(self: Arc<Self>) {
        if self.0.lock().is_some() {
            tokio::spawn(async move {
                tokio::task::yield_now().await;
                let waiting = self.0.lock().take();
                drop(waiting);
            });
        }
    }
}
