//! Error counters that rose on the ports that took a job's messages.

use host::ports::counts::{RESET, saturated_everywhere};
use itertools::Itertools;
use record::units::some_of;
use record::{Carrier, Code, Finding, Level, Meaning, meaning_of};

/// Among thousands of sound ports, some always count one or two.
const FEWEST: u64 = 3;
/// Of the packets. A sound fabric drops or resends one now and then, and each costs a whole window.
const HARMFUL_LOSS: f64 = 1e-4;
/// What InfiniBand and Ethernet allow.
const BIT_ERROR_RATE: f64 = 1e-12;

/// `ports` come with their hosts, and `during` names the work.
pub fn findings(ports: &[(&str, &Carrier)], during: &str) -> Vec<Finding> {
    risen(ports, during).into_iter().chain(saturated(ports)).collect()
}

/// Whether the port counted more of this than a sound one does in so much traffic.
pub fn has_many(port: &Carrier, meaning: Meaning) -> bool {
    let counts = port.error_counts.iter().filter(|count| meaning_of(count.0) == Some(meaning));
    let count: u64 = counts.map(|count| count.1).sum();
    let allowed = match meaning {
        Meaning::LinkLost => return count > 0,
        Meaning::Damage => BIT_ERROR_RATE * 8.0 * port.moved_at_most() as f64,
        _ => HARMFUL_LOSS * port.packets_at_least() as f64,
    };
    count >= FEWEST + allowed as u64
}

fn risen(ports: &[(&str, &Carrier)], during: &str) -> Option<Finding> {
    let has_faults = |port: &Carrier| {
        [Meaning::LinkLost, Meaning::Damage, Meaning::Discard]
            .iter()
            .any(|&own| has_many(port, own))
    };
    let named = |is_named: &dyn Fn(&Carrier) -> bool| {
        let named = ports.iter().filter(|found| is_named(found.1));
        let named = named.map(|(host, port)| format!("{} of {host} ({})", port.name, port.rises()));
        Some(named.collect_vec()).filter(|named| !named.is_empty()).map(|named| some_of(&named))
    };
    let retries = named(&|port| has_many(port, Meaning::Retry) && !has_faults(port));
    let message = match (named(&has_faults), retries) {
        (Some(faulty), retries) => format!(
            "damaged or discarded packets, or a lost link, were counted during {during} at \
             {faulty}; check the cable and the switch port there{}",
            retries.map_or(String::new(), |ports| format!(", which may also explain {ports}"))
        ),
        (None, Some(retries)) => format!(
            "packets were lost during {during}, and had to be sent again: {retries}; the ports counted \
             no damage of their own, so check the switches' counters along the way, and on RoCE \
             that PFC or ECN is set at every hop"
        ),
        (None, None) => return None,
    };
    Some(Code::PortErrors.warning(message))
}

fn saturated(ports: &[(&str, &Carrier)]) -> Option<Finding> {
    let everywhere =
        saturated_everywhere(&ports.iter().map(|own| &own.1.saturated[..]).collect_vec());
    let has_own = |port: &Carrier| port.saturated.iter().any(|name| !everywhere.contains(&name));
    let level = if ports.iter().any(|own| has_own(own.1)) { Level::Warning } else { Level::Note };
    let is_named =
        |port: &Carrier| has_own(port) || (level == Level::Note && !everywhere.is_empty());
    let stopped = ports
        .iter()
        .filter(|own| is_named(own.1))
        .map(|(host, port)| format!("{} of {host} ({})", port.name, port.saturated.join(", ")))
        .collect_vec();
    let message = format!(
        "counters of faults have stopped at their maximum, and cannot show new ones, at {}; {RESET}",
        some_of(&stopped)
    );
    (!stopped.is_empty()).then(|| Finding { level, ..Code::SaturatedCounter.warning(message) })
}

#[cfg(test)]
mod tests {
    use crate::findings::examples::{Example, port};
    use record::{Carrier, CarrierKind};

    fn counting(mut example: Example, counter: &str, rise: u64) -> Example {
        example.counters[1].ports[0].error_counts.insert(counter.into(), rise);
        example
    }

    #[test]
    fn only_the_ports_that_carried_the_messages_are_judged() {
        let mut example = Example::stream();
        let error_counts = [("rx_errors".into(), 9)].into();
        let storage = Carrier { error_counts, ..port("eth1", CarrierKind::Interface, 1 << 30, 0) };
        example.counters[1].ports.push(storage);
        example.assert_sound();
        counting(example, "rx_errors", 30)
            .assert_warns("port-errors", &["at eth0 of h2 (rx_errors +30);"]);
    }

    #[test]
    fn a_lost_link_always_counts_and_other_errors_by_the_traffic() {
        let rdma = |counter, rise| counting(Example::rdma_stream(), counter, rise);
        for (counter, most) in [("port_xmit_discards", 2), ("symbol_error", 2), ("link_downed", 0)]
        {
            rdma(counter, most).assert_sound();
            let harmful = rdma(counter, 5 * most + 1);
            harmful.assert_warns("port-errors", &["mlx5_0:1 of h2", counter, "cable"]);
        }
        let in_terabyte = |counter: &str, rise| {
            let error_counts = [(counter.into(), rise)].into();
            let port = Carrier { error_counts, ..port("a", CarrierKind::Rdma, 1 << 40, 0) };
            super::risen(&[("h1", &port)], "").is_some()
        };
        assert_eq!([9, 20].map(|rise| in_terabyte("symbol_error", rise)), [false, true]);
        assert_eq!([900, 90_000].map(|rise| in_terabyte("rx_errors", rise)), [false, true]);
        rdma("local_ack_timeout_err", 2).assert_sound();
        rdma("duplicate_request", 900).assert_sound();
        rdma("packet_seq_err", 30)
            .assert_warns("port-errors", &["sent again", "packet_seq_err +30"]);
    }

    #[test]
    fn a_port_that_counts_only_packets_is_judged_too() {
        let mut example = counting(Example::rdma_stream(), "completer_retry_err", 28);
        let port = &mut example.counters[1].ports[0];
        (port.sent, port.received, port.packets) = (0, 0, Some([900, 25_000]));
        example.assert_warns("port-errors", &["completer_retry_err +28"]);
    }

    #[test]
    fn a_counter_at_its_maximum_is_no_sign_of_health() {
        let mut example = Example::rdma_stream();
        example.counters[0].ports[0].saturated = vec!["link_downed".into()];
        example.assert_warns("saturated-counter", &["mlx5_0:1 of h1 (link_downed)"]);
    }

    #[test]
    fn discards_at_their_maximum_on_every_port_make_only_a_note() {
        let saturated = vec!["excessive_buffer_overrun_errors".into()];
        let port = Carrier { saturated, ..port("mlx5_0:1", CarrierKind::Rdma, 1 << 30, 0) };
        let found = super::saturated(&[("h1", &port), ("h2", &port)]).unwrap();
        assert_eq!(found.level, record::Level::Note);
    }
}
