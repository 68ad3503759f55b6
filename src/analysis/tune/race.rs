//! Rounds in which every candidate that may still win gets one more launch.

use super::{LEAST_SPEEDUP, Launcher, Purpose, launch_default, speeds};
use crate::analysis::statistics::{mean, median, scatter};
use crate::failure::Result;
use crate::results::{Loss, Record, TuneTrial, Variables};
use itertools::Itertools;

const MOST_ROUNDS: usize = 8;
const CANDIDATES_BETWEEN_DEFAULTS: usize = 3;
/// A candidate leaves the race when it is so many standard errors short.
const MARGIN: f64 = 2.0;
/// A further setting must add so much.
const WORTH_A_SETTING: f64 = 1.03;

pub struct Entry {
    pub settings: Variables,
    /// It is no combination of others.
    pub is_alone: bool,
    /// For each launch, the logarithm of each row's speed.
    launches: Vec<Vec<f64>>,
    pub loss: Option<Loss>,
}

impl Entry {
    pub fn is_untried(&self) -> bool {
        self.launches.is_empty() && self.loss.is_none()
    }
}

pub struct Race {
    defaults: Vec<Vec<f64>>,
    pub entries: Vec<Entry>,
    rng: fastrand::Rng,
}

/// Over the rows, of each row's median launch.
fn level(launches: &[Vec<f64>]) -> f64 {
    let of_row = |row: usize| median(&launches.iter().map(|own| own[row]).collect_vec());
    mean(&(0..launches[0].len()).map(of_row).collect_vec())
}

impl Race {
    pub fn new(first: &Record, candidates: Vec<Variables>) -> Self {
        let entry = |settings| Entry { settings, is_alone: true, launches: Vec::new(), loss: None };
        let entries = candidates.into_iter().map(entry).collect();
        Self { defaults: vec![speeds(first)], entries, rng: fastrand::Rng::with_seed(1) }
    }

    /// Adds a combination.
    pub fn enter(&mut self, settings: Variables) -> usize {
        self.entries.push(Entry { settings, is_alone: false, launches: Vec::new(), loss: None });
        self.entries.len() - 1
    }

    /// The logarithm of its speed-up, unless it is out or untried.
    fn gain(&self, index: usize) -> Option<f64> {
        let Entry { launches, loss, .. } = &self.entries[index];
        (loss.is_none() && !launches.is_empty()).then(|| level(launches) - level(&self.defaults))
    }

    /// Between launches of one setting.
    fn noise(&self) -> f64 {
        let all = self
            .entries
            .iter()
            .map(|own| &own.launches)
            .chain([&self.defaults])
            .filter(|own| own.len() > 1);
        let spread = |launches: &Vec<Vec<f64>>| {
            (scatter(&launches.iter().map(|own| mean(own)).collect_vec()), launches.len() - 1)
        };
        let (squares, freedom) =
            all.map(spread).fold((0.0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        if freedom < 2 { f64::INFINITY } else { (squares / freedom as f64).sqrt() }
    }

    /// No launch begins after `end_s`. The first round is in the order given, which has the likeliest first.
    pub fn run(
        &mut self,
        launcher: &mut dyn Launcher,
        mut running: Vec<usize>,
        end_s: f64,
    ) -> Result<()> {
        for round in 0..MOST_ROUNDS {
            for (place, &index) in running.iter().enumerate() {
                if launcher.seconds() > end_s {
                    return Ok(());
                }
                let entry = &mut self.entries[index];
                match launcher.launch(&entry.settings, Purpose::Racing)? {
                    Ok(record) => entry.launches.push(speeds(&record)),
                    Err(loss) => entry.loss = Some(loss),
                }
                if (place + 1) % CANDIDATES_BETWEEN_DEFAULTS == 0 || place + 1 == running.len() {
                    self.defaults.push(speeds(&launch_default(launcher, Purpose::Racing)?));
                }
            }
            let best =
                running.iter().filter_map(|&own| self.gain(own)).fold(LEAST_SPEEDUP.ln(), f64::max);
            let error = self.noise() * (2.0 / (round + 1) as f64).sqrt();
            running.retain(|&own| self.gain(own).is_some_and(|gain| gain + MARGIN * error >= best));
            if running.len() <= usize::from(round > 0) {
                break;
            }
            self.rng.shuffle(&mut running);
        }
        Ok(())
    }

    /// The best first. A candidate with few launches counts for less.
    pub fn gainers(&self) -> Vec<usize> {
        let gainers =
            (0..self.entries.len()).filter(|&own| self.gain(own) >= Some(LEAST_SPEEDUP.ln()));
        gainers
            .sorted_by(|&a, &b| self.cautious_gain(b).total_cmp(&self.cautious_gain(a)))
            .collect()
    }

    fn cautious_gain(&self, index: usize) -> f64 {
        let error = self.noise().min(1.0) / (self.entries[index].launches.len() as f64).sqrt();
        self.gain(index).unwrap_or(0.0) - error
    }

    pub fn plainest_of_best(&self) -> Option<usize> {
        let gainers = self.gainers();
        let least = self.cautious_gain(*gainers.first()?) - WORTH_A_SETTING.ln();
        gainers
            .into_iter()
            .filter(|&own| self.cautious_gain(own) >= least)
            .min_by_key(|&own| self.entries[own].settings.len())
    }

    /// The fastest first.
    pub fn trials(&self) -> Vec<TuneTrial> {
        let trial = |(index, entry): (usize, &Entry)| TuneTrial {
            settings: entry.settings.clone(),
            launches: entry.launches.len(),
            speedup: self.gain(index).map(f64::exp),
            loss: entry.loss.clone(),
        };
        let wanted =
            self.entries.iter().enumerate().filter(|(_, own)| own.is_alone || !own.is_untried());
        wanted
            .map(trial)
            .sorted_by(|a, b| b.speedup.unwrap_or(0.0).total_cmp(&a.speedup.unwrap_or(0.0)))
            .collect()
    }
}
