//! Starting trials through the user's own launcher line.

use super::flags::TuneFlags;
use super::search::launcher::{Launched, Launcher, Purpose};
use super::trial_report::TrialReport;
use bench::output::progress::Progress;
use itertools::Itertools;
use record::failure::{Result, Status, cause};
use record::{Loss, LossKind, Record, Row, Run, Variables, secrets};
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

/// The first launch may have to wait for a queue, or for a slow file system.
const SECONDS_FOR_THE_FIRST: f64 = 600.0;
/// Of the first launch's time, for any other.
const PATIENCE: f64 = 4.0;
const LEAST_PATIENCE_S: f64 = 5.0;
/// The exit statuses of `timeout`.
const OUT_OF_TIME: [i32; 2] = [124, 137];
const CANNOT_START: [i32; 2] = [126, 127];

pub struct Launches<'a> {
    flags: &'a TuneFlags,
    start: Instant,
    progress: Progress,
    limit_s: Option<f64>,
    pub count: usize,
}

impl<'a> Launches<'a> {
    pub fn new(flags: &'a TuneFlags) -> Self {
        Self {
            flags,
            start: Instant::now(),
            progress: Progress::new(flags.progress),
            limit_s: None,
            count: 0,
        }
    }

    /// With nothing changed. It also finds the curve's breaks, and the values of the variables in `read`.
    pub fn first(&mut self, read: &[String]) -> Launched<TrialReport> {
        self.tell("measuring the default");
        let report = self.run(&Variables::new(), read, &["--first"])?;
        let usual_s = self.seconds() - report.as_ref().map_or(0.0, |own| own.probing_s);
        self.limit_s = Some(LEAST_PATIENCE_S.max(PATIENCE * usual_s));
        Ok(report)
    }

    fn tell(&mut self, doing: &str) {
        self.count += 1;
        let left = (self.flags.time - self.seconds()).max(0.0);
        self.progress
            .show_if_visible(&format!("[launch {}] {doing}, at most {left:.0} s left", self.count));
    }

    fn command(
        &self,
        settings: &Variables,
        read: &[String],
        more: &[&str],
    ) -> Result<Vec<OsString>> {
        let program = std::env::current_exe().map_err(|error| {
            failure!("cannot find this program: {}; start it by its path", cause(&error))
        })?;
        // This reaches the ranks whatever the launcher forwards, and overrules its own --mca.
        let variables = settings.iter().map(|(name, value)| format!("{name}={value}"));
        let mut words = self.flags.launcher.clone();
        words.extend(["env".to_owned()].into_iter().chain(variables).map(Into::into));
        words.extend([program.into(), "tune-trial".into()]);
        words.extend(self.flags.for_trial().into_iter().map(Into::into));
        words.extend(read.iter().map(|name| format!("--read={name}").into()));
        words.extend(self.limit_s.map(|seconds| format!("--timeout={:.1}", seconds / 2.0).into()));
        words.extend(more.iter().map(Into::into));
        Ok(words)
    }

    fn run(&self, settings: &Variables, read: &[String], more: &[&str]) -> Launched<TrialReport> {
        let limit_s = self.limit_s.unwrap_or(SECONDS_FOR_THE_FIRST);
        let mut command = Command::new("timeout");
        command
            .args(["--foreground", "-k", "3", &format!("{limit_s:.1}")])
            .args(self.command(settings, read, more)?);
        let (status, [stdout, stderr]) = captured(&mut command)
            .map_err(|error| failure!("cannot start a trial: {error}; tune needs the program `timeout`, and room in TMPDIR"))?;
        let launcher = self.flags.launcher.iter().map(|word| word.to_string_lossy().into());
        let said = secrets::shown_message(&last_words(&stderr), &launcher.collect_vec());
        let kind = match (status, TrialReport::among(&stdout)) {
            (0, Some(report)) => return Ok(report.unapplied(settings).map_or(Ok(report), Err)),
            _ if CANNOT_START.contains(&status) && self.limit_s.is_none() => {
                fail!("{said}; give the launcher after --, as in `-- mpirun -np 2`")
            }
            _ if stderr.contains("data arrived wrong") => LossKind::WrongData,
            _ if status == Status::Stalled as i32 || OUT_OF_TIME.contains(&status) => {
                LossKind::Hung
            }
            _ => LossKind::Crashed,
        };
        let message = match (said.is_empty(), kind) {
            (false, _) => said,
            (_, LossKind::Hung) => format!("it had not ended after {limit_s:.0} s"),
            _ => format!("the launcher ended with status {status}, and no result"),
        };
        Ok(Err(Loss { kind, message }))
    }
}

/// Through files, since a rank that outlives its launcher would keep a pipe open.
fn captured(command: &mut Command) -> std::io::Result<(i32, [String; 2])> {
    let [stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?];
    let status = command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .status()?;
    let text = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok((status.code().unwrap_or(-1), [text(stdout)?, text(stderr)?]))
}

/// Our own message, or else the start of the launcher's or the library's.
fn last_words(stderr: &str) -> String {
    let ours = stderr.lines().find_map(|line| Some(line.split_once("error: ")?.1.to_owned()));
    let lines = stderr
        .lines()
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphabetic) && !line.starts_with('#'));
    ours.unwrap_or_else(|| lines.take(3).join(" "))
}

/// Only the figures, so that no other difference between launches keeps them apart.
pub fn figures_of(record: &Record) -> Record {
    let row = |row: &Row| Row { size: row.size, value: row.value, ..Row::default() };
    let run = |run: &Run| Run {
        rows: run.rows.iter().map(row).collect(),
        ..Run::new(&run.benchmark, run.unit, Default::default())
    };
    Record { runs: record.runs.iter().map(run).collect(), ..Record::default() }
}

impl Launcher for Launches<'_> {
    fn launch(&mut self, settings: &Variables, purpose: Purpose) -> Launched<Record> {
        self.tell(if purpose == Purpose::Racing {
            "trying settings"
        } else {
            "confirming the best"
        });
        let more: &[_] = if purpose == Purpose::CheckingData { &["--every-message"] } else { &[] };
        let report = self.run(settings, &settings.keys().cloned().collect_vec(), more)?;
        Ok(report.map(|report| figures_of(&report.record)))
    }

    fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }
}

impl Drop for Launches<'_> {
    fn drop(&mut self) {
        self.progress.erase();
    }
}
