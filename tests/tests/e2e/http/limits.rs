//! Bounds on bodies, connections, sessions and calls.

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use toolcrib_tests::{Home, PATIENCE, Service, assert_has, eventually};

use super::{Stall, discover, in_session, initialize, refused, session_of, status};

const HEAD: &str = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n";

async fn serve(settings: &str) -> (Home, Service) {
    let home = Home::new();
    let service = Service::start(home.configure(&format!("[http]\n{settings}"))).await;
    (home, service)
}

/// Sends these bytes and no more, and returns all that the server says before it closes the connection.
async fn exchange(service: &Service, bytes: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(&service.address).await.unwrap(), String::new());
    stream.write_all(bytes.as_bytes()).await.unwrap();
    tokio::time::timeout(PATIENCE, stream.read_to_string(&mut answer)).await.expect("the server closes it").unwrap();
    answer
}

#[tokio::test]
async fn a_large_body_gets_413_however_it_is_framed() {
    let (_home, service) = serve("max_body = '8KiB'").await;
    let padded = |bytes| service.request("server/discover", json!({"_meta": {"padding": "x".repeat(bytes)}}));
    assert_eq!(status(padded(7000)).await, 200);
    assert_has!(refused(padded(9000), 413).await, "8 KiB", "max_body");
    assert_has!(refused(padded(3 << 20), 413).await, "8 KiB");

    assert_has!(exchange(&service, &format!("{HEAD}content-length: 99999999999\r\n\r\n")).await, " 413 ");
    let chunks = format!("1000\r\n{}\r\n", "x".repeat(0x1000)).repeat(3);
    assert_has!(exchange(&service, &format!("{HEAD}transfer-encoding: chunked\r\n\r\n{chunks}")).await, " 413 ");
    assert_has!(exchange(&service, &format!("{HEAD}x-padding: {}\r\n\r\n", "x".repeat(70_000))).await, " 431 ");
}

#[tokio::test]
async fn a_client_that_dawdles_is_dropped() {
    let (_home, service) = serve("read_timeout = '300ms'").await;
    assert_eq!(exchange(&service, "").await, "");
    assert_eq!(exchange(&service, HEAD).await, "");
    // On a slow machine, even these may be too late with their headers.
    let half_a_body = format!("{HEAD}content-length: 9\r\n\r\n{{");
    eventually("half a body gets 408", async || exchange(&service, &half_a_body).await.contains(" 408 ")).await;
    eventually("a prompt client is served", async || {
        discover(&service).send().await.is_ok_and(|got| got.status() == 200)
    })
    .await;
}

#[tokio::test]
async fn a_server_with_no_connection_to_spare_refuses_but_passes_its_probes() {
    let (_home, service) = serve("max_connections = 2\nread_timeout = '1h'").await;
    let idle =
        [TcpStream::connect(&service.address).await.unwrap(), TcpStream::connect(&service.address).await.unwrap()];
    let response = discover(&service).send().await.unwrap();
    assert_eq!(response.status(), 503);
    assert_eq!(response.headers()["retry-after"], "1");
    assert_has!(response.text().await.unwrap(), "too many connections");
    assert_eq!(status(service.get("/health/liveness")).await, 200);

    drop(idle);
    eventually("there is room again", async || status(discover(&service)).await == 200).await;
}

#[tokio::test]
async fn sessions_are_counted_and_the_new_era_needs_none() {
    let (_home, service) = serve("max_sessions = 2").await;
    let attempts = futures::future::try_join_all((0..6).map(|_| initialize(&service).send())).await.unwrap();
    let sessions: Vec<_> = attempts.into_iter().filter(|response| response.status() != 503).map(session_of).collect();
    assert_eq!(sessions.len(), 2);
    assert_has!(refused(initialize(&service), 503).await, "too many sessions");
    assert_eq!(status(discover(&service)).await, 200);

    let ended = service.http.delete(&service.url).header("mcp-session-id", &sessions[0]).send().await.unwrap();
    assert_eq!(ended.status(), 200);
    assert_eq!(status(initialize(&service)).await, 200);
    assert_eq!(status(in_session(&service, &sessions[0], "ping", json!({}))).await, 404);
    assert_eq!(status(in_session(&service, &sessions[1], "ping", json!({}))).await, 200);
}

#[tokio::test]
async fn an_idle_session_expires_and_frees_its_place() {
    let (_home, service) = serve("max_sessions = 1\nsession_timeout = '100ms'").await;
    let session = session_of(initialize(&service).send().await.unwrap());
    eventually("another can start", async || status(initialize(&service)).await == 200).await;
    assert_eq!(status(in_session(&service, &session, "ping", json!({}))).await, 404);
}

#[tokio::test]
async fn a_call_past_the_queue_is_refused_while_the_others_run() {
    let home = Home::new();
    let stall = Stall::new(&home, "concurrency = 1\nqueue = 0").await;
    let service = Service::start(&home).await;
    let running = tokio::spawn(service.call(Stall::TOOL, stall.arguments()).send());
    stall.holds(1).await;

    let turned_away: Value = service.call(Stall::TOOL, stall.arguments()).send().await.unwrap().json().await.unwrap();
    assert_eq!(turned_away["result"]["isError"], true);
    assert_has!(turned_away.to_string(), "busy");
    stall.release();
    assert_has!(running.await.unwrap().unwrap().text().await.unwrap(), "released");
}

#[tokio::test]
async fn a_call_is_cancelled_when_its_client_goes_away_and_no_other_is() {
    let home = Home::new();
    let stall = Stall::new(&home, "concurrency = 3").await;
    let service = Service::start(&home).await;
    let session = session_of(initialize(&service).send().await.unwrap());
    let old =
        in_session(&service, &session, "tools/call", json!({"name": Stall::TOOL, "arguments": stall.arguments()}));
    let new = || service.call(Stall::TOOL, stall.arguments());
    let [old, new, staying] =
        [old, new(), new()].map(|call| tokio::spawn(async { call.send().await.unwrap().text().await.unwrap() }));
    stall.holds(3).await;

    old.abort();
    new.abort();
    eventually("both calls end", async || home.audit().len() == 2).await;
    stall.release();
    assert_has!(staying.await.unwrap(), "released");
    let outcomes: Vec<_> = home.audit().iter().map(|record| record["outcome"].clone()).collect();
    assert_eq!(outcomes, ["cancelled", "cancelled", "ok"]);
    assert_eq!(status(in_session(&service, &session, "ping", json!({}))).await, 200);
    assert!(!service.stderr().contains("ERROR"), "a client leaving is no error");
}
