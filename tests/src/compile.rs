//! A first compile that lasts as long as a test wants, and costs no processor time.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::{Home, eventually};

/// Plays another server that is compiling one component: it holds the lock, and the code is not in the cache.
pub struct SlowCompile {
    pub home: Home,
    withheld: Vec<PathBuf>,
    lock: File,
    _no_warming: File,
}

impl SlowCompile {
    /// For the component that has this tool. It is called once, in another home, so that the real code exists.
    pub async fn of(tool: &str, arguments: Value) -> Self {
        let (warm, home) = (Home::new(), Home::with_own_cache());
        warm.serve().await.ok(tool, arguments).await;
        eventually("the call was audited", async || !warm.audit().is_empty()).await;
        let digest = warm.audit()[0]["digest"].as_str().unwrap().to_owned();

        fs::create_dir_all(home.root().join("cache")).unwrap();
        let entries = fs::read_dir(fs::canonicalize(warm.root().join("cache")).unwrap()).unwrap();
        let code = entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|end| end == "cwasm"));
        let (withheld, others): (Vec<_>, _) = code.partition(|path| path.to_string_lossy().contains(&digest));
        let hold = |key: &str| {
            let file = File::create(home.root().join(format!("cache/{key}.lock"))).unwrap();
            file.lock().unwrap();
            file
        };
        let compile = Self { lock: hold(&digest), _no_warming: hold("warming"), withheld, home };
        compile.supply(&others);
        compile
    }

    /// Fails if a call has got past the compile meanwhile, for then the test would show nothing.
    pub async fn finish_after(&self, wait: Duration) {
        tokio::time::sleep(wait).await;
        let ran = |record: &Value| self.withheld[0].to_string_lossy().contains(record["digest"].as_str().unwrap());
        assert!(!self.home.audit().iter().any(ran), "a call ended before its component was compiled");
        self.supply(&self.withheld);
        self.lock.unlock().unwrap();
    }

    fn supply(&self, entries: &[PathBuf]) {
        for entry in entries {
            let place = self.home.root().join("cache").join(entry.file_name().unwrap());
            fs::hard_link(entry, &place).or_else(|_| fs::copy(entry, &place).map(drop)).unwrap();
        }
    }
}
