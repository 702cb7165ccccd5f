//! The routes for probes.

use std::fs::{self, File};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toolcrib_tests::{Home, Service, component, eventually};

use super::{discover, status};

const LIVENESS: [&str; 2] = ["/health/liveness", "/actuator/health/liveness"];
const READINESS: [&str; 3] = ["/health/readiness", "/actuator/health/readiness", "/actuator/health"];

async fn probe(service: &Service, path: &str) -> (u16, Value) {
    let response = service.get(path).header("host", "probe.test").send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

#[tokio::test]
async fn probes_need_no_token_and_take_any_host() {
    let home = Home::new();
    let environment = [("TOOLCRIB_TOKEN", "probes-do-not-know-this"), ("TOOLCRIB_DEPLOYMENT", "staging")];
    let service = Service::start_with(&home, &environment).await;
    for path in LIVENESS.iter().chain(&READINESS) {
        let (code, body) = probe(&service, path).await;
        assert_eq!((code, &body["status"]), (200, &json!("UP")), "{path}");
    }
    let info = json!({"name": "toolcrib", "version": env!("CARGO_PKG_VERSION"), "deployment": "staging"});
    assert_eq!(probe(&service, "/actuator/info").await, (200, info));

    assert_eq!(status(discover(&service)).await, 401);
    assert_eq!(probe(&service, "/actuator/env").await.0, 421);
    assert_eq!(status(service.http.post(format!("http://{}/health/liveness", service.address))).await, 405);
}

#[tokio::test]
async fn readiness_waits_for_the_tools_and_liveness_does_not() {
    let home = Home::with_own_cache();
    home.drop_in("hello");
    // These are the locks that another server would hold while it compiled.
    let cache = home.root().join("cache");
    fs::create_dir(&cache).unwrap();
    let digest = hex::encode(Sha256::digest(fs::read(component("hello")).unwrap()));
    let [compiling, _warming] = [&digest, "warming"].map(|key| {
        let lock = File::create(cache.join(format!("{key}.lock"))).unwrap();
        lock.lock().unwrap();
        lock
    });

    let service = Service::start(&home).await;
    for path in LIVENESS {
        assert_eq!(probe(&service, path).await.0, 200, "{path}");
    }
    for path in READINESS {
        let (code, body) = probe(&service, path).await;
        assert_eq!((code, &body["status"]), (503, &json!("OUT_OF_SERVICE")), "{path}");
    }
    drop(compiling);
    eventually("the server is ready", async || probe(&service, READINESS[0]).await.0 == 200).await;
    let listed = service.request("tools/list", json!({})).send().await.unwrap().text().await.unwrap();
    assert!(listed.contains("hello__greet"));
}
