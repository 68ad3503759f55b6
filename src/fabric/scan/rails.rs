//! One verdict for several scans of the same hosts, of which some kept to one NIC each.

use super::text::verdict;
use document::verdicts::{NOT_JUDGED, doubtful};
use document::{Conclusion, Document, Table, Text};
use itertools::Itertools;
use record::columns::cells;
use record::units::{percent, some_of};
use record::{Baseline, Record, Scan, Verdict};

/// What scan.sbatch calls the scan that keeps to no rail.
pub const ALL_NICS: &str = "all NICs";

/// `failed` has the NICs over which a scan could not be finished.
pub fn summary(records: &[Record], failed: &[String]) -> (Document<'static>, Verdict) {
    let scans = records.iter().filter_map(|record| Some((record, record.scan.as_ref()?)));
    let scans = scans.sorted_by_key(|(_, scan)| &scan.rail).collect_vec();
    let is_named_with_rail = |host: &String| {
        scans.iter().any(|(_, scan)| scan.rail.is_some() && scan.suspect_hosts.contains(host))
    };
    let (mut lines, mut bad) = (Vec::new(), Vec::new());
    for &(record, scan) in &scans {
        let word = verdict(record, scan);
        let rail = scan.rail.as_deref().unwrap_or("the NICs that MPI chooses");
        bad.extend(scan.suspect_hosts.iter().filter_map(|host| match &scan.rail {
            Some(rail) => Some(format!("{host}'s {rail}")),
            None => (!is_named_with_rail(host)).then(|| host.clone()),
        }));
        bad.extend(has_fault_beyond_hosts(scan).then(|| match &scan.suspect_links[..] {
            [] => format!("{word} over {rail}"),
            links => format!("{word} over {rail} ({})", some_of(links)),
        }));
        lines.push(cells![rail, word]);
    }
    // A scan that came to its end after a restart has named its dead pairs.
    let has_ended = |rail: &String| {
        let mut own = scans.iter().filter(|own| own.1.rail.as_deref().unwrap_or(ALL_NICS) == rail);
        own.any(|(record, scan)| !record.incomplete && !scan.is_healthy())
    };
    let unfinished = failed.iter().filter(|rail| !has_ended(rail));
    bad.extend(unfinished.map(|rail| format!("the scan over {rail} ended with the error above")));
    let slow = slow_rails(scans.iter().map(|own| own.1));
    let in_doubt = records.iter().find(|record| record.verdict != Some(Verdict::Pass));
    let (verdict, words) = match in_doubt {
        _ if !bad.is_empty() => (Verdict::Fail, format!("FAIL: {}", some_of(&bad))),
        _ if !slow.is_empty() => (Verdict::Doubtful, format!("doubtful: {}", some_of(&slow))),
        Some(record) => (Verdict::Doubtful, doubtful(record)),
        None if scans.iter().all(|own| own.1.unjudged) => {
            (Verdict::Pass, format!("healthy, as far as the rails are alike, but {NOT_JUDGED}"))
        }
        None => (Verdict::Pass, "healthy".into()),
    };
    let (label, words) = ("Verdict over all rails", Text::new(verdict.into(), words));
    let conclusion = Conclusion { label, words, fails: verdict != Verdict::Pass };
    let document = Document::new("All rails").with(Table::new(Vec::new(), lines, 0..0));
    (Document { verdict: Some(conclusion), ..document }, verdict)
}

/// A rail that is slow on every host passes its own scan. It may be slower by design, so this is no fault.
fn slow_rails<'a>(scans: impl Iterator<Item = &'a Scan>) -> Vec<String> {
    let rails = scans.filter_map(|scan| scan.rail.as_ref().zip(scan.baseline)).collect_vec();
    let fastest = rails.iter().max_by(|a, b| a.1.good_mb_s.total_cmp(&b.1.good_mb_s));
    let against_fastest = |(rail, own): &(&String, Baseline)| {
        let (name, best) = fastest.filter(|best| best.1.is_slow(own.good_mb_s))?;
        Some(format!(
            "a good pair over {rail} gets {} of one over {name}",
            percent(own.good_mb_s / best.good_mb_s)
        ))
    };
    rails.iter().filter_map(against_fastest).collect()
}

fn has_fault_beyond_hosts(scan: &Scan) -> bool {
    let has_others =
        scan.groups().iter().any(|group| group.blamed) || !scan.suspect_links.is_empty();
    has_others || (scan.suspect_hosts.is_empty() && !scan.is_healthy())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(records: &[Record], failed: &[String]) -> (String, Verdict) {
        let (document, verdict) = super::summary(records, failed);
        (document::terminal::PLAIN.document(&document), verdict)
    }

    fn over(rail: &str, good_mb_s: f64) -> Record {
        let baseline = Baseline { good_mb_s, noise: 0.01, host_share: 0.93, path_share: 0.85 };
        let scan = Scan { rail: Some(rail.into()), baseline: Some(baseline), ..Scan::default() };
        Record { scan: Some(scan), verdict: Some(Verdict::Pass), ..Record::default() }
    }

    #[test]
    fn a_rail_that_is_slow_on_every_host_is_named() {
        let beside_50 = |rate| summary(&[over("eth0", 50.0), over("eth1", rate)], &[]);
        let [alike, slow] = [46.0, 28.0].map(beside_50);
        assert!(alike.0.ends_with("rails: healthy\n"));
        assert!(slow.0.ends_with("doubtful: a good pair over eth1 gets 56% of one over eth0\n"));
        assert_eq!([alike.1, slow.1], [Verdict::Pass, Verdict::Doubtful]);
    }

    #[test]
    fn a_scan_that_ended_after_a_restart_is_no_error() {
        let mut record = over("eth1", 50.0);
        record.scan.as_mut().unwrap().suspect_hosts = vec!["h4".into()];
        let (text, _) = summary(&[record], &["eth1".into(), "eth2".into()]);
        assert!(
            text.ends_with("h4's eth1, the scan over eth2 ended with the error above\n"),
            "{text}"
        );
    }
}
