//! Hosts that are slow even to their nearest peers.

use super::model::{IN, Model, OUT, top_tier};
use super::parts::{Judged, Outcome, Part, Suspect};
use super::scope::Scope;
use super::survey::Survey;
use super::{Traffic, confirmation};
use itertools::Itertools;
use record::Unit;
use record::failure::Result;

const PEERS: usize = 3;

/// Each that is found sets a limit in the model.
pub fn find(survey: &mut Survey, scope: &Scope, model: &mut Model) -> Result<Vec<Judged>> {
    let ends =
        (0..scope.size()).map(|host| if scope.is_inside { host } else { scope.machine[host] });
    // Between two hosts there is only a link to blame.
    if ends.unique().count() < 3 {
        return Ok(Vec::new());
    }
    // Under load a host may have met no peer but across a full uplink, or beside its own ranks.
    let first_look = low_hosts(survey, scope, model);
    let nearest =
        (0..scope.size()).filter(|&host| first_look[host] != [false; 2]).filter_map(|host| {
            let peer = *peers(survey, scope, host, |_| true).first()?;
            let is_new = survey.known(host, peer).is_none_or(|link| {
                link.mb_s < model.baseline.host_share * model.baseline.good_mb_s
            });
            is_new.then_some((host, peer))
        });
    let mut nearest = nearest.collect_vec();
    if nearest.len() <= PEERS {
        nearest.clear();
    }
    // Among an odd number, one may have rested in every round of a sample, or met only a dead peer.
    let rested = (0..scope.size()).filter(|&host| survey.scan.links[host].is_empty());
    nearest.extend(
        rested.filter_map(|host| Some((host, *peers(survey, scope, host, |_| true).first()?))),
    );
    survey.alone(scope, nearest.into_iter(), Traffic::Brief)?;

    let low = low_hosts(survey, scope, model);
    let mut suspects = Vec::new();
    for (host, way) in
        (0..scope.size()).cartesian_product([OUT, IN]).filter(|&(host, way)| low[host][way])
    {
        // A host alone on its leaf cannot be told from that leaf's uplinks, and is named with them.
        if peers(survey, scope, host, |_| true)
            .first()
            .is_some_and(|&peer| scope.topology.distance(host, peer) > 0)
        {
            continue;
        }
        let mut tried = peers(survey, scope, host, |peer| low[peer] == [false; 2]);
        if tried.is_empty() {
            tried = peers(survey, scope, host, |peer| !low[peer][1 - way]);
        }
        let links = tried
            .into_iter()
            .map(|peer| if way == OUT { (host, peer) } else { (peer, host) })
            .collect_vec();
        if !links.is_empty() {
            suspects.push(Suspect {
                part: Part::Host(host, way),
                unit: Unit::MegabytesPerSecond,
                links,
            });
        }
    }
    let mut found = confirmation::judge(survey, scope, model, suspects)?;
    found.retain(|judged| matches!(judged.outcome, Outcome::Confirmed | Outcome::Disturbed));
    // With one neighbour, a fault of just that pair shows as a rate far below the host's others.
    found.retain(|Judged { suspect, value, .. }| {
        let (&Part::Host(host, way), [_]) = (&suspect.part, &suspect.links[..]) else {
            return true;
        };
        let peers = (0..scope.size()).filter(|&peer| scope.holds(host, peer));
        let mut own = peers.filter_map(|peer| {
            if way == OUT { survey.known(host, peer) } else { survey.known(peer, host) }
        });
        own.all(|link| link.mb_s * model.baseline.path_share.powi(2) <= *value)
    });
    for judged in &found {
        if let Part::Host(host, way) = judged.suspect.part {
            model.host_limits[host][way] =
                if judged.outcome == Outcome::Confirmed { judged.value } else { 0.0 };
        }
    }
    Ok(found)
}

/// For each host and direction, whether even its best links are too slow.
fn low_hosts(survey: &Survey, scope: &Scope, model: &Model) -> Vec<[bool; 2]> {
    /// Enough for a median, where a host has thousands.
    const MOST_RATES: usize = 64;
    let least = model.baseline.host_share * model.baseline.good_mb_s;
    let mut highest = vec![[0.0f64; 2]; scope.size()];
    for link in survey.all(scope) {
        for (host, way) in [(link.from, OUT), (link.to, IN)] {
            highest[host][way] = highest[host][way].max(link.mb_s);
        }
    }
    let mut best = vec![[Vec::new(), Vec::new()]; scope.size()];
    for link in survey.all(scope) {
        for (host, way) in [(link.from, OUT), (link.to, IN)] {
            if link.mb_s >= model.baseline.host_share * highest[host][way]
                && best[host][way].len() < MOST_RATES
            {
                best[host][way].push(link.mb_s);
            }
        }
    }
    let is_low = |rates: Vec<f64>| !rates.is_empty() && top_tier(&rates, 0.0) < least;
    best.into_iter().map(|ways| ways.map(is_low)).collect()
}

/// The nearest, and where the topology does not say, those next to it in the order of ranks.
fn peers(
    survey: &Survey,
    scope: &Scope,
    host: usize,
    is_fit: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let fit = (0..scope.size()).filter(|&peer| scope.holds(host, peer) && is_fit(peer));
    let answering =
        fit.filter(|&peer| !survey.is_dead((host, peer)) && !survey.scan.links[peer].is_empty());
    let key = |&peer: &usize| {
        (scope.topology.distance(host, peer), peer ^ 1 != host, peer.abs_diff(host))
    };
    let mut nearest = answering.k_smallest_by_key(PEERS, key).collect_vec();
    // A slow way to a farther one would say nothing of the host.
    let distance = nearest.first().map(|&peer| scope.topology.distance(host, peer));
    nearest.retain(|&peer| Some(scope.topology.distance(host, peer)) == distance);
    nearest
}
