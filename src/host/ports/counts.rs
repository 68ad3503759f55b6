//! What a host's error counters say: those that rose since an earlier reading, or else the old counts.

use super::{Certainty, Fault};
use itertools::Itertools;
use record::{CARRIER_LOSSES, Code, Hardware, Meaning, Port, allowed_damage, meaning_of};

/// An old count below this that other ports share comes from a start or a restart of the fabric.
const SMALL_COUNT: u64 = 20;

pub const RESET: &str = "reset the counters with `perfquery -R`, and watch whether they rise again";

/// A host's ports some time ago.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub hardware: &'a Hardware,
    pub seconds_ago: f64,
}

/// Given the saturated counters of each port, those of discards that all share. They point to no
/// port: a recorded host with sound ports has one at its maximum on each.
pub fn saturated_everywhere<'a>(of_ports: &[&'a [String]]) -> Vec<&'a String> {
    let [first, _, ..] = of_ports else { return Vec::new() };
    let is_shared = |name: &&String| of_ports.iter().all(|own| own.contains(name));
    first
        .iter()
        .filter(is_shared)
        .filter(|name| meaning_of(name) == Some(Meaning::Discard))
        .collect()
}

pub fn faults(host: &Hardware, earlier: Option<Earlier>) -> Vec<Fault> {
    let can_saturate = |port: &&Port| port.error_counts.contains_key("port_xmit_discards");
    let ports = host.ports.iter().filter(|port| port.is_in_use()).collect_vec();
    let saturated = ports.iter().copied().filter(can_saturate).map(|port| &port.saturated[..]);
    let everywhere = saturated_everywhere(&saturated.collect_vec());
    let mut faults = Vec::from_iter((!everywhere.is_empty()).then(|| Fault {
        code: Code::SaturatedCounter,
        certainty: Certainty::Remark,
        part: "every port".into(),
        evidence: format!("has {} stopped at the maximum", everywhere.iter().join(" and ")),
        fix: RESET,
    }));
    for port in ports {
        let port = &mut port.clone();
        port.saturated.retain(|name| !everywhere.contains(&name));
        let before = earlier.and_then(|earlier| {
            let same = earlier.hardware.ports.iter().find(|own| own.name == port.name)?;
            Some((same, earlier.seconds_ago))
        });
        match before {
            Some((before, seconds)) => faults.extend(risen(port, before, seconds)),
            None => faults.extend(old(host, port)),
        }
    }
    faults
}

fn fault(port: &Port, certainty: Certainty, evidence: String, fix: &'static str) -> Fault {
    Fault { code: Code::PortErrors, certainty, part: port.name.clone(), evidence, fix }
}

fn risen(port: &Port, before: &Port, seconds: f64) -> Vec<Fault> {
    let allowed = allowed_damage(seconds);
    let rise = |(name, &now): (&String, &u64)| {
        // A lower count has been reset meanwhile.
        let rise = now.checked_sub(*before.error_counts.get(name)?).unwrap_or(now);
        let certainty = match meaning_of(name).filter(|_| rise > 0)? {
            Meaning::LinkLost => Certainty::Certain,
            Meaning::Damage => {
                Certainty::certain_if(rise as f64 > allowed || port.saturated.contains(name))
            }
            Meaning::Discard => Certainty::Doubt,
            // Any job that is killed, or whose peer's link is bad, adds to these.
            Meaning::Retry | Meaning::Duplicate => Certainty::Remark,
        };
        Some((certainty, format!("{name} +{rise}")))
    };
    let rises = port.error_counts.iter().filter_map(rise).sorted_by(|a, b| b.0.cmp(&a.0));
    let (certainties, rises): (Vec<_>, Vec<_>) = rises.unzip();
    let mut faults = Vec::from_iter(certainties.first().map(|&certainty| {
        let fix = match certainty {
            Certainty::Remark => {
                "the cause may be at any peer, so run `linkgauge scan` if it goes on"
            }
            _ => "check the cable and the switch port",
        };
        fault(port, certainty, format!("has counted {} since the last run", rises.join(", ")), fix)
    }));
    let stuck = port.saturated.iter().filter(|name| before.saturated.contains(name)).join(" and ");
    if !stuck.is_empty() {
        let evidence = format!("cannot show new faults, with {stuck} stopped at the maximum");
        let stopped = fault(port, Certainty::Doubt, evidence, RESET);
        faults.push(Fault { code: Code::SaturatedCounter, ..stopped });
    }
    faults
}

fn old(host: &Hardware, port: &Port) -> Option<Fault> {
    let notable = |(name, &count): (&String, &u64)| {
        if port.saturated.contains(name) {
            return Some(format!("{name} {count} (where the counter stops)"));
        }
        let others = host.ports.iter().filter(|other| other.name != port.name);
        let others = others.filter_map(|other| other.error_counts.get(name)).sorted().collect_vec();
        let usual = others.get(others.len().saturating_sub(1) / 2).map_or(0, |count| **count);
        let is_of_own_link = matches!(meaning_of(name)?, Meaning::LinkLost | Meaning::Damage);
        let is_common = count < SMALL_COUNT && (count <= usual || name == CARRIER_LOSSES);
        (is_of_own_link && !is_common).then(|| format!("{name} {count}"))
    };
    let counts = port.error_counts.iter().filter_map(notable).join(", ");
    let fix = match port.saturated[..] {
        [] => "these may be from a fault that was mended, so judge what rises with --state",
        _ => RESET,
    };
    let evidence = format!("has counted {counts} at some time");
    (!counts.is_empty()).then(|| fault(port, Certainty::Doubt, evidence, fix))
}

#[cfg(test)]
mod tests {
    use super::Certainty::*;
    use super::*;
    use helpers::ports::host;

    fn counting(name: &str, counts: &[u64]) -> Hardware {
        let mut host = host("h1", counts.len());
        for (port, &count) in host.ports.iter_mut().zip(counts) {
            port.error_counts.insert(name.into(), count);
            port.saturated.extend((count == 255).then(|| name.to_owned()));
        }
        host
    }

    fn between(name: &str, [then, now]: [u64; 2], seconds_ago: f64) -> Vec<(Code, Certainty)> {
        let earlier = Earlier { hardware: &counting(name, &[then]), seconds_ago };
        let found = faults(&counting(name, &[now]), Some(earlier));
        found.iter().map(|fault| (fault.code, fault.certainty)).collect()
    }

    #[test]
    fn old_counts_are_doubts_unless_they_are_small_and_shared() {
        let named = |name, counts: &[u64]| {
            let found = faults(&counting(name, counts), None);
            assert!(found.iter().all(|fault| fault.certainty == Doubt));
            found.iter().map(|fault| &fault.part).join(" ")
        };
        assert_eq!(named("port_rcv_errors", &[14, 14, 14]), "");
        assert_eq!(named("link_downed", &[90, 90]), "mlx5_0:1 mlx5_1:1");
        assert_eq!(named("link_downed", &[1, 9, 1]), "mlx5_1:1");
        assert_eq!(named("symbol_error", &[3]), "mlx5_0:1");
        assert_eq!(named("symbol_error", &[900, 900]), "mlx5_0:1 mlx5_1:1");
        assert_eq!(named("local_ack_timeout_err", &[900, 0]), "");
    }

    #[test]
    fn only_what_rose_is_judged_and_by_its_meaning() {
        let errors = |certainty| [(Code::PortErrors, certainty)];
        assert_eq!(between("link_downed", [90, 90], 300.0), []);
        assert_eq!(between("link_downed", [90, 91], 300.0), errors(Certain));
        assert_eq!(between("link_downed", [90, 0], 300.0), []);
        assert_eq!(between("symbol_error", [90, 50], 300.0), errors(Certain));
        assert_eq!(between("symbol_error", [0, 50], 86_400.0), errors(Doubt));
        assert_eq!(between("port_xmit_discards", [0, 900], 1.0), errors(Doubt));
        assert_eq!(between("packet_seq_err", [0, 900], 1.0), errors(Remark));
    }

    #[test]
    fn discards_at_their_maximum_on_every_port_blame_none() {
        let found = |counts: &[u64]| {
            let faults = faults(&counting("port_xmit_discards", counts), None);
            faults.into_iter().map(|fault| (fault.part, fault.certainty)).collect_vec()
        };
        assert_eq!(found(&[255, 255]), [("every port".into(), Remark)]);
        assert_eq!(found(&[0, 255]), [("mlx5_1:1".into(), Doubt)]);
        assert_eq!(faults(&counting("link_downed", &[255, 255]), None).len(), 2);
    }

    #[test]
    fn a_counter_at_its_maximum_is_never_taken_for_a_quiet_one() {
        assert_eq!(between("link_downed", [255, 255], 1.0), [(Code::SaturatedCounter, Doubt)]);
        assert_eq!(between("link_downed", [254, 255], 1.0), [(Code::PortErrors, Certain)]);
    }
}
