//! Which NIC a rank takes. It must choose before MPI starts, and so without the other ranks.

use super::start::Start;
use comm::{Rank, rail};
use host::ports::fabric::{self, Nic};
use host::ports::{Fault, one_host};
use host::probe::launcher::{self, Launcher};
use host::probe::{self, cpus, interfaces, network, ports};
use record::failure::tell;
use record::{CarrierKind, Hardware, cpu_set};
use std::path::Path;

/// The variables with lists of NICs. The second of each counts only where the NICs are interfaces.
const OF_MPI: [&[&str]; 2] = [
    &[
        "UCX_NET_DEVICES",
        "FI_CXI_DEVICE_NAME",
        "FI_VERBS_DEVICE_NAME",
        "FI_EFA_IFACE",
        "OMPI_MCA_btl_openib_if_include",
    ],
    &["OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude", "FI_TCP_IFACE"],
];
const OF_NCCL: [&[&str]; 2] = [&["NCCL_IB_HCA", "FI_CXI_DEVICE_NAME"], &["NCCL_SOCKET_IFNAME"]];
/// By these, the user has the library deal the NICs out.
const POLICIES: [&str; 3] =
    ["MPIR_CVAR_CH4_OFI_PREF_NIC", "MPICH_OFI_NIC_POLICY", "I_MPI_MULTIRAIL"];
/// With these, the user has placed each rank.
const PLACEMENTS: [&str; 3] =
    ["OMPI_MCA_orte_rankfile", "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_hwloc_base_cpu_list"];

#[derive(Default)]
pub struct NicChoice {
    /// The rank's own.
    pub own: Option<Nic>,
    /// Those that it may take, and whether anybody has named them.
    pub usable: Vec<String>,
    pub are_named: bool,
    pub ruled_out: Vec<String>,
    /// A NIC of `--rail` that it cannot take.
    pub missing: Option<String>,
    /// Where NICs are dealt out: the rank on rank 0's host that shares its rail, and the ranks on a host.
    pub relay: Rank,
    pub ranks_on_host: Option<usize>,
}

impl NicChoice {
    pub fn make(start: &Start) -> Self {
        if start.rail.is_none() && start.accelerators.is_empty() && !start.judges_nics {
            return Self::default();
        }
        let root = Path::new("/");
        let host = ports::hardware(root, probe::host_name());
        let (nics, are_named) = allowed(&host, start);
        let usable =
            Vec::from_iter(nics.iter().filter(|own| own.is_up).map(|own| own.name.clone()));
        let mut choice = Self {
            ruled_out: host.rails.iter().filter(|own| !usable.contains(own)).cloned().collect(),
            missing: start
                .rail
                .iter()
                .flat_map(|list| list.split(','))
                .find(|name| network::find_port(root, name).is_none())
                .map(Into::into),
            usable,
            are_named,
            ..Self::default()
        };
        let is_free =
            start.deals_nics && POLICIES.iter().all(|own| std::env::var_os(own).is_none());
        let ranks = launcher::local_size().filter(|&own| own > 1 && is_free);
        match ranks.filter(|_| nics.len() > 1 && !choice.usable.is_empty()) {
            Some(ranks) => {
                let (down, dealt) = (nics.len() - choice.usable.len(), fabric::dealt(nics, ranks));
                let has_gap = down > 0
                    && dealt.iter().all(|own| own.is_up && own.kind == CarrierKind::Interface);
                if has_gap || dealt.len() + 1 == ranks {
                    tell_of_a_gap(&host, &dealt, ranks);
                }
                choice.deal(&host, dealt, ranks)
            }
            None if start.rail.is_some() => match nics.into_iter().find(|own| own.is_up) {
                Some(nic) => choice.take(&host, nic, false),
                None => choice.missing.clone_from(&start.rail),
            },
            None => {
                // A wrapper may have given each rank another.
                choice.own = nics.into_iter().next().filter(|_| ranks.is_some() && are_named);
                choice.route(
                    ranks.filter(|_| choice.own.is_some()),
                    launcher::local_rank().unwrap_or(0),
                );
            }
        }
        if start.judges_nics && (start.rail.is_none() || choice.ranks_on_host.is_some()) {
            tell_of_ports_that_are_down(&host);
        }
        choice
    }

    fn deal(&mut self, host: &Hardware, nics: Vec<Nic>, ranks: usize) {
        let place = launcher::local_rank().unwrap_or(0) % nics.len();
        // A rank whose NIC is down still has to say so.
        let taken =
            (place..nics.len()).chain(0..place).find(|&own| nics[own].is_up).expect("one is up");
        self.take(host, nics[taken].clone(), true);
        let interface = |nic: &Nic| host.port(&nic.name).and_then(|port| port.interface.clone());
        let spare = host.ports.iter().find(|port| {
            port.subnet.is_some() && port.is_active() && !host.rails.contains(&port.name)
        });
        let spare = spare
            .map(|port| port.interface.clone().unwrap_or(port.name.clone()))
            .or(interface(&nics[taken]));
        rail::start_without_crossing_rails(
            interface(&nics[taken]).is_some_and(|own| network::is_unrouted(&own)),
            spare.as_deref().filter(|_| nics[taken].kind == CarrierKind::Rdma),
        );
        self.own = Some(nics[place].clone());
        self.route(Some(ranks), taken);
    }

    /// Launchers fill one host after the other, so the ranks of the first have the numbers of their rails.
    fn route(&mut self, ranks_on_host: Option<usize>, rail: usize) {
        let is_relay = Launcher::detect().is_none_or(|own| own.rank == rail);
        (self.ranks_on_host, self.relay) =
            (ranks_on_host, if is_relay || ranks_on_host.is_none() { 0 } else { rail });
    }

    fn take(&mut self, host: &Hardware, nic: Nic, is_our_choice: bool) {
        let port = host.port(&nic.name);
        // A card that has not sent by RDMA since it started may yet be meant to.
        let by_rdma = port.filter(|own| is_our_choice && own.name != nic.name && own.is_active());
        rail::keep_to(&nic.name, nic.kind, by_rdma.map(|own| &*own.name));
        let near = port.iter().flat_map(|own| &own.pci).flat_map(|own| &own.near_numa_nodes);
        let near = near.flat_map(|&node| cpus::of_node(node)).collect();
        let is_placed = PLACEMENTS.iter().any(|own| std::env::var_os(own).is_some())
            || std::env::var("SLURM_CPU_BIND").is_ok_and(|own| own.contains("map_cpu"));
        let own = cpu_set(&cpus::allowed().unwrap_or_default());
        if !is_placed && !own.is_subset(&near) {
            rail::move_to(&if own.is_disjoint(&near) { near } else { &own & &near });
        }
        (self.usable, self.are_named, self.own) = (vec![nic.name.clone()], true, Some(nic));
    }
}

/// The NICs that a job on this host would have to test.
pub fn usable() -> Vec<Nic> {
    let host = ports::hardware(Path::new("/"), String::new());
    allowed(&host, &Start::default()).0.into_iter().filter(|own| own.is_up).collect()
}

/// Those of `--rail`, or else those of the fabric that the libraries' variables leave.
fn allowed(host: &Hardware, start: &Start) -> (Vec<Nic>, bool) {
    let (root, subnets) = (Path::new("/"), interfaces::subnets());
    let find = |name: &str| {
        let in_subnet = subnets.iter().find(|own| own.1 == name).map(|own| &**own.0);
        network::find_port(root, in_subnet.unwrap_or(name))
    };
    if let Some(list) = &start.rail {
        return (list.split(',').filter_map(find).collect(), true);
    }
    let (mut nics, mut are_named) = (ports::rails(root, host), false);
    let [of_any, of_interfaces] = if start.only_nccl { OF_NCCL } else { OF_MPI };
    for name in of_any.iter().chain(of_interfaces) {
        let applies =
            of_any.contains(name) || nics.iter().all(|own| own.kind == CarrierKind::Interface);
        let Some(mut list) = std::env::var(name).ok().filter(|_| applies) else { continue };
        if name.ends_with("exclude") {
            list.insert(0, '^');
        }
        if let Some(left) = fabric::left_by(&nics, &list, find) {
            (nics, are_named) = (left, are_named || !list.starts_with('^'));
        }
    }
    (nics, are_named)
}

fn speaks_for_its_host() -> bool {
    let has_peers = Launcher::detect().is_some_and(|own| own.size > launcher::local_size());
    has_peers && launcher::local_rank() == Some(0)
}

/// A NIC that is gone moves the later ranks to other rails, and the library may end the job for that.
fn tell_of_a_gap(host: &Hardware, nics: &[Nic], ranks: usize) {
    if speaks_for_its_host() {
        let names = Vec::from_iter(nics.iter().map(|own| record::spoken(&own.name))).join(", ");
        let message = format!(
            "{} has only {names} for its {ranks} ranks; if MPI fails to connect, mend the NIC that it lacks, or leave that host out",
            host.host
        );
        tell(&record::Code::PortDown.note(message).to_string());
    }
}

/// The library may fail to connect for it, and then no rank gets to tell another.
fn tell_of_ports_that_are_down(host: &Hardware) {
    if speaks_for_its_host() {
        let down = fabric::ports(host)
            .into_iter()
            .filter(|own| own.is_down())
            .filter_map(one_host::by_itself);
        for Fault { code, part, evidence, fix, .. } in down {
            let message = format!("{}'s {} {evidence}; {fix}", host.host, record::spoken(&part));
            tell(&code.warning(message).to_string());
        }
    }
}
