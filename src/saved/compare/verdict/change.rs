//! The verdict on each table of a comparison, from the bands of sizes that have moved.

use super::bands::Band;
use super::launches::{Launches, Place};
use super::significance::{DIP, Tests};
use super::table::{Change, Table, TableRow, Verdict};
use crate::losses::{bands, sign};
use itertools::Itertools;
use record::statistics::student;

/// All at once, since a false alarm in any is one of the whole comparison.
pub fn judge(tables: &[Launches]) -> Vec<Table> {
    let tested = tables.iter().filter(|launches| launches.count() > 2).count();
    tables.iter().map(|launches| judge_one(launches, tested)).collect()
}

fn judge_one(launches: &Launches, tables: usize) -> Table {
    let bands = Vec::from_iter(bands(launches.sizes()).map(|sizes| Band::new(launches, sizes)));
    let (loss, gain, sign) = (launches.loss, launches.gain, sign(launches.unit));
    let tests = Tests::new(launches, &bands, tables);
    let multiplier = (launches.count() > 2).then(|| student(0.025, launches.count() - 2));
    // Half the 95% interval; none with one launch a side.
    let margin =
        |band: &Band| multiplier.map(|t| t * band.error_at(band.variance()) + band.rounding);
    let change = |band: &Band| Change {
        change: (sign * band.loss()).exp_m1(),
        change_low: margin(band).map(|margin| (sign * band.loss() - margin).exp_m1()),
        change_high: margin(band).map(|margin| (sign * band.loss() + margin).exp_m1()),
    };
    let could_lose = |band: &Band, limit| band.loss() + margin(band).unwrap_or(0.0) >= limit;
    let unjudged = |(place, band): (&Place, &Band)| {
        let [base, new] = band.levels().map(|level| (sign * level).exp());
        let (size, label) = match place {
            Place::Size(size) => (Some(*size), None),
            Place::Label(label) => (None, Some(label.clone())),
        };
        let is_unclear = could_lose(band, loss.least) || -band.loss() >= gain.least;
        let verdict = if is_unclear { Verdict::Inconclusive } else { Verdict::Unchanged };
        TableRow { size, label, base, new, change: change(band), verdict, has_moved: false }
    };
    let mut rows = launches.places.iter().zip(&bands).map(unjudged).collect_vec();

    let seen = bands.iter().filter(|band| tests.shows_loss(band)).collect();
    let mut verdict = Verdict::Unchanged;
    for (way, moved, found) in [
        (gain, tests.moved(gain), Verdict::Improvement),
        (loss, seen, Verdict::Doubtful),
        (loss, tests.moved(loss), Verdict::Regression),
    ] {
        for size in moved.iter().flat_map(|band| band.sizes.clone()) {
            verdict = found;
            let (row, change) = (&mut rows[size], way.sign * bands[size].loss());
            if change >= way.least {
                row.has_moved = found != Verdict::Doubtful;
                if !row.has_moved || change > margin(&bands[size]).unwrap_or(0.0) {
                    row.verdict = found;
                }
            }
        }
    }

    let is_open = |band: &Band, limit| {
        let has_improved =
            rows[band.sizes.clone()].iter().all(|row| row.verdict == Verdict::Improvement);
        could_lose(band, limit) && !has_improved
    };
    let whole = tests.whole();
    let mut narrow = bands.iter().filter(|band| band.sizes.len() == launches.sizes().min(3));
    if is_open(whole, loss.least)
        || narrow.any(|band| is_open(band, DIP * loss.least))
        || verdict == Verdict::Unchanged && -whole.loss() >= gain.least
        || launches.count() == 2 && rows.iter().any(|row| row.verdict == Verdict::Inconclusive)
    {
        verdict = verdict.max(Verdict::Inconclusive);
    }
    let (mut strays, are_proof) = tests.strays();
    if !strays.is_empty() {
        verdict = verdict.max(if are_proof { Verdict::Regression } else { Verdict::Doubtful });
    }
    if strays.len() == launches.new.len() {
        strays.clear();
    }
    Table {
        name: launches.name.clone(),
        unit: launches.unit,
        verdict: verdict.max(launches.least_verdict),
        method: tests.method(),
        base_launches: launches.base.len(),
        new_launches: launches.new.len(),
        change: change(whole),
        far_launches: strays.iter().map(|&own| launches.new_names[own].clone()).sorted().collect(),
        rows,
    }
}
