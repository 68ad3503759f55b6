//! What keeps a watch from a pass, though no part is blamed.

use super::grading::LOW;
use super::watcher::{LEARNING_CYCLES, Watcher};
use itertools::Itertools;
use record::statistics::median;
use record::units::{counted, long_duration, percent, some_of};
use record::{Cause, Code, Finding, Meaning, Watch, allowed_damage, meaning_of};

/// Of a host's readings.
const MOST_UNJUDGED: f64 = 0.1;
const MOST_DIPS: f64 = 0.05;

impl Watcher<'_> {
    pub fn warnings(&self, watch: &Watch) -> Vec<Finding> {
        let count = |causes: &[Cause]| {
            let own = watch.recurrences.iter().filter(|own| causes.contains(&own.cause));
            let count = own.map(|own| own.count as usize).sum::<usize>();
            (count > 0).then(|| counted(count, "drop"))
        };
        let fix = match self.layout.topology.depth() {
            0 => "give --topology, so that they can be traced to a switch",
            _ => "look at the spines, and at other jobs at those times",
        };
        let unplaced = count(&[Cause::Shared, Cause::Unknown]).map(|drops| {
            Code::Drops.warning(format!("{drops} could not be traced to one part; {fix}"))
        });
        let weak = count(&[Cause::Chance]).map(|drops| {
            Code::Drops.warning(format!(
                "{drops} had so few low readings that scattered ones could have met by chance; watch for longer, since longer or more frequent drops can be traced to a part"
            ))
        });
        let other = count(&[Cause::OtherTraffic]).map(|drops| {
            Code::OtherTraffic.warning(format!(
                "{drops} came with other traffic on the hosts' own ports; watch idle hosts to judge their links"
            ))
        });
        let stalls = count(&[Cause::Cpu])
            .map(|drops| format!("{drops} came while ranks did not get to run"));
        let cpu = self.often_stalled().or(stalls).map(|evidence| {
            Code::BusyCpu.warning(format!(
                "{evidence}, which can hide a fault of the network; give each rank a core of its own"
            ))
        });
        let drops =
            [self.still_cut(), self.frequent_dips()].into_iter().flatten().map(|evidence| {
                Code::Drops
                    .warning(format!("{evidence}; check those pairs, and run `linkgauge scan`"))
            });
        let slow = [self.slow_throughout(), self.slow_at_first()];
        let others =
            [other, cpu, self.port_errors(watch.seconds)].into_iter().chain(slow).flatten();
        unplaced.into_iter().chain(weak).chain(drops).chain(others).collect()
    }

    fn names(&self, hosts: impl Iterator<Item = usize>) -> Option<String> {
        let names = hosts.map(|host| &self.layout.hosts[host]).collect_vec();
        (!names.is_empty()).then(|| some_of(&names))
    }

    /// A cable can count errors at its full rate.
    fn port_errors(&self, seconds: f64) -> Option<Finding> {
        let is_harmful =
            |(name, rise): &(&String, &u64)| match name.rsplit(' ').next().and_then(meaning_of) {
                Some(Meaning::LinkLost) => true,
                Some(Meaning::Damage) => **rise as f64 > allowed_damage(seconds),
                _ => false,
            };
        let counts = self.hosts.totals.iter().zip(&self.layout.hosts).flat_map(|(ports, host)| {
            ports
                .errors
                .iter()
                .filter(is_harmful)
                .map(move |(name, rise)| format!("{host}'s {name} +{rise}"))
        });
        let counts = Some(counts.collect_vec()).filter(|own| !own.is_empty())?;
        Some(Code::PortErrors.warning(format!(
            "damaged packets or a lost link were counted ({}); check the cable and the switch port there",
            some_of(&counts)
        )))
    }

    fn often_stalled(&self) -> Option<String> {
        let mut counts = self.grader.unjudged.iter().zip(&self.grader.due);
        let is_often =
            |(&unjudged, &due): (&u64, &u64)| unjudged as f64 > MOST_UNJUDGED * due as f64;
        let hosts = self.names(counts.by_ref().positions(is_often))?;
        Some(format!(
            "over {} of the readings of {hosts} could not be judged",
            percent(MOST_UNJUDGED)
        ))
    }

    fn still_cut(&self) -> Option<String> {
        let unheard = self.unheard().and_then(|(hosts, since)| {
            let seconds = long_duration(since as f64 * self.layout.round_s);
            Some(format!(
                "no report has come from {} after the first {seconds}",
                self.names(hosts.into_iter())?
            ))
        });
        let is_recent = |round: &u64| round + self.layout.cycle.length() >= self.next;
        unheard.or(self
            .open
            .last_late_answer
            .filter(is_recent)
            .map(|_| "some connections have not come back after a cut".into()))
    }

    fn frequent_dips(&self) -> Option<String> {
        let counts = self.open.recent.dips_by_host.iter().map(|&count| count as f64).collect_vec();
        let usual = median(&counts);
        let beyond_chance = (2.0 * usual).max(usual + 4.0 * usual.sqrt() + 4.0);
        let is_frequent = |(&count, &due): (&f64, &u64)| {
            count > beyond_chance || count > (MOST_DIPS * 2.0 * due as f64).max(10.0)
        };
        let hosts = self.names(counts.iter().zip(&self.grader.due).positions(is_frequent))?;
        Some(format!("drops that are too brief for an event came often at {hosts}"))
    }

    fn slow_at_first(&self) -> Option<Finding> {
        let links = self.grader.risen_links();
        let ends = links.iter().flatten().copied().counts();
        let hosts = self.names(
            ends.iter().max_set_by_key(|own| own.1).into_iter().map(|own| *own.0).sorted(),
        )?;
        Some(Code::SlowThroughout.warning(format!(
            "the watch began during a drop, since {} got much faster later, most of them at {hosts}; watch for longer, and see whether it recurs",
            counted(links.len(), "link")
        )))
    }

    /// Its usual rate is the fault, so it has no event.
    fn slow_throughout(&self) -> Option<Finding> {
        let rates = self.grader.best_rates().iter().map(|[out, into]| out.min(*into)).collect_vec();
        let typical = median(&rates);
        let hosts =
            self.names(rates.iter().positions(|&rate| rate > 0.0 && rate < LOW * typical))?;
        Some(Code::SlowThroughout.warning(format!(
            "all along, {hosts} had less than {} of the other hosts' rate; run `linkgauge scan`",
            percent(LOW)
        )))
    }

    /// A drop in so short a watch could pass for the usual rate.
    pub fn too_short(&self) -> Option<Finding> {
        let rounds = LEARNING_CYCLES * self.layout.cycle.length();
        (self.next < rounds).then(|| {
            Code::CutShort.warning(format!(
                "the usual rates are not known yet; watch for {} s or more",
                (rounds as f64 * self.layout.round_s).ceil()
            ))
        })
    }
}
