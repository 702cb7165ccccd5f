//! One principal cannot take what the others need.

use serde_json::json;
use toolcrib_tests::{Home, Service};

use super::{Stall, discover, initialize, status, token};

#[tokio::test]
async fn a_token_gets_half_of_the_sessions_that_are_left() {
    let home = Home::new();
    home.configure("[http]\nmax_sessions = 8");
    let (greedy, other, service) = (token(&home, "greedy"), token(&home, "other"), Service::start(&home).await);
    let mut statuses = Vec::new();
    for key in [&greedy; 5].into_iter().chain([&other; 3]) {
        statuses.push(status(initialize(&service).bearer_auth(key)).await);
    }
    assert_eq!(statuses, [200, 200, 200, 200, 429, 200, 200, 429]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_slow_calls_leaves_places_for_others() {
    let home = Home::new();
    let stall = Stall::new(&home, "concurrency = 4\n[http]\nmax_requests = 6").await;
    let (greedy, other, service) = (token(&home, "greedy"), token(&home, "other"), Service::start(&home).await);
    let call = |key: &str| tokio::spawn(service.call(Stall::TOOL, stall.arguments()).bearer_auth(key).send());
    let (refused, _, mut waiting) = futures::future::select_all([&greedy; 7].map(|key| call(key))).await;
    let refused = refused.unwrap().unwrap();
    assert_eq!((refused.status().as_u16(), &refused.headers()["retry-after"]), (429, &"1".parse().unwrap()));
    stall.holds(3).await;

    let answer =
        service.call("unruly__count", json!({})).bearer_auth(&other).send().await.unwrap().text().await.unwrap();
    assert!(answer.contains(r#""result":"1""#), "{answer}");
    waiting.push(call(&other));
    stall.holds(4).await;
    stall.release();
    for call in waiting {
        assert_eq!(call.await.unwrap().unwrap().status(), 200);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_principals_long_call_runs_at_a_lower_priority_and_the_local_users_does_not() {
    for has_token in [true, false] {
        let home = Home::new();
        let stall = Stall::new(&home, "").await;
        let key = if has_token { token(&home, "someone") } else { String::new() };
        let service = Service::start(&home).await;
        let _call = tokio::spawn(service.call(Stall::TOOL, stall.arguments()).bearer_auth(key).send());
        stall.holds(1).await;

        let threads = std::fs::read_dir(format!("/proc/{}/task", service.pid())).unwrap();
        let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("stat")).ok());
        // The niceness is the 17th field after the thread's name.
        let niceness = |stat: String| stat.rsplit_once(") ").unwrap().1.split(' ').nth(16).unwrap().to_owned();
        let levels: std::collections::HashSet<_> = stats.map(niceness).collect();
        let can_go_lower = levels.iter().any(|level| level != "19");
        assert_eq!(levels.len(), if has_token && can_go_lower { 2 } else { 1 }, "{levels:?}");
    }
}

#[tokio::test]
async fn each_principal_has_its_own_rate() {
    let home = Home::new();
    home.configure("[http]\nrequests_per_second = 1");
    let (greedy, other, service) = (token(&home, "greedy"), token(&home, "other"), Service::start(&home).await);
    let burst = futures::future::join_all([&greedy; 20].map(|key| status(discover(&service).bearer_auth(key)))).await;
    assert!(burst.contains(&200) && burst.contains(&429), "{burst:?}");
    assert_eq!(status(discover(&service).bearer_auth(&other)).await, 200);
}
