//! The output of `ibnetdiscover`: a block for each switch and adapter, with a line for each cable.

use super::entries::Fault;
use crate::topology::wiring::{Adapter, Wiring, guid_of};
use itertools::Itertools;
use regex::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The kind, the identifier and the description, which for an adapter begins with its host's name.
static NODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?im)^[ \t]*(Switch|Ca|Hca|Rt)[ \t]+\d+[ \t]+"([^"\n]+)"(?:[^"\n]*#[^"\n]*"([^"\n]*)")?"#).expect("a constant")
});
/// A port, its GUID if it is an adapter's, the identifier and port of the far end, and an adapter's LID.
static CABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"^\[(\d+)\](?:\(([0-9a-fA-F]+)\))?[^"]*"([^"]+)"\s*\[(\d+)\](?:[^"]*#\s*lid (\d+))?"#,
    )
    .expect("a constant")
});

struct Node<'a> {
    is_switch: bool,
    description: &'a str,
    cables: Vec<Line<'a>>,
}

struct Line<'a> {
    number: usize,
    port: u8,
    guid: Option<u64>,
    lid: Option<u16>,
    far: &'a str,
    far_port: u8,
}

pub fn is_its_output(text: &str) -> bool {
    NODE.is_match(text)
}

pub fn parse(text: &str) -> Result<Wiring, Fault> {
    let nodes = nodes(text)?;
    let by_id: HashMap<_, _> = nodes.iter().map(|(id, node)| (*id, node)).collect();
    let switches = nodes.iter().filter(|(_, node)| node.is_switch).collect_vec();
    let namesakes = switches.iter().counts_by(|(_, node)| node.description.to_lowercase());
    let mut wiring = Wiring::default();
    let mut numbers = HashMap::new();
    for (id, node) in &switches {
        // Unmanaged switches all bear the name of their model.
        let is_named =
            namesakes[&node.description.to_lowercase()] == 1 && !node.description.is_empty();
        let number = wiring.switch(if is_named { node.description } else { id });
        wiring
            .guids
            .extend(id.split_once('-').and_then(|own| guid_of(own.1)).map(|own| (number, own)));
        numbers.insert(*id, number);
    }
    for (id, node) in &nodes {
        for &Line { number: line, port, guid, lid, far, far_port } in &node.cables {
            if !by_id.contains_key(far) {
                return Err(Fault(
                    Some(line),
                    format!(
                        "this cable leads to {far}, which the file lacks; save the whole output of ibnetdiscover"
                    ),
                ));
            }
            match (numbers.get(id), numbers.get(far)) {
                (Some(&own), Some(&far)) => {
                    wiring.connect(own, far);
                    wiring.far_ends.insert((own, port), (far, far_port));
                }
                (None, Some(&leaf)) => {
                    let mut words = node.description.split_whitespace().map(str::to_owned);
                    let [host, device] = [(); 2].map(|()| words.next().unwrap_or_default());
                    wiring.attach(Adapter { host, device, leaf, leaf_port: far_port, guid, lid })
                }
                _ => {}
            }
        }
    }
    Ok(wiring)
}

fn nodes(text: &str) -> Result<Vec<(&str, Node<'_>)>, Fault> {
    let mut nodes = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if let Some(found) = NODE.captures(line) {
            let id = found.get(2).map_or("", |id| id.as_str());
            let description = found.get(3).map_or(id, |text| text.as_str().trim());
            let is_switch = found[1].eq_ignore_ascii_case("switch");
            nodes.push((id, Node { is_switch, description, cables: Vec::new() }));
        } else if line.starts_with('[') {
            let Some((cable, (_, node))) = cable(line, number).zip(nodes.last_mut()) else {
                return Err(Fault(
                    Some(number),
                    "this is no whole line of a port; save the output of ibnetdiscover again"
                        .into(),
                ));
            };
            node.cables.push(cable);
        }
    }
    Ok(nodes)
}

fn cable(line: &str, number: usize) -> Option<Line<'_>> {
    let found = CABLE.captures(line)?;
    Some(Line {
        number,
        port: found[1].parse().ok()?,
        guid: found.get(2).and_then(|own| guid_of(own.as_str())),
        lid: found.get(5).and_then(|own| own.as_str().parse().ok()),
        far: found.get(3)?.as_str(),
        far_port: found[4].parse().ok()?,
    })
}
