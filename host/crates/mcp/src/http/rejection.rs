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
            Self::Origin(_) => StatusCode::FORBIDDEN,
            Self::Path(_) | Self::Session => StatusCode::NOT_FOUND,
            Self::NoToken | Self::BadToken => StatusCode::UNAUTHORIZED,
            Self::TooLarge(_) | Self::TooManyValues => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow(_) => StatusCode::REQUEST_TIMEOUT,
            Self::BrokenBody => StatusCode::BAD_REQUEST,
            Self::TokensUnreadable | Self::Busy(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl IntoResponse for Rejection {
    /// The body is a JSON-RPC error, since that is what clients know how to show.
    fn into_response(self) -> Response {
        let code = if self.status().is_server_error() { ErrorCode::INTERNAL_ERROR } else { ErrorCode::INVALID_REQUEST };
        let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": self.to_string()}});
        let advice = match self {
            Self::NoToken => Some((WWW_AUTHENTICATE, r#"Bearer realm="toolcrib""#)),
            Self::BadToken => Some((WWW_AUTHENTICATE, r#"Bearer realm="toolcrib", error="invalid_token""#)),
            Self::Busy(_) => Some((RETRY_AFTER, "1")),
            _ => None,
        };
        let mut response = (self.status(), Json(error)).into_response();
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
