//! Every warning and note of a report's results.

use super::inputs::Inputs;
use document::html;
use maud::{Markup, html};
use record::Finding;

const MOST_WARNINGS_IN_VIEW: usize = 12;
const MOST_NOTES_IN_VIEW: usize = 3;

/// `all_is_well` says that nothing else on the page is wrong.
pub fn html(inputs: &Inputs, all_is_well: bool) -> Markup {
    let (warnings, notes): (Vec<_>, Vec<_>) = inputs.findings().partition(|own| own.0.is_warning());
    let list = |heading: &str, findings: &[(&Finding, &str)], most_in_view: usize| {
        html! {
            @if !findings.is_empty() {
                details open[findings.len() <= most_in_view] {
                    summary { (heading) " (" (findings.len()) ")" }
                    @for &(finding, name) in findings {
                        (html::finding(finding, Some(name).filter(|_| inputs.jobs.len() > 1)))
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
