//! Reading a site's description of its switches.

mod entries;
mod ibnetdiscover;
mod slurm_conf;
mod slurm_yaml;
#[cfg(test)]
mod tests;

use crate::topology::wiring::Wiring;
use entries::Fault;
use record::failure::Failure;
use record::files;
use record::units::{MIB, printable};
use std::path::Path;

/// `ibnetdiscover` prints about 400 bytes for each adapter.
const LARGEST_FILE: u64 = 64 * MIB;

pub fn load(path: &Path) -> Result<Wiring, Failure> {
    let text = files::text_of(path, LARGEST_FILE)?;
    parse(&text).map_err(|Fault(line, message)| {
        let line = line.map_or(String::new(), |line| format!(":{line}"));
        failure!("{}{line}: {}", path.display(), printable(&message))
    })
}

fn parse(text: &str) -> Result<Wiring, Fault> {
    let mut lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wiring = if ibnetdiscover::is_its_output(text) {
        ibnetdiscover::parse(text)?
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
