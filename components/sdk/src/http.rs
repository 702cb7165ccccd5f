//! HTTP requests, over `wasi:http`. Needs a `net` grant for the origin.
//!
//! The host follows no redirects and decompresses nothing, so that every hop is checked.

use std::io::{self, Read};
use std::time::Duration;

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingBody, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme,
};
use wasip2::io::streams::{InputStream, StreamError};

/// Why there is no response.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// The operator has not granted this destination. If the tool then fails,
    /// the host adds the missing grant to its message.
    Denied,
    /// The server took too long.
    TimedOut,
    /// A bad URL or header, or a network failure.
    Failed(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Denied => "the request was denied",
            Self::TimedOut => "the server did not answer in time",
            Self::Failed(reason) => reason,
        })
    }
}

impl std::error::Error for Error {}

impl From<ErrorCode> for Error {
    fn from(code: ErrorCode) -> Self {
        use ErrorCode as Code;
        match code {
            Code::HttpRequestDenied | Code::DestinationIpProhibited => Self::Denied,
            Code::ConnectionTimeout | Code::ConnectionReadTimeout | Code::HttpResponseTimeout => Self::TimedOut,
            Code::HttpResponseBodySize(_) => Self::Failed("the response is too large".into()),
            Code::InternalError(Some(reason)) => Self::Failed(reason),
            other => Self::Failed(format!("{other:?}")),
        }
    }
}

/// A request being built.
#[must_use]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
    timeout: Option<Duration>,
}

/// Starts a GET request. `url` must already be percent-encoded: see [`encode`].
pub fn get(url: &str) -> Request {
    request("GET", url)
}

/// Starts a POST request.
pub fn post(url: &str) -> Request {
    request("POST", url)
}

/// Starts a request with any method.
pub fn request(method: &str, url: &str) -> Request {
    Request { method: method.into(), url: url.into(), headers: Vec::new(), body: Vec::new(), timeout: None }
}

/// Percent-encodes a query value or a path segment.
pub fn encode(text: &str) -> String {
    let encode_byte = |byte: u8| match byte {
        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode_byte).collect()
}

impl Request {
    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Gives up when the response, or the next piece of its body, takes this long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Sends the request and waits for the response's headers.
    pub fn send(self) -> Result<Response, Error> {
        let request =
            self.outgoing().ok_or_else(|| Error::Failed(format!("{} is not a valid HTTP request", self.url)))?;
        let body = request.body().expect("a new request has a body");
        let pending = outgoing_handler::handle(request, self.timeout.map(options))?;
        // A failed write means that the request failed, and the response says why.
        if let Ok(mut stream) = body.write() {
            let _ = io::Write::write_all(&mut stream, &self.body);
        }
        let _ = OutgoingBody::finish(body, None);

        pending.subscribe().block();
        let response = pending.get().expect("it is ready").expect("it is taken once")?;
        let headers = response.headers().entries().into_iter();
        let headers = headers.map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned())).collect();
        let body = response.consume().expect("it is consumed once");
        let stream = body.stream().expect("it is taken once");
        Ok(Response { status: response.status(), headers, stream, _body: body })
    }

    fn outgoing(&self) -> Option<OutgoingRequest> {
        let (scheme, authority, path) = split_url(&self.url)?;
        let headers = Fields::from_list(&self.headers).ok()?;
        if !self.body.is_empty() {
            headers.set("content-length", &[self.body.len().to_string().into()]).ok()?;
        }
        let request = OutgoingRequest::new(headers);
        request.set_method(&Method::Other(self.method.clone())).ok()?;
        request.set_scheme(Some(&scheme)).ok()?;
        request.set_authority(Some(authority)).ok()?;
        request.set_path_with_query(Some(&path)).ok()?;
        Some(request)
    }
}

fn options(timeout: Duration) -> RequestOptions {
    let nanoseconds = Some(timeout.as_nanos().try_into().unwrap_or(u64::MAX));
    let options = RequestOptions::new();
    // These fail only on a host that has no timeouts, where the call's deadline still applies.
    let _ = options.set_first_byte_timeout(nanoseconds);
    let _ = options.set_between_bytes_timeout(nanoseconds);
    options
}

fn split_url(url: &str) -> Option<(Scheme, &str, String)> {
    let (scheme, rest) = url.split('#').next()?.split_once("://")?;
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "http" => Scheme::Http,
        "https" => Scheme::Https,
        _ => return None,
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    Some((scheme, authority, if path.starts_with('/') { path.into() } else { format!("/{path}") }))
}

/// A response. Read its body through [`Read`], [`Response::text`] or [`Response::json`].
pub struct Response {
    /// The HTTP status code.
    pub status: u16,
    /// The headers, with lower-case names.
    pub headers: Vec<(String, String)>,
    // The stream is a child of the body, so it must be dropped first.
    stream: InputStream,
    _body: IncomingBody,
}

impl Response {
    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The whole body as UTF-8 text.
    pub fn text(mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The whole body as JSON.
    pub fn json<T: serde::de::DeserializeOwned>(self) -> io::Result<T> {
        Ok(serde_json::from_str(&self.text()?)?)
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            match self.stream.blocking_read(buffer.len() as u64) {
                Ok(bytes) if bytes.is_empty() => {}
                Ok(bytes) => {
                    buffer[..bytes.len()].copy_from_slice(&bytes);
                    return Ok(bytes.len());
                }
                Err(StreamError::Closed) => break,
                Err(StreamError::LastOperationFailed(error)) => {
                    let code = wasip2::http::types::http_error_code(&error);
                    return Err(io::Error::other(code.map_or(Error::Failed(error.to_debug_string()), Error::from)));
                }
            }
        }
        Ok(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_split_into_authority_and_path() {
        let split = |url| split_url(url).map(|(_, authority, path)| (authority, path));
        assert_eq!(split("https://a.test:8/b?c=d#e"), Some(("a.test:8", "/b?c=d".into())));
        assert_eq!(split("HTTP://a.test?q"), Some(("a.test", "/?q".into())));
        assert_eq!(split("file:///etc/passwd"), None);
    }

    #[test]
    fn reserved_and_non_ascii_bytes_are_encoded() {
        assert_eq!(encode("a b&é~"), "a%20b%26%C3%A9~");
    }
}
