//! A command run on a pseudo-terminal, as a person would run it.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use crate::{PATIENCE, Run};

/// Joins a terminal of 80 columns to a pair of pipes. Rust's standard library cannot open one.
const BRIDGE: &str = "
import fcntl, os, pty, struct, sys, termios, threading
child, terminal = pty.fork()
if child == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack('4H', 50, 80, 0, 0))
    os.execv(sys.argv[1], sys.argv[1:])
def copy(source, sink):
    try:
        while data := os.read(source, 4096):
            os.write(sink, data)
    except OSError:
        pass
threading.Thread(target=copy, args=(0, terminal), daemon=True).start()
copy(terminal, 1)
os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256)
";

/// The command is hung up on when this is dropped.
pub struct Terminal {
    bridge: Child,
    output: Receiver<Vec<u8>>,
    shown: Vec<u8>,
    /// How much of `shown` has been waited for already.
    seen: usize,
}

impl Terminal {
    /// `command` comes from `Home::command`. There is no colour unless it sets `NO_COLOR` to nothing, which unsets it.
    pub fn start(command: &Command) -> Self {
        let mut bridge = Command::new("python3");
        bridge.args(["-c", BRIDGE]).arg(command.get_program()).args(command.get_args());
        bridge.env_clear().env("TERM", "xterm").env("NO_COLOR", "1").current_dir(command.get_current_dir().unwrap());
        for (name, value) in command.get_envs() {
            match value.filter(|value| !value.is_empty()) {
                Some(value) => bridge.env(name, value),
                None => bridge.env_remove(name),
            };
        }
        let mut bridge = bridge.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut pipe, (sender, output)) = (bridge.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
            }
        });
        Self { bridge, output, shown: Vec::new(), seen: 0 }
    }

    /// Waits for `text` to be shown, after whatever was last waited for.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        loop {
            if let Some(at) = self.shown[self.seen..].windows(text.len()).position(|bytes| bytes == text.as_bytes()) {
                self.seen += at + text.len();
                return self;
            }
            let more = self.output.recv_timeout(PATIENCE);
            assert!(more.is_ok(), "expected {text:?} in:\n{}", String::from_utf8_lossy(&self.shown));
            self.shown.extend(more.unwrap());
        }
    }

    /// Waits for a question, and types a line.
    #[track_caller]
    pub fn answer(&mut self, question: &str, line: &str) -> &mut Self {
        writeln!(self.expect(question).bridge.stdin.as_mut().unwrap(), "{line}").unwrap();
        self
    }

    /// Waits for the end. All that was shown, escape sequences included, is in `stdout`.
    pub fn finish(&mut self) -> Run {
        while let Ok(more) = self.output.recv_timeout(PATIENCE) {
            self.shown.extend(more);
        }
        let stdout = String::from_utf8_lossy(&self.shown).replace("\r\n", "\n");
        Run { status: self.bridge.wait().unwrap().code().unwrap_or(-1), stdout, stderr: String::new() }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.bridge.kill();
        let _ = self.bridge.wait();
    }
}
