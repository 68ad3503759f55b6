//! The fewest parts that explain the low readings: a greedy search for the shortest account of them.

use crate::evidence::Low;
use crate::likelihood::{Model, Rest, Suspect};
use crate::parts::{Grain, Place};
use itertools::Itertools;

/// A part within this weight of a suspect is its rival: odds of 400 to 1.
const RIVALRY: f64 = 6.0;

pub struct Explanation {
    /// The blamed ones first, and then those that more readings could convict.
    pub suspects: Vec<Suspect>,
    /// What no blamed part explains.
    pub unexplained: Vec<Low>,
}

type Candidate = (Suspect, Vec<usize>);

#[derive(Clone)]
struct Account {
    suspects: Vec<Suspect>,
    rest: Rest,
}

/// The `known` places have been found bad before.
pub fn explain(model: &Model, known: impl Iterator<Item = Place>) -> Explanation {
    let known = known.flat_map(|place| [place, place.opposite()]);
    let rest = Rest {
        is_open: vec![true; model.lows.len()],
        low_readings: model.lows.iter().map(|low| low.readings).sum(),
        expected: known.cartesian_product([false, true]).map(|own| (own, None)).collect(),
    };
    let empty = Account { suspects: Vec::new(), rest };
    let mut account = empty.clone().completed(model, |own| Some(cost_per_reading(own)));
    // The cheapest parts may be the pieces of one, which explains all, or all that the surest parts leave.
    if !account.suspects.iter().all(is_plain) {
        let surest = empty.clone().completed(model, |own| {
            (own.grain == Grain::Whole && own.sound_readings == 0).then(|| cost_per_reading(own))
        });
        let starts = [empty, surest].into_iter().dedup_by(|_, own| own.suspects.is_empty());
        for other in starts.map(|start| start.completed(model, |own| Some(-own.weight))) {
            if other.cost(model) < account.cost(model) {
                account = other;
            }
        }
    }
    let open = model.lows.iter().zip(&account.rest.is_open).filter(|own| *own.1);
    let unexplained = open.map(|own| *own.0).collect();
    let doubtful = account.candidates(model, |own| own.evidence > 0.0);
    for candidate in doubtful.iter().sorted_by(|a, b| b.0.weight.total_cmp(&a.0.weight)) {
        if candidate.1.iter().all(|&index| account.rest.is_open[index]) {
            account.take(model, candidate, &doubtful);
        }
    }
    Explanation { suspects: account.suspects, unexplained }
}

fn cost_per_reading(suspect: &Suspect) -> f64 {
    suspect.cost / f64::from(suspect.low_readings)
}

/// No smaller or larger part can be mistaken for it.
fn is_plain(suspect: &Suspect) -> bool {
    suspect.grain == Grain::Whole && suspect.place.host().is_some()
}

impl Account {
    fn candidates(&self, model: &Model, is_wanted: fn(&Suspect) -> bool) -> Vec<Candidate> {
        let all = model.places.keys().flat_map(|&place| model.weigh(place, &self.rest));
        all.filter(|own| is_wanted(&own.0)).collect()
    }

    /// Of the parts that have a price, takes the one with the lowest, again and again.
    fn completed(mut self, model: &Model, price: fn(&Suspect) -> Option<f64>) -> Self {
        loop {
            let all = self.candidates(model, |own| own.weight > -RIVALRY);
            let blamed = all.iter().filter(|own| own.0.is_blamed());
            let priced = blamed.filter_map(|own| Some((price(&own.0)?, own)));
            let blamed =
                priced.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1).collect_vec();
            let Some(&best) = blamed.first() else {
                self.prune(model);
                return self;
            };
            self.take(model, best, &all);
            self.take_the_like(model, &best.0, &blamed, &all);
        }
    }

    /// Many bad hosts or pairs need not each wait for a new search.
    fn take_the_like(
        &mut self,
        model: &Model,
        first: &Suspect,
        blamed: &[&Candidate],
        all: &[Candidate],
    ) {
        for (next, lows) in blamed.iter().copied() {
            if 2 * lows.iter().filter(|&&index| self.rest.is_open[index]).count() <= lows.len() {
                continue;
            }
            let is_alike =
                std::mem::discriminant(&next.place) == std::mem::discriminant(&first.place);
            if !is_alike || [first.grain, next.grain] != [Grain::Whole; 2] {
                return;
            }
            let anew = model.weigh(next.place, &self.rest);
            if let Some(own) =
                anew.iter().find(|own| own.0.grain == next.grain && own.0.is_blamed())
            {
                self.take(model, own, all);
            }
        }
    }

    fn take(&mut self, model: &Model, (suspect, lows): &Candidate, others: &[Candidate]) {
        let is_rival = |(other, its_lows): &&Candidate| {
            let in_common = || its_lows.iter().filter(|&&own| self.rest.is_open[own]);
            let in_common = || {
                in_common()
                    .filter(|&&own| suspect.place.holds(model.topology, model.lows[own].pair))
            };
            let is_alike = other.grain == suspect.grain
                || (other.grain.is_partial() && suspect.grain.is_partial());
            !(other.place == suspect.place && is_alike)
                && other.weight > suspect.weight - RIVALRY
                && 4 * lows.len().min(its_lows.len()) >= 3 * lows.len().max(its_lows.len())
                && 4 * in_common().count() >= 3 * its_lows.len()
        };
        let rivals = others.iter().filter(is_rival).map(|own| own.0.clone()).collect();
        lows.iter().for_each(|&index| self.rest.is_open[index] = false);
        self.rest.low_readings -= suspect.low_readings;
        let other_way = Some(suspect.place.opposite()).filter(|&own| own != suspect.place);
        if let Some(place) = other_way {
            let expected = self.rest.expected.entry((place, suspect.grain.is_partial()));
            expected.or_insert(Some(suspect.share));
        }
        self.suspects.push(suspect.clone());
        self.suspects.last_mut().expect("it was just added").rivals = rivals;
    }

    /// Drops the parts between the hosts that later ones have made needless.
    fn prune(&mut self, model: &Model) {
        for index in (0..self.suspects.len()).rev() {
            let (own, later) = (&self.suspects[index], &self.suspects[index + 1..]);
            let covers = |other: &Suspect, pair| {
                other.grain == Grain::Whole
                    && other.share * model.rules.same_depth <= own.share
                    && other.place.holds(model.topology, pair)
            };
            if own.place.is_shared()
                && own.pairs.iter().all(|&pair| later.iter().any(|other| covers(other, pair)))
            {
                self.suspects.remove(index);
            }
        }
    }

    fn cost(&self, model: &Model) -> f64 {
        self.suspects.iter().map(|own| own.cost).sum::<f64>() + model.cost_of(&self.rest)
    }
}
