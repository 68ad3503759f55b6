//! Time that went in a few slow samples, which a median does not show.

use super::facts::JobFacts;
use itertools::Itertools;
use record::units::{duration, figure, percent, typed_sizes};
use record::{Code, Finding, Row, Run};

const HARMFUL_SHARE: f64 = 0.05;
/// Just under TCP's shortest timeout. Sound machines have shorter hiccups.
const SHORTEST_SECONDS: f64 = 0.18;

fn causes(job: JobFacts) -> &'static str {
    if job.spans_hosts() {
        "look for lost packets, a link that comes and goes, or bursts of other traffic"
    } else {
        "all ranks are on one host, so look for bursts of other work on it or on its hypervisor"
    }
}

pub fn is_stalled(row: &Row) -> bool {
    row.stalls
        .is_some_and(|stalls| stalls.share >= HARMFUL_SHARE && stalls.seconds >= SHORTEST_SECONDS)
}

pub fn in_run(job: JobFacts, run: &Run, lost_cpu: bool) -> Option<Finding> {
    let stalled = run.rows.iter().filter(|row| is_stalled(row));
    let stalled = stalled.filter_map(|row| Some((row, row.stalls?))).collect_vec();
    let &(row, stalls) = stalled.iter().max_by(|a, b| a.1.share.total_cmp(&b.1.share))?;
    let others = stalled.iter().map(|found| found.0.size).filter(|&size| size != row.size);
    let others = others.collect_vec();
    let elsewhere = if others.is_empty() {
        String::new()
    } else {
        format!(", as it did at {}", typed_sizes(&others))
    };
    let fix = if lost_cpu {
        "a rank also went without its CPU, so mend that before blaming the link"
    } else {
        causes(job)
    };
    Some(Code::Stalls.warning(format!(
        "{} stalled for {} of its time ({}) at size {}{elsewhere}, so the mean is {}x worse than \
         the median; {fix}",
        run.benchmark,
        percent(stalls.share),
        duration(stalls.seconds),
        typed_sizes(&[row.size]),
        figure(row.median.map_or(1.0, |median| (median / row.value).max(row.value / median)))
    )))
}

/// For the streams of `check`, each of which may be too short to show stalls by itself.
pub fn in_short_streams(job: JobFacts, rows: &[Row]) -> Option<Finding> {
    let lost = rows.iter().filter_map(|row| Some(row.stalls?.seconds)).collect_vec();
    let seconds: f64 = lost.iter().sum();
    let share = seconds / rows.iter().filter_map(|row| row.seconds).sum::<f64>();
    (lost.len() > 1 && seconds >= SHORTEST_SECONDS && share >= HARMFUL_SHARE).then(|| {
        Code::Stalls
            .warning(format!(
                "the streams stalled again and again, for {} of their time ({}); {}",
                percent(share),
                duration(seconds),
                causes(job)
            ))
            .at(job.ranks.iter().map(|rank| &*rank.host))
    })
}

#[cfg(test)]
mod tests {
    use crate::findings::examples::Example;
    use helpers::assert_warning;
    use record::{Row, Stalls};

    fn stalled(share: f64, seconds: f64) -> Example {
        let mut example = Example::stream();
        example.run.rows[0].median = Some(100.0 / (1.0 - share));
        example.run.rows[0].stalls = Some(Stalls { share, seconds });
        example
    }

    #[test]
    fn short_stalls_add_up_over_the_streams_of_a_check() {
        let found = |seconds: [f64; 2]| {
            let rows = seconds.map(|seconds| Row {
                seconds: Some(0.5),
                stalls: (seconds > 0.0).then_some(Stalls { share: 2.0 * seconds, seconds }),
                ..Row::default()
            });
            super::in_short_streams(Example::stream().facts().job, &rows)
        };
        assert_warning(found([0.12, 0.13]), "stalls", &["25% of their time (250 ms)"]);
        assert_eq!([found([0.17, 0.0]), found([0.05, 0.05])], [None, None]);
    }

    #[test]
    fn no_link_is_suspected_inside_one_host() {
        let mut example = stalled(0.15, 0.27);
        example.assert_warns("stalls", &["lost packets"]);
        example.ranks[1].host = "h1".into();
        example.assert_warns("stalls", &["on one host"]);
    }

    #[test]
    fn stalls_must_be_long_and_a_real_part_of_the_time() {
        stalled(0.095, 1.6).assert_warns("stalls", &["9.5% of its time (1.6 s)", "1.10x worse"]);
        stalled(0.04, 1.6).assert_sound();
        stalled(0.5, 0.05).assert_sound();
    }
}
