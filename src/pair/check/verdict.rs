//! What the figures of `linkgauge check` say about each other.

use super::slow_layer;
use record::pass_marks::{FULL_LINK, PassMarks};
use record::units::percent;
use record::{Check, Code, Finding, Level};

/// `hosts` are those of the two ranks, and `earlier` is all that the job has found so far.
/// `alike` says that the two directions should match: different hosts, one kind of memory.
pub fn findings(
    check: &Check,
    marks: &PassMarks,
    hosts: [&str; 2],
    alike: bool,
    earlier: &[Finding],
) -> Vec<Finding> {
    let mut found = Vec::from_iter(osu_pattern_low(check));
    let is_shared = earlier.iter().any(|finding| finding.is(Code::OtherTraffic));
    let is_loss =
        |finding: &&Finding| finding.is(Code::PortErrors) || finding.is(Code::Retransmissions);
    found.extend(
        asymmetric(check, hosts, earlier.iter().find(is_loss)).filter(|_| alike && !is_shared),
    );
    found.extend(slow_layer::finding(check));
    let causes = earlier.iter().chain(&found).filter(|finding| explains_a_low_rate(finding));
    let causes = Vec::from_iter(causes.map(|finding| finding.code.clone()));
    found.extend(below_link_rate(check, marks, hosts, &causes));
    found
}

fn explains_a_low_rate(finding: &Finding) -> bool {
    use Code::*;
    let causes = [
        SharedCore,
        BusyCpu,
        CpuQuota,
        RdmaIdle,
        UnevenRails,
        Retransmissions,
        PortErrors,
        PortDown,
        PortDegraded,
        PcieDegraded,
        FarNuma,
        OtherTraffic,
        Asymmetric,
        UnevenSettings,
        GpuPath,
    ];
    finding.level == Level::Warning && causes.into_iter().any(|code| finding.is(code))
}

fn osu_pattern_low(check: &Check) -> Option<Finding> {
    let share = check.osu_bidirectional_mb_s / check.bidirectional_mb_s;
    (share < 0.8).then(|| {
        Code::OsuPatternLow.note(format!(
            "osu_bibw's order of calls gets only {:.0}% of the two-way rate here, as replies queue behind \
             data; `bibw --sends-first` shows what the link can do",
            100.0 * share
        ))
    })
}

fn asymmetric(check: &Check, hosts: [&str; 2], loss: Option<&Finding>) -> Option<Finding> {
    let fix = loss
        .map_or("check that sender's port and cable, and the receiver's".into(), |loss| {
            format!("lost packets can do that, so look first at the warning {}", loss.code)
        });
    let [there, back] = check.each_way_mb_s;
    let (from, to) = if there < back { (0, 1) } else { (1, 0) };
    let share = there.min(back) / there.max(back);
    (share < 0.5).then(|| {
        Code::Asymmetric.warning(format!(
            "from rank {from} to rank {to} ({} to {}) the link carries only {} of what it does the \
             other way; {fix}",
            hosts[from],
            hosts[to],
            percent(share)
        ))
    })
}

fn below_link_rate(
    check: &Check,
    marks: &PassMarks,
    [a, b]: [&str; 2],
    causes: &[String],
) -> Option<Finding> {
    let rate = check.ceiling_mb_s()?;
    let least = marks.least_on_link(rate);
    let is_low = check.bandwidth_mb_s < least;
    let (mb_s, when) = match check.bidirectional_mb_s / 2.0 {
        _ if is_low => (check.bandwidth_mb_s, ""),
        // The second direction may cost as much again as the first.
        each if each < (FULL_LINK * least).max(rate / 2.0) => (each, ", when both ranks send"),
        _ => return None,
    };
    let settings = slow_layer::of_network(&check.ends);
    let fix = match causes {
        _ if !settings.is_empty() => settings.join(", and "),
        _ if a == b => "both ranks are on one host, where no link is used, so place them on two".into(),
        [] if !is_low => "check for a half-duplex link, a limit on both directions together, or a rank whose CPU cannot do both".into(),
        [] => "check each port's rate and PCIe slot with `linkgauge node`, and run `linkgauge mbw_mr` with \
               four ranks on each host to see whether several pairs together fill the link"
            .into(),
        _ => format!("look first at the warning {}", causes.join(" and ")),
    };
    let whose = check.limit.clone().unwrap_or("the link rate".into());
    let whose = check.links.map_or(whose, |links| format!("the rate of {links} links"));
    Some(Code::BelowLinkRate.warning(format!(
        "one pair reaches only {} of {whose} between {a} and {b}{when}; {fix}",
        percent(mb_s / rate)
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::assert_warning;
    use record::{Rate, RateUnit};

    fn judge(each_way_mb_s: [f64; 2], earlier: &[Finding]) -> Vec<Finding> {
        let check = Check {
            each_way_mb_s,
            bandwidth_mb_s: each_way_mb_s[0].min(each_way_mb_s[1]),
            bidirectional_mb_s: each_way_mb_s[0] + each_way_mb_s[1],
            osu_bidirectional_mb_s: 200.0,
            link_rate_mb_s: Some(100.0),
            ..Check::default()
        };
        findings(&check, &PassMarks::default(), ["h1", "h2"], true, earlier)
    }

    #[test]
    fn a_link_that_is_far_from_full_is_a_warning_that_guesses_only_without_a_known_cause() {
        assert_eq!(judge([85.0; 2], &[]), []);
        for rate in [51.0, 55.0, 79.0] {
            let parts = ["h1 and h2", "several pairs", "PCIe"];
            assert_warning(judge([rate; 2], &[]).pop(), "below-link-rate", &parts);
        }
        let explained = judge([20.0; 2], &[Code::UnevenRails.warning(String::new())]).pop();
        assert!(!explained.as_ref().unwrap().message.contains("PCIe"));
        assert_warning(explained, "below-link-rate", &["20%", "uneven-rails"]);
    }

    fn low(
        rates: [f64; 2],
        links: Option<usize>,
        mark: Option<f64>,
        hosts: [&str; 2],
    ) -> Option<Finding> {
        let [bandwidth_mb_s, bidirectional_mb_s] = rates;
        let rates = Check { bandwidth_mb_s, bidirectional_mb_s, links, ..Check::default() };
        let min_bandwidth = mark.map(|mb_s| Rate { mb_s, unit: RateUnit::Megabytes });
        let marks = PassMarks { min_bandwidth, max_latency: None };
        below_link_rate(&Check { link_rate_mb_s: Some(100.0), ..rates }, &marks, hosts, &[])
    }

    #[test]
    fn every_share_that_the_screen_shows_is_judged() {
        let (code, apart) = ("below-link-rate", ["a", "b"]);
        assert_eq!(low([94.0, 148.0], None, None, apart), None);
        assert_warning(
            low([94.0, 148.0], Some(2), None, apart),
            code,
            &["47% of the rate of 2 links"],
        );
        assert_warning(low([94.0, 104.0], None, None, apart), code, &["52%", "half-duplex"]);
        assert_warning(low([74.0, 74.0], None, None, ["a", "a"]), code, &["on one host"]);
    }

    #[test]
    fn a_mark_accepts_a_pair_that_is_slower_by_design_down_to_half_its_link() {
        assert_eq!(low([55.0, 110.0], None, Some(50.0), ["a", "b"]), None);
        assert_warning(low([45.0, 90.0], None, Some(9.0), ["a", "b"]), "below-link-rate", &["45%"]);
    }

    #[test]
    fn a_neighbour_on_one_direction_is_no_fault_of_the_cable() {
        assert_eq!(judge([99.0, 25.0], &[Code::OtherTraffic.warning(String::new())]).len(), 1);
    }

    #[test]
    fn the_slow_direction_is_named_by_its_hosts() {
        let found = judge([99.0, 25.0], &[]).into_iter().next();
        assert_warning(found, "asymmetric", &["(h2 to h1)", "25%", "cable"]);
        let lossy = judge([99.0, 25.0], &[Code::PortErrors.warning(String::new())]).remove(0);
        assert!(lossy.message.ends_with("port-errors") && !lossy.message.contains("cable"));
    }
}
