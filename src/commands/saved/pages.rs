//! `linkgauge report`, and the file that a page goes to.

use super::load;
use crate::cli::ReportFlags;
use crate::failure::{Result, tell};
use crate::files::{self, OutputFile};
use crate::import::Reading;
use crate::render::report::{self, Inputs};
use crate::results::Saved;
use std::io::{self, IsTerminal};
use std::path::Path;

pub fn report(flags: &ReportFlags) -> Result<()> {
    let page = PageFile::check(&flags.output)?;
    let results = load(&flags.files, Reading::default())?;
    page.check_apart_from(&results)?;
    let inputs = Inputs::new(&results);
    page.write(&if page.is_svg {
        report::figure(&inputs)?
    } else {
        report::page(&flags.title, &inputs)
    })
}

pub struct PageFile<'a> {
    path: &'a Path,
    file: OutputFile,
    pub is_svg: bool,
}

impl<'a> PageFile<'a> {
    pub fn check(path: &'a Path) -> Result<Self> {
        let (file, ending) =
            (OutputFile::check(path)?, path.extension().unwrap_or_default().to_ascii_lowercase());
        // `--output *.json` would replace the first result.
        if !(["html", "htm", "svg"].iter().any(|known| ending == *known) || file.is_stream()) {
            fail!("{} is not the name of a page; end it in .html or .svg", path.display());
        }
        Ok(Self { path, file, is_svg: ending == "svg" })
    }

    pub fn check_apart_from(&self, results: &[Saved]) -> Result<()> {
        files::check_apart([&self.path.to_owned()], results.iter().map(|saved| &saved.path))
    }

    pub fn write(&self, page: &str) -> Result<()> {
        self.file.replace(page.as_bytes())?;
        if io::stderr().is_terminal() {
            tell(&format!("Wrote {}", self.path.display()));
        }
        Ok(())
    }
}
