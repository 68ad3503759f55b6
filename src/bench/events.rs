//! What measuring tells whoever listens.

use record::failure::{Failure, Result};
use record::{Ends, Finding, Row, Run, Scan};

/// Each rank has a sink of its own. Events come between timed spans, never inside one.
pub trait Sink {
    fn emit(&mut self, event: Event) -> Result<()>;

    fn findings(&mut self, findings: Vec<Finding>) -> Result<()> {
        findings.into_iter().try_for_each(|finding| self.emit(Event::Finding(finding)))
    }
}

impl<F: FnMut(Event) -> Result<()>> Sink for F {
    fn emit(&mut self, event: Event) -> Result<()> {
        self(event)
    }
}

#[expect(clippy::large_enum_variant, reason = "events are handed on one at a time")]
pub enum Event<'a> {
    /// Work of this many steps is ahead.
    Steps(usize),
    /// One of them begins. A job that fails from here on has not merely been refused.
    Step(Step),
    /// A table begins. The rows that follow are its own.
    RunStarted(&'a Run),
    Row(Row),
    /// The table that has just ended, with what the counters showed over it.
    RunFinished(&'a Run),
    /// A scan as far as it has come, and the pairs of the round that begins.
    ScanRound {
        scan: &'a Scan,
        pairs: &'a [(usize, usize)],
    },
    /// Pairs of a scan that have missed their deadline. The job may not live to the next round.
    DeadPairs(&'a [Ends]),
    Finding(Finding),
    /// Nothing has moved for a while. The text completes "... while".
    Waiting(&'a str),
    /// Nothing more will be measured.
    Failure(&'a Failure),
}

#[derive(Clone, Copy)]
pub enum Step {
    Size(u64),
    /// One of many that take about equally long, and a word for them.
    Alike(&'static str),
}
