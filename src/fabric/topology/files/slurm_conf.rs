//! Slurm's topology.conf, and what `scontrol show topology` prints of it.

use super::entries::{Entry, Fault, connect};
use crate::topology::wiring::Wiring;
use regex::Regex;
use std::sync::LazyLock;

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*(\w+)\s*=\s*(?:"([^"]*)"|([^\s=]+)(?:\s|$))"#).expect("a constant")
});

pub fn parse(text: &str) -> Result<Wiring, Fault> {
    let (mut entries, mut joined, mut first_line) = (Vec::new(), String::new(), 1);
    for (line, number) in text.lines().chain([""]).zip(1..) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        joined += line.strip_suffix('\\').unwrap_or(line);
        if !line.ends_with('\\') {
            entries.extend(entry(&joined, first_line)?);
            (joined, first_line) = (String::new(), number + 1);
        }
    }
    connect(&entries)
}

fn entry(mut rest: &str, line: usize) -> Result<Option<Entry>, Fault> {
    let fault = |cause: String| {
        Fault(
            Some(line),
            format!(
                "{cause}; write the line as in `SwitchName=leaf1 Nodes=n[1-16]`, without spaces in a list"
            ),
        )
    };
    let mut entry = Entry { line: Some(line), ..Entry::default() };
    while !rest.trim().is_empty() {
        let start: String = rest.trim().chars().take(40).collect();
        if start.to_lowercase().starts_with("include ") {
            return Err(Fault(
                Some(line),
                "Include is not followed; give what `scontrol show topology` prints".into(),
            ));
        }
        let found =
            SETTING.captures(rest).ok_or_else(|| fault(format!("'{start}' is no KEY=VALUE")))?;
        let value = found.get(2).or(found.get(3)).map_or("", |value| value.as_str());
        let field = match &*found[1].to_lowercase() {
            "switchname" | "blockname" => &mut entry.name,
            "nodes" => &mut entry.hosts,
            "switches" => &mut entry.children,
            "linkspeed" | "level" | "blocksizes" | "blocksize" | "blockindex" => &mut String::new(),
            "aggregatedblock" => return Ok(None),
            _ => return Err(fault(format!("{} is no key of topology.conf", &found[1]))),
        };
        if !std::mem::replace(field, value.into()).is_empty() {
            return Err(fault(format!("{} is given twice", &found[1])));
        }
        rest = &rest[found[0].len()..];
    }
    // scontrol lists on a higher switch the hosts of all its leaves.
    if !entry.children.is_empty() {
        entry.hosts.clear();
    }
    if entry.name.is_empty() && !(entry.hosts.is_empty() && entry.children.is_empty()) {
        return Err(fault("the line has no SwitchName".into()));
    }
    Ok((!entry.name.is_empty()).then_some(entry))
}
