//! Fresh launches of the best candidate against the default, judged as `compare` judges them.

use super::launcher::{Launched, Launcher, Purpose, launch_default};
use super::speed::{LARGE_SPEEDUP, LEAST_SPEEDUP, LEAST_SPEEDUP_OF_A_ROW, NOTABLE_SPEEDUP, speed};
use itertools::Itertools;
use record::failure::Result;
use record::statistics::{mean, scatter, student};
use record::{Confirmation, Record, TunedRow, Variables};
use saved::compare::verdict::{Comparison, USUAL_THRESHOLD};

/// On each side. The count follows the time alone, and never the figures so far.
const FEWEST_LAUNCHES: usize = 3;
const MOST_LAUNCHES: usize = 12;

/// None if the time was too short.
pub fn run(
    launcher: &mut dyn Launcher,
    settings: &Variables,
    end_s: f64,
) -> Launched<Option<Confirmation>> {
    if launcher.seconds() > end_s {
        return Ok(Ok(None));
    }
    if let Err(loss) = launcher.launch(settings, Purpose::CheckingData)? {
        return Ok(Err(loss));
    }
    let (mut sides, start_s): ([Vec<Record>; 2], _) = (Default::default(), launcher.seconds());
    for turn in 0..MOST_LAUNCHES {
        let each_s = (launcher.seconds() - start_s) / turn.max(1) as f64;
        if launcher.seconds() + each_s > end_s {
            break;
        }
        // Each side goes first in every second turn, so that a drift favours neither.
        for side in [turn % 2, 1 - turn % 2] {
            let launched = match side {
                0 => Ok(launch_default(launcher, Purpose::Confirming)?),
                _ => launcher.launch(settings, Purpose::Confirming)?,
            };
            match launched {
                Ok(record) => sides[side].push(record),
                Err(loss) => return Ok(Err(loss)),
            }
        }
    }
    Ok(Ok((sides[0].len() >= FEWEST_LAUNCHES).then(|| judge(settings, &sides)).transpose()?))
}

fn judge(settings: &Variables, sides: &[Vec<Record>; 2]) -> Result<Confirmation> {
    let [base, new] = sides.each_ref().map(|side| side.iter().map(|own| ("", own)).collect_vec());
    let mut rows = Vec::new();
    for table in Comparison::new([&base, &new], USUAL_THRESHOLD, None)?.tables {
        rows.extend(table.rows.iter().map(|row| TunedRow {
            size: row.size.unwrap_or(0),
            unit: table.unit,
            default: row.base,
            tuned: row.new,
            is_proven: row.has_moved,
        }));
    }
    let gains = base.iter().zip(new).map(|(base, new)| speed(new.1) - speed(base.1)).collect_vec();
    let (launches, gain) = (gains.len(), mean(&gains));
    let error = (scatter(&gains) / ((launches - 1) * launches) as f64).sqrt();
    let margin = student(0.025, launches - 1) * error;
    let speedup_range = [gain - margin, gain + margin].map(f64::exp);
    Ok(Confirmation {
        settings: settings.clone(),
        launches,
        speedup: gain.exp(),
        speedup_range,
        rows,
    })
}

/// What is proven must be a gain on the whole, and one that is worth a setting. The figure for all sizes
/// alone proves little, since whole launches differ by more than a gain at a few sizes adds to it.
pub fn shows_gain(found: &Confirmation) -> bool {
    let proven = found.rows.iter().filter(|row| row.is_proven).map(TunedRow::speedup).collect_vec();
    let is_worth_it = found.speedup_range[1] >= LEAST_SPEEDUP
        || proven.iter().any(|&row| row >= LEAST_SPEEDUP_OF_A_ROW);
    proven.iter().product::<f64>() > 1.0 && found.speedup >= 1.0 && is_worth_it
}

/// No gain is proven, and yet the figures point to one or leave room for a large one. A gain at some
/// sizes is settled only by a sure loss over all.
pub fn is_unsettled(found: &Confirmation) -> bool {
    let highest = found.speedup_range[1];
    let is_faster = |row: &TunedRow| {
        row.speedup() >= if row.is_proven { LEAST_SPEEDUP_OF_A_ROW } else { LARGE_SPEEDUP }
    };
    let is_faster_somewhere = highest > 1.0 && found.rows.iter().any(is_faster);
    !shows_gain(found)
        && (found.speedup > NOTABLE_SPEEDUP || highest > LARGE_SPEEDUP || is_faster_somewhere)
}

/// More time would have given it more launches, which it needs.
pub fn is_cut_short(found: &Confirmation) -> bool {
    found.launches < MOST_LAUNCHES && is_unsettled(found)
}
