//! Reads the host's ports in a thread of its own, since a driver can take milliseconds to answer.

use diagnosis::watch::PortNews;
use host::probe::ports;
use record::{Carrier, LOOPBACK, device_of};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(500);
/// Headers and acknowledgements add up to this share, and messages in flight count on a port first.
const OVERHEAD: f64 = 0.15;

#[derive(Default)]
struct Shared {
    own_bytes: u64,
    news: PortNews,
}

/// The thread ends with it.
pub struct PortReader(Arc<Mutex<Shared>>);

impl PortReader {
    pub fn start(rail: Option<String>) -> Self {
        let reader = Self(Arc::default());
        let shared = Arc::downgrade(&reader.0);
        std::thread::spawn(move || {
            let is_watched = |port: &Carrier| {
                rail.as_ref()
                    .is_none_or(|rail| [&port.name, device_of(&port.name)].contains(&&**rail))
            };
            let read = || {
                Vec::from_iter(
                    ports::counters(Path::new("/")).into_iter().map(|own| own.0).filter(is_watched),
                )
            };
            let (mut before, mut own_before) = (read(), 0);
            loop {
                std::thread::sleep(PAUSE);
                let (now, Some(shared)) = (read(), shared.upgrade()) else { return };
                let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
                let own = shared.own_bytes - std::mem::replace(&mut own_before, shared.own_bytes);
                shared.news.add(&changes(&before, &now, own));
                before = now;
            }
        });
        reader
    }

    pub fn note_own(&self, bytes: u64) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).own_bytes = bytes;
    }

    pub fn take(&self) -> PortNews {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner).news)
    }
}

fn changes(before: &[Carrier], now: &[Carrier], own_bytes: u64) -> PortNews {
    let change =
        |port: &Carrier| Some(port.clone().since(before.iter().find(|own| own.name == port.name)?));
    let ports = Vec::from_iter(now.iter().filter(|port| port.name != LOOPBACK).filter_map(change));
    let over_rdma: u64 = ports.iter().filter(|port| port.is_rdma()).map(Carrier::moved).sum();
    // A bond or a VLAN counts the bytes of its interfaces again.
    let busiest = ports.iter().map(Carrier::moved).max().unwrap_or(0);
    let moved = if 2 * over_rdma > own_bytes { over_rdma } else { busiest };
    // The management port's errors are not the fabric's.
    let carrying = ports.iter().filter(|port| port.is_rdma() || port.moved() >= own_bytes / 20);
    let errors = carrying.flat_map(|port| {
        port.error_counts.iter().map(|(name, &rise)| (format!("{} {name}", port.name), rise))
    });
    let other_bytes = moved.saturating_sub(((1.0 + OVERHEAD) * own_bytes as f64) as u64);
    PortNews { other_bytes, errors: errors.collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_exceeds_the_own_streams_is_other_traffic() {
        let port = |name: &str, sent, errors| Carrier {
            name: name.into(),
            sent,
            error_counts: [("rx_errors".into(), errors)].into(),
            ..Carrier::default()
        };
        let before = ["bond0", "eth0", "lo"].map(|name| port(name, 0, 5));
        let news = changes(
            &before,
            &[port("bond0", 3000, 5), port("eth0", 3000, 7), port("lo", 9000, 5)],
            2000,
        );
        assert_eq!(
            news,
            PortNews { other_bytes: 700, errors: [("eth0 rx_errors".into(), 2)].into() }
        );
    }
}
