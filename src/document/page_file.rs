//! The file that a page, or its drawings alone, go to.

use record::Saved;
use record::failure::{Result, tell};
use record::files::{self, OutputFile};
use std::io::{self, IsTerminal};
use std::path::Path;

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
