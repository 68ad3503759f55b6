//! Rounds in which every candidate that may still win gets one more launch.

use super::launcher::{Launcher, Purpose, launch_default};
use super::speed::{LARGE_SPEEDUP, LEAST_SPEEDUP, LEAST_SPEEDUP_OF_A_ROW, NOTABLE_SPEEDUP, speeds};
use itertools::{Itertools, izip};
use record::failure::Result;
use record::statistics::{mean, median, scatter, student};
use record::{Loss, Record, TuneTrial, Variables};
use saved::compare::verdict::USUAL_THRESHOLD;

const MOST_ROUNDS: usize = 8;
const CANDIDATES_BETWEEN_DEFAULTS: usize = 2;
/// With fewer degrees of freedom, the noise is too little known to end the race.
const LEAST_FREEDOM: usize = 5;
/// A further setting must add so much.
const WORTH_A_SETTING: f64 = 1.03;

pub struct Entry {
    pub settings: Variables,
    /// It is no combination of others.
    pub is_alone: bool,
    /// For each launch and row, the logarithm of its speed-up over the defaults before and after it.
    gains: Vec<Vec<f64>>,
    pub loss: Option<Loss>,
}

impl Entry {
    pub fn is_untried(&self) -> bool {
        self.gains.is_empty() && self.loss.is_none()
    }

    /// For each launch, of one row or over all.
    fn gains(&self, row: Option<usize>) -> Vec<f64> {
        self.gains.iter().map(|rows| row.map_or_else(|| mean(rows), |row| rows[row])).collect()
    }
}

pub struct Race {
    /// The speeds of the latest launch of the default.
    default: Vec<f64>,
    pub entries: Vec<Entry>,
    /// The clock ended some rounds, and not the figures.
    pub ran_out_of_time: bool,
    rng: fastrand::Rng,
}

impl Race {
    pub fn new(first: &Record, candidates: Vec<Variables>) -> Self {
        let entry = |settings| Entry { settings, is_alone: true, gains: Vec::new(), loss: None };
        let entries = candidates.into_iter().map(entry).collect();
        Self {
            default: speeds(first),
            entries,
            ran_out_of_time: false,
            rng: fastrand::Rng::with_seed(1),
        }
    }

    /// Adds a combination.
    pub fn enter(&mut self, settings: Variables) -> usize {
        self.entries.push(Entry { settings, is_alone: false, gains: Vec::new(), loss: None });
        self.entries.len() - 1
    }

    /// The logarithm of its speed-up, unless it is out or untried.
    fn gain(&self, index: usize) -> Option<f64> {
        let entry = &self.entries[index];
        (entry.loss.is_none() && !entry.gains.is_empty()).then(|| median(&entry.gains(None)))
    }

    /// Between the gains of one setting, with its degrees of freedom.
    fn noise(&self, row: Option<usize>) -> (f64, usize) {
        let repeated = self.entries.iter().map(|own| own.gains(row)).filter(|own| own.len() > 1);
        let (squares, freedom) =
            repeated.fold((0.0, 0), |sum, own| (sum.0 + scatter(&own), sum.1 + own.len() - 1));
        if freedom < 2 { (f64::INFINITY, 2) } else { ((squares / freedom as f64).sqrt(), freedom) }
    }

    /// A machine's speed comes and goes, so a launch is held against the defaults next to it.
    fn launch_between_defaults(
        &mut self,
        launcher: &mut dyn Launcher,
        some: &[usize],
        end_s: f64,
    ) -> Result<()> {
        let mut found = Vec::new();
        for &index in some {
            match launcher.launch(&self.entries[index].settings, Purpose::Racing)? {
                Ok(record) => found.push((index, speeds(&record))),
                Err(loss) => self.entries[index].loss = Some(loss),
            }
            if launcher.seconds() > end_s {
                break;
            }
        }
        let after = speeds(&launch_default(launcher, Purpose::Racing)?);
        for (index, own) in found {
            let gains = izip!(own, &self.default, &after).map(|(own, a, b)| own - (a + b) / 2.0);
            self.entries[index].gains.push(gains.collect());
        }
        self.default = after;
        Ok(())
    }

    /// The first round ends soon after `ends_s[0]`, and the others after `ends_s[1]`. The first is in the order given, which has the likeliest first.
    pub fn run(
        &mut self,
        launcher: &mut dyn Launcher,
        mut running: Vec<usize>,
        ends_s: [f64; 2],
    ) -> Result<()> {
        for round in 0..MOST_ROUNDS {
            for some in running.chunks(CANDIDATES_BETWEEN_DEFAULTS) {
                if launcher.seconds() > ends_s[round.min(1)] {
                    self.ran_out_of_time = true;
                    return Ok(());
                }
                self.launch_between_defaults(launcher, some, ends_s[round.min(1)])?;
            }
            let best =
                running.iter().filter_map(|&own| self.gain(own)).fold(LEAST_SPEEDUP.ln(), f64::max);
            let (noise, freedom) = self.noise(None);
            let is_known = freedom >= LEAST_FREEDOM;
            let margin = student(0.025, freedom) * noise * (2.0 / (round + 1) as f64).sqrt();
            running.retain(|&own| {
                self.gain(own).is_some_and(|gain| !is_known || gain + margin >= best)
            });
            if running.len() <= usize::from(round > 0 && is_known) {
                break;
            }
            self.rng.shuffle(&mut running);
        }
        Ok(())
    }

    /// The best first. A candidate with few launches counts for less.
    pub fn gainers(&self) -> Vec<usize> {
        let gainers = self.eligible().filter(|&own| self.gain(own) >= Some(LEAST_SPEEDUP.ln()));
        gainers
            .sorted_by(|&a, &b| self.cautious_gain(b).total_cmp(&self.cautious_gain(a)))
            .collect()
    }

    fn cautious_gain(&self, index: usize) -> f64 {
        let error = self.noise(None).0.min(1.0) / (self.entries[index].gains.len() as f64).sqrt();
        self.gain(index).unwrap_or(0.0) - error
    }

    /// The one to confirm. A sure gain at one size comes before a doubtful or small one over all, and
    /// where noise could hide a gain, even one that read no faster gets fresh launches.
    pub fn favourite(&self) -> Option<usize> {
        let range = |own| self.range(own, None, self.entries.len());
        let (best, at_one_size) = (self.plainest_of_best(), self.best_at_one_size());
        best.filter(|&own| range(own)[0] > 0.0 && self.gain(own) > Some(USUAL_THRESHOLD.ln_1p()))
            .or(at_one_size.filter(|&own| range(own)[1] >= 0.0))
            .or(best)
            .or(at_one_size)
            .or(self.best_of(self.eligible().filter(|&own| range(own)[1] > NOTABLE_SPEEDUP.ln())))
    }

    /// A combination must be clearly faster than the best single candidate, or its other settings ride on luck.
    fn eligible(&self) -> impl Iterator<Item = usize> {
        let running = (0..self.entries.len()).filter(|&own| self.gain(own).is_some());
        let single = self.best_of(running.clone().filter(|&own| self.entries[own].is_alone));
        running.filter(move |&own| {
            self.entries[own].is_alone || single.is_none_or(|single| self.is_ahead(own, single))
        })
    }

    fn is_ahead(&self, index: usize, other: usize) -> bool {
        let [own, others] = [index, other].map(|index| self.entries[index].gains(None));
        let (noise, freedom) = self.noise(None);
        let error = noise * (1.0 / own.len() as f64 + 1.0 / others.len() as f64).sqrt();
        mean(&own) - mean(&others) > student(0.05, freedom) * error
    }

    /// Its launches show a gain, or leave room for a large one at some size.
    fn may_gain(&self, index: usize) -> bool {
        let has_room = |row| self.range(index, Some(row), 1)[1] > LARGE_SPEEDUP.ln();
        let is_sure = || self.range(index, None, self.entries.len())[0] > USUAL_THRESHOLD.ln_1p();
        self.gain(index).is_some() && ((0..self.default.len()).any(has_room) || is_sure())
    }

    fn best_of(&self, some: impl Iterator<Item = usize>) -> Option<usize> {
        some.max_by(|&a, &b| self.cautious_gain(a).total_cmp(&self.cautious_gain(b)))
    }

    /// An interval for the gain that allows for the choice among so many.
    fn range(&self, index: usize, row: Option<usize>, choices: usize) -> [f64; 2] {
        let (gains, (noise, freedom)) = (self.entries[index].gains(row), self.noise(row));
        let margin = student(0.05 / choices as f64, freedom) * noise / (gains.len() as f64).sqrt();
        [mean(&gains) - margin, mean(&gains) + margin]
    }

    fn best_at_one_size(&self) -> Option<usize> {
        let cells = self.eligible().cartesian_product(0..self.default.len()).collect_vec();
        let is_gain = |&&(own, row): &&(usize, usize)| {
            median(&self.entries[own].gains(Some(row))) >= LEAST_SPEEDUP_OF_A_ROW.ln()
                && self.range(own, Some(row), cells.len())[0] > 0.0
        };
        self.best_of(cells.iter().filter(is_gain).map(|cell| cell.0))
    }

    fn plainest_of_best(&self) -> Option<usize> {
        let gainers = self.gainers();
        let least = self.cautious_gain(*gainers.first()?) - WORTH_A_SETTING.ln();
        gainers
            .into_iter()
            .filter(|&own| self.cautious_gain(own) >= least)
            .min_by_key(|&own| self.entries[own].settings.len())
    }

    /// The fastest first. `confirmed` has had fresh launches, which say more than the race's.
    pub fn trials(&self, confirmed: Option<&Variables>) -> Vec<TuneTrial> {
        let trial = |(index, entry): (usize, &Entry)| TuneTrial {
            settings: entry.settings.clone(),
            launches: entry.gains.len(),
            speedup: self.gain(index).map(f64::exp),
            may_gain: entry.is_alone && confirmed != Some(&entry.settings) && self.may_gain(index),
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
