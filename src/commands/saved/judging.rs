//! `linkgauge compare` and `linkgauge history`.

use super::pages::PageFile;
use super::read;
use crate::analysis::compare::Comparison;
use crate::analysis::experiments;
use crate::analysis::history::{History, Options};
use crate::analysis::repeats::{self, Span};
use crate::cli::{CompareFlags, ComparisonFormat, HistoryFlags, HistoryFormat};
use crate::commands::print;
use crate::failure::{Result, Status};
use crate::import::{Reading, file_dates};
use crate::render::{self, prometheus, report};
use crate::results::Saved;
use crate::units::some_of;
use itertools::Itertools;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Serialize)]
struct WithStatus<'a, T> {
    status: u8,
    #[serde(flatten)]
    judged: &'a T,
}

fn json(judged: &impl Serialize, status: Status) -> String {
    render::json(&WithStatus { status: status as u8, judged })
}

/// With the files that hold no result.
fn load_for_grouping(
    paths: &[PathBuf],
    how: Reading,
    label: Option<&str>,
) -> Result<(Vec<Saved>, Vec<PathBuf>)> {
    let mut results = Vec::new();
    let others = read(paths, how, |mut saved| {
        // Several trees are told apart by their own names.
        let top = paths.iter().exactly_one().cloned().unwrap_or_default();
        label.inspect(|label| experiments::add_built_in_label(&mut saved, &top, label));
        results.push(saved);
        Ok(())
    })?;
    Ok((results, others))
}

pub fn compare(flags: &CompareFlags) -> Result<Status> {
    if !flags.more.is_empty() {
        fail!(
            "compare takes two paths, and got {}; put each side's launches into a directory",
            2 + flags.more.len()
        );
    }
    let side = |path| {
        load_for_grouping(std::slice::from_ref(path), Reading::default(), flags.group_by.as_deref())
    };
    let mut sides = [side(&flags.base)?.0, side(&flags.new)?.0];
    let repeated = sides.iter_mut().flat_map(|side| repeats::remove(side, Span::OneOccasion));
    let repeated = repeated.map(|path| path.display().to_string()).unique().collect_vec();
    let names = sides
        .each_ref()
        .map(|side| side.iter().map(|own| own.path.to_string_lossy()).collect_vec());
    let [base, new] = [0, 1].map(|side| {
        names[side].iter().zip(&sides[side]).map(|(name, own)| (&**name, &own.record)).collect_vec()
    });
    let mut comparison =
        Comparison::new([&base, &new], flags.threshold, flags.group_by.as_deref())?;
    if !repeated.is_empty() {
        comparison
            .notes
            .push(format!("a launch that is saved again in {} counts once", some_of(&repeated)));
    }
    let status = comparison.verdict.status(flags.strict);
    let text = match flags.format {
        ComparisonFormat::Text => render::comparison::text(&comparison),
        ComparisonFormat::Markdown => render::comparison::markdown(&comparison),
        ComparisonFormat::Json => json(&comparison, status),
        ComparisonFormat::Junit => render::comparison::junit(&comparison, flags.strict),
        ComparisonFormat::Prometheus => prometheus::of_comparison(&comparison, status),
    };
    print(&text, matches!(flags.format, ComparisonFormat::Text))?;
    Ok(status)
}

pub fn history(flags: &HistoryFlags) -> Result<Status> {
    let page = flags.output.as_deref().map(PageFile::check).transpose()?;
    let how = Reading { whole_tree: true, packed: false };
    let (mut results, others) = load_for_grouping(&flags.paths, how, flags.group_by.as_deref())?;
    page.iter().try_for_each(|page| page.check_apart_from(&results))?;
    repeats::remove(&mut results, Span::ManyDates);
    let options = Options {
        threshold: flags.threshold,
        since: flags.since,
        last_other_file: others
            .iter()
            .filter_map(|path| file_dates::by_name(path))
            .map(|own| own.day())
            .max(),
        label: flags.group_by.as_deref(),
    };
    let history = History::new(&results, options)?;
    let status = history.status(flags.strict);
    let text = match flags.format {
        HistoryFormat::Text => render::history::text(&history),
        HistoryFormat::Json => json(&history, status),
        HistoryFormat::Prometheus => prometheus::of_history(&history, status),
    };
    print(&text, matches!(flags.format, HistoryFormat::Text))?;
    if let Some(page) = page {
        page.write(&if page.is_svg {
            report::history::figure(&history)
        } else {
            report::history::page(&history)
        })?;
    }
    Ok(status)
}
