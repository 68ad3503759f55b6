//! Which ranks share a host. A host is one network stack of one running kernel, whatever its name.

use itertools::Itertools;
use record::NAMESAKE_MARK;
use record::Placement;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::net::IpAddr;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HostIdentity {
    pub name: String,
    /// The kernel draws it at boot.
    pub kernel: Option<String>,
    pub network_stack: Option<String>,
    /// Copies of one running virtual machine differ in nothing else.
    pub addresses: Vec<IpAddr>,
    pub slurm_name: Option<String>,
}

impl HostIdentity {
    /// Where the kernel says too little, the name has to count too.
    fn key(&self) -> impl Eq + std::hash::Hash {
        let is_known = self.kernel.is_some() && self.network_stack.is_some();
        (&self.kernel, &self.network_stack, &self.addresses, (!is_known).then_some(&self.name))
    }
}

/// Gives each host one name that no other has. Both lists are by rank.
pub fn name(ranks: &mut [Placement], identities: &[HostIdentity]) {
    let mut first_on_host = HashMap::new();
    let firsts = identities.iter().enumerate();
    let firsts = firsts.map(|(rank, own)| *first_on_host.entry(own.key()).or_insert(rank));
    let firsts = firsts.collect_vec();
    let hosts = || firsts.iter().copied().unique();
    let namesakes = hosts().into_group_map_by(|&first| &identities[first].name);
    let names: HashMap<_, _> = namesakes
        .into_values()
        .flat_map(|hosts| hosts.clone().into_iter().zip(distinct_names(&hosts, identities)))
        .collect();
    let by_kernel = hosts().into_group_map_by(|&first| &identities[first].kernel);
    for ((rank, own), first) in ranks.iter_mut().zip(identities).zip(&firsts) {
        rank.host = names[first].clone();
        rank.hostname = (rank.host != own.name).then(|| own.name.clone());
        let on_kernel = &by_kernel[&own.kernel];
        rank.machine = (own.kernel.is_some() && on_kernel.len() > 1).then_some(on_kernel[0]);
    }
}

/// For hosts of one name, each given by its first rank.
fn distinct_names(hosts: &[usize], identities: &[HostIdentity]) -> Vec<String> {
    let name = &identities[hosts[0]].name;
    if hosts.len() == 1 {
        return vec![name.clone()];
    }
    let if_distinct = |fact: &dyn Fn(&HostIdentity) -> Option<String>| {
        let facts: Option<Vec<_>> = hosts.iter().map(|&host| fact(&identities[host])).collect();
        facts.filter(|facts| facts.iter().all_unique())
    };
    let nth_address = |n| if_distinct(&|host| host.addresses.get(n).map(IpAddr::to_string));
    let marks = if_distinct(&|host| host.slurm_name.clone())
        .or_else(|| (0..identities[hosts[0]].addresses.len()).find_map(nth_address))
        .unwrap_or_else(|| hosts.iter().map(|rank| format!("rank{rank}")).collect());
    marks.iter().map(|mark| format!("{name}{NAMESAKE_MARK}{mark}")).collect()
}

/// Whether the host's own name would mean another host too.
pub fn has_namesake(host: &str) -> bool {
    host.contains(NAMESAKE_MARK)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each rank's name, kernel, network stack and the end of its address.
    fn named(ranks: &[(&str, &str, &str, u8)]) -> Vec<Placement> {
        let known = |fact: &str| (!fact.is_empty()).then(|| fact.to_owned());
        let identity = |&(name, kernel, stack, address): &(&str, &str, &str, u8)| HostIdentity {
            name: name.into(),
            kernel: known(kernel),
            network_stack: known(stack),
            addresses: vec![[10, 0, 0, 1].into(), [172, 16, 0, address].into()],
            slurm_name: None,
        };
        let mut placements = vec![Placement::default(); ranks.len()];
        name(&mut placements, &ranks.iter().map(identity).collect_vec());
        placements
    }

    fn hosts(ranks: &[(&str, &str, &str, u8)]) -> String {
        named(ranks).iter().map(|rank| &rank.host).join(" ")
    }

    #[test]
    fn clones_of_one_name_are_told_apart() {
        let clones = [("a", "k1", "n", 1), ("a", "k2", "n", 2), ("a", "k1", "n", 1)];
        assert_eq!(hosts(&clones), "a@172.16.0.1 a@172.16.0.2 a@172.16.0.1");
        assert_eq!(hosts(&[("a", "k", "n", 1), ("a", "k", "n", 2)]), "a@172.16.0.1 a@172.16.0.2");
        assert_eq!(hosts(&[("a", "k1", "n", 1), ("a", "k2", "n", 1)]), "a@rank0 a@rank1");
    }

    #[test]
    fn containers_on_one_network_stack_are_one_host() {
        let ranks = named(&[("a", "k", "n", 1), ("b", "k", "n", 1), ("c", "k", "other", 2)]);
        let facts = ranks.iter().map(|rank| (&*rank.host, rank.hostname.as_deref(), rank.machine));
        let expected = [("a", None, Some(0)), ("a", Some("b"), Some(0)), ("c", None, Some(0))];
        assert_eq!(facts.collect_vec(), expected);
    }

    #[test]
    fn without_the_kernels_word_names_decide() {
        assert_eq!(hosts(&[("a", "", "", 1), ("b", "", "", 1), ("a", "", "", 1)]), "a b a");
    }
}
