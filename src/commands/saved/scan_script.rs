//! What scan.sbatch asks about the scans that it has run.

use super::load;
use crate::analysis::scan;
use crate::failure::{Result, Status};
use crate::import::Reading;
use crate::results::Scan;
use crate::{files, render};
use std::path::PathBuf;

pub fn rail_verdict(paths: &[PathBuf], failed: &[String], strict: bool) -> Result<Status> {
    let records: Vec<_> =
        load(paths, Reading::default())?.into_iter().map(|saved| saved.record).collect();
    let (text, verdict) = render::scan::rails::summary(&records, failed);
    files::print(&text)?;
    Ok(verdict.status(strict))
}

pub fn rest_of_scan(path: &PathBuf, allocation: &[String]) -> Result<()> {
    let record = load(std::slice::from_ref(path), Reading::default())?.remove(0).record;
    let has_news =
        |scan: &Scan| record.incomplete && scan.dead_links.len() > scan.dead_before.len();
    let hosts = record.scan.filter(has_news).and_then(|scan| scan::rest::hosts(&scan, allocation));
    files::print(&hosts.iter().flatten().map(|host| format!("{host}\n")).collect::<String>())
}
