//! What the readers of all formats share.

use crate::topology::wiring::{Adapter, Wiring};
use record::host_list;

/// What is wrong, a semicolon and the fix, with the line if it has one.
pub struct Fault(pub Option<usize>, pub String);

/// A switch or a block, as both of Slurm's files give it.
#[derive(Default)]
pub struct Entry {
    pub line: Option<usize>,
    pub name: String,
    pub hosts: String,
    pub children: String,
}

pub fn connect(entries: &[Entry]) -> Result<Wiring, Fault> {
    let mut wiring = Wiring::default();
    for (number, Entry { line, name, .. }) in entries.iter().enumerate() {
        if wiring.switch(name) != number {
            return Err(Fault(
                *line,
                format!("switch {name} is defined twice; join the two entries"),
            ));
        }
    }
    let mut names_left = host_list::MOST_NAMES;
    for (number, Entry { line, name, hosts, children }) in entries.iter().enumerate() {
        let mut expand = |list: &str| {
            let fault = |cause| {
                Fault(
                    *line,
                    format!(
                        "a list of {name} cannot be read, as {cause}; write it like n[01-16,20]"
                    ),
                )
            };
            let names = host_list::expand(list).map_err(fault)?;
            names_left = names_left.checked_sub(names.len()).ok_or_else(|| {
                fault(format!("the file has more than {} names", host_list::MOST_NAMES))
            })?;
            Ok(names)
        };
        for host in expand(hosts)? {
            wiring.attach(Adapter { host, leaf: number, ..Adapter::default() });
        }
        for child in expand(children)? {
            let below = wiring.switch(&child);
            if below >= entries.len() {
                return Err(Fault(
                    *line,
                    format!(
                        "{name} leads to {child}, which is not defined; add it or correct the name"
                    ),
                ));
            }
            wiring.connect(number, below);
        }
    }
    Ok(wiring)
}
