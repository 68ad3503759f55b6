//! What every rank tells rank 0 of itself before anything is measured.

use crate::findings::settings;
use comm::{Group, diagnosis};
use host::advice::Library;
use host::host_names::{self, HostIdentity};
use host::probe::{identity, ports, variables};
use itertools::Itertools;
use record::failure::Result;
use record::{Finding, Hardware, Placement};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

pub struct Introductions {
    /// The name that this rank's host goes by in the job.
    pub host: String,
    /// Only on rank 0, like the findings.
    pub ranks: Vec<Placement>,
    pub hardware: Vec<Hardware>,
    pub of_settings: Vec<Finding>,
}

/// Collective.
pub fn exchange(
    group: &dyn Group,
    own: Placement,
    ruled_out: &[String],
    library: Library,
) -> Result<Introductions> {
    let name = own.host.clone();
    let variables = variables::for_mpi();
    let slow = settings::slow(&variables, library);
    let all = group.gather(&(own, identity::of_host(name.clone()), slow, std::process::id()))?;
    let (mut ranks, identities, slow, processes): (Vec<_>, Vec<HostIdentity>, Vec<_>, Vec<_>) =
        all.into_iter().multiunzip();
    host_names::name(&mut ranks, &identities);
    if let Some(neighbour) = ranks.iter().skip(1).find(|other| other.host == ranks[0].host) {
        diagnosis::set_neighbour(processes[neighbour.rank]);
    }
    let renamed = ranks.iter().filter(|rank| rank.hostname.is_some());
    let renamed = Vec::from_iter(renamed.map(|rank| (rank.rank, rank.host.clone())));
    let firsts = ranks.iter().unique_by(|rank| &rank.host).map(|rank| rank.rank).collect_vec();
    let (renamed, firsts) = group.broadcast(0, &(renamed, firsts))?;
    let own_entry = renamed.into_iter().find(|entry| entry.0 == group.rank());
    let host = own_entry.map_or(name, |entry| entry.1);
    let own = firsts
        .contains(&group.rank())
        .then(|| Hardware { ruled_out: ruled_out.into(), ..hardware(host.clone()) });
    let hardware = group.gather_in_pieces(&own)?.into_iter().flatten().collect();
    let mut of_settings = settings::slow_settings(&slow);
    of_settings.extend(settings::uneven(&differing(group, settings::shared(&variables, library))?));
    Ok(Introductions { host, ranks, hardware, of_settings })
}

/// Collective. On rank 0, for each rank, the variables in which it differs from that. Only hashes
/// and names travel, which keeps the messages within a packet.
fn differing(group: &dyn Group, own: Vec<(&String, &String)>) -> Result<Vec<Vec<String>>> {
    let hashes = own
        .iter()
        .map(|pair| BuildHasherDefault::<DefaultHasher>::new().hash_one(pair) as u32)
        .collect_vec();
    let usual = group.broadcast(0, &hashes)?;
    let lacking = usual.iter().positions(|hash| !hashes.contains(hash)).collect_vec();
    let names =
        |places: Vec<usize>| places.into_iter().map(|place| own[place].0.clone()).collect_vec();
    let extra = names(hashes.iter().positions(|hash| !usual.contains(hash)).collect());
    Ok(group
        .gather(&(lacking, extra))?
        .into_iter()
        .map(|(lacking, extra)| [names(lacking), extra].concat())
        .collect())
}

fn hardware(host: String) -> Hardware {
    let mut hardware = ports::hardware(Path::new("/"), host);
    hardware.ports.iter_mut().for_each(|port| port.error_counts.retain(|_, count| *count > 0));
    hardware
}
