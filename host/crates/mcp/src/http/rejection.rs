//! Why a request never reached MCP.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use rmcp::model::ErrorCode;
use serde_json::json;
use toolcrib_model::{Size, Timeout};

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("The host `{0}` is not served here. The operator can add it to `allowed_hosts` under [http].")]
    Host(String),
    #[error("Pages from `{0}` may not call this server. The operator can add it to `allowed_origins` under [http].")]
    Origin(String),
    #[error("There is nothing at this path. MCP is served at {0}.")]
    Path(String),
    #[error("This server needs a token. Send the header `Authorization: Bearer TOKEN`.")]
    NoToken,
    #[error("The bearer token is wrong, or has been revoked.")]
    BadToken,
    #[error("The bearer token has expired.")]
    Expired,
    #[error("The access token is not valid: {0}.")]
    BadJwt(String),
    #[error("The access token has none of the scopes that this server accepts.")]
    NoScope,
    #[error(
        "This server does not use OAuth. It takes a token from `toolcrib token create`, in the header `Authorization: Bearer TOKEN`."
    )]
    NoOauth,
    #[error("You have too many {0} on this server. Try again shortly.")]
    TooMany(&'static str),
    #[error("The server cannot check tokens. Its log has the details.")]
    TokensUnreadable,
    #[error("The request is too large: the limit is {0}. The operator can raise `max_body` under [http].")]
    TooLarge(Size),
    #[error("{}", crate::large::TOO_MANY_VALUES)]
    TooManyValues,
    #[error("The request's body did not arrive within {0}.")]
    TooSlow(Timeout),
    #[error("The request's body is cut short or badly framed.")]
    BrokenBody,
    #[error("There is no such session. Start a new one with `initialize`.")]
    Session,
    #[error("The server is busy: it has too many {0}. Try again shortly.")]
    Busy(&'static str),
}

impl Rejection {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Host(_) => StatusCode::MISDIRECTED_REQUEST,
            Self::Origin(_) | Self::NoScope => StatusCode::FORBIDDEN,
            Self::Path(_) | Self::Session | Self::NoOauth => StatusCode::NOT_FOUND,
            Self::NoToken | Self::BadToken | Self::Expired | Self::BadJwt(_) => StatusCode::UNAUTHORIZED,
            Self::TooMany(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::TooLarge(_) | Self::TooManyValues => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow(_) => StatusCode::REQUEST_TIMEOUT,
            Self::BrokenBody => StatusCode::BAD_REQUEST,
            Self::TokensUnreadable | Self::Busy(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// The body is a JSON-RPC error, since that is what clients know how to show. `challenge` ends `WWW-Authenticate`.
    pub fn respond(self, challenge: &str) -> Response {
        let code = if self.status().is_server_error() { ErrorCode::INTERNAL_ERROR } else { ErrorCode::INVALID_REQUEST };
        let body = match self {
            // An OAuth client shows an error only in OAuth's own form.
            Self::NoOauth => json!({"error": "invalid_request", "error_description": self.to_string()}),
            _ => json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": self.to_string()}}),
        };
        let authenticate = |error| Some((WWW_AUTHENTICATE, format!(r#"Bearer realm="toolcrib"{error}{challenge}"#)));
        let advice = match self {
            Self::NoToken => authenticate(""),
            Self::BadToken | Self::Expired | Self::BadJwt(_) => authenticate(r#", error="invalid_token""#),
            Self::NoScope => authenticate(r#", error="insufficient_scope""#),
            Self::Busy(_) | Self::TooMany(_) | Self::TokensUnreadable => Some((RETRY_AFTER, "1".into())),
            _ => None,
        };
        let mut response = (self.status(), Json(body)).into_response();
        response
            .headers_mut()
            .extend(advice.and_then(|(name, value)| Some((name, HeaderValue::try_from(value).ok()?))));
        response
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        self.respond("")
    }
}
