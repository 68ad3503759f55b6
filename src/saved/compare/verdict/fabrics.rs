//! What two sets of scans say of switches, of the bisection and of single hosts' peers, which no host's median shows.

use super::survey::Survey;
use super::table::Verdict;
use itertools::Itertools;
use record::statistics::median;
use record::units::percent;
use record::{Bisection, Evidence, GroupKind, Scan, SuspectGroup, TopologySource};

/// Which routes collide differs from scan to scan, so a smaller change of a share says nothing.
const LEAST_CHANGE: f64 = 0.2;
/// Without switches, half of the pairs may stay on their switch.
const LEAST_CHANGE_BETWEEN_METHODS: f64 = 0.6;

pub fn compare(sides: [&[&Scan]; 2], survey: &mut Survey) {
    let least = 1.0 - LEAST_CHANGE.max(survey.threshold);
    let was_scanned = |group: &&SuspectGroup| {
        sides[0].iter().any(|scan| group.hosts.iter().any(|host| scan.hosts.contains(host)))
    };
    let groups = sides[1].iter().flat_map(|scan| scan.groups()).filter(was_scanned);
    for group in groups.unique_by(|group| (&group.name, group.kind)) {
        let [before, after] =
            sides.map(|side| median(&side.iter().map(|scan| share_in(scan, group)).collect_vec()));
        if after < least * before {
            let what = if group.kind == GroupKind::Spine {
                "some pairs between"
            } else {
                "the uplinks of"
            };
            let note = format!(
                "{what} {} fell from {} to {} of what they should give",
                group.name,
                percent(before),
                percent(after)
            );
            survey.object(Verdict::Regression, note);
        }
    }
    hosts_slow_with_some(sides, least, survey);
    bisection(sides, least, survey);
}

/// Those that every new scan names, and that had no such slow pair before.
fn hosts_slow_with_some([base, new]: [&[&Scan]; 2], least: f64, survey: &mut Survey) {
    let in_all = |evidence: &&Evidence| {
        new.iter().all(|scan| scan.evidence.iter().any(|other| other.part == evidence.part))
    };
    let named =
        new[0].evidence.iter().filter(|evidence| evidence.only_with.is_some()).filter(in_all);
    let is_new = |evidence: &&Evidence| {
        let slowest = |scan: &&Scan| {
            if let Some(known) = scan.evidence.iter().find(|known| known.part == evidence.part) {
                return Some(known.value);
            }
            let host = scan.hosts.iter().position(|name| Some(&**name) == evidence.part.host())?;
            let own = scan.judged().filter(|(from, link)| [*from, link.to()].contains(&host));
            own.map(|(_, link)| f64::from(link.bandwidth)).reduce(f64::min)
        };
        base.iter().map(slowest).all(|rate| rate.is_some_and(|rate| evidence.value < least * rate))
    };
    for Evidence { what, .. } in named.filter(is_new) {
        survey.object(Verdict::Regression, format!("{what} is slow with some of its peers in NEW"));
    }
}

/// Made-up names and the choice of a topology differ between scans, so a group is known by its hosts.
fn share_in(scan: &Scan, group: &SuspectGroup) -> f64 {
    if scan.suspect_groups.is_none() && group.kind != GroupKind::Capacity {
        return record::migration::share_of_slow_paths(scan, group);
    }
    let is_same = |other: &&SuspectGroup| {
        other.kind == group.kind && other.hosts.iter().any(|host| group.hosts.contains(host))
    };
    scan.groups().iter().filter(is_same).map(|other| other.share).fold(1.0, f64::min)
}

#[derive(PartialEq)]
enum Halves {
    AlongSwitches,
    Sorted,
    Drawn { seed: u64 },
}

impl Halves {
    fn of(bisection: &Bisection) -> Self {
        match *bisection {
            Bisection { along_topology: true, .. } => Self::AlongSwitches,
            Bisection { sorted: true, .. } => Self::Sorted,
            Bisection { seed, .. } => Self::Drawn { seed },
        }
    }
}

fn bisection(sides: [&[&Scan]; 2], mut least: f64, survey: &mut Survey) {
    let measured = sides.map(|side| {
        side.iter()
            .filter_map(|scan| Some((scan, scan.bisection.as_ref()?, scan.bisection_share?)))
            .collect_vec()
    });
    if measured.iter().any(Vec::is_empty) {
        return;
    }
    let all = || measured.iter().flatten();
    if !all().map(|(scan, ..)| scan.hosts.iter().sorted().collect_vec()).all_equal() {
        return survey
            .note("the scans have different hosts, so their bisections were not compared".into());
    }
    let was_narrow = measured[0].iter().any(|found| found.2 < least);
    let halves = all().map(|found| Halves::of(found.1)).all_equal_value().ok();
    let all_follow_readings = all().all(|(scan, bisection, _)| {
        bisection.sorted || scan.topology_source == Some(TopologySource::Inferred)
    });
    if halves.is_none() && was_narrow && !all_follow_readings {
        return survey.note(
            "the scans chose their halves in different ways, so their bisections were not compared"
                .into(),
        );
    }
    // Behind a narrow uplink, blurred readings sort the hosts a little differently each time.
    if halves.is_none() || (halves == Some(Halves::Sorted) && was_narrow) {
        least = least.min(1.0 - LEAST_CHANGE_BETWEEN_METHODS);
    }
    let [before, after] =
        measured.each_ref().map(|side| median(&side.iter().map(|found| found.2).collect_vec()));
    let change = format!("from {} to {} of the hosts' rates", percent(before), percent(after));
    if after < least * before {
        let is_disturbed = measured[1].iter().all(|(_, bisection, _)| bisection.disturbed);
        let (verdict, remark) = if is_disturbed {
            (Verdict::Doubtful, ", but that scan was disturbed")
        } else {
            (Verdict::Regression, "")
        };
        survey.object(verdict, format!("the bisection fell {change}{remark}"));
    } else if before < least * after {
        survey.object(Verdict::Improvement, format!("the bisection rose {change}"));
    }
}
