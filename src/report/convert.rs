//! `linkgauge convert`. It prints nothing before all is read, since any file may be refused.

use crate::csv::Lines;
use crate::views;
use clap::{Args, ValueEnum};
use document::{Document, junit, markdown, terminal};
use itertools::Itertools;
use record::failure::{Failure, Result, cause, tell};
use record::formats::csv::Origin;
use record::formats::exposition::Metrics;
use record::formats::json::write_record;
use record::{Code, Saved, files};
use saved::experiments::{add_built_in_label, jobs};
use saved::import::{Joined, Reading};
use saved::reading::{load, read};
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

const CSV_IN_MEMORY: usize = 64 << 20;
const PACKED: Reading = Reading { whole_tree: false, packed: true, by_pair: false };

#[derive(Args)]
#[command(after_help = "Example:\n  linkgauge convert slurm-*.out --format csv")]
pub struct ConvertFlags {
    /// Result files, logs, directories of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// What to print
    #[arg(long, default_value = "json", ignore_case = true)]
    pub format: DataFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DataFormat {
    Json,
    Csv,
    Prometheus,
    /// What the command printed for people
    Text,
    #[value(alias = "md")]
    Markdown,
    Junit,
}

pub fn run(flags: &ConvertFlags) -> Result<()> {
    files::check_apart([&"/dev/stdout".into()], &flags.files)?;
    match flags.format {
        DataFormat::Json => {
            let mut joined = Joined::default();
            read(&flags.files, PACKED, |saved| joined.add(saved))?;
            files::print_with(|stdout| write_record(&joined.finish(), stdout))
        }
        DataFormat::Text => documents(flags, |all| all.iter().map(terminal::for_stdout).join("\n")),
        DataFormat::Markdown => documents(flags, |all| all.iter().map(markdown::document).join("")),
        DataFormat::Junit => documents(flags, |all| junit::suite("linkgauge", all)),
        DataFormat::Csv => csv(&flags.files),
        DataFormat::Prometheus => {
            let mut metrics = Metrics::default();
            let has_many = flags.files.len() > 1 || flags.files.iter().any(|own| own.is_dir());
            read(&flags.files, Reading::default(), |mut saved| {
                // Without hosts, nothing else keeps one fabric's log from replacing another's.
                let is_log = saved.record.runs.iter().any(|run| run.source.is_some());
                if has_many && is_log && jobs(&saved.record).all(|job| job.ranks.is_empty()) {
                    add_built_in_label(&mut saved, Path::new(""), "path");
                }
                metrics.add_record(&saved.record, saved.dating, views::add_gauges);
                Ok(())
            })?;
            files::print(&metrics.text())
        }
    }
}

fn documents(flags: &ConvertFlags, write: fn(&[Document]) -> String) -> Result<()> {
    let results = load(&flags.files, Reading::default())?;
    let mut all = Vec::new();
    for Saved { path, record, .. } in &results {
        let mut own = views::of_saved(record);
        for document in own.iter_mut().filter(|_| results.len() > 1) {
            document.title = format!("{} in {}", document.title, path.display());
            document.blocks.insert(0, document.title.clone().into());
        }
        all.extend(own);
    }
    // Scripts read the last line.
    all.sort_by_key(Document::tone);
    files::print(&write(&all))
}

fn csv(paths: &[PathBuf]) -> Result<()> {
    let (mut tables, mut has_node) = (BTreeMap::new(), false);
    read(paths, PACKED, |saved| {
        let origin = Origin { name: &saved.path.to_string_lossy(), dating: saved.dating };
        has_node |= saved.record.node.is_some();
        Lines::of(&saved.record).try_for_each(|lines| {
            let table = tables
                .entry(lines)
                .or_insert_with(|| BufWriter::new(tempfile::spooled_tempfile(CSV_IN_MEMORY)));
            lines.write(&saved.record, origin, table).and_then(|()| table.flush()).map_err(no_room)
        })
    })?;
    if tables.contains_key(&Lines::Sizes) && tables.contains_key(&Lines::Links) {
        fail!("a scan and a benchmark have different columns; convert them separately");
    }
    let first = tables.pop_first();
    if first.is_none() && has_node {
        fail!("the result of `linkgauge node` has no CSV form; use --format json or prometheus");
    }
    if has_node || !tables.is_empty() {
        let message = "some results of watch, load, verify or node have other columns, and were left out; convert them separately";
        tell(&Code::SkippedTable.note(message.into()).to_string());
    }
    let Some((lines, mut table)) = first else { return files::print(&Lines::Sizes.header()) };
    table.rewind().map_err(no_room)?;
    files::print_with(|stdout| {
        stdout.write_all(lines.header().as_bytes())?;
        io::copy(table.get_mut(), stdout).map(drop)
    })
}

fn no_room(error: io::Error) -> Failure {
    failure!(
        "cannot keep the CSV in a temporary file: {}; set TMPDIR to a directory with room",
        cause(&error)
    )
}
