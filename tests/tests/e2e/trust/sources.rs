//! Installing from a URL or a registry. `tests/interop/oci.sh` has TLS and a real registry.

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use toolcrib_tests::{Mock, assert_has};

use super::*;

/// Through the binary, which is the one thing here that can hash.
fn sha256(home: &Home, bytes: &[u8]) -> String {
    inspect(home, &download(home, "hashed.wasm", bytes))["sha256"].as_str().unwrap().into()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_download_follows_redirects_finds_its_policy_and_keeps_no_credentials() {
    let routes = Router::new()
        .route("/v1/weather.wasm", get(async || Redirect::temporary("/blob")))
        .route("/v1/weather.policy.yaml", get(async || "permissions: {network: {allow: [{host: a.test}]}}"))
        .route("/blob", get(weather()));
    let (home, mock) = (Home::new(), Mock::start(routes).await);
    let line = format!("install {}/v1/weather.wasm?key=hunter22 --yes --sha256", mock.url);
    assert_has!(refused(&home, 1, &format!("{line} {}", "0".repeat(64))), "nothing was installed");
    assert!(installed_files(&home).is_empty());

    let said = say(&home, &format!("{line} {}", sha256(&home, &weather())));
    assert_has!(granted(&home, "weather").join(";"), API, "https://a.test");
    assert_eq!(inspect(&home, "weather")["source"], format!("{}/v1/weather.wasm", mock.url));
    assert!(!said.contains("hunter22"));
}

#[tokio::test(flavor = "multi_thread")]
async fn update_fetches_a_url_again_and_changes_nothing_until_it_is_approved() {
    let served = std::sync::Arc::new(std::sync::Mutex::new(weather()));
    let current = served.clone();
    let mock =
        Mock::start(Router::new().route("/weather.wasm", get(async move || current.lock().unwrap().clone()))).await;
    let home = Home::new();
    say(&home, &format!("install {}/weather.wasm --yes", mock.url));
    assert_has!(say(&home, "update"), "up to date");

    let (before, grants) = (inspect(&home, "weather")["sha256"].take(), granted(&home, "weather"));
    // An empty custom section makes other bytes of the same component.
    served.lock().unwrap().extend(b"\0\x02\x01x");
    assert_has!(refused(&home, 1, "update weather"), "nothing was approved");
    assert_eq!(inspect(&home, "weather")["sha256"], before);
    assert_has!(say(&home, "update --yes"), "Changes", "Updated");
    let after = inspect(&home, "weather");
    assert!(after["sha256"] != before && after["pinned_to"] == after["sha256"]);
    assert_eq!(granted(&home, "weather"), grants);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_download_installs_nothing() {
    let endless = || Body::from_stream(futures::stream::repeat(Ok::<_, String>(vec![0; 1 << 20])));
    let routes = Router::new()
        .route("/page.wasm", get(async || "<html>"))
        .route("/loop.wasm", get(async || Redirect::temporary("/loop.wasm")))
        .route("/endless.wasm", get(async move || endless()));
    let (home, mock) = (Home::new(), Mock::start(routes).await);
    let cases =
        [("absent", "404"), ("page", "not a WebAssembly component"), ("loop", "redirects"), ("endless", "too large")];
    for (name, reason) in cases {
        assert_has!(refused(&home, 1, &format!("install {}/{name}.wasm", mock.url)), reason);
    }
    assert_has!(refused(&home, 2, "install ftp://127.0.0.1/a.wasm"), "https://");
    assert_has!(refused(&home, 2, "install oci://127.0.0.1/Not%20One"), "REPOSITORY");
    assert!(installed_files(&home).is_empty());
}

/// As the large public registries are: a token service that takes Docker's password, and a token for each request.
async fn registry(layer_type: &str, digest: &str, blob: Vec<u8>) -> Mock {
    let descriptor = |kind| json!({"mediaType": kind, "digest": format!("sha256:{digest}"), "size": blob.len()});
    let manifest = json!({"schemaVersion": 2, "config": descriptor("application/vnd.wasm.config.v0+json"), "layers": [descriptor(layer_type)]});
    let guarded = |expected: String, body: Vec<u8>| {
        get(async move |headers: HeaderMap| match headers.get("authorization") {
            Some(given) if *given == expected => body.into_response(),
            _ => {
                let challenge = format!("Bearer realm=\"http://{}/token\"", headers["host"].to_str().unwrap());
                (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response()
            }
        })
    };
    let routes = Router::new()
        .route("/token", guarded(format!("Basic {}", STANDARD.encode("ada:hunter22")), br#"{"token": "pass"}"#.into()))
        .route("/v2/", guarded("Bearer pass".into(), Vec::new()))
        .route("/v2/tools/weather/manifests/{reference}", guarded("Bearer pass".into(), manifest.to_string().into()))
        .route("/v2/tools/weather/blobs/{digest}", guarded("Bearer pass".into(), blob));
    Mock::start(routes).await
}

/// Stores Docker's credentials for a registry, and gives the component's reference there.
fn log_in(home: &Home, registry: &Mock) -> String {
    let server = format!("127.0.0.1:{}", registry.port);
    download(
        home,
        ".docker/config.json",
        json!({"auths": {&server: {"auth": STANDARD.encode("ada:hunter22")}}}).to_string(),
    );
    format!("oci://{server}/tools/weather")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_registry_that_issues_tokens_takes_dockers_stored_password() {
    let home = Home::new();
    let mock = registry("application/wasm", &sha256(&home, &weather()), weather()).await;
    assert_has!(refused(&home, 1, &format!("install oci://127.0.0.1:{}/tools/weather:1", mock.port)), "docker login");
    assert_has!(say(&home, &format!("install {}:1 --yes", log_in(&home, &mock))), "weather:1@sha256:");
    assert_eq!(granted(&home, "weather").len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_registry_that_serves_other_bytes_than_were_named_is_refused() {
    let home = Home::new();
    let digest = sha256(&home, &weather());
    let cases = [
        ("application/wasm", weather_two(), ":1".to_owned(), "digest"),
        ("application/wasm", weather(), format!("@sha256:{digest}"), "digest"),
        ("application/vnd.oci.image.layer.v1.tar+gzip", weather(), ":1".to_owned(), "not a component"),
    ];
    for (layer_type, blob, version, reason) in cases {
        let mock = registry(layer_type, &digest, blob).await;
        assert_has!(refused(&home, 1, &format!("install {}{version}", log_in(&home, &mock))).to_lowercase(), reason);
    }
    assert!(installed_files(&home).is_empty());
}
