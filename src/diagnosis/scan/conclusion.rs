//! From the blamed parts to what the record says of them.

use super::meter::Meter;
use super::options::Options;
use super::survey::Survey;
use super::tally::{CRAWL, Symptom};
use super::{cables, doubts};
use crate::likelihood::Suspect;
use crate::parts::{Grain, Place, Way, unordered};
use itertools::Itertools;
use record::statistics::median;
use record::{
    Ends, Evidence, Finding, GroupKind, SlowDirection, SlowPart, SuspectCable, SuspectGroup, Unit,
    host_list,
};

/// Caches, NUMA nodes and the ways between GPUs differ this much in a sound host.
const LEAST_SHARE_INSIDE_A_HOST: f64 = 0.4;
const LEAST_SHARE_OF_A_TIER: f64 = 0.82;
const HOSTS_FOR_ONE_OF_A_TIER: usize = 10;
/// Of the shares of a cable's two directions.
const ALIKE: f64 = 1.25;

#[derive(Default)]
pub struct Blame {
    hosts: Vec<usize>,
    links: Vec<Ends>,
    groups: Vec<SuspectGroup>,
    cables: Vec<SuspectCable>,
    evidence: Vec<Evidence>,
    pub findings: Vec<Finding>,
}

/// `weak_leaves` have their shares of what their like get when all hosts send.
pub fn of(
    survey: &Survey,
    meter: &Meter,
    options: &Options,
    weak_leaves: &[(usize, f64)],
) -> Blame {
    let mut writer = Writer { survey, meter, blame: Blame::default() };
    let unrest = doubts::unrest(survey);
    let (mut shared, mut by_design) = (Vec::new(), Vec::new());
    let has_bad_switch = survey.blamed().any(|own| own.1.place.is_shared());
    // Many hosts that are a little slower may have other GPUs, or another way to their NICs.
    let is_of_a_tier = |own: &Suspect| own.share >= LEAST_SHARE_OF_A_TIER;
    let of_a_tier =
        survey.blamed().filter(|own| is_of_a_tier(own.1)).filter_map(|own| own.1.place.host());
    let are_a_tier = of_a_tier.unique().count() > 1 + survey.scope.size() / HOSTS_FOR_ONE_OF_A_TIER;
    // One part that the routes cannot explain shows that they are not those that the messages took.
    let is_between = |own: &(Symptom, &Suspect)| own.0 == Symptom::Slow && own.1.place.is_shared();
    let misfit = survey.blamed().filter(is_between).map(|own| own.1).find(|own| {
        survey.scope.topology.routes.is_some()
            && matches!(own.place, Place::Uplinks(..))
            && own.grain.is_partial()
            && !is_one_pair(survey, own)
            && cables::behind(survey, own).is_none()
    });
    let mut bad_cables = Vec::new();
    // The plainest account of each place, in rate, in latency and in loss.
    let figure = |symptom| symptom as usize / 2;
    let all = survey
        .blamed()
        .map(|(symptom, own)| (symptom, alone_on_its_leaf(survey, own).unwrap_or(own)));
    let all = all.sorted_by_key(|&(symptom, own)| {
        (figure(symptom), own.place.either_way(), own.place, own.grain)
    });
    for (symptom, suspect) in all.unique_by(|(symptom, own)| {
        (figure(*symptom), own.place, own.place.is_shared().then_some(own.share.to_bits()))
    }) {
        let is_tier = matches!(
            (suspect.place, suspect.grain),
            (Place::Spines { pod: None, .. }, Grain::Whole)
        );
        let is_mild = figure(symptom) == 0 && suspect.share >= LEAST_SHARE_INSIDE_A_HOST;
        let cables = (is_between(&(symptom, suspect)) && misfit.is_none())
            .then(|| cables::behind(survey, suspect));
        match suspect.place {
            // A host that was put into the wrong group has slow paths that no switch accounts for.
            Place::Host(..)
                if suspect.grain == Grain::Pair && survey.scope.is_inferred && has_bad_switch => {}
            // The scan has its dead pairs.
            _ if survey.is_behind_a_dead_uplink(suspect) => {}
            // A warning says that it was left open.
            _ if meter.seconds_left() < 0.0 && doubts::may_be_its_uplink(survey, suspect) => {}
            Place::Host(..) if is_of_a_tier(suspect) && figure(symptom) == 0 && are_a_tier => {
                by_design.push(suspect)
            }
            _ if unrest.is_some() && doubts::may_be_others(survey, suspect) => shared.push(suspect),
            _ if is_one_pair(survey, suspect) => writer.add_as_pairs(symptom, suspect),
            _ if matches!(cables, Some(Some(_))) && !is_tier => {
                bad_cables.extend(cables.flatten().map(|own| (own, suspect.share)))
            }
            Place::Spines { level, .. } if is_tier => {
                let is_blamed =
                    (options.has_rate() || suspect.share < CRAWL) && !survey.scope.is_inside;
                writer.add_tier(level, suspect, is_blamed);
                by_design.extend((!is_blamed).then_some(suspect));
            }
            _ if survey.scope.is_inside && (is_mild || symptom == Symptom::LateHost) => {
                by_design.push(suspect)
            }
            _ => writer.add(symptom, suspect),
        }
    }
    writer.blame.cables = cables::entries(survey, bad_cables);
    // A switch that is named already holds back its partners.
    if unrest.is_none() && writer.blame.groups.is_empty() && writer.blame.cables.is_empty() {
        for &(leaf, share) in weak_leaves {
            writer.add_group(writer.group(leaf, GroupKind::Capacity, SlowDirection::Both, share));
        }
    }
    let mut findings = doubts::findings(survey, meter, unrest, &shared, &by_design);
    findings.extend(
        misfit
            .filter(|_| unrest.is_none())
            .map(|own| doubts::other_routes(survey, meter.scan, own)),
    );
    Blame { findings, ..writer.blame }
}

/// The two directions of one pair do not show where on its way the fault is.
fn is_one_pair(survey: &Survey, suspect: &Suspect) -> bool {
    let host = suspect.place.host();
    let is_same_part = |own: &&Suspect| match suspect.place {
        Place::Spines { .. } => false,
        place => own.place.either_way() == place.either_way(),
    };
    let blamed = survey.blamed().map(|own| own.1).filter(is_same_part).flat_map(|own| &own.pairs);
    let unexplained = survey.unexplained.iter().map(|own| &own.pair);
    let others = blamed.chain(unexplained.filter(|&&(a, b)| host == Some(a) || host == Some(b)));
    (host.is_some() || (suspect.place.is_shared() && suspect.grain.is_partial()))
        && suspect.pairs.iter().chain(others).map(|&own| unordered(own)).all_equal()
}

/// Such a host looks like its leaf's uplinks, and must not be drained for them.
fn alone_on_its_leaf<'a>(survey: &Survey, suspect: &'a Suspect) -> Option<&'a Suspect> {
    let hosts = |own: &Suspect| match own.place {
        Place::Uplinks(switch, _) if own.grain == suspect.grain => {
            &survey.scope.topology.switches[switch].hosts[..]
        }
        _ => &[],
    };
    let host = suspect.place.host().filter(|_| !survey.scope.is_inferred)?;
    suspect.rivals.iter().find(|own| hosts(own) == [host])
}

struct Writer<'a, 'b> {
    survey: &'a Survey,
    meter: &'a Meter<'b>,
    blame: Blame,
}

impl Writer<'_, '_> {
    fn names(&self, hosts: impl Iterator<Item = usize>) -> Vec<String> {
        hosts.map(|host| self.meter.scan.hosts[host].clone()).collect()
    }

    fn add(&mut self, symptom: Symptom, suspect: &Suspect) {
        match suspect.place {
            Place::Host(host, _) => {
                let may_be_route = self.may_be_route(suspect);
                self.blame.hosts.extend((!may_be_route).then_some(host));
                self.add_evidence(symptom, suspect, may_be_route);
            }
            Place::Pair(a, b)
                if self.survey.blamed().any(|own| {
                    [Place::Host(a, Way::Out), Place::Host(b, Way::In)].contains(&own.1.place)
                }) => {}
            Place::Pair(..) => self.add_as_pairs(symptom, suspect),
            Place::Uplinks(..) => match self.switches_in_view(suspect) {
                // Between only two switches, an uplink of either looks like the spine that it leads to.
                two if two.len() == 2 && suspect.grain.is_partial() => self.add_spine(two, suspect),
                _ => self.add_uplinks(suspect),
            },
            Place::Spines { level, pod } => {
                self.add_spine(self.survey.scope.topology.joined(level, pod), suspect)
            }
            // The routes are in doubt, and a warning says so.
            Place::Cable(_) => {}
        }
    }

    /// The scan has the dead ones already.
    fn add_as_pairs(&mut self, symptom: Symptom, suspect: &Suspect) {
        for &(from, to) in suspect.pairs.iter().filter(|_| suspect.share > 0.0) {
            let mut own = suspect.clone();
            (own.place, own.pairs) = (Place::Pair(from, to), vec![(from, to)]);
            own.grain = if own.grain.is_partial() { Grain::Whole } else { own.grain };
            self.blame.links.push(self.meter.scan.ends(from, to));
            self.add_evidence(symptom, &own, false);
        }
    }

    /// Routes go by destination, so one bad cable between unknown switches can slow just the paths to one host.
    fn may_be_route(&self, suspect: &Suspect) -> bool {
        let scope = &self.survey.scope;
        matches!((suspect.place, suspect.grain), (Place::Host(_, Way::In), Grain::Pair))
            && scope.topology.depth() == 0
            && !scope.is_inside
            && !self.survey.blamed().any(|own| own.1.place == suspect.place.opposite())
    }

    fn add_evidence(&mut self, symptom: Symptom, suspect: &Suspect, or_its_route: bool) {
        let Survey { scope, standard, tally, .. } = self.survey;
        let readings = suspect.pairs.iter().filter_map(|&pair| tally.typical_low(symptom, pair));
        let readings = readings.filter(|own| own.mb_s > 0.0).collect_vec();
        if readings.is_empty() {
            return;
        }
        let typical = |of: &dyn Fn(&super::meter::Kept) -> f64| {
            median(&readings.iter().map(of).collect_vec())
        };
        let what = doubts::name(self.survey, self.meter.scan, suspect);
        let loss = (symptom == Symptom::Lossy).then(|| typical(&|own| own.loss().unwrap_or(0.0)));
        let is_slow = |own: &&mut Evidence| own.what == what && own.unit.more_is_better();
        if let Some(slow) = self.blame.evidence.iter_mut().find(is_slow).filter(|_| loss.is_some())
        {
            slow.loss = loss;
            return;
        }
        let (unit, value, peers) = match symptom {
            Symptom::Late | Symptom::LateHost => (
                Unit::Microseconds,
                typical(&|own| own.latency_us.into()),
                typical(&|own| standard.usual_us(scope, own.pair())),
            ),
            _ => (
                Unit::MegabytesPerSecond,
                typical(&|own| own.mb_s.into()),
                typical(&|own| standard.expected_mb_s(own.pair())),
            ),
        };
        let end = |way: Way| match suspect.place {
            Place::Host(_, own) if own != way => None,
            _ => Some(self.meter.scan.hosts[way.end(suspect.pairs[0])].clone()),
        };
        self.blame.evidence.push(Evidence {
            part: SlowPart { from: end(Way::Out), to: end(Way::In) },
            what,
            unit,
            value,
            peers,
            retested: true,
            readings: Some([suspect.low_readings, suspect.low_readings + suspect.sound_readings]),
            at_times: suspect.grain == Grain::Reading && suspect.sound_readings > 0,
            loss,
            only_with: (suspect.grain == Grain::Pair).then_some(suspect.pairs.len()),
            or_its_route,
            inside_host: scope.is_inside,
            port: suspect.place.host().and_then(|host| self.meter.network.slow_port(host)),
        });
    }

    fn group(
        &self,
        switch: usize,
        kind: GroupKind,
        direction: SlowDirection,
        share: f64,
    ) -> SuspectGroup {
        let switch = &self.survey.scope.topology.switches[switch];
        let (name, hosts) = (switch.name.clone(), self.names(switch.hosts.iter().copied()));
        SuspectGroup {
            name,
            hosts,
            kind,
            direction,
            share,
            blamed: true,
            alternatives: Vec::new(),
            contrast: None,
        }
    }

    /// The two directions of a switch share an entry where both are about as slow.
    fn add_group(&mut self, new: SuspectGroup) {
        let is_twin = |old: &&mut SuspectGroup| {
            (&old.name, old.kind, &old.alternatives) == (&new.name, new.kind, &new.alternatives)
                && old.share.max(new.share) <= ALIKE * old.share.min(new.share)
        };
        match self.blame.groups.iter_mut().find(is_twin) {
            Some(twin) if twin.direction != new.direction => twin.direction = SlowDirection::Both,
            Some(twin) => {
                let is_in = |own: &&String| twin.hosts.contains(own) || new.hosts.contains(own);
                twin.hosts = self.meter.scan.hosts.iter().filter(is_in).cloned().collect();
            }
            None => self.blame.groups.push(new),
        }
    }

    fn add_uplinks(&mut self, suspect: &Suspect) {
        let switch_of = |own: &Suspect| match own.place {
            Place::Uplinks(switch, way) => Some((switch, way, own.grain)),
            _ => None,
        };
        let all = [suspect].into_iter().chain(suspect.ties()).filter_map(switch_of);
        let all = all.unique_by(|own| own.0).collect_vec();
        let name = |switch: usize| self.survey.scope.topology.switches[switch].name.clone();
        for &(switch, way, grain) in &all {
            let kind =
                if grain == Grain::Whole { GroupKind::Uplinks } else { GroupKind::OneUplink };
            let direction = [SlowDirection::Sending, SlowDirection::Receiving][way as usize];
            let alternatives =
                all.iter().filter(|own| own.0 != switch).map(|own| name(own.0)).collect();
            self.add_group(SuspectGroup {
                alternatives,
                contrast: self.contrast(suspect),
                ..self.group(switch, kind, direction, suspect.share)
            });
        }
    }

    /// All but those whose own slow uplinks could hide the suspect.
    fn switches_in_view(&self, suspect: &Suspect) -> Vec<usize> {
        let topology = &self.survey.scope.topology;
        let is_hidden = |switch| {
            Way::BOTH.into_iter().map(|way| Place::Uplinks(switch, way)).all(|place| {
                self.survey.blamed().any(|own| (own.1.place, own.1.grain) == (place, Grain::Whole))
                    && !suspect.pairs.iter().any(|&pair| place.holds(topology, pair))
            })
        };
        (0..topology.switches.len()).filter(|&own| !is_hidden(own)).collect()
    }

    fn add_spine(&mut self, joined: Vec<usize>, suspect: &Suspect) {
        let topology = &self.survey.scope.topology;
        let name = host_list::compress_as_they_are(
            joined.iter().map(|&own| &*topology.switches[own].name),
        );
        let is_hit = |&to: &usize| {
            (0..self.survey.scope.size()).any(|from| suspect.chance(topology, (from, to)) == 1.0)
        };
        let hosts = self.names((0..self.survey.scope.size()).filter(is_hit));
        let (kind, direction, share) = (GroupKind::Spine, SlowDirection::Receiving, suspect.share);
        self.add_group(SuspectGroup {
            name,
            hosts,
            kind,
            direction,
            share,
            blamed: true,
            alternatives: Vec::new(),
            contrast: self.contrast(suspect),
        });
    }

    fn contrast(&self, suspect: &Suspect) -> Option<[Ends; 2]> {
        let pairs =
            suspect.grain.is_partial().then(|| cables::contrast(self.survey, suspect))??;
        Some(pairs.map(|(from, to)| self.meter.scan.ends(from, to)))
    }

    fn add_tier(&mut self, level: usize, suspect: &Suspect, blamed: bool) {
        let topology = &self.survey.scope.topology;
        let switches = topology.on_level(level);
        for &switch in &switches {
            let other = switches.iter().filter(|&&own| own != switch).exactly_one().ok();
            let alternatives =
                Vec::from_iter(other.map(|&own| topology.switches[own].name.clone()));
            let group = self.group(switch, GroupKind::Tier, SlowDirection::Both, suspect.share);
            self.add_group(SuspectGroup { blamed, alternatives, ..group });
        }
    }
}

/// Replaces what the scan says of its suspects, and makes the list to exclude.
pub fn publish<'a>(meter: &mut Meter, all: impl Iterator<Item = &'a Blame> + Clone) {
    let (scan, mut silent) = (&mut *meter.scan, meter.network.silent_hosts());
    scan.evidence = all.clone().flat_map(|own| own.evidence.clone()).collect();
    scan.suspect_links = all.clone().flat_map(|own| own.links.clone()).unique().collect();
    scan.suspect_groups = Some(all.clone().flat_map(|own| own.groups.clone()).collect());
    scan.suspect_cables = all.clone().flat_map(|own| own.cables.clone()).collect();
    // If most are silent, it is rather the listener that was cut off.
    if 2 * silent.len() >= scan.hosts.len() {
        silent.clear();
    }
    let bad = all.flat_map(|own| own.hosts.clone()).chain(silent).sorted().dedup();
    let mut absent = std::mem::take(&mut scan.suspect_hosts);
    absent.retain(|host| !scan.hosts.contains(host));
    scan.suspect_hosts = bad.map(|host| scan.hosts[host].clone()).collect();
    scan.suspect_hosts.extend(absent);
    scan.list_to_exclude();
}
