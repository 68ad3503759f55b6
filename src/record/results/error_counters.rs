//! The error counters of ports, by the kernel's names, and what each tells.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The port's own link went down, or had to be trained again.
    LinkLost,
    /// Bits or packets were damaged on the port's own link.
    Damage,
    /// Packets were thrown away, for a cause that may lie elsewhere.
    Discard,
    /// A packet or its answer went missing somewhere between two ports.
    Retry,
    /// Goes with retries, and also with a peer that is only late.
    Duplicate,
}

use Meaning::*;

/// The attributes of InfiniBand's PortCounters, which stop when all their bits are set.
pub const SATURATING_COUNTERS: [(&str, Meaning, u32); 8] = [
    ("link_downed", LinkLost, 8),
    ("link_error_recovery", LinkLost, 8),
    ("symbol_error", Damage, 16),
    ("port_rcv_errors", Damage, 16),
    ("local_link_integrity_errors", Damage, 4),
    ("excessive_buffer_overrun_errors", Discard, 4),
    ("port_rcv_remote_physical_errors", Discard, 16),
    ("port_xmit_discards", Discard, 16),
];

/// In `hw_counters`, where each driver has names of its own.
pub const DRIVER_COUNTERS: [(&str, Meaning); 18] = [
    // mlx5, and newer bnxt_re
    ("rx_icrc_encapsulated", Damage),
    ("packet_seq_err", Retry),
    ("out_of_sequence", Retry),
    ("implied_nak_seq_err", Retry),
    ("local_ack_timeout_err", Retry),
    ("duplicate_request", Duplicate),
    // older bnxt_re
    ("to_retransmits", Retry),
    ("seq_err_naks_rcvd", Retry),
    ("missing_resp", Retry),
    // irdma
    ("tcpRetransSegs", Retry),
    // efa
    ("rx_drops", Discard),
    ("retrans_timeout_events", Retry),
    ("unresponsive_remote_events", Retry),
    // rxe
    ("link_downed", LinkLost),
    ("completer_retry_err", Retry),
    ("rcvd_seq_err", Retry),
    ("out_of_seq_request", Retry),
    ("retry_exceeded_err", Retry),
];

pub const SLINGSHOT_COUNTERS: [(&str, Meaning); 3] =
    [("hni_pcs_uncorrected_cw", Damage), ("pct_spt_timeouts", Retry), ("pct_sct_timeouts", Retry)];

/// In an interface's `statistics`. The two sums also count frames that were only too long.
pub const INTERFACE_COUNTERS: [(&str, Meaning); 3] =
    [("rx_crc_errors", Damage), ("rx_errors", Discard), ("tx_errors", Discard)];

/// Of an interface. Bringing one up can add to it.
pub const CARRIER_LOSSES: &str = "carrier_down_count";

pub fn meaning_of(counter: &str) -> Option<Meaning> {
    let saturating = SATURATING_COUNTERS.iter().map(|&(name, meaning, _)| (name, meaning));
    let others = DRIVER_COUNTERS.iter().chain(&SLINGSHOT_COUNTERS).chain(&INTERFACE_COUNTERS);
    let mut all = saturating.chain(others.copied()).chain([(CARRIER_LOSSES, LinkLost)]);
    all.find(|known| known.0 == counter).map(|known| known.1)
}

/// InfiniBand allows a bit error rate of 1e-12, which is commonly taken as 120 errors an hour.
pub fn allowed_damage(seconds: f64) -> f64 {
    (120.0 * seconds / 3600.0).max(2.0)
}
