//! Parts that were repaired, or broke, between two jobs. Only their readings since then count.

use super::meter::Kept;
use super::survey::Survey;
use super::tally::Symptom;
use crate::likelihood::Suspect;
use crate::parts::{Grain, Pair, Place, Way};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap, HashSet};

/// That a part which is as bad as before would read so well by chance.
const CHANCE: f64 = 0.05;

struct Change {
    /// Where the part has only some of its place's paths.
    suspect: Option<Suspect>,
    /// The first moment whose readings count.
    since: usize,
    is_repair: bool,
}

#[derive(Default)]
pub struct Changes(BTreeMap<Place, Change>);

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn outdate(&self, survey: &Survey, moment: usize, pair: Pair) -> bool {
        Place::all_on(&survey.scope.topology, pair).into_iter().any(|place| {
            let change = self.0.get(&place);
            change.is_some_and(|own| {
                moment < own.since && takes(survey, place, own.suspect.as_ref(), pair)
            })
        })
    }

    pub fn repaired(&self) -> impl Iterator<Item = Place> + Clone {
        self.0.iter().filter(|own| own.1.is_repair).map(|own| *own.0)
    }
}

fn takes(survey: &Survey, place: Place, suspect: Option<&Suspect>, pair: Pair) -> bool {
    let topology = &survey.scope.topology;
    suspect.map_or_else(|| place.holds(topology, pair), |own| own.chance(topology, pair) == 1.0)
}

/// A part's low readings and all, for each moment.
type History = BTreeMap<usize, [f64; 2]>;

/// `moments` has the time of each round of the log, as a rank.
pub fn find(survey: &Survey, moments: &[usize]) -> Changes {
    if moments.iter().all_equal() {
        return Changes::default();
    }
    let rounds = survey.log.iter().zip(moments);
    let graded = rounds.flat_map(|(round, &moment)| {
        round
            .readings
            .iter()
            .filter_map(move |own| Some((moment, own.pair(), is_low(survey, own)?)))
    });
    let graded = graded.collect_vec();
    let lasting = survey
        .blamed()
        .map(|own| own.1)
        .filter(|own| own.grain == Grain::Whole && own.sound_readings == 0);
    let lasting = lasting.filter(|own| !matches!(own.place, Place::Pair(..))).collect_vec();
    let has_cause = |pair| lasting.iter().any(|own| own.place.holds(&survey.scope.topology, pair));
    let mut partners = HashMap::<_, Vec<_>>::new();
    let mut histories = BTreeMap::<_, History>::new();
    for &(moment, (a, b), is_low) in graded.iter().filter(|own| !has_cause(own.1)) {
        for place in [Place::Host(a, Way::Out), Place::Host(b, Way::In), Place::Pair(a, b)] {
            count(histories.entry(place).or_default(), moment, is_low);
        }
        for (host, partner) in [(a, b), (b, a)].into_iter().filter(|_| is_low) {
            partners.entry(host).or_default().push(partner);
        }
    }
    // With one partner, a host cannot be told from the path to it.
    let has_partners =
        |host| partners.get(&host).is_some_and(|own: &Vec<_>| !own.iter().all_equal());
    // A part that is slow at times spares each of its pairs now and then.
    let wider = survey.blamed().filter(|own| !matches!(own.1.place, Place::Pair(..)));
    let explained: HashSet<_> =
        wider.flat_map(|own| &own.1.pairs).map(|&(a, b)| Place::Pair(a, b)).collect();
    histories
        .retain(|place, _| place.host().is_none_or(has_partners) && !explained.contains(place));
    let mut parts =
        histories.into_iter().map(|(place, history)| (place, None, history)).collect_vec();
    for (_, suspect) in survey.blamed().filter(|own| own.1.place.is_shared()) {
        let mut history = History::new();
        let own = graded.iter().filter(|own| takes(survey, suspect.place, Some(suspect), own.1));
        own.for_each(|&(moment, _, is_low)| count(&mut history, moment, is_low));
        parts.push((suspect.place, Some(suspect.clone()), history));
    }
    let change = |(place, suspect, history): (Place, _, History)| {
        let is_blamed = survey.blamed().any(|own| own.1.place == place);
        let (since, is_repair) = last_change(&history, is_blamed)?;
        Some((place, Change { suspect, since, is_repair }))
    };
    Changes(parts.into_iter().filter_map(change).collect())
}

/// None if it is no evidence either way.
fn is_low(survey: &Survey, own: &Kept) -> Option<bool> {
    let is_blamed_for = |symptom| {
        let mut all = survey.blamed().filter(|own| own.0 == symptom);
        all.any(|(_, suspect)| suspect.place.holds(&survey.scope.topology, own.pair()))
    };
    let finer = [Symptom::SlowHost, Symptom::LateHost, Symptom::Lossy]
        .into_iter()
        .filter(|&own| is_blamed_for(own));
    let mut symptoms = [Symptom::Slow, Symptom::Late].into_iter().chain(finer);
    match symptoms.any(|symptom| survey.tally.has_low(symptom, own)) {
        true => Some(true),
        false => {
            let least =
                survey.standard.baseline.path_share * survey.standard.expected_mb_s(own.pair());
            (f64::from(own.mb_s) >= least).then_some(false)
        }
    }
}

fn count(history: &mut History, moment: usize, is_low: bool) {
    let [low, all] = history.entry(moment).or_default();
    (*low, *all) = (*low + f64::from(is_low), *all + 1.0);
}

/// The moment at which its last run of bad or good jobs began, and whether they are good.
fn last_change(history: &History, is_blamed: bool) -> Option<(usize, bool)> {
    let worst = history.values().map(|[low, all]| low / all).fold(0.0, f64::max);
    if worst <= if is_blamed { 0.0 } else { 0.5 } {
        return None;
    }
    let jobs = history.iter().map(|(&moment, &[low, all])| (moment, all, low / all > worst / 2.0));
    let jobs = jobs.collect_vec();
    let runs = jobs.chunk_by(|a, b| a.2 == b.2).collect_vec();
    let (last, earlier) = runs.split_last().filter(|own| !own.1.is_empty())?;
    if last[0].2 {
        // A part that has been bad before, and is blamed for it, is slow at times.
        return (worst > 0.5 && !(is_blamed && earlier.len() > 1)).then_some((last[0].0, false));
    }
    let lulls = earlier.iter().skip_while(|own| !own[0].2).filter(|own| !own[0].2);
    let readings: f64 = last.iter().map(|own| own.1).sum();
    let is_well = lulls.into_iter().all(|own| own.len() < last.len())
        && (1.0 - worst).powf(readings) < CHANCE;
    is_well.then_some((last[0].0, true))
}
