//! From a blamed part between the hosts to the cables that it can be.

use super::survey::Survey;
use super::tally::Symptom;
use crate::likelihood::Suspect;
use crate::parts::Pair;
use crate::routes::Hop;
use itertools::Itertools;
use record::{SlowDirection, SuspectCable};

/// The cables that carry all of its low pairs and no sound one, so that no reading tells them apart.
/// Several equally slow cables are less likely than routes that have changed, and give None.
pub fn behind(survey: &Survey, suspect: &Suspect) -> Option<Vec<Hop>> {
    let (topology, sound) = (&survey.scope.topology, &survey.tally.sound[Symptom::Slow as usize]);
    let fits = |hop: &Hop| {
        sound.by_hop[*hop as usize].readings <= suspect.sound_readings
            && suspect.pairs.iter().all(|&pair| topology.path(pair).contains(hop))
    };
    let hops = topology.path(suspect.pairs[0]).iter().copied().filter(fits).sorted().collect_vec();
    (!hops.is_empty()).then_some(hops)
}

/// The cables that it can be, and the share that it leaves.
type Fault = (Vec<Hop>, f64);

/// A cable that explains a fault in both directions needs no alternative.
pub fn entries(survey: &Survey, mut faults: Vec<Fault>) -> Vec<SuspectCable> {
    let Some(routes) = &survey.scope.topology.routes else { return Vec::new() };
    let all = faults.iter().flat_map(|own| own.0.clone()).collect_vec();
    for (hops, _) in &mut faults {
        if hops.iter().any(|hop| all.contains(&(hop ^ 1))) {
            hops.retain(|hop| all.contains(&(hop ^ 1)));
        }
    }
    let cable = |hop: Hop| routes.cables[hop as usize / 2].clone();
    let named = faults.iter().flat_map(|own| own.0.iter().map(move |&hop| (hop, own)));
    let entry = |(_, ways): (Hop, Vec<(Hop, &Fault)>)| {
        let (hop, (hops, _)) = ways[0];
        SuspectCable {
            cable: cable(hop),
            direction: match ways.iter().map(|own| own.0 % 2).all_equal_value() {
                Ok(way) => [SlowDirection::Sending, SlowDirection::Receiving][way as usize],
                Err(_) => SlowDirection::Both,
            },
            share: ways.iter().map(|own| own.1.1).fold(1.0, f64::min),
            alternatives: hops.iter().filter(|&&own| own != hop).map(|&own| cable(own)).collect(),
        }
    };
    named
        .into_group_map_by(|own| own.0 / 2)
        .into_iter()
        .sorted_by_key(|own| own.0)
        .map(entry)
        .collect()
}

/// A low pair, and a sound one between the same two leaves with an end in common.
pub fn contrast(survey: &Survey, suspect: &Suspect) -> Option<[Pair; 2]> {
    let topology = &survey.scope.topology;
    let mates =
        |host| topology.above(host, 0).into_iter().flat_map(|own| &topology.switches[own].hosts);
    suspect.pairs.iter().find_map(|&(a, b)| {
        let mut others = mates(b).map(|&own| (a, own)).chain(mates(a).map(|&own| (own, b)));
        Some([(a, b), others.find(|&pair| survey.tally.was_sound(Symptom::Slow, pair))?])
    })
}
