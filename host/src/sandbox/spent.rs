//! Wiping an instance's memory is a tenth of a small call, so it waits until the reply has gone.

use parking_lot::Mutex;
use wasmtime::Store;

use super::State;

/// A larger instance is wiped on its own thread, since that could hold up the server's.
const LARGEST: usize = 16 << 20;

/// The pool's room for instances that no call accounts for: the one that waits, and the one being swept.
pub const MOST: u32 = 2;

static WAITING: Mutex<Option<Store<State>>> = Mutex::new(None);

/// Ends an instance. Its files, databases and requests are closed at once, and it never runs again.
pub fn retire(mut store: Store<State>) {
    let state = store.data_mut();
    drop(std::mem::take(&mut state.table));
    if state.memory.used() <= LARGEST {
        let earlier = WAITING.lock().replace(store);
        drop(earlier);
    }
}

/// For when the server has nothing else to do.
pub fn sweep() {
    let waiting = WAITING.lock().take();
    drop(waiting);
}
