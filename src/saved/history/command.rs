//! From trees of results to an exit status.

use super::flags::{HistoryFlags, HistoryFormat};
use super::verdict::{History, Options};
use super::{gauges, text};
use crate::import::{Reading, file_dates};
use crate::reading::load_for_grouping;
use crate::repeats::{self, Span};
use document::page_file::PageFile;
use document::{drawing, html, terminal};
use record::failure::{Result, Status};
use record::files;
use record::formats::json;

const FOOTER: &str =
    "A point is the median of that date's launches, as a share of the level of the first dates.";

pub fn run(flags: &HistoryFlags) -> Result<Status> {
    let page = flags.output.as_deref().map(PageFile::check).transpose()?;
    let how = Reading { whole_tree: true, ..Reading::default() };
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
    let document = text::document(&history, status);
    files::print(&match flags.format {
        HistoryFormat::Text => terminal::for_stdout(&document),
        HistoryFormat::Json => json::with_status(&history, status),
        HistoryFormat::Prometheus => gauges::of_history(&history, status),
    })?;
    if let Some(page) = page {
        page.write(&match page.is_svg {
            true => drawing::file(&html::drawings(&document.blocks, "")),
            false => {
                html::page("MPI performance over time", "", html::section(&document, ""), FOOTER)
            }
        })?;
    }
    Ok(status)
}
