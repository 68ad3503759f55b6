//! The search for the message size and window at which a path's rate stops rising.

use record::failure::Result;
use record::units::{KIB, MIB};
use record::{DEFAULT_WINDOW, Trial};

const SMALLEST_SIZE: u64 = 16 * KIB;
const LARGEST_SIZE: u64 = 256 * MIB;
const LONGEST_WINDOW: usize = 4 * DEFAULT_WINDOW;
/// Less is noise.
pub const RISE: f64 = 1.05;
/// A change of protocol can make one size slow, so the search goes one step past the first fall.
const MOST_FALLS: usize = 2;

pub trait Path {
    /// With a window that suits the size and the rate so far, unless one is given.
    /// None if there is no time or memory for it.
    fn try_out(&mut self, size: u64, window: Option<usize>, mb_s: f64) -> Result<Option<Trial>>;
}

pub struct Search {
    /// In order, after the start.
    pub tried: Vec<Trial>,
    /// The start, unless another is clearly better.
    pub best: Trial,
    /// Larger messages were left untried while the rate may still have been rising.
    pub is_cut_short: bool,
}

pub fn search(path: &mut impl Path, start: Trial) -> Result<Search> {
    let mut search = Search { tried: Vec::new(), best: start, is_cut_short: false };
    search.is_cut_short = !search.follow(path, start, |size| size * 4)?;
    // A cache favours small messages, and a fixed cost large ones. They do not both hold.
    if search.best.size <= 4 * start.size {
        search.follow(path, start, |size| size / 4)?;
    }
    if search.tried.is_empty() {
        return Ok(search);
    }
    let centre = search.best.size;
    for size in [centre / 2, centre * 2] {
        search.take(path, size, None)?;
    }
    if search.best.window == DEFAULT_WINDOW {
        search.take(path, search.best.size, Some(LONGEST_WINDOW))?;
    }
    // The start was measured a while ago, and may have been disturbed.
    let mut bar = start.mb_s;
    if search.best.mb_s >= RISE * bar
        && let Some(again) = search.take(path, start.size, Some(start.window))?
    {
        bar = bar.max(again.mb_s);
    }
    if search.best.mb_s < RISE * bar {
        search.best = start;
    }
    let best = search.best;
    let has_levelled = search
        .tried
        .iter()
        .any(|trial| 4 * trial.size <= best.size && RISE * trial.mb_s >= best.mb_s);
    search.is_cut_short &= !has_levelled && best.size >= start.size;
    Ok(search)
}

impl Search {
    /// Says whether it saw the rate stop rising, or came to the end of the sizes.
    fn follow(&mut self, path: &mut impl Path, start: Trial, next: fn(u64) -> u64) -> Result<bool> {
        let (mut size, mut highest, mut falls) = (next(start.size), start.mb_s, 0);
        while falls < MOST_FALLS && is_in_range(size) {
            let Some(trial) = self.take(path, size, None)? else { return Ok(falls > 0) };
            falls = if trial.mb_s > RISE * highest { 0 } else { falls + 1 };
            highest = highest.max(trial.mb_s);
            size = next(size);
        }
        Ok(true)
    }

    fn take(
        &mut self,
        path: &mut impl Path,
        size: u64,
        window: Option<usize>,
    ) -> Result<Option<Trial>> {
        if !is_in_range(size) {
            return Ok(None);
        }
        let trial = path.try_out(size, window, self.best.mb_s)?;
        self.tried.extend(trial);
        self.best = trial.filter(|trial| trial.mb_s > self.best.mb_s).unwrap_or(self.best);
        Ok(trial)
    }
}

fn is_in_range(size: u64) -> bool {
    (SMALLEST_SIZE..=LARGEST_SIZE).contains(&size)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Curve<F>(F);

    impl<F: Fn(u64, usize) -> Option<f64>> Path for Curve<F> {
        fn try_out(&mut self, size: u64, window: Option<usize>, _: f64) -> Result<Option<Trial>> {
            let window = window.unwrap_or(DEFAULT_WINDOW);
            Ok(self.0(size, window).map(|mb_s| Trial { size, window, mb_s }))
        }
    }

    fn found(rate: impl Fn(u64, usize) -> Option<f64>) -> (u64, usize, bool) {
        let mut curve = Curve(rate);
        let start = curve.try_out(MIB, None, 0.0).unwrap().unwrap();
        let Search { best, is_cut_short, .. } = search(&mut curve, start).unwrap();
        (best.size, best.window, is_cut_short)
    }

    /// Each message costs as much time as 20 MiB of data.
    fn fixed_cost(size: u64) -> f64 {
        size as f64 / (size + 20 * MIB) as f64
    }

    #[test]
    fn a_fixed_cost_needs_large_messages_even_past_a_dip() {
        assert_eq!(found(|size, _| Some(fixed_cost(size))), (256 * MIB, 64, false));
        let dipping = |size, _| Some(if size == 4 * MIB { 0.01 } else { fixed_cost(size) });
        assert_eq!(found(dipping), (256 * MIB, 64, false));
    }

    #[test]
    fn a_cache_favours_a_size_between_the_steps() {
        let peak = |size: u64, _| Some(10.0 - f64::from(size.ilog2().abs_diff(17)));
        assert_eq!(found(peak), (128 * KIB, 64, false));
    }

    #[test]
    fn a_long_path_needs_a_long_window() {
        assert_eq!(found(|_, window| Some(window as f64)), (MIB, 256, false));
    }

    #[test]
    fn a_flat_curve_stays_at_the_start_and_a_lack_of_room_is_admitted() {
        assert_eq!(
            found(|size, _| Some(if size == MIB { 100.0 } else { 103.0 })),
            (MIB, 64, false)
        );
        let cramped = |size, _| (size <= 16 * MIB).then(|| fixed_cost(size));
        assert_eq!(found(cramped), (16 * MIB, 64, true));
        assert_eq!(found(|size, _| (size <= MIB).then_some(100.0)), (MIB, 64, false));
    }
}
