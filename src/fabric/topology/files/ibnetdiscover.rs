//! The output of `ibnetdiscover`: a block for each switch and adapter, with a line for each cable.

use super::entries::Fault;
use crate::topology::wiring::Wiring;
use itertools::Itertools;
use regex::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The kind, the identifier and the description, which for an adapter begins with its host's name.
static NODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?im)^[ \t]*(Switch|Ca|Hca|Rt)[ \t]+\d+[ \t]+"([^"\n]+)"(?:[^"\n]*#[^"\n]*"([^"\n]*)")?"#).expect("a constant")
});
/// The GUID of an adapter's port, and the identifier of the far end.
static CABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\[\d+\](?:\(([0-9a-fA-F]+)\))?[^"]*"([^"]+)"\s*\[\d+\]"#).expect("a constant")
});

struct Node<'a> {
    is_switch: bool,
    description: &'a str,
    /// Each far end, with the GUID of this end and its line.
    cables: Vec<(&'a str, Option<u64>, usize)>,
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
        numbers.insert(*id, wiring.switch(if is_named { node.description } else { id }));
    }
    for (id, node) in &nodes {
        for &(far, guid, line) in &node.cables {
            if !by_id.contains_key(far) {
                return Err(Fault(
                    Some(line),
                    format!(
                        "this cable leads to {far}, which the file lacks; save the whole output of ibnetdiscover"
                    ),
                ));
            }
            match (numbers.get(id), numbers.get(far)) {
                (Some(&own), Some(&far)) => wiring.connect(own, far),
                (None, Some(&switch)) => {
                    let mut words = node.description.split_whitespace();
                    wiring.attach(
                        words.next().unwrap_or_default(),
                        words.next().unwrap_or_default(),
                        guid,
                        switch,
                    )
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
            let found = CABLE.captures(line);
            let [guid, far] = [1, 2].map(|group| Some(found.as_ref()?.get(group)?.as_str()));
            let Some((far, (_, node))) = far.zip(nodes.last_mut()) else {
                return Err(Fault(
                    Some(number),
                    "this is no whole line of a port; save the output of ibnetdiscover again"
                        .into(),
                ));
            };
            node.cables.push((far, guid.and_then(|own| u64::from_str_radix(own, 16).ok()), number));
        }
    }
    Ok(nodes)
}
