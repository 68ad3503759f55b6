//! The top of the report: what is wrong, where, and by how much, over all inputs.

use super::Inputs;
use super::comparisons::Compared;
use crate::analysis::compare::{self, Table, TableRow};
use crate::failure::FailureCode;
use crate::render::text::{figure, signed_percent};
use crate::render::{comparison, scan, watch};
use crate::results::{Environment, Finding, Level, Record, WrongData};
use crate::units::{self, counted, some_of};
use itertools::Itertools;
use maud::{Markup, html};
use strum::Display;

/// What fits the first screen.
const MOST_IN_VIEW: usize = 6;
const MOST_OF_A_SCAN: usize = 3;

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
enum Kind {
    #[strum(to_string = "Data arrived wrong")]
    WrongData,
    #[strum(to_string = "The scan found")]
    Scan,
    #[strum(to_string = "The health check failed")]
    Check,
    #[strum(to_string = "The watch found")]
    Watch,
    #[strum(to_string = "The load test failed")]
    Load,
    #[strum(to_string = "A node failed")]
    Node,
    #[strum(to_string = "Regression")]
    Regression,
    #[strum(to_string = "A job failed")]
    Failure,
    #[strum(to_string = "Incomplete")]
    Incomplete,
    Inconclusive,
    Warning,
}

pub struct Problem<'a> {
    kind: Kind,
    text: String,
    sources: Vec<&'a str>,
}

pub fn of<'a>(inputs: &'a Inputs, comparisons: &'a [Compared]) -> Vec<Problem<'a>> {
    let of_jobs = inputs
        .jobs
        .iter()
        .flat_map(|job| of_record(job.record).into_iter().map(|own| (own, &*job.name)));
    let of_sides = comparisons
        .iter()
        .flat_map(|own| of_comparison(own).into_iter().map(|found| (found, &*own.title)));
    let all = of_jobs.chain(of_sides).collect_vec();
    let mut sources = all.iter().map(|(problem, source)| (problem, *source)).into_group_map();
    let distinct = all.iter().filter_map(|(problem, _)| sources.remove_entry(problem));
    let problems = distinct.map(|((kind, text), sources)| Problem {
        kind: *kind,
        text: text.clone(),
        sources,
    });
    let mut problems = problems.chain(of_warnings(inputs)).collect_vec();
    problems.sort_by_key(|problem| problem.kind);
    problems
}

/// Each kind has its place in view, however many there are of a graver one.
pub fn html(problems: &[Problem]) -> Markup {
    let ranked =
        problems.chunk_by(|a, b| a.kind == b.kind).flat_map(|alike| alike.iter().enumerate());
    let ranked = ranked.sorted_by_key(|(rank, _)| *rank).collect_vec();
    let firsts = ranked.iter().filter(|(rank, _)| *rank == 0).count();
    let (shown, rest) = ranked.split_at(MOST_IN_VIEW.max(firsts).min(ranked.len()));
    let list = |problems: &[(usize, &Problem)]| {
        html! {
            @for (_, problem) in problems.iter().sorted_by_key(|own| own.1.kind) {
                p.finding.(if problem.kind < Kind::Incomplete { "fault" } else { "warning" }) {
                    strong { (problem.kind) ":" } " " (problem.text) " "
                    span.quiet { "(" (some_of(&problem.sources)) ")" }
                }
            }
        }
    };
    html! {
        @if let Some(gravest) = problems.first() {
            section.failures {
                @if gravest.kind < Kind::Incomplete { h2.bad { "What is wrong" } } @else { h2.unsure { "What is in doubt" } }
                (list(shown))
                @if !rest.is_empty() { details { summary { (rest.len()) " more" } (list(rest)) } }
            }
        }
    }
}

fn of_record(record: &Record) -> Vec<(Kind, String)> {
    let mut found = Vec::new();
    let (wrong, hosts) = (record.wrong_data(), hosts(&record.environment));
    let failure = record.failure.as_ref();
    if !wrong.is_empty() && record.scan.is_none() {
        found.push((Kind::WrongData, wrong_data(record, &wrong) + &hosts));
    } else if let Some(failure) = failure {
        let kind = if failure.is(FailureCode::WrongData) { Kind::WrongData } else { Kind::Failure };
        found.push((
            kind,
            failure.message.clone() + if record.scan.is_some() { "" } else { &hosts },
        ));
    }
    if record.incomplete && wrong.is_empty() {
        found.push((
            Kind::Incomplete,
            "the job ended early or its file is damaged; only finished rows are shown".into(),
        ));
    }
    if let Some(outcome) = record.scan.as_ref().filter(|outcome| !outcome.is_healthy()) {
        let faults = scan::sentences::faults(outcome);
        let more = faults
            .len()
            .checked_sub(MOST_OF_A_SCAN + 1)
            .map(|more| format!("{} more are below", more + 1));
        let hosts = outcome.suspect_hosts.iter().collect_vec();
        let named =
            if hosts.is_empty() { String::new() } else { format!(" ({})", some_of(&hosts)) };
        let rail = outcome.rail.as_ref().map(|rail| format!(" over {rail}")).unwrap_or_default();
        let count = scan::verdict(record, outcome) + &named + &rail;
        let sentences =
            [count].into_iter().chain(faults.into_iter().unique().take(MOST_OF_A_SCAN)).chain(more);
        found.push((Kind::Scan, sentences.format(". ").to_string()));
    }
    if let Some(check) = record.check.as_ref().filter(|check| !check.missed.is_empty()) {
        found.push((
            Kind::Check,
            format!(
                "between {}, {}",
                record.environment.ranks.iter().map(|rank| &rank.host).join(" and "),
                check.missed.join(", and ")
            ),
        ));
    }
    let drops = record.watch.iter().flat_map(|outcome| outcome.bad_parts());
    found.extend(drops.map(|own| (Kind::Watch, watch::recurrence(own))));
    let missed = record.load.iter().flat_map(|outcome| &outcome.missed);
    found.extend(missed.map(|missed| (Kind::Load, missed.clone())));
    if let Some(node) = record.node.as_ref().filter(|node| !node.faults.is_empty()) {
        found.push((
            Kind::Node,
            format!("on {}, {}", node.hardware.host, node.faults.join(", and ")),
        ));
    }
    found
}

/// Messages name ranks, and a vendor needs hosts.
fn hosts(job: &Environment) -> String {
    match (&job.ranks[..], &job.hosts()[..]) {
        ([first, second], [_, _]) => {
            format!(". Rank 0 was on {}, and rank 1 on {}", first.host, second.host)
        }
        (_, []) => String::new(),
        (_, hosts) => format!(". It ran on {}", some_of(hosts)),
    }
}

fn wrong_data(record: &Record, places: &[WrongData]) -> String {
    if let Some(failure) = &record.failure
        && places.len() == 1
        && failure.is(FailureCode::WrongData)
    {
        return failure.message.clone();
    }
    if let Some(message) = record.verify.as_ref().and_then(|outcome| outcome.failure.clone()) {
        return message;
    }
    let name = |place: &WrongData| match (place.benchmark, place.size) {
        (Some(benchmark), Some(size)) => format!("{benchmark} at {}", units::size(size)),
        _ => "a job".to_owned(),
    };
    format!(
        "in {}; trust no figure from this path",
        some_of(&places.iter().map(name).collect_vec())
    )
}

fn of_comparison(Compared { comparison, .. }: &Compared) -> Vec<(Kind, String)> {
    let kind = |verdict| match verdict {
        compare::Verdict::Regression => Some(Kind::Regression),
        compare::Verdict::Inconclusive | compare::Verdict::Doubtful => Some(Kind::Inconclusive),
        _ => None,
    };
    let of_tables =
        comparison.tables.iter().filter_map(|table| Some((kind(table.verdict)?, of_table(table))));
    let objections = comparison
        .objections
        .iter()
        .filter_map(|(verdict, note)| Some((kind(*verdict)?, note.clone())));
    of_tables.chain(objections).collect()
}

fn of_table(table: &Table) -> String {
    let overall = format!("{} is at {} overall", table.name, signed_percent(table.change.change));
    let slower = table.rows.iter().filter(|row| row.verdict == compare::Verdict::Regression);
    let by_change =
        |a: &&TableRow, b: &&TableRow| a.change.change.abs().total_cmp(&b.change.change.abs());
    let Some(worst) = slower.clone().max_by(by_change) else {
        return comparison::loss(table).unwrap_or(overall);
    };
    format!(
        "{overall}, and slower in {} of {}. The worst is {} at {}, from {} to {} {}",
        slower.count(),
        counted(table.rows.len(), if worst.size.is_some() { "size" } else { "place" }),
        signed_percent(worst.change.change),
        comparison::name(worst),
        figure(worst.base),
        figure(worst.new),
        table.unit.symbol()
    )
}

/// One for each code, in the words of its last result. The findings below have them all.
fn of_warnings<'a>(inputs: &'a Inputs) -> Vec<Problem<'a>> {
    let all = inputs
        .jobs
        .iter()
        .flat_map(|job| job.record.findings.iter().map(move |own| (own, &*job.name)));
    let by_code =
        all.filter(|own| own.0.level == Level::Warning).into_group_map_by(|own| &own.0.code);
    let problem = |(code, warnings): (&String, Vec<(&Finding, &'a str)>)| {
        let (last, source) = warnings[warnings.len() - 1];
        let others = if warnings.len() > 1 {
            format!(", the last of {}", warnings.len())
        } else {
            String::new()
        };
        Problem {
            kind: Kind::Warning,
            text: format!("{code}{others}: {}", last.message),
            sources: vec![source],
        }
    };
    by_code.into_iter().sorted_by_key(|own| own.0).map(problem).collect()
}
