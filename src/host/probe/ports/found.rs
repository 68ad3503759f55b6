//! What the reader of each class of devices hands back.

use record::{Port, PortTraffic, TrafficUnit};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A port with its state, rate and counters, and the directory of its card.
pub struct Found {
    pub port: Port,
    pub device: PathBuf,
}

/// Those of the named counters that can be read.
pub fn read_counts<'a>(
    names: impl IntoIterator<Item = &'a str>,
    read: impl Fn(&str) -> Option<u64>,
) -> BTreeMap<String, u64> {
    names.into_iter().filter_map(|name| Some((name.to_owned(), read(name)?))).collect()
}

pub fn traffic_in_bytes(sent: Option<u64>, received: Option<u64>) -> Option<PortTraffic> {
    Some(PortTraffic { unit: TrafficUnit::Bytes, sent: sent?, received: received? })
}
