//! The search of `linkgauge tune`, on anything that can launch a trial.
//!
//! Candidates race in rounds beside the default, the best are combined, and one winner must then
//! hold on launches that had no part in choosing it.

mod confirmation;
pub mod launcher;
mod race;
pub mod speed;
#[cfg(test)]
mod tests;

pub use confirmation::is_unsettled;

use itertools::Itertools;
use launcher::Launcher;
use race::Race;
use record::failure::Result;
use record::{Record, Tune, Variables};

/// Of the time, for the race and for the combinations. The rest is the confirmation's.
const SHARE_OF_RACE: f64 = 0.5;
/// A candidate's only launch may come later than others' repeats.
const SHARE_OF_FIRST_ROUND: f64 = 0.7;
const SHARE_WITH_COMBINATIONS: f64 = 0.65;
const MOST_COMBINED: usize = 3;

/// `first` is a launch of the default. Gives the trials, the confirmation, and its settings if it
/// shows a gain.
pub fn search(
    launcher: &mut dyn Launcher,
    first: &Record,
    candidates: Vec<Variables>,
    budget_s: f64,
) -> Result<Tune> {
    let mut race = Race::new(first, candidates);
    let all = (0..race.entries.len()).collect_vec();
    race.run(launcher, all, [SHARE_OF_FIRST_ROUND, SHARE_OF_RACE].map(|share| share * budget_s))?;
    if let Some(&best) = race.gainers().first() {
        let mut finalists = vec![best];
        let mut joined = race.entries[best].settings.clone();
        for other in race.gainers() {
            let more = race.entries[other].settings.clone();
            if finalists.len() < MOST_COMBINED && more.keys().all(|name| !joined.contains_key(name))
            {
                joined.extend(more);
                finalists.push(race.enter(joined.clone()));
            }
        }
        if finalists.len() > 1 {
            race.run(launcher, finalists, [SHARE_WITH_COMBINATIONS * budget_s; 2])?;
        }
    }
    let (mut confirmation, mut confirmation_cut_short) = (None, false);
    // Only a candidate that breaks down makes way for the next, so that luck gets no second try.
    while let Some(best) = race.favourite() {
        match confirmation::run(launcher, &race.entries[best].settings, budget_s)? {
            Err(loss) => race.entries[best].loss = Some(loss),
            Ok(found) => {
                confirmation_cut_short = found.as_ref().is_none_or(confirmation::is_cut_short);
                confirmation = found;
                break;
            }
        }
    }
    let winner = confirmation.as_ref().filter(|own| confirmation::shows_gain(own));
    let settings = winner.map(|own| own.settings.clone()).unwrap_or_default();
    let trials = race.trials(confirmation.as_ref().map(|own| &own.settings));
    confirmation_cut_short |=
        winner.is_none() && race.ran_out_of_time && trials.iter().any(|own| own.may_gain);
    Ok(Tune { settings, trials, confirmation, confirmation_cut_short, ..Tune::default() })
}

/// The time ran out before some candidate had had its turn.
pub fn left_some_untried(tune: &Tune) -> bool {
    tune.trials.iter().any(|own| own.launches == 0 && own.loss.is_none())
}
