//! `linkgauge compare` and `linkgauge history`.

use super::pages::PageFile;
use super::read;
use crate::analysis::compare::{self, Comparison};
use crate::analysis::experiments;
use crate::analysis::history::{History, Options};
use crate::cli::{CompareFlags, ComparisonFormat, HistoryFlags, HistoryFormat};
use crate::commands::print;
use crate::failure::{Result, Status};
use crate::import::{Reading, file_dates};
use crate::render::{self, prometheus, report};
use crate::results::Saved;
use itertools::Itertools;
use std::path::PathBuf;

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
    let sides = [side(&flags.base)?.0, side(&flags.new)?.0];
    let [base, new] =
        sides.each_ref().map(|side| side.iter().map(|saved| &saved.record).collect_vec());
    let comparison = Comparison::new([&base, &new], flags.threshold, flags.group_by.as_deref())?;
    let text = match flags.format {
        ComparisonFormat::Text => render::comparison::text(&comparison),
        ComparisonFormat::Markdown => render::comparison::markdown(&comparison),
        ComparisonFormat::Json => render::json(&comparison),
        ComparisonFormat::Junit => render::comparison::junit(&comparison),
        ComparisonFormat::Prometheus => prometheus::of_comparison(&comparison),
    };
    print(&text, matches!(flags.format, ComparisonFormat::Text))?;
    let lowest_bad =
        if flags.strict { compare::Verdict::Inconclusive } else { compare::Verdict::Regression };
    Ok(Status::bad_if(comparison.verdict >= lowest_bad))
}

pub fn history(flags: &HistoryFlags) -> Result<Status> {
    let page = flags.output.as_deref().map(PageFile::check).transpose()?;
    let how = Reading { whole_tree: true, packed: false };
    let (results, others) = load_for_grouping(&flags.paths, how, flags.group_by.as_deref())?;
    page.iter().try_for_each(|page| page.check_apart_from(&results))?;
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
    let text = match flags.format {
        HistoryFormat::Text => render::history::text(&history),
        HistoryFormat::Json => render::json(&history),
        HistoryFormat::Prometheus => prometheus::of_history(&history),
    };
    print(&text, matches!(flags.format, HistoryFormat::Text))?;
    if let Some(page) = page {
        page.write(&if page.is_svg {
            report::history::figure(&history)
        } else {
            report::history::page(&history)
        })?;
    }
    Ok(history.verdict.status(flags.strict))
}
