//! 2025-11-25 sessions. rmcp runs them; this bounds their number and ties each to the token that began it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::HeaderMap;
use parking_lot::Mutex;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use toolcrib_model::{HttpConfig, Principal, Scope};

use super::bearer::Identity;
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
    taken_by: Mutex<HashMap<Principal, Gauge>>,
}

struct Session {
    principal: Principal,
    /// Its handler was made for this scope, so a token with another needs a new session.
    scope: Option<Arc<Scope>>,
    last_used: Mutex<Instant>,
    _place: Place,
}

/// A session's place in the server, and in its principal's share of that.
pub struct Place {
    _shares: [Share; 2],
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
        Self {
            running: Arc::new(running),
            known: Mutex::default(),
            taken: Gauge::default(),
            taken_by: Mutex::default(),
        }
    }

    /// Enters the session that the request names, if any. Another token's session is as good as unknown.
    pub fn enter(
        &self,
        request: &HeaderMap,
        Identity { principal, scope, .. }: &Identity,
    ) -> Result<Option<SessionUse>, Rejection> {
        let session = id(request).and_then(|id| self.known.lock().get(id).cloned());
        match session {
            Some(session) if (&session.principal, &session.scope) != (principal, scope) => Err(Rejection::Session),
            // rmcp answers for an id that is unknown, since protocol version 2026-07-28 ignores it.
            session => Ok(session.map(SessionUse)),
        }
    }

    /// A place for the session that this request would start, if it would.
    pub async fn reserve(
        &self,
        request: &HeaderMap,
        body: &[u8],
        principal: &Principal,
        limit: usize,
    ) -> Result<Option<Place>, Rejection> {
        if id(request).is_some() || !may_be_initialize(body) {
            return Ok(None);
        }
        if let Ok(place) = self.take_place(principal, limit) {
            return Ok(Some(place));
        }
        let running = self.running.sessions.read().await;
        self.known.lock().retain(|id, _| running.contains_key(id));
        drop(running);
        if let Err(refusal) = self.take_place(principal, limit)
            && let Some(abandoned) =
                self.longest_abandoned(matches!(refusal, Rejection::TooMany(_)).then_some(principal))
        {
            // Closed before it is forgotten, so that it never runs without its owner on record.
            let _ = self.running.close_session(&abandoned).await;
            self.known.lock().remove(&abandoned);
        }
        self.take_place(principal, limit).map(Some)
    }

    /// A token may have half of the places that others leave, so that it can never take the last of several.
    fn take_place(&self, principal: &Principal, limit: usize) -> Result<Place, Rejection> {
        let mut taken_by = self.taken_by.lock();
        taken_by.retain(|_, own| own.total() > 0);
        let (own, free) = (taken_by.entry(principal.clone()).or_default(), limit.saturating_sub(self.taken.total()));
        let in_server = self.taken.take_one(limit).ok_or(Rejection::Busy("sessions"))?;
        let in_share = own.take_one(if *principal == Principal::Local { limit } else { free });
        Ok(Place { _shares: [in_server, in_share.ok_or(Rejection::TooMany("sessions"))?] })
    }

    /// Gives the place to the session that the response names, if one did start.
    pub fn register(&self, response: &HeaderMap, Identity { principal, scope, .. }: Identity, place: Place) {
        if let Some(id) = id(response) {
            let session = Session { principal, scope, last_used: Mutex::new(Instant::now()), _place: place };
            self.known.lock().insert(id.into(), Arc::new(session));
        }
    }

    /// Of one principal's sessions, or of all.
    fn longest_abandoned(&self, owner: Option<&Principal>) -> Option<Arc<str>> {
        let known = self.known.lock();
        let unused = known.iter().filter(|(_, session)| {
            Arc::strong_count(session) == 1 && owner.is_none_or(|owner| session.principal == *owner)
        });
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
        let start =
            async || sessions.reserve(&HeaderMap::new(), br#"{"method": "initialize"}"#, &Principal::Local, 1).await;
        let (id, _transport) = sessions.running.create_session().await.unwrap();
        let named = HeaderMap::from_iter([(HEADER_SESSION_ID.parse().unwrap(), id.parse().unwrap())]);
        sessions.register(&named, Identity::default(), start().await.unwrap().unwrap());
        let age = || *sessions.known.lock()[&id].last_used.lock() -= ABANDONED_AFTER;

        let stream = sessions.enter(&named, &Identity::default()).unwrap();
        age();
        assert!(start().await.is_err(), "it has a stream open");
        drop(stream);
        assert!(start().await.is_err(), "it was in use a moment ago");
        age();
        assert!(start().await.is_ok());
        assert!(!sessions.running.has_session(&id).await.unwrap());
    }
}
