//! Sends a guest's request, if its grant allows it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, RANGE};
use http::{HeaderValue, Method, Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Access, Origin, address};
use toolcrib_sandbox::Call;
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use super::secret::Scrubber;
use super::stand_in::Swap;
use super::{Net, PRIVATE_NAME, STAND_IN};
use crate::network::{NotPublic, Route};

/// Request bodies are held in the host's memory, so all of one call's together are bounded.
const MAX_UPLOADED: usize = 64 << 20;

/// One response's body, as sent. Guests bound what it decompresses to.
const LARGEST_RESPONSE: u64 = 64 << 20;

type Task<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

#[derive(Clone)]
pub struct Sender {
    call: Arc<Call>,
    ended: CancellationToken,
    uploaded: Arc<AtomicUsize>,
}

impl WasiHttpHooks for Sender {
    fn set_host_header(&mut self) -> bool {
        // The client derives it from the URL that was checked.
        false
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Task<()>,
    ) -> Task<(Response<WasiBody>, Task<()>)> {
        let sender = self.clone();
        Box::new(async move {
            let sent = sender.ended.run_until_cancelled(sender.send(request, options.unwrap_or_default())).await;
            let response = sent.ok_or(Error::ConnectionTerminated)??;
            Ok((response, Box::new(async { Ok(()) }) as Task<()>))
        })
    }
}

impl Sender {
    pub fn new(call: Arc<Call>, ended: CancellationToken) -> Self {
        Self { call, ended, uploaded: Arc::default() }
    }

    async fn send(&self, request: Request<WasiBody>, options: RequestOptions) -> Result<Response<WasiBody>, Error> {
        let (head, mut body) = request.into_parts();
        let grant: &Net = self.call.grants.get();
        let url = Url::parse(&head.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let (_, reach) = grant.check(&url).map_err(|denial| {
            self.call.denials.record(denial);
            Error::HttpRequestDenied
        })?;
        // One opens a tunnel to anywhere, and the other echoes headers by design.
        if head.method == Method::CONNECT || head.method == Method::TRACE {
            self.call.deny(Access::FORBIDDEN, &format!("send {} requests", head.method));
            return Err(Error::HttpRequestDenied);
        }

        let route = grant.network.route(&url, reach);
        if route == Route::Proxied && url.domain().is_some_and(address::is_internal_name) {
            return Err(self.deny_intranet(&url));
        }

        let mut headers = head.headers;
        headers.remove(CONTENT_LENGTH);
        let origin = Origin::of(&url);
        let unbound = |secret: String| {
            self.call.deny(STAND_IN, &format!("{secret} at {}", url.origin().ascii_serialization()));
            Error::HttpRequestDenied
        };
        let (mut swap, mut target) = (Swap::new(&grant.bindings, origin.as_ref()), url.clone());
        swap.apply(&mut target, &mut headers).map_err(unbound)?;
        for secret in grant.secrets.iter().filter(|secret| Some(&secret.origin) == origin.as_ref()) {
            headers.insert(&secret.header, secret.value.clone());
            swap.hidden.extend_from_slice(&secret.hidden);
        }
        let has_secrets = !swap.hidden.is_empty();
        if has_secrets {
            // An echo could not be recognised if it came compressed or in pieces.
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            headers.remove(RANGE);
        }

        let client = grant.network.client(route).map_err(|reason| Error::InternalError(Some(reason)))?;
        let mut request = client.request(head.method.clone(), target);
        // Some guests wait for the response to a GET without ever finishing its empty body.
        if head.method != Method::GET && head.method != Method::HEAD {
            let bytes = self.collect(&mut body).await?;
            swap.check(&String::from_utf8_lossy(&bytes)).map_err(unbound)?;
            headers.insert(CONTENT_LENGTH, bytes.len().into());
            request = request.body(bytes);
        }
        let sent = within(options.first_byte_timeout, request.headers(headers).send()).await?;
        let response = sent.map_err(|error| self.explain(&url, route, error.without_url()))?;
        if has_secrets && response.headers().get(CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
            let reason = "the server compressed its answer to a request with a secret, so it cannot be checked";
            return Err(Error::InternalError(Some(reason.into())));
        }
        Ok(relay(response, Scrubber::new(swap.hidden), options.between_bytes_timeout))
    }

    async fn collect(&self, body: &mut WasiBody) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            let chunk = frame?.into_data().unwrap_or_default();
            if self.uploaded.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() > MAX_UPLOADED {
                return Err(Error::HttpRequestBodySize(Some(MAX_UPLOADED as u64)));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    fn deny_intranet(&self, url: &Url) -> Error {
        self.call.deny(PRIVATE_NAME, url.host_str().unwrap_or_default());
        Error::DestinationIpProhibited
    }

    fn explain(&self, url: &Url, route: Route, error: reqwest::Error) -> Error {
        let (timed_out, error) = (error.is_timeout(), anyhow::Error::from(error));
        if error.chain().any(|cause| cause.is::<NotPublic>()) {
            return self.deny_intranet(url);
        }
        let cause = error.root_cause().to_string();
        let advice = advice(has_unknown_issuer(error.root_cause()), route, |name| {
            std::env::var_os(name).is_some_and(|value| !value.is_empty())
        });
        if timed_out && advice.is_empty() {
            return Error::ConnectionTimeout;
        }
        let (host, cause) = (url.host_str().unwrap_or_default(), cause.split(" (os error").next().unwrap_or_default());
        let way = if route == Route::Proxied { " through the proxy" } else { "" };
        Error::InternalError(Some(format!("the connection to {host}{way} failed: {cause}{advice}")))
    }
}

/// `io::Error` leaves what it wraps out of the chain of causes.
fn has_unknown_issuer(error: &(dyn std::error::Error + 'static)) -> bool {
    match error.downcast_ref::<std::io::Error>().and_then(|error| error.get_ref()) {
        Some(inner) => has_unknown_issuer(inner),
        None => error.downcast_ref() == Some(&rustls::Error::from(rustls::CertificateError::UnknownIssuer)),
    }
}

/// What an operator on a corporate network has most likely left out. `is_set` looks at the environment.
fn advice(unknown_issuer: bool, route: Route, is_set: impl Fn(&str) -> bool) -> &'static str {
    if unknown_issuer {
        "; if a private authority signed it, the operator can add that to `certificates` under [network] in config.toml"
    } else if route == Route::Public && ["HTTPS_PROXY", "https_proxy"].into_iter().any(is_set) {
        "; HTTPS_PROXY is not used, so if this network needs it the operator must set `proxy` under [network] in config.toml"
    } else {
        ""
    }
}

fn relay(mut response: reqwest::Response, scrubber: Scrubber, timeout: Option<Duration>) -> Response<WasiBody> {
    let (status, mut headers) = (response.status(), std::mem::take(response.headers_mut()));
    for value in headers.values_mut() {
        let mut bytes = value.as_bytes().to_vec();
        scrubber.scrub(&mut bytes);
        *value = HeaderValue::from_bytes(&bytes).expect("asterisks keep a header valid");
    }
    let frames = futures::stream::try_unfold(Some((response, scrubber, 0)), move |state| async move {
        let Some((mut response, mut scrubber, mut received)) = state else { return Ok(None) };
        loop {
            let broken = |error| format!("the response broke off: {}", anyhow::Error::from(error).root_cause());
            let chunk =
                within(timeout, response.chunk()).await?.map_err(|error| Error::InternalError(Some(broken(error))))?;
            let Some(chunk) = chunk else {
                return Ok(Some(scrubber.finish())
                    .filter(|rest| !rest.is_empty())
                    .map(|rest| (Frame::data(rest), None)));
            };
            received += chunk.len() as u64;
            if received > LARGEST_RESPONSE {
                return Err(Error::HttpResponseBodySize(Some(LARGEST_RESPONSE)));
            }
            // Wasmtime traps a guest whose blocking read keeps yielding nothing.
            let ready: Bytes = scrubber.push(chunk);
            if !ready.is_empty() {
                return Ok(Some((Frame::data(ready), Some((response, scrubber, received)))));
            }
        }
    });
    let mut relayed = Response::new(StreamBody::new(frames).boxed_unsync());
    (*relayed.status_mut(), *relayed.headers_mut()) = (status, headers);
    relayed
}

async fn within<T>(timeout: Option<Duration>, work: impl Future<Output = T>) -> Result<T, Error> {
    match timeout {
        Some(timeout) => tokio::time::timeout(timeout, work).await.map_err(|_| Error::ConnectionReadTimeout),
        None => Ok(work.await),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_in_the_environment_is_mentioned_only_where_it_could_have_helped() {
        assert!(advice(false, Route::Public, |name| name == "https_proxy").contains("`proxy`"));
        assert_eq!(advice(false, Route::Public, |_| false), "");
        assert_eq!(advice(false, Route::Private, |_| true), "");
    }
}
