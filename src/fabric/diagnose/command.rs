//! From paths to an exit status.

use super::flags::{DiagnoseFlags, DiagnoseFormat};
use super::verdict;
use crate::scan;
use record::failure::{Result, Status};
use record::files::{self, OutputFile};
use record::formats::{gauges, json::record_json};
use saved::import::Reading;

pub fn run(flags: &DiagnoseFlags) -> Result<Status> {
    let outputs = [&flags.output, &flags.exclude_file];
    let results = saved::reading::load(
        &flags.paths,
        Reading { whole_tree: true, by_pair: true, packed: false },
    )?;
    // An earlier diagnosis may lie among the results, and is there to be replaced.
    let inputs =
        results.iter().filter(|own| !verdict::is_diagnosis(&own.record)).map(|own| &own.path);
    files::check_apart(outputs.into_iter().flatten(), inputs.chain(flags.criteria.site.files()))?;
    let [output, exclude_file] =
        outputs.map(|own| own.as_deref().map(OutputFile::check).transpose());
    let (output, exclude_file) = (output?, exclude_file?);

    let mut record = verdict::of(&results, &flags.criteria)?;
    record.findings.retain(|own| !flags.ignore.iter().any(|&code| own.is(code)));
    let verdict = *record.verdict.insert(record::verdict::of(&record));
    let scan = record.scan.as_ref().expect("a diagnosis is one");
    files::print(&match flags.format {
        DiagnoseFormat::Summary => {
            document::terminal::for_stdout(&scan::text::document(&record, scan))
        }
        DiagnoseFormat::Json => record_json(&record),
        DiagnoseFormat::Prometheus => gauges::of_job(&record, scan::gauges::add),
    })?;
    output.iter().try_for_each(|file| file.replace(record_json(&record).as_bytes()))?;
    exclude_file.iter().try_for_each(|file| bench::output::save_exclude_list(file, &record))?;
    Ok(verdict.status(flags.strict))
}
