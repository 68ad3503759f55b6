//! Giving each rank the nearest GPU that no other rank has.

use itertools::Itertools;
use record::{GpuDistance, PciePath};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

/// A GPU that a rank can see.
#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    /// Among that rank's devices.
    pub index: usize,
    /// Equal for one GPU on all ranks.
    pub gpu: u64,
    pub cost: Cost,
}

pub type Cost = [u64; 2];

/// A NIC that was named takes the data, so it comes first. Otherwise the library picks one by the
/// GPU or by the cores.
pub fn cost(distance: Option<&GpuDistance>, nics_are_named: bool) -> Cost {
    const UNKNOWN_NUMA_DISTANCE: u64 = 255;
    let to_cores = distance.and_then(|own| own.to_cores).unwrap_or(UNKNOWN_NUMA_DISTANCE);
    let to_nic = distance.and_then(|own| own.to_nic).unwrap_or(PciePath::Sys) as u64;
    if nics_are_named { [to_nic, to_cores] } else { [to_cores, to_nic] }
}

/// A rank's order of preference. It is made before the ranks can talk, so among equally near GPUs
/// each local rank starts at another.
pub fn in_order(mut candidates: Vec<Candidate>, local_rank: usize) -> Vec<Candidate> {
    candidates.sort_by_key(|own| own.cost);
    for equals in candidates.chunk_by_mut(|a, b| a.cost == b.cost) {
        equals.rotate_left(local_rank % equals.len());
    }
    candidates
}

/// For each rank with candidates, the index of its GPU. As many ranks as possible get a GPU of
/// their own, and no rank goes further for one than some rank must.
pub fn assign(by_rank: &[Vec<Candidate>]) -> Vec<Option<usize>> {
    let mut matching =
        Matching { by_rank, holders: HashMap::new(), held: vec![None; by_rank.len()] };
    // A rank that keeps its first choice keeps the context that MPI has seen.
    for limit in by_rank.iter().flatten().map(|own| own.cost).sorted().dedup() {
        for most_choices in [1, usize::MAX] {
            for rank in 0..by_rank.len() {
                if matching.held[rank].is_none() {
                    matching.place(rank, limit, most_choices, &mut HashSet::new());
                }
            }
        }
    }
    let mut users: HashMap<u64, usize> = matching.holders.keys().map(|&gpu| (gpu, 1)).collect();
    let choose = |(held, candidates): (Option<&Candidate>, &Vec<Candidate>)| {
        if let Some(own) = held {
            return Some(own.index);
        }
        let shared = candidates.iter().min_by_key(|own| (own.cost, users[&own.gpu]))?;
        users.entry(shared.gpu).and_modify(|count| *count += 1);
        Some(shared.index)
    };
    matching.held.into_iter().zip(by_rank).map(choose).collect()
}

struct Matching<'a> {
    by_rank: &'a [Vec<Candidate>],
    holders: HashMap<u64, usize>,
    held: Vec<Option<&'a Candidate>>,
}

impl Matching<'_> {
    /// Takes a free GPU, or else one whose holder can move on.
    fn place(
        &mut self,
        rank: usize,
        limit: Cost,
        most_choices: usize,
        tried: &mut HashSet<u64>,
    ) -> bool {
        let choices = self.by_rank[rank].iter().take(most_choices).filter(|own| own.cost <= limit);
        for own in choices.sorted_by_key(|own| self.holders.contains_key(&own.gpu)) {
            let holder = self.holders.get(&own.gpu).copied();
            if tried.insert(own.gpu)
                && holder.is_none_or(|other| self.place(other, limit, most_choices, tried))
            {
                self.holders.insert(own.gpu, rank);
                self.held[rank] = Some(own);
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// For each rank, the distance of each GPU, or 0 for one that it cannot see.
    fn assigned(distances: &[Vec<u64>]) -> Vec<Option<usize>> {
        let candidates = |(rank, own): (usize, &Vec<u64>)| {
            let seen = own.iter().enumerate().filter(|found| *found.1 > 0);
            let candidate = |(index, &far)| Candidate { index, gpu: index as u64, cost: [far, 0] };
            in_order(seen.map(candidate).collect(), rank)
        };
        assign(&distances.iter().enumerate().map(candidates).collect_vec())
    }

    #[test]
    fn ranks_that_alternate_between_sockets_get_a_gpu_each_on_their_own() {
        let sockets = [vec![10, 10, 20, 20], vec![20, 20, 10, 10]];
        let ranks = sockets.iter().cycle().take(4).cloned().collect_vec();
        assert_eq!(assigned(&ranks), [0, 3, 1, 2].map(Some));
    }

    #[test]
    fn more_ranks_than_gpus_share_the_near_ones_evenly() {
        let counts = assigned(&vec![vec![10, 10]; 6]).into_iter().flatten().counts();
        assert_eq!([counts[&0], counts[&1]], [3, 3]);
    }

    proptest! {
        #![proptest_config(helpers::seeded!(300))]

        /// The model tries every way to give four ranks a GPU each.
        #[test]
        fn the_farthest_rank_is_as_near_as_it_can_be(
            distances in prop::collection::vec(prop::collection::vec(0..4u64, 5), 4)
        ) {
            let farthest = |gpus: Vec<usize>| {
                let all = gpus.iter().zip(&distances).map(|(&gpu, own)| own[gpu]).collect_vec();
                all.iter().copied().max().filter(|_| !all.contains(&0) && gpus.iter().all_unique())
            };
            if let Some(best) = (0..5).permutations(4).filter_map(farthest).min() {
                prop_assert_eq!(farthest(assigned(&distances).into_iter().flatten().collect()), Some(best));
            }
        }
    }
}
