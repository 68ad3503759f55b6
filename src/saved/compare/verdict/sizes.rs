//! Two groups of launches, laid side by side by size.

use super::survey::{File, Survey, launch_name};
use super::table::{Column, Pairing, Place};
use crate::experiments::{Experiment, Launch, figure, rounding};
use itertools::Itertools;
use record::units::{size, size_range, some_sizes};

/// The test needs every size in every launch. So sizes that only some launches have get a table of
/// their own: leaving them out would let one short log hide a loss.
pub fn pair(sides: [&Experiment; 2], files: [&[File]; 2], survey: &mut Survey) {
    let [base, new] = sides;
    let name = match base.name == new.name {
        true => new.name.clone(),
        false => format!("{} against {}", new.name, base.name),
    };
    let rows = sides.iter().flat_map(|side| &side.launches).flat_map(|own| &own.run.rows);
    let all = rows.map(|row| row.size).sorted().dedup().collect_vec();
    let having = |&size: &u64| {
        sides.map(|side| {
            side.launches.iter().positions(|own| figure(own.run, size).is_some()).collect_vec()
        })
    };
    let (shared, left): (Vec<_>, Vec<_>) =
        all.iter().partition(|size| having(size).iter().all(|side| !side.is_empty()));
    let (lost, left): (Vec<_>, Vec<_>) =
        left.into_iter().partition(|size| !having(size)[0].is_empty());

    if shared.is_empty() {
        survey.gaps.push(format!("{name} has no size that is on both sides"));
    } else if !lost.is_empty() {
        survey.gaps.push(format!(
            "{name}: left out {}, missing, zero or invalid in NEW",
            some_sizes(&lost)
        ));
    } else if let Some((last, Launch { run, job, record })) = early_end(sides) {
        let launch = launch_name(run.source.as_deref().unwrap_or(files[1][record].0), job);
        let end = last.map_or("has no figure".into(), |last| format!("stops at {}", size(last)));
        survey.gaps.push(format!("{name}: {launch} {end}, unlike the launches in BASE"));
    }
    let left = left.into_iter().filter(|&size| size > 0).collect_vec();
    if !shared.is_empty() && !left.is_empty() {
        survey.notes.push(format!(
            "{name}: left out {}, missing, zero or invalid in BASE",
            some_sizes(&left)
        ));
    }

    let parts = shared.into_iter().into_group_map_by(having).into_iter();
    let parts = parts.sorted_by_key(|([base, new], sizes)| {
        (std::cmp::Reverse(base.len() + new.len()), sizes[0])
    });
    for (index, (launches, sizes)) in parts.enumerate() {
        let figures = [0, 1].map(|side| {
            let launch = |&launch: &usize| {
                let Launch { run, job, record } = sides[side].launches[launch];
                Column {
                    name: launch_name(run.source.as_deref().unwrap_or(files[side][record].0), job),
                    figures: sizes.iter().filter_map(|&size| figure(run, size)).collect(),
                    rounding: rounding(run),
                }
            };
            launches[side].iter().map(launch).collect()
        });
        let range = size_range(sizes[0], sizes[sizes.len() - 1]);
        let name = if index == 0 { name.clone() } else { format!("{name}, {range}") };
        let places = sizes.into_iter().map(Place::Size).collect();
        survey.pairings.push(Pairing::new(
            name,
            new.launches[0].run.unit.comparable(),
            places,
            figures,
        ));
    }
}

/// A log that hung between two rows shows it in no other way.
fn early_end<'a>([base, new]: [&Experiment<'a>; 2]) -> Option<(Option<u64>, Launch<'a>)> {
    let last = |Launch { run, .. }: &Launch| {
        run.rows.iter().rev().map(|row| row.size).find(|&size| figure(run, size).is_some())
    };
    let usual = base.launches.iter().map(last).collect_vec();
    let ends = new.launches.iter().map(|own| (last(own), *own));
    ends.filter(|(end, _)| !usual.contains(end) && Some(end) < usual.iter().max())
        .min_by_key(|own| own.0)
}
