//! The parts of the report for commands that end in a verdict.

use super::document::table;
use super::inputs::Job;
use super::scan_map;
use crate::render::text::cells;
use crate::render::{check, load, node, noncontiguous, ports, scan, sweep, tune, watch};
use crate::results::{Record, Verdict};
use itertools::Itertools;
use maud::{Markup, html};

pub fn is_bad(record: &Record) -> bool {
    record.verdict.is_some_and(|verdict| verdict != Verdict::Pass)
        || record.check.as_ref().is_some_and(|check| check.verdict != Verdict::Pass)
        || record.scan.as_ref().is_some_and(|scan| !scan.is_healthy())
        || record.verify.as_ref().is_some_and(|outcome| outcome.failure.is_some())
}

pub fn html(job: &Job) -> Markup {
    let (name, record) = (&job.name, job.record);
    html! {
        @if let Some(outcome) = &record.check {
            @let line = |cells: &Vec<String>| cells![cells[0], format!("{} {}", cells[1], cells[2]), cells[3], cells[4]];
            @let lines = [cells![name, "measured", "against", ""]].into_iter().chain(check::figures(record, outcome).iter().map(line)).collect::<Vec<_>>();
            section.wrapped {
                @if outcome.unjudged && outcome.verdict == Verdict::Pass {
                    h2 { "Health check: the speed was not judged" }
                } @else {
                    h2 { "Health check: " (verdict(&check::verdict(record, outcome), outcome.verdict == Verdict::Pass)) }
                }
                p.quiet { (record.environment.ranks.iter().map(|rank| format!("Rank {} is on {}.", rank.rank, rank.host)).join(" ")) }
                (table(&lines))
                @if let Some(path) = check::path(record) { p.quiet { "Path: " (path) } }
                @if let Some(used) = ports::used(record) { p.quiet { "Ports: " (used) } }
                @if let Some(risen) = ports::risen(record) { p.quiet { "Counters that rose: " (risen) } }
                @if let Some(place) = check::plateau(outcome) { p.quiet { "Plateau: " (place) } }
                @for line in tune::switches(&outcome.breaks) { p.quiet { "Protocol switch: " (line) } }
            }
        }
        @if let Some(outcome) = &record.scan {
            @let (faults, sound) = (scan::sentences::faults(outcome), !is_bad(record) && !record.incomplete);
            section {
                h2 { "Scan: " (verdict(&if record.incomplete { "unfinished".into() } else { scan::verdict(record, outcome) }, sound)) }
                p.quiet { (name) ": " (scan::extent(outcome)) }
                @for fault in faults.iter().take(200) { p.finding.warning { (fault) } }
                @if faults.len() > 200 { p { "The result file has " (faults.len() - 200) " more." } }
                @if let Some(list) = &outcome.exclude { p { "To avoid the bad hosts: " code { "--exclude=" (shell_words::quote(list)) } } }
                @if let Some(pairs) = scan::last_known(outcome).filter(|_| record.incomplete) { p.finding.warning { (pairs) "." } }
                @for remark in scan::sentences::remarks(record, outcome) { p.quiet { (remark) } }
                (table(&scan::spreads(outcome)))
                @if job.has_map { (scan_map::html(name, outcome)) }
                @else { p.quiet { "Only the newest scans have a map. For this one's, make a report of it alone." } }
            }
        }
        @if let Some(outcome) = &record.watch {
            section.curves {
                h2 { "Watch: " (verdict(&watch::verdict(record, outcome), !is_bad(record))) }
                p.quiet { (name) ": " (watch::extent(outcome)) }
                (super::watch::html(outcome))
            }
        }
        @if let Some(outcome) = &record.load {
            section {
                h2 { "Load: " (verdict(&load::verdict(record, outcome), !is_bad(record))) }
                p.quiet { (name) ": " (load::extent(outcome)) }
                (table(&load::lines(outcome)))
                p.quiet { (load::remark(outcome)) }
            }
        }
        @if let Some(outcome) = &record.node {
            section {
                h2 { "Node " (outcome.hardware.host) ": " (verdict(&node::verdict(record, outcome), !is_bad(record))) }
                p.quiet { (name) }
            }
        }
        @if let Some(outcome) = &record.verify {
            section {
                h2 { "Verify: " (verdict(&noncontiguous::verdict(record, outcome), !is_bad(record))) }
                (table(&noncontiguous::tallies(outcome)))
            }
        }
        @if !record.layouts.is_empty() {
            section.answer.words { h2 { "Fastest way to send each layout, in µs" } (table(&noncontiguous::layouts(record))) }
        }
        @if let Some(outcome) = &record.tune {
            section.answer.words {
                h2 { "Tuning" }
                p.quiet { (name) ": " (tune::extent(record, outcome)) }
                @for line in tune::switches(&outcome.breaks) { p { "By default, " (line) "." } }
                @for line in tune::conclusion(outcome) { p { (line) } }
                @if let Some(found) = outcome.confirmation.as_ref().filter(|_| !outcome.settings.is_empty()) {
                    pre { (tune::to_paste(record, outcome)) }
                    (table(&tune::gains(found)))
                }
                details { summary { "Every trial" } (table(&tune::trials(outcome))) }
            }
        }
        @if let Some(outcome) = &record.sweep {
            section.answer.words {
                h2 { "Fastest settings" }
                @for ranges in outcome.best.chunk_by(|a, b| a.job == b.job) { h3 { (ranges[0].job) } (table(&sweep::lines(ranges))) }
                @for (reason, runs) in sweep::skipped(outcome) { p.finding.note { "Skipped " (runs) ": " (reason) } }
                p.quiet { "From " (name) ". The gain is over the setting with the fewest flags, in a second measurement." }
            }
        }
    }
}

fn verdict(words: &str, good: bool) -> Markup {
    html! { span class=(if good { "good" } else { "bad" }) { (words) } }
}
