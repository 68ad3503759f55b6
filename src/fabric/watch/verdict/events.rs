//! Low readings with one cause, from the first to the last.

use super::Layout;
use super::blame::{Blamed, Suspect};
use super::chance::Chance;
use super::evidence::Evidence;
use super::grading::{Grade, Sample};
use super::noise::{Noise, Scatter};
use itertools::Itertools;
use record::{Cause, WatchEvent};
use std::collections::{BTreeMap, BTreeSet};

/// The sound rounds that end an event.
const GAP: u64 = 5;
/// Drops that begin within so many rounds have one cause.
const SAME_ONSET: u64 = 3;
/// TCP waits up to two minutes before it tries a connection again.
const LONGEST_SILENCE_S: f64 = 130.0;

pub struct Open {
    pub suspects: BTreeSet<Suspect>,
    /// Those that the suspects stand for.
    pub hosts: BTreeSet<usize>,
    /// The links of low readings that fit no suspect.
    pub strays: BTreeSet<[usize; 2]>,
    pub first: u64,
    pub last: u64,
    pub start_s: f64,
    pub end_s: f64,
    pub readings: u64,
    /// Those that are traced to a suspect.
    pub blamed_readings: u64,
    /// The count of readings for each percentage of the usual rate.
    pub depths: BTreeMap<u8, u64>,
    pub usual_mb_s: f64,
    /// Whether a host of it, or the first of a pair, was low in sending, and in receiving.
    pub ways: [bool; 2],
    pub had_silence: bool,
    /// Of the network, and of the ends of its first reading. It is kept as it was then, so that what
    /// comes later takes no blame back.
    pub noise: [Scatter; 3],
    /// Several hosts were noisier than the rest then, and may have a switch in common.
    pub has_noisy_group: bool,
}

pub struct Events<'a> {
    layout: &'a Layout,
    open: Vec<Open>,
    /// By host, the last round of an event that left requests unanswered.
    was_cut_until: Vec<Option<u64>>,
    pub brief_dips: u64,
    /// The links of those dips, counted for each end.
    pub dips_by_host: Vec<u64>,
    pub last_late_answer: Option<u64>,
    pub chance: Chance,
}

fn is_network(suspect: &Suspect) -> bool {
    !matches!(suspect, Suspect::Cpu(_) | Suspect::Unknown)
}

impl Open {
    pub fn touches(&self, from: usize, to: usize) -> bool {
        self.hosts.contains(&from) || self.hosts.contains(&to)
    }

    fn has(&self, is_wanted: fn(&Suspect) -> bool) -> bool {
        self.suspects.iter().any(is_wanted)
    }

    pub fn has_pair(&self) -> bool {
        self.has(|own| matches!(own, Suspect::Pair(_)))
    }

    /// One pair is measured only once in a cycle.
    fn gap(&self, layout: &Layout) -> u64 {
        GAP + if self.has_pair() { layout.cycle.length() } else { 0 }
    }

    fn is_brief(&self, layout: &Layout) -> bool {
        self.end_s - self.start_s < 2.4 * layout.round_s
            || (!self.has(is_network) && self.readings < 4)
    }
}

impl<'a> Events<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let was_cut_until = vec![None; layout.hosts.len()];
        Self {
            layout,
            open: Vec::new(),
            was_cut_until,
            brief_dips: 0,
            dips_by_host: vec![0; layout.hosts.len()],
            last_late_answer: None,
            chance: Chance::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn clear(&mut self) {
        self.open.clear();
    }

    fn longest_silence(&self) -> u64 {
        (LONGEST_SILENCE_S / self.layout.round_s) as u64
    }

    /// After a cut, each connection comes back in its own time.
    fn is_late_answer(&self, sample: &Sample) -> bool {
        let was_cut = |until: u64| {
            sample.waiting_since.is_some_and(|since| since <= until)
                && sample.round < until + self.longest_silence()
        };
        [sample.from, sample.to].iter().any(|&end| self.was_cut_until[end].is_some_and(was_cut))
    }

    pub fn excuse_late_answers(&mut self, samples: &mut [Option<Sample>]) {
        for sample in samples.iter_mut().flatten() {
            if self.is_late_answer(sample) {
                (sample.grade, self.last_late_answer) = (Grade::Unknown, Some(sample.round));
            }
        }
    }

    fn count_dip(&mut self, ends: [usize; 2]) {
        self.brief_dips += 1;
        ends.into_iter().for_each(|end| self.dips_by_host[end] += 1);
    }

    pub fn take(&mut self, blamed: Vec<Blamed>, noise: &Noise) {
        for Blamed { sample, suspect, since, low_readings } in blamed {
            let is_of_wider = |event: &Open| {
                event.touches(sample.from, sample.to)
                    && event.has(|own| matches!(own, Suspect::Host(_) | Suspect::Switch(_)))
            };
            let is_left_over = self.open.iter().any(is_of_wider);
            match suspect {
                None | Some(Suspect::Pair(_) | Suspect::Unknown) if is_left_over => {}
                _ if self.is_late_answer(&sample) => {}
                None => self.count_dip([sample.from, sample.to]),
                Some(suspect) => self.extend(sample, suspect, since, low_readings, noise),
            }
        }
    }

    fn extend(
        &mut self,
        sample: Sample,
        suspect: Suspect,
        since: u64,
        low_readings: u64,
        noise: &Noise,
    ) {
        let layout = self.layout;
        let is_pair = matches!(suspect, Suspect::Pair(_));
        let began_with_it = |event: &Open| {
            let is_of_cpu = matches!(suspect, Suspect::Cpu(_));
            // Hosts behind one uplink stand out one by one, as they meet partners beyond it.
            let is_spreading = layout.topology.depth() == 0
                && (event.suspects.len() > 1 || !event.strays.is_empty());
            let reach = match is_pair || event.has_pair() {
                _ if is_spreading && !is_of_cpu => 3 * layout.cycle.length(),
                true => layout.cycle.length(),
                false => 0,
            };
            is_of_cpu == event.has(|own| matches!(own, Suspect::Cpu(_)))
                && event.first.abs_diff(since) <= reach.max(SAME_ONSET)
        };
        let is_same = |known: &Suspect| match (known, &suspect) {
            (Suspect::Switch(known), Suspect::Switch(new)) => {
                new.iter().any(|own| known.contains(own))
            }
            _ => *known == suspect,
        };
        let known = self.open.iter().position(|event| event.suspects.iter().any(is_same));
        let start_s = layout.start_s(since, sample.from, sample.to);
        let place = known.or(self.open.iter().position(began_with_it)).unwrap_or_else(|| {
            self.open.push(Open {
                suspects: BTreeSet::new(),
                hosts: BTreeSet::new(),
                strays: BTreeSet::new(),
                first: since,
                last: since,
                start_s,
                end_s: start_s,
                readings: 0,
                blamed_readings: 0,
                depths: BTreeMap::new(),
                usual_mb_s: 0.0,
                ways: [false; 2],
                had_silence: false,
                noise: [noise.of_network(), noise.of_host(sample.from), noise.of_host(sample.to)],
                has_noisy_group: layout.topology.depth() == 0 && noise.several_hosts_stand_out(),
            });
            self.open.len() - 1
        });
        let event = &mut self.open[place];
        match &suspect {
            Suspect::Host(host) => {
                event.hosts.insert(*host);
                event.ways[usize::from(*host == sample.to)] = true;
            }
            Suspect::Cpu(host) => event.hosts.extend([host]),
            Suspect::Pair(ends) => {
                event.hosts.extend(ends);
                event.ways[usize::from(ends[0] == sample.to)] = true;
            }
            Suspect::Unknown => _ = event.strays.insert([sample.from, sample.to]),
            Suspect::Switch(_) if event.suspects.contains(&suspect) => {}
            Suspect::Switch(switches) => event
                .hosts
                .extend(switches.iter().flat_map(|&own| &layout.topology.switches[own].hosts)),
        }
        if suspect != Suspect::Unknown {
            event.blamed_readings += low_readings;
        }
        event.suspects.insert(suspect);
        let end_s = layout.start_s(sample.round, sample.from, sample.to) + layout.round_s / 2.0;
        (event.start_s, event.end_s) = (event.start_s.min(start_s), event.end_s.max(end_s));
        (event.first, event.last) = (event.first.min(since), sample.round);
        event.readings += 1;
        event.usual_mb_s = event.usual_mb_s.max(sample.usual_mb_s);
        event.had_silence |= sample.waiting_since.is_some();
        let percent = ((100.0 * sample.share).round() as u8).max((sample.share > 0.0).into());
        *event.depths.entry(percent).or_default() += 1;
    }

    /// The rounds before `next` have been taken. An event waits for its hosts' own reports, which
    /// may say that a rank was stopped.
    pub fn close(&mut self, next: u64, evidence: &Evidence) -> Vec<WatchEvent> {
        let (layout, longest_silence) = (self.layout, self.longest_silence());
        for event in
            self.open.iter().filter(|own| own.had_silence && next > own.last + own.gap(layout))
        {
            event.hosts.iter().for_each(|&host| self.was_cut_until[host] = Some(event.last));
        }
        let is_over = |event: &mut Open| {
            let is_known = event.hosts.iter().all(|&host| evidence.has_heard(host, event.last));
            next > event.last + if is_known { event.gap(layout) } else { longest_silence }
        };
        let ended = self.open.extract_if(.., is_over).collect_vec();
        let (brief, events): (Vec<_>, Vec<_>) = ended.iter().partition(|own| own.is_brief(layout));
        brief.iter().flat_map(|own| &own.strays).for_each(|&ends| self.count_dip(ends));
        let describe = |event: &Open| {
            let described = event.described(layout, evidence, &self.chance);
            if described.cause.is_a_part() || described.cause == Cause::Chance {
                self.chance.remember(event, event.place(&layout.topology).hosts, layout);
            }
            described
        };
        events.into_iter().map(describe).collect()
    }

    pub fn so_far(&self, next: u64, evidence: &Evidence) -> Vec<WatchEvent> {
        let event = |own: &Open| WatchEvent {
            ongoing: next <= own.last + own.gap(self.layout) - GAP + 2,
            ..own.described(self.layout, evidence, &self.chance)
        };
        self.open.iter().filter(|own| !own.is_brief(self.layout)).map(event).collect()
    }
}
