//! What passes between a server and the client, and what is said when something cannot work.

use serde_json::json;
use toolcrib_tests::{Era, Raw, assert_has};

use super::{RUN, code, scripted};
use crate::protocol::session::Session;

#[tokio::test]
async fn resources_and_prompts_come_from_the_instance_that_tools_use() {
    let home = scripted(&[]);
    let mut raw = Raw::start(home.command(&["serve"])).await;
    raw.call(1, RUN, code("state.word = 'kept'")).await;
    raw.next().await;
    raw.send(json!({"jsonrpc": "2.0", "id": 2, "method": "resources/read", "params": {"uri": "scripted://state"}}))
        .await;
    assert_eq!(raw.next().await.unwrap()["result"]["contents"][0]["text"], r#"{"word":"kept"}"#);
    let params = json!({"name": "scripted__greet", "arguments": {"who": "Ada"}});
    raw.send(json!({"jsonrpc": "2.0", "id": 3, "method": "prompts/get", "params": params})).await;
    assert_eq!(raw.next().await.unwrap()["result"]["messages"][0]["content"]["text"], "Greet Ada");
}

#[tokio::test]
async fn progress_logs_and_questions_reach_the_client_once_granted() {
    let home = scripted(&[]);
    let script = code(
        "send({method: 'notifications/progress', params: {progressToken: 1, progress: 1, total: 2}});
         send({method: 'notifications/message', params: {level: 'error', data: 'halfway'}});
         state.runs = (state.runs ?? 0) + 1;
         const requestedSchema = {type: 'object', properties: {name: {type: 'string'}}};
         const { content } = await ask('elicitation/create', {message: 'Who?', requestedSchema});
         return `${content.name} ${state.runs}`",
    );
    let refused = Session::open(&home, Era::Old).await;
    assert_has!(refused.client.error(RUN, script.clone()).await, "toolcrib grant scripted --client input");
    assert!(refused.heard("input").is_empty());

    home.run(&["grant", "scripted", "--client", "input"]).ok();
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        assert_eq!(session.client.call(RUN, script.clone()).await.text, "Ada 1", "the tool's code runs once");
        assert_eq!(session.heard("input")[0]["message"], "Who?");
    }

    let mut raw = Raw::start(home.command(&["serve"])).await;
    raw.send(json!({"jsonrpc": "2.0", "id": 1, "method": "logging/setLevel", "params": {"level": "info"}})).await;
    let params = json!({"name": RUN, "arguments": script, "_meta": {"progressToken": "p"}});
    raw.send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params})).await;
    let mut heard = String::new();
    while let Some(message) = raw.next().await.filter(|message| message["id"] != 2) {
        heard += &message.to_string();
    }
    assert_has!(heard, r#""progressToken":"p""#, "halfway");
}

#[tokio::test]
async fn a_swallowed_denial_still_names_its_grant() {
    let home = scripted(&[]);
    let client = home.serve().await;
    let reply = client.call(RUN, code("return fetch('http://127.0.0.1:9/').catch(() => 'no results')")).await;
    assert_has!(reply.text, "no results", "toolcrib grant scripted --net http://127.0.0.1:9");
    let probe = "try { require('absent') } catch {} return require('fs').existsSync('/package.json')";
    assert_eq!(client.call(RUN, code(probe)).await.text, "false");
    let exists = |path: &str| code(&format!("return require('fs').existsSync('{path}')"));
    assert_eq!(client.call(RUN, exists("/etc/ssl/cert.pem")).await.text, "false");
    assert_has!(client.call(RUN, exists("/etc/ssl/other.pem")).await.text, "--read /etc/ssl");
}

#[tokio::test]
async fn what_no_sandbox_can_do_is_said_in_plain_words() {
    let home = scripted(&[]);
    let client = home.serve().await;
    let failing = |start: &str| format!("await new Promise((done) => {start}.on('error', done))");
    for (script, words) in [
        (failing("require('child_process').spawn('git', ['status'])"), "run another program (git)"),
        (failing("require('net').connect(9, '127.0.0.1')"), "raw network connection"),
        (failing("require('tls').connect(9, '127.0.0.1')"), "raw network connection"),
        (failing("require('http').createServer().listen(0, '127.0.0.1')"), "listen on a network port"),
        ("try { require('./quick.node') } catch {}".into(), "native add-on quick.node"),
        ("try { new (require('worker_threads').Worker)('a.js') } catch {}".into(), "start a thread"),
    ] {
        assert_has!(client.call(RUN, code(&script)).await.text, words, "cannot work in toolcrib's sandbox");
    }
}
