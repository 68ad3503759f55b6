//! Every warning and note of a report's results.

use super::inputs::Inputs;
use maud::{Markup, html};
use record::{Finding, Level};

const MOST_WARNINGS_IN_VIEW: usize = 12;
const MOST_NOTES_IN_VIEW: usize = 3;

/// `all_is_well` says that nothing else on the page is wrong.
pub fn html(inputs: &Inputs, all_is_well: bool) -> Markup {
    let all = inputs
        .jobs
        .iter()
        .flat_map(|job| job.record.findings.iter().map(move |finding| (&job.name, finding)));
    let (warnings, notes): (Vec<_>, Vec<_>) =
        all.partition(|(_, finding)| finding.level == Level::Warning);
    let list = |heading: &str, findings: &[(&String, &Finding)], most_in_view: usize| {
        html! {
            @if !findings.is_empty() {
                details open[findings.len() <= most_in_view] {
                    summary { (heading) " (" (findings.len()) ")" }
                    @for (name, finding) in findings {
                        p.finding.(finding.level.word()) {
                            strong { (finding.code) } " " (finding.message)
                            @if inputs.jobs.len() > 1 { " " span.quiet { "(" (name) ")" } }
                        }
                    }
                }
            }
        }
    };
    html! {
        @if all_is_well || !warnings.is_empty() || !notes.is_empty() {
            section #findings {
                h2 { "Findings" }
                @if all_is_well { p { "No warnings were recorded." } }
                (list("Warnings", &warnings, MOST_WARNINGS_IN_VIEW))
                (list("Notes", &notes, MOST_NOTES_IN_VIEW))
            }
        }
    }
}
