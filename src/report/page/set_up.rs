//! The library, hosts, binding and command behind each result of a report.

use super::inputs::{Inputs, Job};
use itertools::Itertools;
use maud::{Markup, html};
use record::Environment;
use record::units::{printable, some_of};
use saved::setup;

const MOST_LISTED: usize = 8;

pub fn environments<'a>(inputs: &'a Inputs) -> Vec<(&'a str, &'a Environment)> {
    let of_job = |job: &'a Job| {
        let joined = job
            .record
            .runs
            .iter()
            .filter_map(|run| Some((run.source.as_deref()?, run.environment.as_deref()?)));
        [(job.name.as_str(), &job.record.environment)].into_iter().chain(joined)
    };
    inputs
        .jobs
        .iter()
        .flat_map(of_job)
        .filter(|(_, environment)| **environment != Environment::default())
        .collect()
}

/// Launches of one set-up share an entry.
pub fn html(environments: &[(&str, &Environment)]) -> Markup {
    let key = |job: &Environment| {
        (setup::facts(job), job.ranks.iter().map(|rank| rank.describe()).collect_vec())
    };
    let groups = environments.iter().into_group_map_by(|(_, environment)| key(environment));
    let groups =
        groups.into_iter().sorted_by(|a, b| (a.1[0].0, &a.0).cmp(&(b.1[0].0, &b.0))).collect_vec();
    html! {
        @if !groups.is_empty() {
            section #setup {
                h2 { "Set-up" }
                @for ((facts, ranks), jobs) in &groups {
                    details open[groups.len() <= 2] {
                        summary { (some_of(&jobs.iter().map(|job| job.0).unique().collect_vec())) }
                        dl {
                            @for (name, value) in facts { dt { (name) } dd { (value) } }
                            @for (rank, place) in ranks.iter().enumerate().take(MOST_LISTED) { dt { "rank " (rank) } dd { (place) } }
                            @for command in jobs.iter().map(|job| &job.1.command).filter(|own| !own.is_empty()).unique().take(MOST_LISTED) {
                                dt { "command" } dd { code { (printable(&shell_words::join(command))) } }
                            }
                        }
                    }
                }
            }
        }
    }
}
