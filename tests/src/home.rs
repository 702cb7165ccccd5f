//! A scratch user with a toolcrib home, and running the binary as that user.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Client, Era, binary, built, component};

/// Where any request for another machine is sent instead. Nothing listens there.
const DEAD_END: &str = "http://127.0.0.1:9";

pub struct Home {
    /// The config's first line, when the tests are run against PostgreSQL.
    store: String,
    _scratch: TempDir,
    user: PathBuf,
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Home {
    fn default() -> Self {
        Self::new()
    }
}

impl Home {
    /// All such homes share one compile cache.
    pub fn new() -> Self {
        let home = Self::with_own_cache();
        let shared =
            env::var_os("TOOLCRIB_TEST_CACHE").map_or_else(|| built::target().join("test-cache"), PathBuf::from);
        fs::create_dir_all(&shared).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(shared, home.root().join("cache")).unwrap();
        home
    }

    pub fn with_own_cache() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = Self { user: fs::canonicalize(scratch.path()).unwrap(), store: shared_store(), _scratch: scratch };
        for folder in ["components", "workspace"] {
            fs::create_dir_all(home.root().join(folder)).unwrap();
        }
        if !home.store.is_empty() {
            home.configure("");
        }
        home
    }

    /// What `~` stands for. Nothing in it is granted but the workspace.
    pub fn user(&self) -> &Path {
        &self.user
    }

    /// `~/.toolcrib`.
    pub fn root(&self) -> PathBuf {
        self.user.join(".toolcrib")
    }

    pub fn workspace(&self) -> PathBuf {
        self.root().join("workspace")
    }

    /// Replaces `config.toml`.
    pub fn configure(&self, toml: &str) -> &Self {
        self.put(&self.root().join("config.toml"), format!("{}{toml}", self.store).as_bytes());
        self
    }

    /// Drops a package of `components/` in, under its own name.
    pub fn drop_in(&self, package: &str) -> &Self {
        self.drop_in_as(package, &fs::read(component(package)).unwrap())
    }

    pub fn drop_in_as(&self, name: &str, bytes: &[u8]) -> &Self {
        self.put(&self.root().join("components").join(format!("{name}.wasm")), bytes);
        self
    }

    /// Writes a file, with its folders. A relative path starts at the workspace.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Reads a text file. A relative path starts at the workspace.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.workspace().join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// The audit trail so far.
    pub fn audit(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.root().join("data/audit.jsonl")).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The binary, with an environment as bare as a client gives it.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments).env_clear().env("HOME", &self.user).env("USERPROFILE", &self.user);
        command.envs(["PATH", "SYSTEMROOT", "PGPASSWORD"].iter().filter_map(|key| Some((key, env::var_os(key)?))));
        command.env("ALL_PROXY", DEAD_END).env("NO_PROXY", "127.0.0.1,localhost,::1");
        command.current_dir(&self.user);
        command
    }

    /// Runs a command to its end, with no terminal and no input.
    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments), "")
    }

    /// Starts `toolcrib serve`, and connects to it in the newest era.
    pub async fn serve(&self) -> Client {
        self.serve_in(Era::New).await
    }

    pub async fn serve_in(&self, era: Era) -> Client {
        Client::start(self.command(&["serve"]), era).await
    }

    /// By renaming, so that a running server never sees half of it.
    fn put(&self, path: &Path, bytes: &[u8]) {
        let staged = self.user.join("staged");
        fs::write(&staged, bytes).unwrap();
        fs::rename(staged, path).unwrap();
    }
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command need not read its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.ok();
        serde_json::from_str(&stdout).unwrap_or_else(|error| panic!("{error}:\n{stdout}"))
    }

    /// The standard error of a command that must have ended with `status`.
    #[track_caller]
    pub fn failed(self, status: i32) -> String {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self.stderr
    }
}

/// With `TOOLCRIB_TEST_STORE=HOST:PORT` and `PGPASSWORD`, each home gets a new database on that PostgreSQL server.
fn shared_store() -> String {
    static MADE: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let Ok(server) = env::var("TOOLCRIB_TEST_STORE") else { return String::new() };
    let name = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    Run::of(
        Command::new("createdb").arg(format!("--maintenance-db=postgresql://postgres@{server}/postgres")).arg(&name),
        "",
    )
    .ok();
    format!("store = 'postgresql://postgres:${{PGPASSWORD}}@{server}/{name}'\n")
}
