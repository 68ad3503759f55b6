//! The record as it grows from events, and who is told of each change.

use super::exporters::{Exporter, Show};
use super::progress::Progress;
use super::repeats::Repeats;
use super::result_file::{ResultFile, TimeShare, save_exclude_list, save_result};
use crate::events::Event;
use crate::flags::job::OutputOptions;
use itertools::Itertools;
use record::failure::{Failure, FailureCode, Result, tell};
use record::files::{self, OutputFile};
use record::formats::Format;
use record::{Ends, Finding, JobFailure, Record, Row, Run, Scan, Verdict, verdict};
use std::thread::Thread;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// A failure now is a refusal, and leaves an older file alone.
    SettingUp,
    Refused,
    Measuring,
    /// The last of the output has been printed.
    Closed,
}

pub struct Recorder {
    pub record: Record,
    options: OutputOptions,
    phase: Phase,
    exporter: Exporter,
    pub progress: Progress,
    file: Option<ResultFile>,
    picture: Option<OutputFile>,
    exclude_file: Option<OutputFile>,
    scan_copies: TimeShare,
    repeats: Repeats,
}

impl Recorder {
    /// `start_saver` gives a thread that calls `save_if_due` when it is woken.
    pub fn new(
        record: Record,
        options: OutputOptions,
        show: Show,
        start_saver: impl FnOnce() -> Thread,
    ) -> Result<Self> {
        let file = options.file.as_deref().map(OutputFile::check).transpose()?;
        Ok(Self {
            record: Record { incomplete: true, ..record },
            phase: Phase::SettingUp,
            exporter: Exporter { style: options.style, show },
            progress: Progress::new(options.progress),
            picture: options.picture.as_deref().map(OutputFile::check).transpose()?,
            exclude_file: options.exclude_file.as_deref().map(OutputFile::check).transpose()?,
            file: file.map(|file| ResultFile::new(file, start_saver())),
            scan_copies: TimeShare::new(),
            repeats: Repeats::default(),
            options,
        })
    }

    pub fn take(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Finding(finding) => return self.add_finding(finding),
            Event::Failure(failure) => return self.fail(failure),
            _ if matches!(self.phase, Phase::Refused | Phase::Closed) => {}
            Event::Steps(count) => self.progress.begin(count),
            Event::Step(step) => {
                self.begin_measuring()?;
                self.progress.step(step);
            }
            Event::RunStarted(run) => return self.begin_run(run.clone()),
            Event::Row(row) => return self.add_row(row),
            Event::RunFinished(run) => {
                *self.record.runs.last_mut().expect("a run has begun") = run.clone()
            }
            Event::Waiting(doing) => self.note_waiting(doing),
            Event::ScanRound { scan, pairs } => return self.keep_scan(scan, pairs),
            Event::DeadPairs(pairs) => return self.keep_dead_pairs(pairs),
        }
        Ok(())
    }

    /// A job that is killed, or aborted by another rank, has no chance to say so afterwards.
    fn begin_measuring(&mut self) -> Result<()> {
        if self.phase != Phase::SettingUp {
            return Ok(());
        }
        self.phase = Phase::Measuring;
        self.record.failure = Some(unfinished("had not ended"));
        self.judge();
        self.picture
            .iter_mut()
            .chain(&mut self.exclude_file)
            .try_for_each(OutputFile::set_older_aside)?;
        self.file.as_mut().map_or(Ok(()), |file| file.begin(&self.record))
    }

    pub fn has_begun(&self) -> bool {
        matches!(self.phase, Phase::Measuring | Phase::Closed)
    }

    /// If another rank has died, this is the last that the file will hear of the job.
    fn note_waiting(&mut self, doing: &str) {
        let Some(failure) = self.record.failure.as_mut().filter(|_| self.record.scan.is_none())
        else {
            return;
        };
        let waiting = unfinished(&format!("was {doing}"));
        if failure.is(FailureCode::Unfinished) && *failure != waiting {
            *failure = waiting;
            self.file.iter_mut().for_each(ResultFile::save_shortly);
        }
    }

    fn begin_run(&mut self, run: Run) -> Result<()> {
        self.record.runs.push(run);
        let run = &self.record.runs[self.record.runs.len() - 1];
        files::print(&self.exporter.heading(&self.record, run))
    }

    fn add_row(&mut self, row: Row) -> Result<()> {
        self.progress.erase();
        self.record.failure = Some(unfinished("had not ended"));
        self.record.runs.last_mut().expect("a run has begun").rows.push(row);
        let run = &self.record.runs[self.record.runs.len() - 1];
        files::print(&self.exporter.row(&self.record, run, &run.rows[run.rows.len() - 1]))?;
        self.save_soon()
    }

    /// A large scan takes seconds to copy and write, so some of its rounds go by unsaved.
    fn keep_scan(&mut self, scan: &Scan, pairs: &[(usize, usize)]) -> Result<()> {
        let (start, has_time) = (Instant::now(), self.scan_copies.has_time());
        if has_time {
            // Two copies of a large scan at once would double the memory.
            self.record.scan = None;
        }
        let copy = self.record.scan.get_or_insert_with(|| scan.clone());
        copy.dead_links.clone_from(&scan.dead_links);
        copy.in_flight = pairs.iter().map(|&(a, b)| scan.ends(a, b)).collect();
        self.record.failure = Some(unfinished("had not ended"));
        self.name_pairs_in_flight();
        if !has_time {
            return Ok(());
        }
        if self.phase == Phase::Measuring {
            self.judge();
            self.save_again()?;
        }
        self.scan_copies.spend(start.elapsed());
        Ok(())
    }

    pub fn keep(&mut self) -> Result<()> {
        self.record.failure = Some(unfinished("had not ended"));
        self.judge();
        self.save_soon()
    }

    fn keep_dead_pairs(&mut self, pairs: &[Ends]) -> Result<()> {
        let Some(scan) = &mut self.record.scan else { return Ok(()) };
        scan.dead_links = scan.dead_links.iter().chain(pairs).unique().cloned().collect();
        self.record.failure = Some(unfinished("had not ended"));
        self.name_pairs_in_flight();
        self.judge();
        self.save_again()
    }

    fn name_pairs_in_flight(&mut self) {
        let pairs =
            self.record.scan.as_ref().filter(|_| self.record.incomplete).and_then(Scan::last_known);
        if let Some((failure, pairs)) = self.record.failure.as_mut().zip(pairs) {
            failure.message += &format!(". {pairs}");
        }
    }

    fn add_finding(&mut self, finding: Finding) -> Result<()> {
        let ignored = self.options.ignored.iter().any(|&code| finding.is(code));
        if ignored || !self.repeats.add(&mut self.record.findings, &finding) {
            return Ok(());
        }
        let closed = self.phase == Phase::Closed;
        // A summary lists the findings itself.
        if finding.is_warning() && (closed || self.options.style.format != Format::Summary) {
            tell(&finding.to_string());
        }
        if closed { self.save_again() } else { Ok(()) }
    }

    pub fn finish(&mut self) -> Result<Option<Verdict>> {
        if self.phase != Phase::Closed {
            self.record.incomplete = false;
            self.record.failure = None;
            self.close()?;
        }
        Ok(self.record.verdict)
    }

    /// The first failure is the one to keep.
    fn fail(&mut self, failure: &Failure) -> Result<()> {
        if matches!(self.phase, Phase::SettingUp | Phase::Refused) {
            self.phase = Phase::Refused;
            return Ok(());
        }
        if self.record.failure.as_ref().is_some_and(|known| !known.is(FailureCode::Unfinished)) {
            return Ok(());
        }
        self.record.failure = Some(failure.into());
        self.name_pairs_in_flight();
        if self.phase == Phase::Closed {
            self.judge();
            return self.save_again();
        }
        self.close()
    }

    fn judge(&mut self) {
        if self.options.judges {
            let verdict = verdict::of(&self.record);
            self.record.verdict = Some(verdict);
            if let Some(check) = &mut self.record.check {
                check.verdict = verdict;
            }
        }
    }

    fn close(&mut self) -> Result<()> {
        self.phase = Phase::Closed;
        self.progress.erase();
        self.judge();
        // Neither failure may keep the other output from being made.
        let saved = self.file.as_mut().map_or(Ok(()), |file| file.save(&self.record));
        let saved = saved.and(self.list_bad_hosts());
        files::print(&self.exporter.ending(&self.record))?;
        saved.and(self.draw())
    }

    fn list_bad_hosts(&self) -> Result<()> {
        self.exclude_file.iter().try_for_each(|file| save_exclude_list(file, &self.record))
    }

    fn draw(&self) -> Result<()> {
        if !self.record.has_figures() {
            return Ok(());
        }
        let runs = &self.record.runs;
        if self.options.plot {
            let plots: String = runs.iter().map(super::plot::curve).collect();
            // Every other format's stdout is for programs.
            if self.options.style.format == Format::Wide {
                files::print(&plots)?;
            } else {
                tell(&plots);
            }
        }
        let Some(file) = &self.picture else { return Ok(()) };
        save_result(file, &self.record, &super::picture::png(runs))
    }

    fn save_soon(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), |file| file.save_soon(&self.record))
    }

    fn save_again(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), |file| file.save_unless_stream(&self.record))
    }

    /// Says when to call again, if there is anything left to save.
    pub fn save_if_due(&mut self) -> Option<Instant> {
        self.file.as_mut()?.save_if_due(&self.record)
    }
}

fn unfinished(state: &str) -> JobFailure {
    JobFailure::from(&failure!(
        Unfinished,
        "the job {state} when this file was saved, so it was killed, failed on another rank or is \
         still running; its stderr has the cause"
    ))
}
