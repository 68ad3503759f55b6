//! Two groups of launches, laid side by side by size.

use super::launches::{Column, Launches, Place};
use super::survey::{File, Survey, launch_name};
use crate::experiments::{Experiment, Launch, figure, rounding};
use itertools::Itertools;
use record::units::{size, some_sizes};

pub fn pair<'a>(sides: [&Experiment<'a>; 2], files: [&[File]; 2], survey: &mut Survey) {
    let [base, new] = sides;
    let name = match base.name == new.name {
        true => new.name.clone(),
        false => format!("{} against {}", new.name, base.name),
    };
    let rows = sides.iter().flat_map(|side| &side.launches).flat_map(|own| &own.run.rows);
    let all = rows.map(|row| row.size).sorted().dedup().collect_vec();
    let has =
        |side: &Experiment, size| side.launches.iter().any(|own| figure(own.run, size).is_some());
    let (old, left): (Vec<_>, Vec<_>) = all.iter().partition(|&&size| has(base, size));
    let (shared, lost): (Vec<_>, Vec<_>) = old.into_iter().partition(|&size| has(new, size));
    let name_of = |side: usize, Launch { run, job, record }| {
        launch_name(run.source.as_deref().unwrap_or(files[side][record].0), job)
    };

    if shared.is_empty() {
        survey.gaps.push(format!("{name} has no size that is on both sides"));
    } else if !lost.is_empty() {
        survey.gaps.push(format!(
            "{name}: left out {}, missing, zero or invalid in NEW",
            some_sizes(&lost)
        ));
    } else if let Some((last, launch)) = early_end(sides) {
        let launch = name_of(1, launch);
        let end = last.map_or("has no figure".into(), |last| format!("stops at {}", size(last)));
        survey.gaps.push(format!("{name}: {launch} {end}, unlike the launches in BASE"));
    }
    let left = left.into_iter().filter(|&size| size > 0).collect_vec();
    if !shared.is_empty() && !left.is_empty() {
        survey.note(format!(
            "{name}: left out {}, missing, zero or invalid in BASE",
            some_sizes(&left)
        ));
    }

    let column = |side: usize, own: Launch<'a>| Column {
        name: name_of(side, own),
        figures: shared.iter().map(|&size| figure(own.run, size)).collect(),
        rounding: rounding(own.run),
    };
    let columns =
        [0, 1].map(|side| sides[side].launches.iter().map(|&own| column(side, own)).collect());
    let places = shared.iter().copied().map(Place::Size).collect_vec();
    let unit = new.launches[0].run.unit.comparable();
    survey.tables.extend(Launches::tables(&name, unit, &places, &columns, survey.threshold));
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
