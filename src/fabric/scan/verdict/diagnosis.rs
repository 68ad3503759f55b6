//! From a scope's first readings to the parts that explain them.

use super::cover::{self, Visible};
use super::model::{IN, Model, OUT};
use super::network::Pair;
use super::parts::{Judged, Outcome, Part, Suspect};
use super::scope::Scope;
use super::survey::{Known, Survey};
use super::{Options, Traffic, confirmation, grouping, retests, slow_hosts, slow_switches};
use fastrand::Rng;
use itertools::Itertools;
use record::Unit;
use record::failure::Result;
use std::collections::HashSet;

/// A part that is cleared leaves its other links to be explained anew.
const ATTEMPTS: usize = 3;
/// More single links than this are no explanation.
const MOST_LINKS: usize = 40;
const FEW_LINKS: usize = 4;
/// Brief rounds for each scheduled one. Contention at 4 to 1 needs up to 38 of them.
const RETESTS_FOR_A_ROUND: usize = 48;
const FEWEST_RETESTS: usize = 200;

pub struct Diagnosis {
    pub scope: Scope,
    pub model: Model,
    pub is_inferred: bool,
    pub parts: Vec<Judged>,
    /// Slow alone, and in no part.
    pub unexplained: Vec<Pair>,
    /// Slow under load, when the time for measuring again had run out.
    pub unsettled: usize,
    /// Hosts with links far above the good rate.
    pub faster: Vec<usize>,
}

pub fn of(
    survey: &mut Survey,
    scope: Scope,
    options: &Options,
    rng: &mut Rng,
) -> Result<Option<Diagnosis>> {
    let Some(model) = Model::calibrate(survey, &scope, options.marks)? else { return Ok(None) };
    let last_round =
        survey.rounds + FEWEST_RETESTS + RETESTS_FOR_A_ROUND * options.schedule.most_peers();
    let is_sample = options.schedule.is_sample();
    let mut found = Diagnosis {
        scope,
        model,
        is_inferred: false,
        parts: Vec::new(),
        unexplained: Vec::new(),
        unsettled: 0,
        faster: Vec::new(),
    };
    let is_one_host = found.scope.machine.iter().all_equal();
    let may_infer =
        !is_sample && found.scope.topology.depth() == 0 && found.scope.is_inside == is_one_host;

    let least_mb_s = found.model.baseline.path_share * found.model.baseline.good_mb_s;
    if let Some(groups) =
        may_infer.then(|| grouping::by_first_readings(survey, &found.scope, least_mb_s)).flatten()
    {
        found.adopt(survey, groups, options);
    }
    found.parts = slow_hosts::find(survey, &found.scope, &mut found.model)?;
    found.parts.extend(slow_switches::find(survey, &found.scope, &mut found.model, rng)?);
    retests::run(survey, &found.scope, &found.model, last_round, rng)?;
    if may_infer && !found.is_inferred {
        let slow = found.slow_alone(survey);
        let by_rows =
            grouping::by_slow_links(&found.scope, &slow, |host| found.model.is_sound(host));
        if let Some(groups) =
            by_rows.or_else(|| grouping::by_count_of_slow_links(&found.scope, &slow))
        {
            found.adopt(survey, groups, options);
            found.parts.extend(slow_switches::find(survey, &found.scope, &mut found.model, rng)?);
        }
    }
    if is_sample {
        found.try_other_senders(survey, rng)?;
    }
    found.explain_slow_links(survey, is_sample, rng)?;
    found.explain_late_links(survey)?;
    let Diagnosis { scope, model, .. } = &found;
    let open = survey.all(scope).filter(|link| !link.was_alone && model.is_slow(scope, link));
    let unsettled = open.filter(|link| !survey.is_dead((link.from, link.to))).count();
    let far_above = model.baseline.good_mb_s / model.baseline.path_share.powi(2);
    let faster = survey.all(scope).filter(|link| !scope.is_inside && link.mb_s > far_above);
    let both_ways = faster
        .filter(|link| survey.known(link.to, link.from).is_some_and(|back| back.mb_s > far_above));
    let faster = both_ways.map(|link| link.from).dedup().collect();
    Ok(Some(Diagnosis { unsettled, faster, ..found }))
}

impl Diagnosis {
    fn adopt(&mut self, survey: &Survey, groups: super::Topology, options: &Options) {
        (self.scope.topology, self.is_inferred) = (groups, true);
        let Model { baseline, good_pairs, host_limits, .. } = &self.model;
        let mut model =
            Model::new(survey, &self.scope, *baseline, good_pairs.clone(), options.marks);
        model.host_limits.clone_from(host_limits);
        self.model = model;
    }

    fn alone_where(&self, survey: &Survey, is_bad: impl Fn(&Known) -> bool) -> Vec<Pair> {
        let bad = survey.all(&self.scope).filter(|link| link.was_alone && is_bad(link));
        bad.map(|link| (link.from, link.to)).filter(|&pair| !survey.is_dead(pair)).collect()
    }

    fn slow_alone(&self, survey: &Survey) -> Vec<Pair> {
        self.alone_where(survey, |link| self.model.is_slow(&self.scope, link))
    }

    /// In a sample, slow pairs between two leaves may be all that was seen of an uplink of either.
    /// First a third leaf sends to the same receiver, and if that is fast, a neighbour of the sender.
    fn try_other_senders(&self, survey: &mut Survey, rng: &mut Rng) -> Result<()> {
        let scope = &self.scope;
        let leaf = |host| scope.topology.above(host, 0);
        for is_neighbour in [false, true] {
            let visible =
                Visible::new(scope, survey.all(scope).map(|link| (link.from, link.to)), true);
            let parts = cover::of(scope, self.slow_alone(survey), &visible, |_| 0.0, |_, _| false);
            let open = parts.iter().filter(|(part, links)| {
                !matches!(part, Part::OneUplink(_)) && cover::joins_two_switches(scope, 0, links)
            });
            let mut pairs: Vec<Pair> = Vec::new();
            for (from, to) in
                open.map(|(_, links)| links[0]).unique_by(|&(a, b)| super::unordered((a, b)))
            {
                let others = (0..scope.size()).filter(|&other| {
                    let is_placed = if is_neighbour {
                        leaf(other) == leaf(from) && other != from
                    } else {
                        ![leaf(from), leaf(to)].contains(&leaf(other))
                    };
                    is_placed && self.model.is_sound(other) && !survey.scan.links[other].is_empty()
                });
                pairs.extend(
                    rng.choice(others.min_set_by_key(|&other| scope.topology.distance(other, to)))
                        .map(|other| (other, to)),
                );
            }
            survey.alone(scope, pairs.into_iter(), Traffic::Brief)?;
        }
        Ok(())
    }

    fn explain_slow_links(
        &mut self,
        survey: &mut Survey,
        is_sample: bool,
        rng: &mut Rng,
    ) -> Result<()> {
        let mut slow = self.slow_alone(survey);
        if slow.is_empty() {
            return Ok(());
        }
        let (scope, model) = (&self.scope, &self.model);
        // Without switches, a sample shows a bad one only as scattered slow links.
        let are_many = slow.len() > FEW_LINKS.max(survey.all(scope).count() / 50);
        if is_sample && scope.topology.depth() == 0 && are_many {
            self.unexplained = slow;
            return Ok(());
        }
        // What a slow host or a disturbed one holds back says nothing of the way.
        let shows = |link: &Known| model.is_slow(scope, link) || model.shows_its_way(scope, link);
        let open = survey.all(scope).filter(shows);
        let visible = Visible::new(scope, open.map(|link| (link.from, link.to)), is_sample);
        for _ in 0..ATTEMPTS {
            let mb_s = |(from, to): Pair| survey.known(from, to).map_or(0.0, |link| link.mb_s);
            let mut parts = cover::of(scope, slow.clone(), &visible, mb_s, |host, way| {
                model.host_limits[host][way].is_finite()
            });
            if parts.iter().filter(|part| matches!(part.0, Part::Link(..))).count() > MOST_LINKS {
                // Only the gravest can be tried.
                parts.sort_by_key(|(part, links)| {
                    (matches!(part, Part::Link(..)), mb_s(links[0]).to_bits())
                });
                parts.truncate(MOST_LINKS);
            }
            let mut suspect = |(part, mut links): (Part, Vec<Pair>)| {
                rng.shuffle(&mut links);
                Suspect { part, unit: Unit::MegabytesPerSecond, links }
            };
            let suspects = parts.into_iter().map(&mut suspect).collect();
            let judged = confirmation::judge(survey, scope, model, suspects)?;
            let stands = |judged: &&Judged| {
                matches!(judged.outcome, Outcome::Confirmed | Outcome::Disturbed)
            };
            let explained: HashSet<_> =
                judged.iter().filter(stands).flat_map(|judged| &judged.suspect.links).collect();
            let is_slow = |&(from, to): &Pair| {
                survey.known(from, to).is_some_and(|link| model.is_slow(scope, &link))
            };
            slow.retain(|link| {
                !explained.contains(link) && is_slow(link) && !survey.is_dead(*link)
            });
            let all_stand = judged.iter().all(|judged| stands(&judged));
            self.parts.extend(judged);
            if all_stand || slow.is_empty() {
                break;
            }
        }
        self.unexplained = slow;
        self.drop_links_of_other_parts();
        Ok(())
    }

    /// A link that only noise had set apart from an uplink or a spine has its rate when measured again.
    fn drop_links_of_other_parts(&mut self) {
        let wider = self.parts.iter().filter(|judged| judged.outcome == Outcome::Confirmed);
        let wider = wider
            .map(|judged| (judged.suspect.part.clone(), judged.value, judged.suspect.links.clone()))
            .collect_vec();
        self.parts.retain(|judged| {
            let Part::Link(from, to) = judged.suspect.part else { return true };
            let leaf = |host| self.scope.topology.above(host, 0);
            !wider.iter().any(|(part, rate, links)| {
                cover::is_through(&self.scope, part, (from, to))
                    && (judged.value / rate).ln().abs() <= cover::SAME_RATE.ln()
                    && links.iter().any(|link| link.1 == to && leaf(link.0) == leaf(from))
            })
        });
    }

    /// A host that is late to most others, or a few links. Any larger pattern is a tier.
    fn explain_late_links(&mut self, survey: &mut Survey) -> Result<()> {
        let (scope, model) = (&self.scope, &self.model);
        // A slow link is usually late as well, and needs naming only once.
        let is_slow =
            |from, to| survey.known(from, to).is_some_and(|link| model.is_slow(scope, &link));
        let mut late = self.alone_where(survey, |link| {
            model.is_late(scope, link)
                && !is_slow(link.from, link.to)
                && !is_slow(link.to, link.from)
        });
        let mut parts = Vec::new();
        for way in [OUT, IN] {
            for (host, count) in
                late.iter().counts_by(|&link| cover::end(link, way)).into_iter().sorted()
            {
                let peers = survey.sent_by(host).filter(|link| scope.holds(host, link.to)).count();
                if count >= 2 && 3 * count >= 2 * peers {
                    let links =
                        late.extract_if(.., |link| cover::end(*link, way) == host).collect();
                    parts.push((Part::Host(host, way), links));
                }
            }
        }
        let on_host = late.iter().counts_by(|link| link.0);
        if late.len() <= MOST_LINKS && on_host.values().all(|&count| count <= 2) {
            parts.extend(
                late.into_iter().map(|(from, to)| (Part::Link(from, to), vec![(from, to)])),
            );
        }
        let suspects = parts.into_iter().map(|(part, links)| Suspect {
            part,
            unit: Unit::Microseconds,
            links,
        });
        let judged = confirmation::judge(survey, scope, model, suspects.collect())?;
        self.parts.extend(judged);
        Ok(())
    }
}
