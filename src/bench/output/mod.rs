//! The sink of a job: on rank 0 it keeps the record, and prints, saves and draws it.

pub mod exporters;
mod osu_extras;
mod picture;
mod plot;
pub mod progress;
mod recorder;
mod repeats;
mod result_file;
pub mod style;
mod table;
pub mod wide;

pub use result_file::save_exclude_list;

use crate::events::{Event, Sink};
use crate::flags::job::OutputOptions;
use exporters::Show;
use record::failure::{Failure, FailureCode, Result};
use record::{Environment, Record, Verdict, files};
use recorder::Recorder;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// Does nothing until it is opened. Clones are for the threads that may have to end the job.
#[derive(Clone, Default)]
pub struct Output {
    recorder: Arc<Mutex<Option<Recorder>>>,
    /// Where the first failure goes, if it comes before any measurement and is no refusal.
    for_failed_start: Arc<Mutex<Option<OutputOptions>>>,
}

impl Output {
    pub fn new(for_failed_start: Option<OutputOptions>) -> Self {
        Self { for_failed_start: Arc::new(for_failed_start.into()), ..Self::default() }
    }

    /// Starts the record, and fails now if it could not be saved later.
    pub fn open(&self, environment: Environment, options: OutputOptions, show: Show) -> Result<()> {
        let recorder =
            Recorder::new(Record::new(environment), options, show, || self.start_saver())?;
        *self.recorder.lock().unwrap_or_else(PoisonError::into_inner) = Some(recorder);
        Ok(())
    }

    /// For what a command concludes from its measurements.
    pub fn update(&self, change: impl FnOnce(&mut Record)) {
        self.with(|recorder| change(&mut recorder.record));
    }

    /// The same for a change that the file should soon have.
    pub fn keep(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        self.update(change);
        self.with(Recorder::keep).unwrap_or(Ok(()))
    }

    /// For a command that has lines of its own while it runs.
    pub fn print(&self, text: &str) -> Result<()> {
        self.with(|recorder| recorder.progress.erase());
        files::print(text)
    }

    /// In the place of the progress line.
    pub fn show(&self, line: &str) {
        self.with(|recorder| recorder.progress.show(line));
    }

    /// Hands over the whole record, and gives its verdict.
    pub fn finish(&self) -> Result<Option<Verdict>> {
        self.with(Recorder::finish).unwrap_or(Ok(None))
    }

    fn with<T>(&self, action: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
        self.recorder.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(action)
    }

    fn fail_to_start(&self, failure: &Failure) -> Result<()> {
        let files = self.for_failed_start.lock().unwrap_or_else(PoisonError::into_inner).take();
        let files = files.filter(|_| failure.code != FailureCode::CouldNotRun);
        files.map_or(Ok(()), |files| result_file::save_failed_start(&files, failure))
    }

    /// Saves what is due while the main thread is in a long measurement, or stuck.
    fn start_saver(&self) -> thread::Thread {
        let output = self.clone();
        let saver = thread::spawn(move || {
            loop {
                match output.with(Recorder::save_if_due).flatten() {
                    Some(due) => {
                        thread::park_timeout(due.saturating_duration_since(Instant::now()))
                    }
                    None => thread::park(),
                }
            }
        });
        saver.thread().clone()
    }
}

impl Sink for Output {
    fn emit(&mut self, event: Event) -> Result<()> {
        if !matches!(event, Event::Failure(_) | Event::Waiting(_)) {
            return self.with(|recorder| recorder.take(event)).unwrap_or(Ok(()));
        }
        // The thread that failed may hold the lock for good; the file then stays as last saved.
        for _ in 0..100 {
            if let Ok(mut recorder) = self.recorder.try_lock() {
                if let Event::Failure(failure) = event
                    && !recorder.as_ref().is_some_and(Recorder::has_begun)
                {
                    self.fail_to_start(failure)?;
                }
                return recorder.as_mut().map_or(Ok(()), |recorder| recorder.take(event));
            }
            thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}
