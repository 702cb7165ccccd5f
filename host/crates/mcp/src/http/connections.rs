//! Accepts connections, and bounds how many there are and how long each may be idle.

use std::io::Write;

use std::pin::pin;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use super::endpoint::{Connection, Endpoint};
use toolcrib_model::Gauge;

/// Connections past the limit that still get one answer, so that a full server passes its probes.
const MAX_SURPLUS: usize = 64;

/// How long those have to ask. Probes ask at once.
const SURPLUS_TIMEOUT: Duration = Duration::from_secs(2);

/// For any beyond those, without reading a byte.
const FULL: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// Twice what common proxies let through.
const LARGEST_HEADERS: usize = 64 << 10;

/// Closing with input unread resets a connection, and the client would lose the rejection that it was sent.
const LINGER: Duration = Duration::from_secs(2);

/// Running out of file descriptors fails every `accept` at once, until some are freed.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// Serves until `drain` fires, then closes the socket. Connections end after their current request.
pub async fn accept(socket: TcpListener, endpoint: &Endpoint, routes: Router, drain: &CancellationToken) {
    let (admitted, over) = (Gauge::default(), Gauge::default());
    while let Some(accepted) = drain.run_until_cancelled(socket.accept()).await {
        let (stream, peer, local) = match accepted.and_then(|(stream, peer)| Ok((stream.local_addr()?, stream, peer))) {
            Ok((local, stream, peer)) => (stream, peer, local),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                continue;
            }
        };
        let place = admitted.take_one(endpoint.config().http.max_connections.get() as usize);
        let connection = Connection { peer, local, surplus: place.is_none() };
        let Some(place) = place.or_else(|| over.take_one(MAX_SURPLUS)) else {
            let _ = stream.into_std().and_then(|mut stream| stream.write_all(FULL));
            continue;
        };
        let (routes, timeout, drain) = (routes.clone(), endpoint.config().http.read_timeout.0, drain.clone());
        endpoint.in_flight.spawn(async move {
            let _place = place;
            serve(stream, connection, routes, timeout, &drain).await;
        });
    }
}

async fn serve(
    mut stream: TcpStream,
    connection: Connection,
    routes: Router,
    timeout: Duration,
    drain: &CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    // Ends a connection whose client has stopped reading, or has vanished without closing it.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, timeout.as_millis() as u32);

    let (has_asked, routes) = (AtomicBool::new(false), TowerToHyperService::new(routes));
    let respond = service_fn(|mut request: http::Request<_>| {
        has_asked.store(true, Ordering::Relaxed);
        request.extensions_mut().insert(connection);
        routes.call(request)
    });
    let outcome = {
        let mut options = http1::Builder::new();
        options.timer(TokioTimer::new()).max_header_size(LARGEST_HEADERS).keep_alive(!connection.surplus);
        options.header_read_timeout(if connection.surplus { SURPLUS_TIMEOUT } else { timeout });
        let mut serving = pin!(options.serve_connection(TokioIo::new(&mut stream), respond));
        match drain.run_until_cancelled(serving.as_mut()).await {
            Some(outcome) => outcome,
            // hyper would wait for the rest of a first request's headers.
            None if !has_asked.load(Ordering::Relaxed) => return,
            None => {
                serving.as_mut().graceful_shutdown();
                serving.await
            }
        }
    };
    if !outcome.is_err_and(|error| error.is_timeout()) {
        let discard = async {
            stream.shutdown().await?;
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        };
        drain.run_until_cancelled(tokio::time::timeout(LINGER, discard)).await;
    }
}
