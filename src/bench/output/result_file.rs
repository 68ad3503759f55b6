//! When to replace the file of `--output`. Doing so after every row would take time in the square
//! of the rows.

use crate::flags::job::OutputOptions;
use record::failure::{Failure, Result};
use record::files::OutputFile;
use record::formats::json::record_json;
use record::{Environment, Record};
use std::thread::Thread;
use std::time::{Duration, Instant, SystemTime};

/// After this long an unsaved row is saved between two sizes, and after twice that at any moment.
const PATIENCE: Duration = Duration::from_millis(400);
/// Less than the time for which another rank holds back its abort.
const PATIENCE_FOR_FIRST_FIGURE: Duration = Duration::from_millis(1500);

/// Keeps some work to a twentieth of the job's time, after a start that small results never use up.
pub struct TimeShare {
    since: Instant,
    spent: Duration,
}

impl TimeShare {
    pub fn new() -> Self {
        Self { since: Instant::now(), spent: Duration::ZERO }
    }

    pub fn has_time(&self) -> bool {
        self.spent <= Duration::from_millis(50) + self.since.elapsed() / 20
    }

    pub fn spend(&mut self, time: Duration) {
        self.spent += time;
    }
}

pub struct ResultFile {
    file: OutputFile,
    /// A pipe or device takes only the final record.
    is_stream: bool,
    time: TimeShare,
    /// When the saver's thread will write what is unsaved.
    due: Option<Instant>,
    saver: Thread,
}

impl ResultFile {
    pub fn new(file: OutputFile, saver: Thread) -> Self {
        Self { is_stream: file.is_stream(), file, time: TimeShare::new(), due: None, saver }
    }

    /// An older result must not pass for this job's. A new file waits a while for its first row,
    /// because scripts take its appearance to mean that there is one.
    pub fn begin(&mut self, record: &Record) -> Result<()> {
        if self.file.exists() {
            self.file.set_older_aside()?;
            return self.save_unless_stream(record);
        }
        self.save_within(PATIENCE_FOR_FIRST_FIGURE);
        Ok(())
    }

    /// For a record that has gained a row.
    pub fn save_soon(&mut self, record: &Record) -> Result<()> {
        let nearly_due = self.due.is_some_and(|due| due <= Instant::now() + PATIENCE);
        if nearly_due || self.time.has_time() {
            return self.save_unless_stream(record);
        }
        self.save_within(2 * PATIENCE);
        Ok(())
    }

    /// For a change that is no row, and so no reason for a new file to appear early.
    pub fn save_shortly(&mut self) {
        if self.file.exists() {
            self.save_within(Duration::ZERO);
        }
    }

    pub fn save_if_due(&mut self, record: &Record) -> Option<Instant> {
        if self.due? <= Instant::now() {
            // The main thread meets the same fault at its next save, and can report it.
            let _ = self.save(record);
        }
        self.due
    }

    pub fn save_unless_stream(&mut self, record: &Record) -> Result<()> {
        if self.is_stream { Ok(()) } else { self.save(record) }
    }

    pub fn save(&mut self, record: &Record) -> Result<()> {
        let start = Instant::now();
        self.due = None;
        let saved = save_result(&self.file, record, record_json(record).as_bytes());
        self.time.spend(start.elapsed());
        saved
    }

    fn save_within(&mut self, patience: Duration) {
        let latest = Instant::now() + patience;
        if !self.is_stream && self.due.is_none_or(|due| due > latest) {
            self.due = Some(latest);
            self.saver.unpark();
        }
    }
}

/// For any form of the `record`. Only that of a finished job does away with older results.
pub fn save_result(file: &OutputFile, record: &Record, contents: &[u8]) -> Result<()> {
    if record.is_finished() { file.replace(contents) } else { file.update(contents) }
}

/// One line for Slurm's `--exclude`, or none.
pub fn save_exclude_list(file: &OutputFile, record: &Record) -> Result<()> {
    let list = record.scan.as_ref().and_then(|scan| scan.exclude.as_ref());
    save_result(file, record, list.map_or(String::new(), |own| format!("{own}\n")).as_bytes())
}

/// For a job that hung or crashed before it began to measure.
pub fn save_failed_start(options: &OutputOptions, failure: &Failure) -> Result<()> {
    let record = Record::ended_early(Environment::of_this_process(SystemTime::now()), failure);
    for (path, contents) in
        [(&options.file, record_json(&record)), (&options.exclude_file, String::new())]
    {
        let Some(path) = path else { continue };
        let mut file = OutputFile::check(path)?;
        file.set_older_aside()?;
        file.update(contents.as_bytes())?;
    }
    Ok(())
}
