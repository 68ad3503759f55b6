//! `linkgauge report`.

use crate::page::{self, Inputs};
use clap::Args;
use document::page_file::PageFile;
use fabric::diagnose::verdict;
use record::Record;
use record::failure::Result;
use saved::import::Reading;
use saved::reading::load;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:
  linkgauge report results/ --output report.html
  linkgauge report old.log new.json --output figure.svg")]
pub struct ReportFlags {
    /// Result files, logs, or directories of them; other directories are compared with the first
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// The page to write; a name ending in .svg gives the charts alone
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    pub output: PathBuf,

    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "MPI performance report")]
    pub title: String,
}

pub fn run(flags: &ReportFlags) -> Result<()> {
    let file = PageFile::check(&flags.output)?;
    let mut results = load(&flags.files, Reading { by_pair: true, ..Reading::default() })?;
    file.check_apart_from(&results)?;
    page::shorten_paths(&mut results);
    let joined =
        verdict::is_worth_joining(&results).then(|| verdict::of(&results, &Default::default()));
    // Its command and date would be those of this report, which measured nothing.
    let joined = joined.transpose()?.map(|own| Record { environment: Default::default(), ..own });
    let inputs = Inputs::new(&results, joined.as_ref());
    file.write(&if file.is_svg {
        page::figure(&inputs)?
    } else {
        page::page(&flags.title, &inputs)
    })
}
