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
/// The port and the identifier of the far end.
static CABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^\[(\d+)\][^"]*"([^"]+)"\s*\[\d+\]"#).expect("a constant"));

struct Node<'a> {
    is_switch: bool,
    description: &'a str,
    /// Each far end, with its line.
    cables: Vec<(&'a str, usize)>,
}

pub fn is_its_output(text: &str) -> bool {
    NODE.is_match(text)
}

pub fn parse(text: &str, rail: Option<&str>) -> Result<Wiring, Fault> {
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
    let mut adapters = Vec::new();
    for (id, node) in &nodes {
        for &(far, line) in &node.cables {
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
                (None, Some(&switch)) => adapters.push((node.description, switch)),
                _ => {}
            }
        }
    }
    let device = rail.map(record::device_of);
    adapters.sort_by_key(|&(description, _)| {
        (!description.split_whitespace().any(|word| Some(word) == device), description)
    });
    for (description, switch) in adapters {
        description.split_whitespace().take(1).for_each(|host| wiring.attach(host, switch));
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
            let far = CABLE.captures(line).and_then(|found| found.get(2));
            let Some((far, (_, node))) = far.zip(nodes.last_mut()) else {
                return Err(Fault(
                    Some(number),
                    "this is no whole line of a port; save the output of ibnetdiscover again"
                        .into(),
                ));
            };
            node.cables.push((far.as_str(), number));
        }
    }
    Ok(nodes)
}
