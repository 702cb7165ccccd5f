//! 2025-11-25 sessions. rmcp runs them; this bounds their number and ties each to the token that began it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::HeaderMap;
use parking_lot::Mutex;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use toolcrib_model::{HttpConfig, Principal};

use super::message::may_be_initialize;
use super::rejection::Rejection;
use toolcrib_model::{Gauge, Share};

/// Most clients leave without ending their session. On a full server, one this quiet gives way to a new one.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

pub struct Sessions {
    pub running: Arc<LocalSessionManager>,
    /// It may still list sessions that have ended. They are cleared when their places are needed.
    known: Mutex<HashMap<Arc<str>, Arc<Session>>>,
    taken: Gauge,
}

struct Session {
    principal: Principal,
    last_used: Mutex<Instant>,
    _place: Share,
}

/// A request or a stream that is open in a session.
pub struct SessionUse(Arc<Session>);

impl Drop for SessionUse {
    fn drop(&mut self) {
        *self.0.last_used.lock() = Instant::now();
    }
}

impl Sessions {
    pub fn new(config: &HttpConfig) -> Self {
        let mut running = LocalSessionManager::default();
        running.session_config.keep_alive = Some(config.session_timeout.0);
        // Streams are not resumed. To offer that, rmcp would keep every result of the last minute, without bound.
        running.session_config.sse_retry = None;
        running.session_config.completed_cache_ttl = Duration::ZERO;
        Self { running: Arc::new(running), known: Mutex::default(), taken: Gauge::default() }
    }

    /// Enters the session that the request names, if any. Another token's session is as good as unknown.
    pub fn enter(&self, request: &HeaderMap, principal: &Principal) -> Result<Option<SessionUse>, Rejection> {
        let session = id(request).and_then(|id| self.known.lock().get(id).cloned());
        match session {
            Some(session) if session.principal != *principal => Err(Rejection::Session),
            // rmcp answers for an id that is unknown, since protocol version 2026-07-28 ignores it.
            session => Ok(session.map(SessionUse)),
        }
    }

    /// A place for the session that this request would start, if it would.
    pub async fn reserve(&self, request: &HeaderMap, body: &[u8], limit: usize) -> Result<Option<Share>, Rejection> {
        if id(request).is_some() || !may_be_initialize(body) {
            return Ok(None);
        }
        if let Some(place) = self.taken.take_one(limit) {
            return Ok(Some(place));
        }
        let running = self.running.sessions.read().await;
        self.known.lock().retain(|id, _| running.contains_key(id));
        drop(running);
        if self.taken.take_one(limit).is_none()
            && let Some(abandoned) = self.longest_abandoned()
        {
            // Closed before it is forgotten, so that it never runs without its owner on record.
            let _ = self.running.close_session(&abandoned).await;
            self.known.lock().remove(&abandoned);
        }
        self.taken.take_one(limit).map(Some).ok_or(Rejection::Busy("sessions"))
    }

    /// Gives the place to the session that the response names, if one did start.
    pub fn register(&self, response: &HeaderMap, principal: Principal, place: Share) {
        if let Some(id) = id(response) {
            let session = Session { principal, last_used: Mutex::new(Instant::now()), _place: place };
            self.known.lock().insert(id.into(), Arc::new(session));
        }
    }

    fn longest_abandoned(&self) -> Option<Arc<str>> {
        let known = self.known.lock();
        let unused = known.iter().filter(|(_, session)| Arc::strong_count(session) == 1);
        let (last_used, id) = unused.map(|(id, session)| (*session.last_used.lock(), id)).min()?;
        (last_used.elapsed() >= ABANDONED_AFTER).then(|| Arc::clone(id))
    }
}

fn id(headers: &HeaderMap) -> Option<&str> {
    headers.get(HEADER_SESSION_ID)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn on_a_full_server_only_an_abandoned_session_gives_way() {
        let sessions = Sessions::new(&HttpConfig::default());
        let start = async || sessions.reserve(&HeaderMap::new(), br#"{"method": "initialize"}"#, 1).await;
        let (id, _transport) = sessions.running.create_session().await.unwrap();
        let named = HeaderMap::from_iter([(HEADER_SESSION_ID.parse().unwrap(), id.parse().unwrap())]);
        sessions.register(&named, Principal::Local, start().await.unwrap().unwrap());
        let age = || *sessions.known.lock()[&id].last_used.lock() -= ABANDONED_AFTER;

        let stream = sessions.enter(&named, &Principal::Local).unwrap();
        age();
        assert!(start().await.is_err(), "it has a stream open");
        drop(stream);
        assert!(start().await.is_err(), "it was in use a moment ago");
        age();
        assert!(start().await.is_ok());
        assert!(!sessions.running.has_session(&id).await.unwrap());
    }
}
