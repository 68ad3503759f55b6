//! From two paths to an exit status.

use super::flags::{CompareFlags, ComparisonFormat};
use super::verdict::{Comparison, Note};
use super::{gauges, text};
use crate::import::Reading;
use crate::losses::listing;
use crate::reading::load_for_grouping;
use crate::repeats::{self, Span};
use document::{junit, markdown, terminal};
use itertools::Itertools;
use record::failure::{Result, Status};
use record::files;
use record::formats::json;

pub fn run(flags: &CompareFlags) -> Result<Status> {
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
    let repeated = repeated.map(|path| path.display().to_string()).collect_vec();
    let names = sides
        .each_ref()
        .map(|side| side.iter().map(|own| own.path.to_string_lossy()).collect_vec());
    let [base, new] = [0, 1].map(|side| {
        names[side].iter().zip(&sides[side]).map(|(name, own)| (&**name, &own.record)).collect_vec()
    });
    let mut comparison =
        Comparison::new([&base, &new], flags.threshold, flags.group_by.as_deref())?;
    let again = listing("a launch counts once, though it is saved again in", repeated);
    comparison.notes.extend(again.map(|words| Note { words, verdict: None }));
    let status = comparison.verdict.status(flags.strict);
    let document = text::document(&comparison, flags.strict);
    files::print(&match flags.format {
        ComparisonFormat::Text => terminal::for_stdout(&document),
        ComparisonFormat::Markdown => markdown::document(&document),
        ComparisonFormat::Json => json::with_status(&comparison, status),
        ComparisonFormat::Junit => junit::suite("linkgauge compare", &[document]),
        ComparisonFormat::Prometheus => gauges::of_comparison(&comparison, status),
    })?;
    Ok(status)
}
