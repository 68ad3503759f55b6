//! Sound facts for the rules' tests to spoil.

use super::about_counters;
use super::facts::{JobFacts, RunFacts};
use helpers::assert_warning;
use helpers::ports::host;
use host::advice::{LauncherKind, Layer, Library};
use record::*;
use std::collections::BTreeSet;

pub const MILLISECOND: u64 = 1_000_000;

/// Each rank's host and CPUs.
pub fn ranks(places: &[(&str, &str)]) -> Vec<Placement> {
    let place = |(rank, &(host, cpus)): (usize, &(&str, &str))| Placement {
        rank,
        host: host.into(),
        cpus: Some(cpus.into()),
        ..Placement::default()
    };
    places.iter().enumerate().map(place).collect()
}

pub fn open_mpi(ranks: &[Placement]) -> JobFacts<'_> {
    let library = Library { open_mpi: Some(4), layer: Layer::Ob1 };
    JobFacts { ranks, hardware: &[], launcher: LauncherKind::OpenMpi, library }
}

pub fn port(name: &str, kind: CarrierKind, sent: u64, received: u64) -> Carrier {
    Carrier { name: name.into(), kind, sent, received, ..Carrier::default() }
}

pub struct Example {
    pub ranks: Vec<Placement>,
    pub hardware: Vec<Hardware>,
    pub run: Run,
    pub counters: Vec<RankCounters>,
    pub crowded: BTreeSet<usize>,
}

impl Example {
    /// 100 MB in one second, from h1 to h2 over TCP.
    pub fn stream() -> Self {
        let end = |rank: usize, [sent, received]: [u64; 2]| RankCounters {
            rank,
            peers: vec![1 - rank],
            seconds: 1.0,
            messages: 100,
            payload_bytes: 100_000_000,
            sockets: vec![SocketCounters {
                interface: "eth0".into(),
                sent,
                received,
                segments_sent: 10_000,
                segments_received: 10_000,
                busy_us: sent / 100,
                ..SocketCounters::default()
            }],
            ports: vec![port("eth0", CarrierKind::Interface, sent + 660_000, received + 660_000)],
            ..RankCounters::default()
        };
        let row = Row { size: 1 << 20, value: 100.0, seconds: Some(1.0), ..Row::default() };
        let run = Run::new("bw", Unit::MegabytesPerSecond, Settings::default());
        Self {
            ranks: ranks(&[("h1", "0-1"), ("h2", "0-1")]),
            hardware: Vec::new(),
            run: Run { rows: vec![row], ..run },
            counters: vec![end(0, [100_000_000, 100]), end(1, [100, 100_000_000])],
            crowded: BTreeSet::new(),
        }
    }

    /// The same over RDMA.
    pub fn rdma_stream() -> Self {
        let mut example = Self::stream();
        example.hardware = vec![host("h1", 1), host("h2", 1)];
        for counters in &mut example.counters {
            counters.sockets.clear();
            let ethernet = &counters.ports[0];
            counters.ports =
                vec![port("mlx5_0:1", CarrierKind::Rdma, ethernet.sent, ethernet.received)];
        }
        example
    }

    pub fn facts(&self) -> RunFacts<'_> {
        let Self { ranks, hardware, run, counters, crowded } = self;
        RunFacts { job: JobFacts { hardware, ..open_mpi(ranks) }, run, counters, crowded }
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(about_counters(self.facts()), []);
    }

    /// Of all the rules, only this one speaks.
    #[track_caller]
    pub fn assert_warns(&self, code: &str, parts: &[&str]) {
        let found = about_counters(self.facts());
        assert_eq!(found.len(), 1, "{found:?}");
        assert_warning(found.into_iter().next(), code, parts);
    }
}
