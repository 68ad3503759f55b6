//! Reading a site's description of its switches.

mod entries;
mod forwarding;
mod ibnetdiscover;
mod slurm_conf;
mod slurm_yaml;
#[cfg(test)]
mod tests;

pub use forwarding::Tables;

use crate::topology::wiring::Wiring;
use entries::Fault;
use record::failure::Failure;
use record::files;
use record::units::{GIB, MIB, printable};
use std::path::Path;

/// `ibnetdiscover` prints about 400 bytes for each adapter.
const LARGEST_FILE: u64 = 64 * MIB;
/// `dump_fts` prints about 80 bytes for each adapter in each switch.
const LARGEST_ROUTES: u64 = GIB;

/// What `--topology` and `--routes` give.
pub struct SiteFiles {
    pub wiring: Wiring,
    pub tables: Option<Tables>,
}

pub fn load(topology: &Path, routes: Option<&Path>) -> Result<SiteFiles, Failure> {
    let wiring = read(topology, LARGEST_FILE, parse)?;
    if routes.is_some() && wiring.guids.is_empty() {
        fail!(
            "{} has no cables to go with --routes; give --topology the output of ibnetdiscover",
            topology.display()
        );
    }
    let tables = routes.map(|path| read(path, LARGEST_ROUTES, forwarding::parse)).transpose()?;
    Ok(SiteFiles { wiring, tables })
}

fn read<T>(path: &Path, limit: u64, parse: fn(&str) -> Result<T, Fault>) -> Result<T, Failure> {
    parse(&files::text_of(path, limit)?).map_err(|Fault(line, message)| {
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
    if wiring.adapters().is_empty() {
        let fix = "give Slurm's topology.conf or topology.yaml, or the output of ibnetdiscover";
        return Err(Fault(None, format!("it puts no host on a switch; {fix}")));
    }
    Ok(wiring)
}
