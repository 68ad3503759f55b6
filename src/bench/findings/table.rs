//! What a finished table says about itself.

use itertools::Itertools;
use record::statistics::{median, quantile};
use record::units::{size, some_of, some_sizes};
use record::{Break, Code, Finding, Run};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instability {
    Drift,
    TwoModes,
}

/// `unstable` has the sizes at which `instability` saw something.
pub fn about(run: &Run, unstable: &[(u64, Instability)]) -> Vec<Finding> {
    [imprecise(run), unsteady(run, unstable)].into_iter().flatten().collect()
}

fn imprecise(run: &Run) -> Option<Finding> {
    let short = run.rows.iter().filter(|row| row.precision_met == Some(false));
    let sizes: Vec<_> = short.map(|row| row.size).collect();
    let percent = (1e8 * run.settings.precision.filter(|_| !sizes.is_empty())?).round() / 1e6;
    let message = format!(
        "{} did not reach {percent}% in the time allowed at {}; raise --time-per-size, or ask for less",
        run.benchmark,
        some_sizes(&sizes)
    );
    // A first look is expected to fall short.
    Some(if run.settings.quick {
        Code::Imprecise.note(message)
    } else {
        Code::Imprecise.warning(message)
    })
}

/// Whether one mean misdescribes these times, which are in the order of measurement.
pub fn instability(times: &[f64]) -> Option<Instability> {
    if times.len() < 15 {
        return None;
    }
    let clearly_above = |high: &[f64], low: &[f64], factor: f64| {
        median(high) > factor * median(low) && quantile(high, 0.1) > quantile(low, 0.9)
    };
    let (early, late) = (&times[..times.len() / 3], &times[times.len() - times.len() / 3..]);
    if clearly_above(early, late, 1.15) || clearly_above(late, early, 1.15) {
        return Some(Instability::Drift);
    }
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    // A step that is wide and empty, with a fifth of the samples or more on each side.
    let (fifth, reach) = (times.len() / 5, times.len().div_ceil(20));
    let step =
        sorted[fifth..times.len() - fifth].windows(reach + 1).any(|run| run[reach] > 1.3 * run[0]);
    step.then_some(Instability::TwoModes)
}

fn unsteady(run: &Run, unstable: &[(u64, Instability)]) -> Option<Finding> {
    let part = |kind, words| {
        let sizes: Vec<_> =
            unstable.iter().filter(|found| found.1 == kind).map(|found| found.0).collect();
        (!sizes.is_empty()).then(|| format!("{words} at {}", some_sizes(&sizes)))
    };
    let parts =
        [part(Instability::Drift, "drift"), part(Instability::TwoModes, "fall into two groups")];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| {
        Code::Unstable.note(format!(
            "the samples of {} {}; bind the ranks to cores, raise -x, and look for other load",
            run.name(),
            parts.join(", and ")
        ))
    })
}

/// The run's breaks at which it gets slower.
pub fn dip(run: &Run) -> Option<Finding> {
    let rate = |size| {
        run.rows.iter().find(|row| row.size == size).map(|row| row.megabytes_per_second(run.unit))
    };
    let place = |own: &Break| {
        let recovers =
            run.rows.iter().any(|row| row.size > own.from && rate(row.size) >= rate(own.below));
        let remarks = [own.setting.clone(), (!recovers).then(|| "it does not recover".into())];
        let remarks =
            Some(remarks.into_iter().flatten().join(", and ")).filter(|own| !own.is_empty());
        size(own.from) + &remarks.map(|own| format!(" ({own})")).unwrap_or_default()
    };
    let places = run.breaks.iter().filter(|own| own.factor > 1.0).map(place).collect_vec();
    (!places.is_empty()).then(|| {
        Code::Dip.note(format!(
            "{} is clearly slower at {} than at the size before; MPI may switch protocol there, or the \
             buffers outgrow a cache, and `linkgauge tune` tries the library's settings",
            run.name(),
            some_of(&places)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::synthetic::normal;
    use record::{Row, Unit};

    fn judge(level: impl Fn(usize) -> f64) -> Option<Instability> {
        let mut rng = fastrand::Rng::with_seed(5);
        instability(&Vec::from_iter((0..100).map(|n| level(n) * (1.0 + 0.03 * normal(&mut rng)))))
    }

    #[test]
    fn drift_and_two_modes_are_told_from_noise_and_outliers() {
        assert_eq!(judge(|n| 1.0 + n as f64 / 200.0), Some(Instability::Drift));
        assert_eq!(judge(|n| if n % 3 == 0 { 2.0 } else { 1.0 }), Some(Instability::TwoModes));
        assert_eq!([judge(|_| 1.0), judge(|n| if n % 25 == 0 { 9.0 } else { 1.0 })], [None, None]);
    }

    #[test]
    fn a_dip_names_its_setting_and_says_if_it_does_not_recover() {
        let row =
            |(power, value): (usize, f64)| Row { size: 1024 << power, value, ..Row::default() };
        let rows = [200., 407., 281., 500., 900., 600.].into_iter().enumerate().map(row).collect();
        let mut run = Run { rows, ..Run::new("x", Unit::MegabytesPerSecond, Default::default()) };
        run.breaks = crate::analysis::breaks::in_table(&run);
        run.breaks[0].setting = Some("LIMIT=4096".into());
        let message = dip(&run).unwrap().message;
        assert!(message.contains("4 KiB (LIMIT=4096), 32 KiB (it does not recover)"), "{message}");
    }
}
