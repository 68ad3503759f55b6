//! Slurm's topology.yaml, which can hold several topologies.

use super::entries::{Entry, Fault, connect};
use crate::topology::wiring::Wiring;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(expecting = "a topology with its name and its tree")]
struct Topology {
    #[serde(default)]
    cluster_default: bool,
    tree: Option<Switches>,
    block: Option<Switches>,
}

#[derive(Deserialize)]
struct Switches {
    #[serde(default, alias = "blocks")]
    switches: Vec<Switch>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Switch {
    #[serde(alias = "block")]
    switch: String,
    nodes: Option<String>,
    children: Option<String>,
}

/// A tree describes the cables, so it is taken before blocks. Among several, the default is.
pub fn parse(text: &str) -> Result<Wiring, Fault> {
    let mut topologies: Vec<Topology> = serde_norway::from_str(text).map_err(|error| {
        let line = error.location().map(|place| place.line());
        Fault(line, format!("this is no topology.yaml ({error}); correct that line"))
    })?;
    topologies.sort_by_key(|topology| !topology.cluster_default);
    let (trees, blocks): (Vec<_>, Vec<_>) =
        topologies.into_iter().map(|each| (each.tree, each.block)).unzip();
    let mut lists = trees.into_iter().chain(blocks).flatten().map(|list| list.switches);
    let switches = lists.find(|list| !list.is_empty()).unwrap_or_default();
    let entry = |Switch { switch: name, nodes, children }| Entry {
        line: None,
        name,
        hosts: nodes.unwrap_or_default(),
        children: children.unwrap_or_default(),
    };
    let mut entries: Vec<_> = switches.into_iter().map(entry).collect();
    // The parser keeps no places.
    let defining = text.lines().zip(1..).filter_map(|(line, number)| {
        let (key, name) = line.split('#').next()?.split_once(':')?;
        let is_name = ["switch", "block"].contains(&key.trim_matches([' ', '-']));
        is_name.then_some((name.trim().trim_matches(['"', '\'']), number))
    });
    let lines: std::collections::HashMap<_, _> = defining.collect();
    entries.iter_mut().for_each(|entry| entry.line = lines.get(&*entry.name).copied());
    connect(&entries)
}
