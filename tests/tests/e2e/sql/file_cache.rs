//! A parsed file is kept for the next query, and is never stale.

use std::fs;
use std::path::PathBuf;

use toolcrib_tests::assert_has;

use super::*;

const SUM: &str = "SELECT sum(n) FROM 'n.csv'";

/// Large enough to be kept.
fn numbers(last: u8) -> String {
    format!("n\n{}{last}\n", "1\n".repeat(50_000))
}

/// It shares compiled code with other homes, and has a cache of tables to itself.
fn home_with_own_tables() -> (Home, PathBuf) {
    let (home, shared) = (Home::with_own_cache(), Home::new());
    let cache = home.root().join("cache");
    fs::create_dir(&cache).unwrap();
    #[cfg(unix)]
    for entry in fs::read_dir(shared.root().join("cache")).into_iter().flatten().flatten() {
        if entry.file_name() != "tables" {
            let target = entry.path().canonicalize().unwrap_or_default();
            let _ = std::os::unix::fs::symlink(target, cache.join(entry.file_name()));
        }
    }
    (home, cache.join("tables"))
}

fn entries(tables: &PathBuf) -> Vec<PathBuf> {
    fs::read_dir(tables).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[tokio::test]
async fn a_change_that_keeps_the_size_and_the_time_is_seen() {
    let (home, tables) = home_with_own_tables();
    let client = home.serve().await;
    let path = home.write("n.csv", numbers(0));
    let modified = path.metadata().unwrap().modified().unwrap();
    for last in 1..4 {
        fs::File::options()
            .write(true)
            .open(home.write("n.csv", numbers(last)))
            .unwrap()
            .set_modified(modified)
            .unwrap();
        for _ in 0..2 {
            assert_eq!(rows(&client, SUM).await, json!([[50_000 + u32::from(last)]]));
        }
        assert_eq!(entries(&tables).len(), 1, "only the newest version is kept");
    }
    fs::remove_file(path).unwrap();
    assert_has!(refusal(&client, SUM).await, "no such file");
}

#[tokio::test]
async fn a_kept_table_is_used_again_but_not_once_it_is_damaged_or_its_file_is_excluded() {
    let (home, tables) = home_with_own_tables();
    home.write("n.csv", numbers(0));
    rows(&home.serve().await, SUM).await;
    let [entry] = &entries(&tables)[..] else { panic!("one table is kept") };

    // With no room for a new table, only the kept one can answer.
    let client = home.configure("[components.sql]\ndatabase_quota = '1KiB'").serve().await;
    assert_eq!(rows(&client, SUM).await, json!([[50_000]]));
    assert_has!(refusal(&client, "SELECT * FROM 'n.csv?header_row=1'").await, "database_quota");
    drop(client);
    assert_has!(refusal(&home.configure("exclude = ['n.csv']").serve().await, SUM).await, "exclude");

    let client = home.configure("").serve().await;
    let mut bytes = fs::read(entry).unwrap();
    bytes[100] ^= 2;
    fs::write(entry, &bytes).unwrap();
    assert_has!(refusal(&client, SUM).await, "damaged");
    fs::write(entry, &bytes[..1000]).unwrap();
    assert_eq!(rows(&client, SUM).await, json!([[50_000]]));
    assert!(entry.metadata().unwrap().len() > 1000, "the entry is replaced");
}
