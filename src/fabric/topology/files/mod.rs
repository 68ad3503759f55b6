//! Reading a site's description of its switches.

mod ibnetdiscover;
mod slurm_conf;
mod slurm_yaml;
#[cfg(test)]
mod tests;

use crate::topology::wiring::Wiring;
use record::failure::Failure;
use record::files;
use record::host_list;
use record::units::{MIB, printable};
use std::path::Path;

/// `ibnetdiscover` prints about 400 bytes for each adapter.
const LARGEST_FILE: u64 = 64 * MIB;

/// What is wrong, a semicolon and the fix, with the line if it has one.
struct Fault(Option<usize>, String);

/// `rail` chooses among a host's adapters, where the file names them.
pub fn load(path: &Path, rail: Option<&str>) -> Result<Wiring, Failure> {
    let text = files::text_of(path, LARGEST_FILE)?;
    parse(&text, rail).map_err(|Fault(line, message)| {
        let line = line.map_or(String::new(), |line| format!(":{line}"));
        failure!("{}{line}: {}", path.display(), printable(&message))
    })
}

fn parse(text: &str, rail: Option<&str>) -> Result<Wiring, Fault> {
    let mut lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wiring = if ibnetdiscover::is_its_output(text) {
        ibnetdiscover::parse(text, rail)?
    } else if lines.next().is_some_and(|line| line.starts_with(['-', '[', '%'])) {
        slurm_yaml::parse(text)?
    } else {
        slurm_conf::parse(text)?
    };
    if !wiring.has_hosts() {
        let fix = "give Slurm's topology.conf or topology.yaml, or the output of ibnetdiscover";
        return Err(Fault(None, format!("it puts no host on a switch; {fix}")));
    }
    Ok(wiring)
}

/// A switch or a block, as both of Slurm's files give it.
#[derive(Default)]
struct Entry {
    line: Option<usize>,
    name: String,
    hosts: String,
    children: String,
}

fn connect(entries: &[Entry]) -> Result<Wiring, Fault> {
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
        expand(hosts)?.iter().for_each(|host| wiring.attach(host, number));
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
