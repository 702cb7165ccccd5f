use toolcrib_tests::{Era, assert_has};

use super::*;
use crate::protocol::session::Session;

#[tokio::test]
async fn each_database_offers_its_schema() {
    let home = Home::new();
    pets(&home, home.user().join("shop.db"));
    pets(&home, "my data/pets.db").execute_batch("CREATE VIRTUAL TABLE notes USING fts5 (body)").unwrap();
    home.configure("[components.sql]\ndatabases = { shop = '~/shop.db' }");
    let session = Session::open(&home, Era::New).await;
    let uris: Vec<_> = session.uris().await.into_iter().filter(|uri| uri.starts_with("sql:")).collect();
    assert_eq!(uris, ["sql://schema/shop", "sql://schema/my%20data/pets.db"]);
    for uri in uris {
        let schema = session.read(&uri).await;
        assert_eq!(schema["mimeType"], "application/sql");
        // It runs only if it leaves out the tables that SQLite makes by itself.
        let copy = Connection::open_in_memory().unwrap();
        copy.execute_batch(schema["text"].as_str().unwrap()).unwrap();
        copy.execute_batch("SELECT age, owners.name FROM pets, owners").unwrap();
    }
}

#[tokio::test]
async fn a_schema_outside_the_grants_is_denied_and_a_missing_one_is_not_found() {
    let home = Home::new();
    pets(&home, home.user().join("private.db"));
    let session = Session::open(&home, Era::Old).await;
    let refused = async |uri: &str| session.refused("resources/read", json!({"uri": uri})).await;
    assert_has!(refused("sql://schema/..%2F..%2Fprivate.db").await.message, "no `read` grant");
    assert_eq!(refused("sql://schema/absent.db").await.code.0, -32002);
}
