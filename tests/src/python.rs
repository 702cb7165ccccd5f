//! Python's standard library, for sample files and servers that other software should make.

use std::process::Command;

pub fn python() -> Command {
    let mut command = Command::new(if cfg!(windows) { "python" } else { "python3" });
    command.arg("-B");
    command
}

/// The bytes that a script leaves in its variable `out`.
pub fn python_output(script: &str) -> Vec<u8> {
    let output =
        python().arg("-c").arg(format!("{script}\nimport sys\nsys.stdout.buffer.write(out)")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
