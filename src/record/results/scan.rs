//! The outcome of `linkgauge scan`.

use super::{
    Baseline, Bisection, SuspectCable, SuspectGpu, SuspectGroup, SuspectPort, TopologySource,
    UntestedPort, UsedPort, Via, is_false, keyword,
};
use crate::units::{printable, some_of};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// Of a link that is neither slow nor fast, and of every scan that did not choose its size.
pub const USUAL_SCAN_SIZE: u64 = crate::units::MIB;

/// A latency is slow where that of similar paths is less than this share of it.
pub const LATENCY_SHARE: f64 = 0.2;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Scan {
    pub suspect_hosts: Vec<String>,
    /// Where it is known which part of a suspect host is bad.
    pub suspect_ports: Vec<SuspectPort>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suspect_gpus: Vec<SuspectGpu>,
    /// Those of the suspect ports that were down.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub down_ports: Vec<SuspectPort>,
    pub suspect_links: Vec<Ends>,
    /// Switches and spines.
    pub suspect_groups: Option<Vec<SuspectGroup>>,
    /// Where the routes are known.
    pub suspect_cables: Vec<SuspectCable>,
    /// Pairs that did not finish in time. Either direction may be the cause.
    pub dead_links: Vec<Ends>,
    /// Those of them that an earlier scan had found, and that this one did not try.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dead_before: Vec<Ends>,
    /// The hosts of pairs that did not finish beside other traffic, and so are neither dead nor measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crowded_out: Vec<String>,
    /// Links over which data arrived wrong.
    pub corrupt_links: Vec<Ends>,
    /// The figures behind each suspect.
    pub evidence: Vec<Evidence>,
    /// The pass marks that were missed.
    pub missed: Vec<String>,
    /// The suspect hosts in the form that Slurm's `--exclude` takes.
    pub exclude: Option<String>,
    /// The share of all directed pairs that were measured, or found dead.
    pub coverage: Option<f64>,
    /// From `--budget`.
    pub budget_s: Option<f64>,
    /// Of `diagnose`: the count of jobs that it joined.
    pub jobs: Option<usize>,
    /// The hosts of the topology that were in none of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmeasured_hosts: Vec<String>,
    /// The pairs that would settle most, in that order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next_pairs: Vec<Ends>,
    /// Links that read low at first, and well when they were measured again.
    pub cleared: usize,
    /// Nothing gave a rate to judge by, so hosts that are all slow pass too.
    #[serde(skip_serializing_if = "is_false")]
    pub unjudged: bool,
    /// Between hosts, and with `--every-rank` inside them.
    pub baseline: Option<Baseline>,
    pub baseline_inside: Option<Baseline>,
    /// Hosts that are judged by a lower rate than that of `baseline`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slower_classes: Vec<HostClass>,
    /// What all hosts get when they send across the fabric at once, over the sum of their rates.
    pub bisection_share: Option<f64>,
    pub bisection: Option<Bisection>,
    /// Of all the links that a host used, from `--link-rate` or else from its ports.
    pub link_rate_mb_s: Option<f64>,
    /// What sets that rate, where the ports gave it.
    pub limit: Option<String>,
    /// From the flags.
    pub min_bandwidth_mb_s: Option<f64>,
    pub max_latency_us: Option<f64>,
    pub min_bisection_share: Option<f64>,
    /// The NIC of `--rail`, unless the counters show that the messages took another.
    pub rail: Option<String>,
    /// Absent where MPI carried the messages.
    pub via: Option<Via>,
    pub untested_ports: Vec<UntestedPort>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub used_ports: Vec<UsedPort>,
    /// In a scan that did not end, the pairs of its last round.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub in_flight: Vec<Ends>,
    /// The message size for bandwidth.
    pub size: u64,
    /// It was chosen to suit the link.
    #[serde(skip_serializing_if = "is_false")]
    pub size_follows_link: bool,
    /// Present if only some rounds were drawn.
    pub seed: Option<u64>,
    /// The pairs were those of `--fast`.
    #[serde(skip_serializing_if = "is_false")]
    pub fast: bool,
    /// `HOST`, or `HOST/RANK` where every rank takes part.
    pub hosts: Vec<String>,
    /// For each of `hosts`, its leaf switch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<String>,
    pub topology_source: Option<TopologySource>,
    /// For each of `hosts`, what it sent in the scheduled rounds, while other pairs were busy too.
    pub links: Vec<Vec<Link>>,
    /// The same for links whose first reading did not settle them: the reading that counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lone_links: Vec<Vec<Link>>,
    /// Every reading, unless there are over 200,000.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<ScanRound>,
    /// With several ranks on a host, the scan of each rail alone. This scan then has all their
    /// suspects, and its own figures are those of all rails at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rails: Vec<Scan>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HostClass {
    pub hosts: Vec<String>,
    /// What a good pair of them gets alone.
    pub good_mb_s: f64,
    /// Their ports or the user said that they are slower.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_stated: bool,
}

/// Readings that were taken beside each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ScanRound {
    /// Since the scan began.
    pub start_s: f64,
    /// Each with its sender's index in `hosts`.
    pub readings: Vec<(u32, Link)>,
    /// Of those readings that have any. Absent where the scan did not save them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub circumstances: Option<Vec<Circumstances>>,
}

/// A reading's place in its round; the share of its packets that were sent again, if that was counted;
/// the share of its rate that other work may have taken; and whether other work delayed its pings.
pub type Circumstances = (u32, Option<f32>, f32, bool);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ends {
    pub from: String,
    pub to: String,
}

impl Ends {
    /// Where the direction is not known.
    pub fn as_pair(&self) -> String {
        format!("{} and {}", self.from, self.to)
    }
}

impl std::fmt::Display for Ends {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} to {}", self.from, self.to)
    }
}

/// The receiver's index in `hosts`, the bandwidth in MB/s, and the latency in microseconds, which
/// is 0 where `diagnose` had none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "SavedLink", into = "SavedLink")]
pub struct Link {
    pub receiver: u32,
    pub bandwidth: f32,
    pub latency: f32,
}

/// A large scan has millions of links, so the file leaves out their keys.
type SavedLink = (u32, f32, f32);

impl From<SavedLink> for Link {
    fn from((receiver, bandwidth, latency): SavedLink) -> Self {
        Self { receiver, bandwidth, latency }
    }
}

impl From<Link> for SavedLink {
    fn from(link: Link) -> Self {
        (link.receiver, link.bandwidth, link.latency)
    }
}

/// An entry of a scan's `hosts`.
pub struct Endpoint<'a> {
    pub host: &'a str,
    /// Present where every rank takes part.
    pub rank: Option<usize>,
}

impl<'a> Endpoint<'a> {
    pub fn parse(name: &'a str) -> Self {
        match name.rsplit_once('/').map(|(host, rank)| (host, rank.parse())) {
            Some((host, Ok(rank))) => Self { host, rank: Some(rank) },
            _ => Self { host: name, rank: None },
        }
    }

    /// The same for every spelling of its host, and for every rank there.
    pub fn host_key(name: &str) -> String {
        crate::host_list::without_domain(Endpoint::parse(name).host).to_lowercase()
    }
}

impl std::fmt::Display for Endpoint<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.rank {
            Some(rank) => write!(f, "{}/{rank}", self.host),
            None => write!(f, "{}", self.host),
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Evidence {
    #[serde(default)]
    pub part: SlowPart,
    /// The same in words, such as `h3 sending` or `h5 to h6`.
    pub what: String,
    pub unit: super::Unit,
    pub value: f64,
    /// What comparable hosts or links do.
    pub peers: f64,
    /// It was also measured while everything else was quiet.
    pub retested: bool,
    /// The low readings on its paths, and all.
    pub readings: Option<[u32; 2]>,
    /// The same paths read well at other times.
    #[serde(default, skip_serializing_if = "is_false")]
    pub at_times: bool,
    /// The share of its packets that had to be sent again, where that stands out.
    pub loss: Option<f64>,
    /// For a host that is not slow with all of its peers, with how many it is.
    pub only_with: Option<usize>,
    /// With no switches known, it may be the route down to the host, so the host is no suspect.
    #[serde(default, skip_serializing_if = "is_false")]
    pub or_its_route: bool,
    /// It is about the paths between the ranks of one host.
    #[serde(default, skip_serializing_if = "is_false")]
    pub inside_host: bool,
    /// The host's NIC, where it has several and the slow one is known.
    pub port: Option<String>,
}

/// A host that is slow in sending has only `from`, one that is slow in receiving only `to`, and a link both.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SlowPart {
    pub from: Option<String>,
    pub to: Option<String>,
}

impl SlowPart {
    /// None for a link.
    pub fn host(&self) -> Option<&str> {
        self.from.as_deref().xor(self.to.as_deref())
    }
}

impl Link {
    pub fn to(&self) -> usize {
        self.receiver as usize
    }

    pub fn figure(&self, unit: super::Unit) -> f64 {
        if unit.more_is_better() { self.bandwidth } else { self.latency }.into()
    }
}

impl Scan {
    pub fn new(hosts: Vec<String>, size: u64) -> Self {
        Self { links: vec![Vec::new(); hosts.len()], hosts, size, ..Self::default() }
    }

    /// Scans of different rails or transports are different experiments.
    pub fn name(&self) -> String {
        let rail = self.rail.as_ref().map(|rail| format!(" of {rail}"));
        let rail = rail.or((!self.rails.is_empty()).then(|| " of all rails at once".into()));
        let via = self.via.map(|via| format!(" via {}", keyword(via)));
        format!("scan{}{}", rail.unwrap_or_default(), via.unwrap_or_default())
    }

    /// Every link with its sender.
    pub fn all(&self) -> impl Iterator<Item = (usize, &Link)> {
        self.links
            .iter()
            .enumerate()
            .flat_map(|(from, row)| row.iter().map(move |link| (from, link)))
    }

    /// Puts each row in the order that `link` needs.
    pub fn sort(&mut self) {
        self.links
            .iter_mut()
            .chain(&mut self.lone_links)
            .for_each(|row| row.sort_unstable_by_key(Link::to));
        self.rails.iter_mut().for_each(Self::sort);
    }

    /// In its sender's row.
    pub fn place(&self, from: usize, to: usize) -> Option<usize> {
        let (row, in_full_row) = (&self.links[from], to - usize::from(to > from));
        // Not looking at the row saves a large scan most of its cache misses.
        if row.len() + 1 == self.hosts.len() && from != to {
            return Some(in_full_row);
        }
        match row.get(in_full_row) {
            Some(link) if link.to() == to => Some(in_full_row),
            _ => row.binary_search_by_key(&to, Link::to).ok(),
        }
    }

    pub fn link(&self, from: usize, to: usize) -> Option<&Link> {
        Some(&self.links[from][self.place(from, to)?])
    }

    /// Every link with the figures that are judged.
    pub fn judged(&self) -> impl Iterator<Item = (usize, Link)> {
        self.all().map(|(from, link)| (from, self.that_counts(from, link)))
    }

    pub fn judged_link(&self, from: usize, to: usize) -> Option<Link> {
        Some(self.that_counts(from, self.link(from, to)?))
    }

    fn that_counts(&self, from: usize, first: &Link) -> Link {
        let row = self.lone_links.get(from).map_or(&[][..], Vec::as_slice);
        row.binary_search_by_key(&first.to(), Link::to).map_or(*first, |place| row[place])
    }

    /// For each of `hosts`, a number that the ranks of one host share.
    pub fn machines(&self) -> Vec<usize> {
        let mut first_on = std::collections::HashMap::new();
        let hosts = self.hosts.iter().map(|name| Endpoint::parse(name).host).enumerate();
        hosts.map(|(index, host)| *first_on.entry(host).or_insert(index)).collect()
    }

    pub fn groups(&self) -> &[SuspectGroup] {
        self.suspect_groups.as_deref().unwrap_or_default()
    }

    pub fn ends(&self, from: usize, to: usize) -> Ends {
        Ends { from: self.hosts[from].clone(), to: self.hosts[to].clone() }
    }

    /// For a scan that did not end.
    pub fn last_known(&self) -> Option<String> {
        let lists = [
            ("The dead pairs were", &self.dead_links),
            ("The pairs in flight were", &self.in_flight),
        ];
        let sentences = lists.iter().filter(|list| !list.1.is_empty()).map(|(words, pairs)| {
            format!("{words} {}", some_of(&pairs.iter().map(Ends::as_pair).collect_vec()))
        });
        Some(printable(&sentences.format(". ").to_string())).filter(|text| !text.is_empty())
    }

    /// Where a budget ran out before the ends of a dead pair met others, either may be the cause.
    pub fn uncleared_ends<'a>(&self, ends: &'a Ends) -> Vec<&'a String> {
        let has_reading = |name: &String| {
            self.hosts.iter().zip(&self.links).any(|(host, row)| host == name && !row.is_empty())
        };
        let both = [&ends.from, &ends.to];
        let is_open = self.budget_s.is_some()
            && self.rails.is_empty()
            && !both.iter().any(|own| self.suspect_hosts.contains(own))
            && !self.crosses_a_dead_uplink(ends);
        both.into_iter().filter(|own| is_open && !has_reading(own)).collect()
    }

    pub fn list_to_exclude(&mut self) {
        let uncleared = self.dead_links.iter().flat_map(|own| self.uncleared_ends(own));
        let machines =
            self.suspect_hosts.iter().chain(uncleared).map(|name| Endpoint::parse(name).host);
        // A scheduler would take such a name for the wrong host, or for both, and knows no "rank 2".
        let machines = machines.filter(|host| !host.contains([super::NAMESAKE_MARK, ' ']));
        self.exclude = Some(crate::host_list::compress(machines)).filter(|list| !list.is_empty());
    }

    /// The hosts that suspect switches and cables hold back, each with the share that is left.
    pub fn hosts_below_suspects(&self) -> impl Iterator<Item = (&String, f64)> {
        let rails = self.rails.iter().chain([self]);
        let leaves = rails.flat_map(|own| own.hosts.iter().zip(&own.switches));
        let by_cable = leaves.cartesian_product(&self.suspect_cables);
        let by_cable = by_cable.filter(|((_, leaf), bad)| bad.cable.from == **leaf);
        let by_switch =
            self.groups().iter().flat_map(|own| own.hosts.iter().map(|host| (host, own.share)));
        by_switch.chain(by_cable.map(|((host, _), bad)| (host, bad.share)))
    }

    pub fn crosses_a_dead_uplink(&self, Ends { from, to }: &Ends) -> bool {
        let is_below = |host| self.hosts_below_suspects().any(|own| own == (host, 0.0));
        is_below(from) != is_below(to)
    }

    /// The scans of its rails, or itself if it has only one.
    pub fn each_rail(&self) -> &[Self] {
        if self.rails.is_empty() { std::slice::from_ref(self) } else { &self.rails }
    }

    pub fn misses_mark(&self, link: Link, unit: super::Unit) -> bool {
        match unit.more_is_better() {
            true => self.min_bandwidth_mb_s.is_some_and(|mark| link.figure(unit) < mark),
            false => self.max_latency_us.is_some_and(|mark| link.figure(unit) > mark),
        }
    }

    pub fn has_every_rank(&self) -> bool {
        self.hosts.first().is_some_and(|name| Endpoint::parse(name).rank.is_some())
    }

    pub fn is_healthy(&self) -> bool {
        let links = [&self.suspect_links, &self.dead_links, &self.corrupt_links];
        self.suspect_hosts.is_empty()
            && self.missed.is_empty()
            && self.suspect_cables.is_empty()
            && self.evidence.iter().all(|evidence| !evidence.or_its_route)
            && self.groups().iter().all(|group| !group.blamed)
            && links.iter().all(|list| list.is_empty())
            && self.rails.iter().all(Self::is_healthy)
    }

    /// Whether a file's indices and figures make sense.
    pub fn is_consistent(&self) -> bool {
        let sound = |link: &Link| {
            link.to() < self.hosts.len()
                && link.bandwidth > 0.0
                && (link.latency > 0.0 || link.latency == 0.0 && self.jobs.is_some())
        };
        [&self.links, &self.lone_links]
            .iter()
            .all(|rows| rows.len() <= self.hosts.len() && rows.iter().flatten().all(sound))
            && self.rounds.iter().flat_map(|own| &own.readings).all(|(from, link)| {
                (*from as usize) < self.hosts.len() && link.to() < self.hosts.len()
            })
            && [0, self.hosts.len()].contains(&self.switches.len())
            && self
                .rails
                .iter()
                .all(|own| own.links.len() == own.hosts.len() && own.is_consistent())
    }
}
