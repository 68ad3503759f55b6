//! The axes of every chart. All are logarithmic but that of a share.

use crate::{Row, Run, Unit};
use itertools::Itertools;

/// Maps a range of values onto 0 to 1.
#[derive(Clone, Copy)]
pub struct Scale {
    low: f64,
    high: f64,
    is_linear: bool,
}

/// The rows that logarithmic axes can show.
pub fn drawable(run: &Run) -> impl Iterator<Item = &Row> + Clone {
    run.rows.iter().filter(|row| row.size > 0 && (row.value > 0.0 || run.unit == Unit::Percent))
}

impl Scale {
    /// Covers positive values, widened by the factor `margin` on each side.
    pub fn over(values: impl Iterator<Item = f64>, margin: f64) -> Self {
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) = values.fold((f64::MAX, f64::MIN_POSITIVE), widen);
        let margin = if high < 1.5 * low { margin.max(1.5) } else { margin };
        Self { low: low / margin, high: high * margin, is_linear: false }
    }

    /// The same for a table's figures.
    pub fn of_figures(unit: Unit, values: impl Iterator<Item = f64>, margin: f64) -> Self {
        if unit != Unit::Percent {
            return Self::over(values, margin);
        }
        let (low, high) = values.chain([0.0, 100.0]).minmax().into_option().unwrap_or_default();
        let room = (margin - 1.0) / 8.0 * (high - low);
        Self { low: low - room, high: high + room, is_linear: true }
    }

    /// Covers positive values that are close to each other, with room for labels above them.
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.minmax().into_option().unwrap_or((1.0, 2.0));
        let margin = (high / low).powf(0.08);
        Self { low: low / margin, high: high * margin.powi(3), is_linear: false }
    }

    pub fn place(&self, value: f64) -> f64 {
        if self.is_linear {
            return ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        }
        ((value.max(f64::MIN_POSITIVE) / self.low).ln() / (self.high / self.low).ln())
            .clamp(0.0, 1.0)
    }

    pub fn value_at(&self, place: f64) -> f64 {
        if self.is_linear {
            self.low + place * (self.high - self.low)
        } else {
            self.low * (self.high / self.low).powf(place)
        }
    }

    /// Up to `most` round values, with their labels.
    pub fn decimal_ticks(&self, most: usize) -> Vec<(f64, String)> {
        if self.is_linear {
            let step =
                25.0 * ((self.high - self.low) / 25.0 / most as f64).log2().ceil().max(0.0).exp2();
            let ticks = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
            return ticks.map(|n| n as f64 * step).map(|tick| (tick, tick.to_string())).collect();
        }
        let decades = self.low.log10().floor() as i32..=self.high.log10() as i32;
        let steps: [&[f64]; 3] = [&[1., 1.5, 2., 3., 4., 5., 7.], &[1., 2., 5.], &[1.]];
        let ticks = |steps: &[f64]| -> Vec<f64> {
            let all =
                decades.clone().flat_map(|n| steps.iter().map(move |step| step * 10f64.powi(n)));
            all.filter(|tick| (self.low..=self.high).contains(tick)).collect()
        };
        let ticks =
            steps.into_iter().map(ticks).find(|ticks| ticks.len() <= most).unwrap_or(ticks(&[1.]));
        let label = |tick: f64| {
            let text = crate::units::figure(tick);
            if text.contains('.') {
                text.trim_end_matches('0').trim_end_matches('.').into()
            } else {
                text
            }
        };
        let step = ticks.len().div_ceil(most).max(1);
        ticks.into_iter().step_by(step).map(|tick| (tick, label(tick))).collect()
    }

    /// The same at equal distances, where the scale is too short for those.
    pub fn even_ticks(&self, most: usize) -> Vec<(f64, String)> {
        let steps = [1, 2, 5, 10, 20, 50].map(f64::from);
        let step = steps.into_iter().find(|step| (self.high - self.low) / step <= most as f64);
        let Some(step) = step.filter(|_| self.high < 3.0 * self.low) else {
            return self.decimal_ticks(most);
        };
        let multiples = (self.low / step).ceil() as u32..=(self.high / step) as u32;
        multiples
            .map(|count| f64::from(count) * step)
            .map(|tick| (tick, tick.to_string()))
            .collect()
    }

    /// Up to `most` powers of two, labelled as in `64K`.
    pub fn size_ticks(&self, most: usize) -> Vec<(f64, String)> {
        let powers = self.low.log2().ceil().max(0.0) as usize..=(self.high.log2() as usize).min(63);
        let step = powers.clone().count().div_ceil(most).max(1);
        let label = |power: usize| {
            format!("{}{}", 1 << (power % 10), ["", "K", "M", "G", "T", "P", "E"][power / 10])
        };
        powers.step_by(step).map(|power| ((1u64 << power) as f64, label(power))).collect()
    }
}
