//! A message from a process that a library may end without warning.

use std::io::Write;
use std::process::{Child, Command, Stdio};

/// Prints its line to stderr if this process ends before the value is dropped.
pub struct ExitNotice(Child);

impl ExitNotice {
    pub fn new(line: &str) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"read -r _ || printf '%s\n' "$0" >&2"#, line]).stdin(Stdio::piped());
        shell.spawn().ok().map(Self)
    }
}

impl Drop for ExitNotice {
    fn drop(&mut self) {
        // A shell that is already gone has nothing left to say.
        let _ = self.0.stdin.as_mut().map(|pipe| pipe.write_all(b"\n"));
        let _ = self.0.wait();
    }
}
