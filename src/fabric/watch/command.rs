//! `linkgauge watch`. On rank 0 a thread of its own judges and writes, so that a slow disk or
//! terminal does not show as a drop.

use super::{csv, text};
use crate::dead_links::{end_without_mpi, leave_after_rank_0};
use crate::hosts;
use crate::watch::measure::{self, Feed, GRACE};
use crate::watch::plan::WatchPlan;
use bench::events::{Event, Sink, Step};
use bench::flags::job::OutputOptions;
use bench::job::Job;
use bench::job::Start;
use bench::job::roll_call::USUAL_PATIENCE;
use bench::output::Output;
use bench::plan::Choice;
use bench::task::Task;
use comm::abort::{self, OrAbort};
use diagnosis::watch::{Cycle, Layout, News, Watcher};
use host::probe::terminal;
use memory::MemoryPlan;
use record::Record;
use record::failure::Result;
use record::files;
use record::files::{AppendedFile, OutputFile};
use record::formats::{Format, gauges};
use record::units::long_duration;
use record::{Code, Watch};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// Of reports that wait for the disk, before rank 0 has to.
const MOST_QUEUED: usize = 100_000;
const SAVING_PAUSE: Duration = Duration::from_millis(600);

impl Task for WatchPlan {
    const NAME: &str = "watch";

    fn memories(&mut self) -> Vec<&mut MemoryPlan> {
        vec![&mut self.memory]
    }

    fn prepare(&self, start: &mut Start) {
        start.dead_after = Some(USUAL_PATIENCE);
        start.rail.clone_from(&self.fabric.rail);
    }

    fn check_files(&self, options: &OutputOptions) -> Result<()> {
        let outputs = [&options.file, &self.series, &self.metrics];
        files::check_apart(outputs.into_iter().flatten(), &self.fabric.topology)
    }

    fn run(&self, job: &Job, options: &OutputOptions, output: &mut Output) -> Result<()> {
        run(job, self, options, output)
    }
}

fn run(job: &Job, plan: &WatchPlan, options: &OutputOptions, output: &mut Output) -> Result<()> {
    let (hosts, topology) = hosts::of_all_ranks(job, &plan.fabric, "watch", 2)?;
    let is_root = job.group.is_root();
    let cycle = if is_root { Cycle::new(hosts.len(), &topology) } else { Cycle::default() };
    let layout =
        Layout { hosts, topology, cycle: job.group.broadcast(0, &cycle)?, round_s: plan.round_s };
    let listener = is_root.then(|| Listener::new(job, plan, &layout, options, output.clone()));
    let listener = job.group.agree(listener.transpose())?;
    let has_drained = std::thread::scope(|scope| {
        let feed = listener.map(|listener| {
            let (feed, items) = mpsc::sync_channel(MOST_QUEUED);
            scope.spawn(move || listener.listen(items).or_abort());
            feed
        });
        measure::run(job, plan, &layout.cycle, feed, output)
    })?;
    if has_drained {
        return Ok(());
    }
    if !is_root {
        leave_after_rank_0(GRACE);
    }
    // Messages are still under way on a link that is cut, so MPI cannot shut down.
    let status = output.finish()?.unwrap_or_default().status(options.strict);
    abort::claim_the_end();
    end_without_mpi(status, true)
}

struct Listener<'a> {
    plan: &'a WatchPlan,
    layout: &'a Layout,
    output: Output,
    watcher: Watcher<'a>,
    watch: Watch,
    series: Option<AppendedFile>,
    labels: String,
    metrics: Option<OutputFile>,
    prints: bool,
    /// One line that is drawn again and again takes the place of a line for each interval.
    live: Option<text::LiveView>,
}

impl<'a> Listener<'a> {
    fn new(
        job: &Job,
        plan: &'a WatchPlan,
        layout: &'a Layout,
        options: &OutputOptions,
        output: Output,
    ) -> Result<Self> {
        let prints = options.style.format == Format::Summary;
        let is_live = match options.progress {
            Choice::Auto => terminal::shows_both_streams(),
            choice => choice == Choice::Yes,
        };
        let open = |path| AppendedFile::open(path, csv::HEADER);
        Ok(Self {
            plan,
            layout,
            output,
            watcher: Watcher::new(
                layout,
                if is_live { plan.round_s.max(1.0) } else { plan.interval_s },
            ),
            watch: Watch {
                hosts: layout.hosts.clone(),
                via: plan.memory.via,
                round_s: plan.round_s,
                duty: plan.duty,
                ..Watch::default()
            },
            metrics: plan.metrics.as_deref().map(OutputFile::check).transpose()?,
            series: plan.series.as_deref().map(open).transpose()?,
            labels: job.environment.label_list(),
            prints,
            live: is_live.then(Default::default),
        })
    }

    fn listen(mut self, items: Receiver<Feed>) -> Result<()> {
        let mut saved = Instant::now();
        for item in items {
            match item {
                Feed::Began { size, at } => {
                    self.watch.size = size;
                    self.watch.started = humantime::format_rfc3339_millis(at).to_string();
                    self.output.emit(Event::Steps(1))?;
                    self.output.emit(Event::Step(Step::Alike("rounds")))?;
                    self.print(&text::heading(
                        &self.watch,
                        self.plan.duration_s,
                        self.live.is_none(),
                    ))?;
                    self.save()?;
                }
                Feed::Report(report) => {
                    if let Some(file) = &mut self.series {
                        file.add(&csv::line(&self.watch, self.layout, &report, &self.labels))?;
                    }
                    self.watcher.add(report);
                }
                Feed::Round(round) => {
                    self.watch.seconds = (1e3 * round as f64 * self.plan.round_s).round() / 1e3;
                    let news = self.watcher.advance(round);
                    self.tell(news)?;
                    if saved.elapsed() >= SAVING_PAUSE {
                        saved = Instant::now();
                        self.save()?;
                    }
                }
                Feed::Ended { rounds } => return self.finish(rounds),
            }
        }
        Ok(())
    }

    fn print(&self, text: &str) -> Result<()> {
        if self.prints && !text.is_empty() { self.output.print(text) } else { Ok(()) }
    }

    fn tell(&mut self, News { intervals, events }: News) -> Result<()> {
        let lines = intervals
            .iter()
            .filter(|_| self.live.is_none())
            .map(|own| text::interval(&self.watch, own));
        let ended = events.iter().map(|event| text::event(&self.watch, event));
        self.print(&lines.chain(ended).collect::<String>())?;
        self.watch.latest = intervals.last().cloned().or(self.watch.latest.take());
        if let Some(view) = self.live.as_mut().filter(|_| !intervals.is_empty()) {
            self.output.show(&view.line(&self.watch, &intervals, &self.watcher.ongoing()));
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        self.watcher.write_into(&mut self.watch);
        self.output.keep(|record| record.watch = Some(self.watch.clone()))?;
        let mut text = String::new();
        let Some(file) = &self.metrics else { return Ok(()) };
        let warnings = self.watcher.warnings(&self.watch);
        self.output.update(|record| {
            // As if it had ended now.
            let mut ended =
                Record { incomplete: false, failure: None, verdict: None, ..record.clone() };
            ended.findings.extend(warnings);
            text = gauges::of_job(&ended, super::gauges::add);
        });
        file.replace(text.as_bytes())
    }

    fn finish(mut self, rounds: u64) -> Result<()> {
        let news = self.watcher.finish(rounds);
        self.tell(news)?;
        self.watcher.write_into(&mut self.watch);
        let mut warnings = self.watcher.warnings(&self.watch);
        if self.plan.rounds().is_some_and(|planned| rounds < planned) {
            warnings.push(Code::CutShort.warning(format!(
                "a signal ended the watch after {}, as Ctrl-C, a time limit or a rank that has died does; \
                 the verdict holds only for that time",
                long_duration(self.watch.seconds)
            )));
        }
        self.output.findings(warnings.into_iter().chain(self.watcher.too_short()).collect())?;
        self.save()?;
        self.output.finish().map(drop)
    }
}
