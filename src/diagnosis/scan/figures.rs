//! The figures that a scan's record shows beside each pair's first reading.

use super::survey::Survey;
use super::tally::Symptom;
use crate::parts::{Grain, place_in_table};
use fixedbitset::FixedBitSet;
use record::{Link, Scan, ScanRound, TopologySource};
use std::collections::HashSet;

/// Beyond so many, the record has only each pair's first reading and the one that counts.
const MOST_SAVED_READINGS: usize = 200_000;

/// A pair's low reading counts if most of its readings are low, or a blamed part explains it. A first
/// reading that was low only beside other pairs, or only once, gives way to the next sound one.
pub fn write(survey: &Survey, scan: &mut Scan) {
    let Survey { scope, standard, tally, marks, .. } = survey;
    let hosts = scope.size();
    scan.lone_links.resize(hosts, Vec::new());
    let at_times =
        survey.blamed().filter(|own| own.1.grain == Grain::Reading && own.1.place.host().is_some());
    let at_times: HashSet<_> = at_times.flat_map(|own| &own.1.pairs).collect();
    let (mut is_seen, mut is_final) =
        (FixedBitSet::with_capacity(hosts * hosts), FixedBitSet::with_capacity(hosts * hosts));
    for symptom in [Symptom::Slow, Symptom::MissesMark, Symptom::Late] {
        let lows = tally
            .lows(symptom)
            .filter(|own| own.readings >= own.sound_readings || at_times.contains(&own.pair));
        for own in
            lows.filter_map(|own| tally.typical_low(symptom, own.pair)).filter(|own| own.mb_s > 0.0)
        {
            let (from, to) = own.pair();
            if !is_final.put(place_in_table((from, to), hosts)) {
                scan.lone_links[from].push(own.link());
            }
        }
    }
    for own in survey.readings() {
        let ((from, to), mb_s, latency_us) =
            (own.pair(), f64::from(own.mb_s), f64::from(own.latency_us));
        let is_sound = mb_s >= standard.baseline.path_share * standard.expected_mb_s((from, to))
            && standard.usual_us(scope, (from, to)) >= standard.late_shares[0] * latency_us
            && !marks.is_missed(mb_s, latency_us);
        let is_later = is_seen.put(place_in_table((from, to), hosts));
        if is_sound && !is_final.put(place_in_table((from, to), hosts)) && is_later {
            scan.lone_links[from].push(own.link());
            scan.cleared += 1;
        }
    }
    scan.sort();
    keep_first_latencies(survey, scan);

    *(if scope.is_inside { &mut scan.baseline_inside } else { &mut scan.baseline }) =
        Some(standard.baseline);
    let classes = standard.calibration.classes.iter().skip(1).filter(|_| !scope.is_inside);
    for class in classes {
        let hosts = class.hosts.iter().map(|&host| scan.hosts[host].clone()).collect();
        scan.slower_classes.push(record::HostClass {
            hosts,
            good_mb_s: class.mb_s,
            is_stated: !class.is_inferred,
        });
    }
    if survey.scope.is_inferred {
        let leaves = (0..hosts).filter_map(|host| scope.topology.above(host, 0));
        scan.switches = leaves.map(|leaf| scope.topology.switches[leaf].name.clone()).collect();
        scan.topology_source = Some(TopologySource::Inferred);
    }
    if survey.log.iter().map(|round| round.readings.len()).sum::<usize>() <= MOST_SAVED_READINGS {
        scan.rounds.extend(survey.log.iter().filter(|own| !own.readings.is_empty()).map(|round| {
            let readings = round.readings.iter().filter(|own| own.mb_s > 0.0);
            let circumstances = readings.clone().zip(0..).map(|(own, index)| {
                (
                    index,
                    own.loss().map(|own| own as f32),
                    own.outside_share() as f32,
                    own.pings_disturbed,
                )
            });
            let circumstances =
                circumstances.filter(|own| (own.1, own.2, own.3) != (None, 0.0, false));
            ScanRound {
                start_s: (1e3 * round.start_s).round() / 1e3,
                readings: readings.map(|own| (own.pair().0 as u32, own.link())).collect(),
                circumstances: Some(circumstances.collect()),
            }
        }));
    }
}

/// A pair alone has another latency than one among many, and only like may be set beside like.
fn keep_first_latencies(survey: &Survey, scan: &mut Scan) {
    let Survey { scope, standard, marks, .. } = survey;
    let mut rows = std::mem::take(&mut scan.lone_links);
    for (from, row) in rows.iter_mut().enumerate() {
        for link in row.iter_mut().filter(|own| scope.holds((from, own.to()))) {
            let Some(&Link { latency: first, .. }) = scan.link(from, link.to()) else { continue };
            let most_us = standard.usual_us(scope, (from, link.to())) / standard.late_shares[0];
            let most_us = most_us.min(marks.max_latency.unwrap_or(f64::MAX));
            if f64::from(first.max(link.latency)) <= most_us {
                link.latency = first;
            }
        }
    }
    scan.lone_links = rows;
}
