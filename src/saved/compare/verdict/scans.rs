//! Two sets of scans, compared by each host's bandwidth and by every pair that either suspects.

use super::fabrics;
use super::launches::{Column, Launches, Place};
use super::scan_figures::{Figures, Shared, host_figures, labels};
use super::survey::{File, Survey};
use super::table::Verdict;
use crate::experiments::label_in_brackets;
use crate::losses::listing;
use itertools::Itertools;
use record::statistics::median;
use record::units::{figure, some_of, some_sizes};
use record::{Ends, LATENCY_SHARE, Scan, USUAL_SCAN_SIZE, Unit};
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
    let named = sides.map(|side| {
        let scans = side.iter().flat_map(|own| own.1.measured_scans().map(move |scan| (own, scan)));
        scans
            .map(|(own, scan)| {
                (scan.name() + &label_in_brackets(&own.1.environment, label), own.0, scan)
            })
            .collect_vec()
    });
    for name in named.iter().flatten().map(|own| &own.0).unique() {
        let [(old_files, base), (new_files, new)]: [(Vec<_>, Vec<_>); 2] = named
            .each_ref()
            .map(|side| side.iter().filter(|own| own.0 == *name).map(|own| (own.1, own.2)).unzip());
        let (sides, files) = ([&*base, &*new], [old_files, new_files]);
        match (base.is_empty(), new.is_empty()) {
            (true, _) => survey.note(format!("only NEW has a {name}")),
            (_, true) => survey.gaps.push(format!("only BASE has a {name}")),
            _ => Rail { name, sides, files, shared: Shared::new(sides) }.compare(survey),
        }
    }
}

/// The hosts of each pair in the order of their names, since either may have been tried first.
fn pairs<'a>(side: &[&'a Scan], list: fn(&Scan) -> &[Ends]) -> BTreeSet<[&'a str; 2]> {
    let all = side.iter().flat_map(|scan| list(scan));
    all.map(|Ends { from, to }| [&**from.min(to), &**from.max(to)]).collect()
}

impl Rail<'_> {
    fn compare(&self, survey: &mut Survey) {
        let mut tables = self.bandwidths(survey);
        fabrics::compare(self.sides, survey);
        let faults =
            self.broken_pairs().into_iter().chain([(Verdict::Regression, self.late_hosts())]);
        for (verdict, note) in faults.filter_map(|(verdict, note)| Some((verdict, note?))) {
            if let Some(first) = tables.first_mut() {
                first.least_verdict = first.least_verdict.max(verdict);
            }
            survey.object(verdict, note);
        }
        survey.tables.extend(tables);
    }

    fn broken_pairs(&self) -> [(Verdict, Option<String>); 3] {
        let [dead_before, dead] = self.sides.map(|side| pairs(side, |scan| &scan.dead_links));
        let [wrong_before, wrong] = self.sides.map(|side| pairs(side, |scan| &scan.corrupt_links));
        let (before, after) = (&dead_before | &wrong_before, &dead | &wrong);
        let (worked, untried): (Vec<_>, Vec<_>) = after.difference(&before).partition(|[a, b]| {
            self.shared.has_measured(0, a, b) || self.shared.has_measured(0, b, a)
        });
        let broken = "these pairs are dead or corrupt their data in NEW";
        let still_wrong = wrong.intersection(&before).collect();
        [
            (Verdict::Regression, format!("{broken}, and worked in BASE:"), worked),
            (Verdict::Doubtful, format!("{broken}, and BASE did not measure them:"), untried),
            (Verdict::Doubtful, "data arrived wrong in both BASE and NEW:".into(), still_wrong),
        ]
        .map(|(verdict, words, pairs)| {
            (verdict, listing(&words, pairs.iter().map(|own| own.join(" and "))))
        })
    }

    /// Latency varies too much for the threshold, so it is held to the rule that makes a suspect
    /// within one scan.
    fn late_hosts(&self) -> Option<String> {
        let times = self.shared.figures(&[], Unit::Microseconds);
        let [before, after] = times.map(|side| side.into_iter().flatten().into_group_map());
        let later = after.iter().sorted_by_key(|(what, _)| *what).filter_map(|(what, times)| {
            let (then, now) = (median(before.get(what)?), median(times));
            (then < LATENCY_SHARE * now)
                .then(|| format!("{what} ({} to {} us)", figure(then), figure(now)))
        });
        listing("latency is far higher in NEW:", later)
    }

    fn bandwidths(&self, survey: &mut Survey) -> Vec<Launches> {
        let (name, scans) = (self.name, || self.sides.iter().copied().flatten());
        // A size that follows the link reaches its rate, as the usual one does.
        let asked = |scan: &&Scan| if scan.size_follows_link { USUAL_SCAN_SIZE } else { scan.size };
        let sizes = scans().map(|scan| scan.size).sorted().dedup().collect_vec();
        let of_sizes = format!("the scans had messages of {}", some_sizes(&sizes));
        if !scans().map(asked).all_equal() {
            survey.gaps.push(of_sizes);
            return Vec::new();
        } else if sizes.len() > 1 {
            survey.note(of_sizes + "; give them one size with -m to rule that out");
        }
        let suspects = scans().flat_map(|scan| &scan.suspect_links);
        let suspects = suspects.map(|ends| (&*ends.from, &*ends.to)).sorted().dedup().collect_vec();
        let figures = self.shared.figures(&suspects, RATE);
        let is_shared = |label: &String| {
            figures.iter().all(|side| side.iter().any(|own| own.contains_key(label)))
        };
        let hosts = scans()
            .flat_map(|scan| &scan.hosts)
            .sorted_by_key(|own| (own.len(), *own))
            .dedup()
            .collect_vec();
        let left = hosts.iter().filter(|host| !labels(host).iter().all(is_shared));
        self.left_out(left.map(|host| &***host).collect(), survey);

        let of_pairs = suspects.iter().map(|(from, to)| format!("{from} to {to}"));
        let all = hosts.iter().flat_map(|host| labels(host)).chain(of_pairs).collect_vec();
        let column = |(file, own): (&&str, &Figures)| Column {
            name: (*file).into(),
            figures: all.iter().map(|label| own.get(label).copied()).collect(),
            rounding: 0.0,
        };
        let columns =
            [0, 1].map(|side| self.files[side].iter().zip(&figures[side]).map(column).collect());
        let places = all.into_iter().map(Place::Label).collect_vec();
        Launches::tables(name, RATE, &places, &columns, survey.threshold)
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
                "NEW reads lower, but no sound peer was measured on both sides, for",
            ),
            _ => (Verdict::Inconclusive, "no sound peer was measured on both sides for"),
        };
        for ((verdict, words), hosts) in
            hosts.into_iter().into_group_map_by(fate).into_iter().sorted()
        {
            let note = format!("{name}: {words} {}", some_of(&hosts));
            match verdict {
                Verdict::Unchanged => survey.note(note),
                _ => survey.object(verdict, note),
            }
        }
    }
}
