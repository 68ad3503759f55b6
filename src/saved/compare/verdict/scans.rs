//! Two sets of scans, compared by each host's bandwidth and by every link that either suspects.

use super::change::Verdict;
use super::fabrics;
use super::scan_figures::{Shared, host_figures, labels};
use super::survey::{File, Survey};
use super::table::{Column, Pairing, Place};
use crate::experiments::label_of;
use itertools::Itertools;
use record::statistics::median;
use record::units::{figure, some_of, some_sizes};
use record::{Ends, LATENCY_SHARE, Record, Scan, USUAL_SCAN_SIZE, Unit};
use std::collections::BTreeSet;

const RATE: Unit = Unit::MegabytesPerSecond;

/// The scans of one name.
struct Rail<'a> {
    name: &'a str,
    sides: [&'a [&'a Scan]; 2],
    files: [Vec<&'a str>; 2],
    shared: Shared<'a>,
}

pub fn compare(sides: [&[File]; 2], label: Option<&str>, survey: &mut Survey) {
    let name_of = |record: &Record| {
        let value = label.map(|label| format!(" ({})", label_of(&record.environment, label)));
        Some(record.scan.as_ref()?.name() + &value.unwrap_or_default())
    };
    for name in sides.iter().copied().flatten().filter_map(|own| name_of(own.1)).unique() {
        let [(old_files, base), (new_files, new)]: [(Vec<_>, Vec<_>); 2] = sides.map(|side| {
            let own = side.iter().filter(|own| name_of(own.1).as_ref() == Some(&name));
            own.filter_map(|own| Some((own.0, own.1.scan.as_ref()?))).unzip()
        });
        let (sides, files) = ([&*base, &*new], [old_files, new_files]);
        match (base.is_empty(), new.is_empty()) {
            (true, _) => survey.notes.push(format!("only NEW has a {name}")),
            (_, true) => survey.gaps.push(format!("only BASE has a {name}")),
            _ => Rail { name: &name, sides, files, shared: Shared::new(sides) }.compare(survey),
        }
    }
}

/// The hosts of each pair in the order of their names, since either may have been tried first.
fn pairs<'a>(side: &[&'a Scan], list: fn(&Scan) -> &[Ends]) -> BTreeSet<[&'a str; 2]> {
    let all = side.iter().flat_map(|scan| list(scan));
    all.map(|Ends { from, to }| [&**from.min(to), &**from.max(to)]).collect()
}

fn listing<'a>(pairs: impl IntoIterator<Item = &'a [&'a str; 2]>) -> Option<String> {
    let names = pairs.into_iter().map(|[a, b]| format!("{a} and {b}")).collect_vec();
    (!names.is_empty()).then(|| some_of(&names))
}

impl Rail<'_> {
    fn compare(&self, survey: &mut Survey) {
        let mut tables = self.bandwidths(survey);
        fabrics::compare(self.sides, survey);
        for (verdict, note) in self.broken_pairs().into_iter().chain(self.late_hosts()) {
            tables
                .iter_mut()
                .take(1)
                .for_each(|own| own.least_verdict = own.least_verdict.max(verdict));
            survey.object(verdict, note);
        }
        survey.pairings.extend(tables);
    }

    fn broken_pairs(&self) -> Vec<(Verdict, String)> {
        let [dead_before, dead] = self.sides.map(|side| pairs(side, |scan| &scan.dead_links));
        let [wrong_before, wrong] = self.sides.map(|side| pairs(side, |scan| &scan.corrupt_links));
        let (before, after) = (&dead_before | &wrong_before, &dead | &wrong);
        let (worked, untried): (Vec<_>, Vec<_>) = after.difference(&before).partition(|[a, b]| {
            self.shared.has_measured(0, a, b) || self.shared.has_measured(0, b, a)
        });
        let broken = "pairs are dead or corrupt data in NEW";
        let found = [
            (Verdict::Regression, format!("{broken}, and worked in BASE"), listing(worked)),
            (
                Verdict::Doubtful,
                format!("{broken}, and BASE did not measure them"),
                listing(untried),
            ),
            (
                Verdict::Doubtful,
                "data arrived wrong in both BASE and NEW".into(),
                listing(wrong.intersection(&before)),
            ),
        ];
        found
            .into_iter()
            .filter_map(|(verdict, words, list)| Some((verdict, format!("{words}: {}", list?))))
            .collect()
    }

    /// Latency varies too much for the threshold, so it is held to the rule that makes a suspect
    /// within one scan.
    fn late_hosts(&self) -> Option<(Verdict, String)> {
        let times = self.shared.figures(&[], Unit::Microseconds);
        let [before, after] = times.map(|side| side.into_iter().flatten().into_group_map());
        let later = after.iter().sorted_by_key(|(what, _)| *what).filter_map(|(what, times)| {
            let (then, now) = (median(before.get(what)?), median(times));
            (then < LATENCY_SHARE * now)
                .then(|| format!("{what} ({} to {} us)", figure(then), figure(now)))
        });
        let later = Some(later.collect_vec()).filter(|later| !later.is_empty())?;
        Some((Verdict::Regression, format!("latency is far higher in NEW: {}", some_of(&later))))
    }

    /// Hosts that only some scans have get a table of their own, as sizes do.
    fn bandwidths(&self, survey: &mut Survey) -> Vec<Pairing> {
        let (name, scans) = (self.name, || self.sides.iter().copied().flatten());
        // A size that follows the link reaches its rate, as the usual one does.
        let asked = |scan: &&Scan| if scan.size_follows_link { USUAL_SCAN_SIZE } else { scan.size };
        let sizes = scans().map(|scan| scan.size).sorted().dedup().collect_vec();
        let of_sizes = format!("the scans had messages of {}", some_sizes(&sizes));
        if !scans().map(asked).all_equal() {
            survey.gaps.push(of_sizes);
            return Vec::new();
        } else if sizes.len() > 1 {
            survey.notes.push(of_sizes + "; give them one size with -m to rule that out");
        }
        let suspects = scans().flat_map(|scan| &scan.suspect_links);
        let suspects = suspects.map(|ends| (&*ends.from, &*ends.to)).sorted().dedup().collect_vec();
        let figures = self.shared.figures(&suspects, RATE);
        let having = |label: &String| {
            figures
                .each_ref()
                .map(|side| side.iter().positions(|own| own.contains_key(label)).collect_vec())
        };
        let is_shared = |label: &String| having(label).iter().all(|side| !side.is_empty());
        let hosts = scans()
            .flat_map(|scan| &scan.hosts)
            .sorted_by_key(|own| (own.len(), *own))
            .dedup()
            .collect_vec();
        let left = hosts.iter().filter(|host| !labels(host).iter().all(is_shared));
        self.left_out(left.map(|host| &***host).collect(), survey);

        let of_links = suspects.iter().map(|(from, to)| format!("{from} to {to}"));
        let all = hosts.iter().flat_map(|host| labels(host)).chain(of_links).filter(is_shared);
        let parts =
            all.into_group_map_by(having).into_iter().sorted_by_key(|([base, new], labels)| {
                (std::cmp::Reverse(base.len() + new.len()), labels[0].clone())
            });
        let pairing = |(index, (scans, labels)): (usize, ([Vec<usize>; 2], Vec<String>))| {
            let column = |side: usize, scan: usize| Column {
                name: self.files[side][scan].into(),
                figures: labels.iter().map(|label| figures[side][scan][label]).collect(),
                rounding: 0.0,
            };
            let columns =
                [0, 1].map(|side| scans[side].iter().map(|&scan| column(side, scan)).collect());
            let ends =
                labels.iter().filter_map(|label| label.split(' ').next()).unique().collect_vec();
            let name = if index == 0 { name.into() } else { format!("{name}, {}", some_of(&ends)) };
            Pairing::new(name, RATE, labels.into_iter().map(Place::Label).collect(), columns)
        };
        parts.enumerate().map(pairing).collect()
    }

    /// What a host gets with other peers proves nothing about it, but a fall is not passed over.
    fn left_out(&self, hosts: Vec<&str>, survey: &mut Survey) {
        if hosts.is_empty() {
            return;
        }
        let [before, after] = self.sides.map(|side| {
            let all = side.iter().flat_map(|scan| host_figures(scan, RATE));
            all.filter_map(|(host, both)| {
                Some((host, both.into_iter().flatten().reduce(f64::min)?))
            })
            .into_group_map()
        });
        let (name, least) = (self.name, 1.0 - survey.threshold);
        let fate = |host: &&str| match (before.get(host), after.get(host)) {
            (None, _) => (Verdict::Unchanged, "BASE has no figure for"),
            (_, None) => (Verdict::Doubtful, "NEW has no figure for"),
            (Some(then), Some(now)) if median(now) < least * median(then) => (
                Verdict::Doubtful,
                "NEW reads lower, but the sides share no link to a sound peer, for",
            ),
            _ => (Verdict::Inconclusive, "the sides share no link to a sound peer for"),
        };
        for ((verdict, words), hosts) in
            hosts.into_iter().into_group_map_by(fate).into_iter().sorted()
        {
            let note = format!("{name}: {words} {}", some_of(&hosts));
            match verdict {
                Verdict::Unchanged => survey.notes.push(note),
                _ => survey.object(verdict, note),
            }
        }
    }
}
