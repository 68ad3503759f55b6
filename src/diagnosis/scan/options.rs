//! What the user has said of a scan.

use super::schedule::Schedule;
use crate::topology::Topology;
use record::pass_marks::PassMarks;

#[derive(Default)]
pub struct Options {
    pub schedule: Schedule,
    /// Each pair gets a round to itself.
    pub serial: bool,
    pub topology: Topology,
    pub marks: PassMarks,
    /// Of one NIC: for all hosts, and for those that have their own.
    pub link_rate_mb_s: Option<f64>,
    pub host_rates_mb_s: std::collections::HashMap<usize, f64>,
    pub min_bisection: Option<f64>,
    /// The size follows the link, up to this. Otherwise it is the one that the scan has.
    pub largest_size: Option<u64>,
    /// The rails of these hosts that the same job scans besides.
    pub other_rails: usize,
    /// By the network's clock. No round begins later.
    pub until_s: Option<f64>,
    /// For every draw after the schedule's.
    pub seed: u64,
}

impl Options {
    pub(super) fn note_in(&self, scan: &mut record::Scan) {
        scan.suspect_groups = Some(Vec::new());
        scan.unjudged = !self.has_rate();
        scan.link_rate_mb_s = self.link_rate_mb_s;
        scan.min_bandwidth_mb_s = self.marks.min_bandwidth.map(|mark| mark.mb_s);
        scan.max_latency_us = self.marks.max_latency;
        scan.min_bisection_share = self.min_bisection;
    }

    /// Then what is slower than the rest is not so by design.
    pub fn has_rate(&self) -> bool {
        self.marks.min_bandwidth.is_some()
            || self.link_rate_mb_s.is_some()
            || !self.host_rates_mb_s.is_empty()
    }
}
