//! All that is needed only to open what earlier builds saved. tests/fixtures/schema-1 has such files.

use crate::{Record, Scan, SlowPart, SuspectGroup};
use itertools::Itertools;

/// Fills in what a stored record lacks. It takes nothing away.
pub fn bring_up_to_date(record: &mut Record) {
    record.verdict = record.verdict.or(record.check.as_ref().map(|check| check.verdict));
    let Some(scan) = &mut record.scan else { return };
    for evidence in scan.evidence.iter_mut().filter(|own| own.part == SlowPart::default()) {
        let link = scan.suspect_links.iter().find(|ends| ends.to_string() == evidence.what);
        let (from, to) = match (link, evidence.what.rsplit_once(' ')) {
            (Some(link), _) => (Some(&*link.from), Some(&*link.to)),
            (_, Some((host, "receiving"))) => (None, Some(host)),
            (_, words) => (words.map(|own| own.0), None),
        };
        evidence.part = SlowPart { from: from.map(Into::into), to: to.map(Into::into) };
    }
}

/// A scan of an earlier release names no groups, but its matrix has the same paths.
pub fn share_of_slow_paths(scan: &Scan, group: &SuspectGroup) -> f64 {
    let is_member = scan.hosts.iter().map(|host| group.hosts.contains(host)).collect_vec();
    let rates = scan.all().map(|(_, link)| f64::from(link.bandwidth));
    let touching = scan.all().filter(|(from, link)| is_member[*from] != is_member[link.to()]);
    touching
        .map(|(_, link)| f64::from(link.bandwidth))
        .reduce(f64::min)
        .map_or(1.0, |lowest| lowest / rates.fold(0.0, f64::max))
}
