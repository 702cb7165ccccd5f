//! A server spoken to line by line, for messages that no client library would send.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::PATIENCE;

pub struct Raw {
    pub server: Child,
    /// Take it to end the input.
    pub input: Option<ChildStdin>,
    output: Lines<BufReader<ChildStdout>>,
}

impl Raw {
    /// Starts the server, and says nothing.
    pub fn spawn(server: std::process::Command) -> Self {
        let mut command = Command::from(server);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        Self { input: server.stdin.take(), output: BufReader::new(server.stdout.take().unwrap()).lines(), server }
    }

    /// Starts the server, and makes the old era's handshake.
    pub async fn start(server: std::process::Command) -> Self {
        Self::start_as(server, "raw").await
    }

    /// The same, as a client of this name.
    pub async fn start_as(server: std::process::Command, name: &str) -> Self {
        let mut raw = Self::spawn(server);
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}});
        raw.send(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).await;
        assert_eq!(raw.next().await.unwrap()["result"]["serverInfo"]["name"], "toolcrib");
        raw.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
        raw
    }

    pub async fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(bytes.as_ref()).await.unwrap();
    }

    pub async fn send(&mut self, message: Value) {
        self.write(format!("{message}\n")).await;
    }

    /// Sends a call, and does not wait for the reply.
    pub async fn call(&mut self, id: u64, tool: &str, arguments: Value) {
        let params = json!({"name": tool, "arguments": arguments});
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})).await;
    }

    /// The next message, or `None` once the server has closed its output.
    pub async fn next(&mut self) -> Option<Value> {
        let line =
            tokio::time::timeout(PATIENCE, self.output.next_line()).await.expect("the server speaks").unwrap()?;
        Some(serde_json::from_str(&line).unwrap_or_else(|_| panic!("the server wrote a line that is not JSON: {line}")))
    }
}
