//! SIGTERM.

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use toolcrib_tests::{Era, Home, Service, assert_has};

use super::{Stall, discover, initialize, session_of, status};

#[tokio::test]
async fn calls_in_flight_finish_and_new_ones_are_turned_away() {
    let home = Home::new();
    let stall = Stall::new(&home, "[http]\nshutdown_timeout = '1h'").await;
    let mut service = Service::start(&home).await;
    let (old, new) = (service.connect(Era::Old, None).await, service.connect(Era::New, None).await);
    let terminate = async {
        stall.holds(2).await;
        service.terminate();
        service.logged("stopping").await;
        assert!(discover(&service).send().await.unwrap_err().is_connect());
        stall.release();
    };
    let (old, new, ()) =
        tokio::join!(old.call(Stall::TOOL, stall.arguments()), new.call(Stall::TOOL, stall.arguments()), terminate);
    assert_has!(old.text, "released");
    assert_has!(new.text, "released");
    service.exited().await;
}

#[tokio::test]
async fn listeners_and_idle_connections_do_not_hold_up_the_exit() {
    let home = Home::new();
    home.configure("[http]\nshutdown_timeout = '1h'\nread_timeout = '1h'");
    let mut service = Service::start(&home).await;
    let mut unfinished = TcpStream::connect(&service.address).await.unwrap();
    unfinished.write_all(b"POST /mcp HT").await.unwrap();
    let session = session_of(initialize(&service).send().await.unwrap());
    let old = service.get("/mcp").header("mcp-session-id", session).header("accept", "text/event-stream");
    let new = service.request("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
    let streams = [old.send().await.unwrap(), new.send().await.unwrap()];
    assert!(streams.iter().all(|stream| stream.headers()["content-type"] == "text/event-stream"));
    assert_eq!(status(discover(&service)).await, 200);

    service.terminate();
    service.exited().await;
    assert!(!service.stderr().contains("cancelling"));
}

#[tokio::test]
async fn a_call_is_cut_short_by_the_timeout_or_by_a_second_signal() {
    for (timeout, signal_again) in [("100ms", false), ("1h", true)] {
        let home = Home::new();
        let stall = Stall::new(&home, &format!("[http]\nshutdown_timeout = '{timeout}'")).await;
        let mut service = Service::start(&home).await;
        let _call = tokio::spawn(service.call(Stall::TOOL, stall.arguments()).send());
        stall.holds(1).await;
        service.terminate();
        if signal_again {
            service.logged("stopping").await;
            service.terminate();
        }
        service.exited().await;
        assert_eq!(home.audit()[0]["outcome"], "cancelled");
    }
}

#[tokio::test]
async fn a_call_abandoned_during_the_shutdown_is_still_audited() {
    let home = Home::new();
    let stall = Stall::new(&home, "[http]\nshutdown_timeout = '1h'").await;
    let mut service = Service::start(&home).await;
    let call = tokio::spawn(service.call(Stall::TOOL, stall.arguments()).send());
    stall.holds(1).await;
    service.terminate();
    service.logged("stopping").await;
    call.abort();
    service.exited().await;
    assert_eq!(home.audit()[0]["outcome"], "cancelled");
}
