//! What a command did, and assertions on it.

use serde_json::Value;

pub struct Outcome {
    pub(super) script: String,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    /// The hypervisor took a good part of this machine's time meanwhile, by the kernel's count.
    pub had_steal: bool,
}

/// What a job rightly says of a machine that paused or slowed it. No test can rule that out, and the
/// kernel's count of steal misses a neighbour's load on the memory.
const OF_LOST_TIME: [&str; 2] = ["# warning[busy-cpu]: ", "# warning[stalls]: "];

pub fn is_about_lost_time(line: &str) -> bool {
    OF_LOST_TIME.iter().any(|start| line.starts_with(start))
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { script, status, stdout, stderr, .. } = self;
        write!(f, "`{script}` exited with {status}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self}");
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// The lines on stderr, but for those about time that the machine took.
    pub fn messages(&self) -> Vec<&str> {
        self.stderr.lines().filter(|line| !is_about_lost_time(line)).collect()
    }

    /// Succeeded with no message.
    #[track_caller]
    pub fn healthy(self) -> Self {
        assert!(self.messages().is_empty(), "{self}");
        self.ok()
    }

    /// The machine took time from the job, by the kernel's count or by the job's own warning.
    pub fn was_disturbed(&self) -> bool {
        self.had_steal || self.stdout.lines().chain(self.stderr.lines()).any(is_about_lost_time)
    }

    /// Its summary has no warning and ends in this word.
    #[track_caller]
    pub fn passes_as(self, word: &str) -> Self {
        assert!(!self.stdout.contains("# warning["), "{self}");
        self.prints(&[&format!("Verdict: {word}")]).ok()
    }

    /// Gave this warning, with all of `parts`, in its summary or on stderr.
    #[track_caller]
    pub fn finds(self, code: &str, parts: &[&str]) -> Self {
        let start = format!("# warning[{code}]: ");
        let mut lines = self.stdout.lines().chain(self.stderr.lines());
        let warning = lines.find(|line| line.starts_with(&start));
        assert!(warning.is_some_and(|line| parts.iter().all(|part| line.contains(part))), "{self}");
        self
    }

    /// Ended with this status and exactly one message, which has a fix and all of `parts`.
    #[track_caller]
    pub fn ends_with(self, status: i32, parts: &[&str]) -> Self {
        let errors: Vec<_> = self.stderr.lines().filter(|l| l.starts_with("error: ")).collect();
        assert_eq!(errors.len(), 1, "{self}");
        for part in parts.iter().chain(&["; "]) {
            assert!(errors[0].contains(part), "no '{part}' in the message: {self}");
        }
        assert!(!self.stderr.contains("panicked"), "{self}");
        self.exits(status)
    }

    #[track_caller]
    pub fn fails(self, parts: &[&str]) -> Self {
        self.ends_with(1, parts)
    }

    /// Gave this warning once, in words that OSU's parsers pass over.
    #[track_caller]
    pub fn warns(self, code: &str) -> Self {
        let start = format!("# warning[{code}]: ");
        let warnings: Vec<_> =
            self.stderr.lines().filter(|line| line.starts_with(&start)).collect();
        assert!(warnings.len() == 1 && warnings[0].contains("; "), "{self}");
        let bait = regex::Regex::new(r"\d\s+\d|MB/s|4194304|(?i)\berror|256\s").unwrap();
        assert!(!bait.is_match(&warnings[0][start.len()..]), "{self}");
        self
    }

    /// Failed before printing anything.
    #[track_caller]
    pub fn refused(self, parts: &[&str]) {
        assert_eq!(self.stdout, "", "{self}");
        self.fails(parts);
    }

    #[track_caller]
    pub fn prints(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.stdout.contains(part), "no '{part}' on stdout: {self}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    /// The size and first value of each line of a table.
    pub fn rows(&self) -> Vec<(u64, f64)> {
        let row = |line: &str| {
            let mut words = line.split_whitespace();
            Some((words.next()?.parse().ok()?, words.next()?.parse().ok()?))
        };
        self.stdout.lines().filter_map(row).collect()
    }

    pub fn sizes(&self) -> Vec<u64> {
        self.rows().iter().map(|row| row.0).collect()
    }

    pub fn header(&self) -> Vec<&str> {
        self.stdout.lines().take_while(|line| line.is_empty() || line.starts_with('#')).collect()
    }
}
