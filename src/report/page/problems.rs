//! The top of the report: what is wrong, where, and by how much, over all inputs.

use super::comparisons::Compared;
use super::inputs::{Inputs, Job};
use document::Tone;
use itertools::Itertools;
use maud::{Markup, html};
use record::columns::signed_percent;
use record::failure::FailureCode;
use record::units::{self, counted, figure, some_of};
use record::{Environment, Finding, Record, WrongData};
use saved::compare::text;
use saved::compare::verdict::{self, Table, TableRow};
use strum::Display;

/// What fits the first screen.
const MOST_IN_VIEW: usize = 6;
const MOST_FAULTS: usize = 3;

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
enum Kind {
    #[strum(to_string = "Data arrived wrong")]
    WrongData,
    /// Its text begins with the title of its document.
    #[strum(to_string = "Failed")]
    Verdict,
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
    let of_jobs =
        inputs.jobs.iter().flat_map(|job| of_job(job).into_iter().map(|own| (own, &*job.name)));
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

fn of_job(job: &Job) -> Vec<(Kind, String)> {
    let (record, mut found) = (job.record, Vec::new());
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
    for document in job.documents.iter().filter(|own| own.tone() == Tone::Bad) {
        let faults = document.faults().map(|own| own.to_string().trim_end_matches('.').to_owned());
        let mut faults = faults.unique().collect_vec();
        let more = faults.drain(MOST_FAULTS.min(faults.len())..).count();
        faults.extend((more > 0).then(|| format!("{more} more are below")));
        let verdict = document.verdict.iter().map(|own| {
            format!("{}: {}", document.title, own.words.to_string().trim_start_matches("FAIL: "))
        });
        // Wrong data and a hang have been told above.
        if failure.is_none() || !faults.is_empty() {
            found.push((Kind::Verdict, verdict.chain(faults).join(". ")));
        }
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
        verdict::Verdict::Regression => Some(Kind::Regression),
        verdict::Verdict::Inconclusive | verdict::Verdict::Doubtful => Some(Kind::Inconclusive),
        _ => None,
    };
    let of_tables =
        comparison.tables.iter().filter_map(|table| Some((kind(table.verdict)?, of_table(table))));
    let objections =
        comparison.notes.iter().filter_map(|own| Some((kind(own.verdict?)?, own.words.clone())));
    of_tables.chain(objections).collect()
}

fn of_table(table: &Table) -> String {
    let overall = format!("{} is at {} overall", table.name, signed_percent(table.change.change));
    let slower = table.rows.iter().filter(|row| row.verdict == verdict::Verdict::Regression);
    let by_change =
        |a: &&TableRow, b: &&TableRow| a.change.change.abs().total_cmp(&b.change.change.abs());
    let Some(worst) = slower.clone().max_by(by_change) else {
        return text::loss(table).unwrap_or(overall);
    };
    format!(
        "{overall}, and slower in {} of {}. The worst is {} at {}, from {} to {} {}",
        slower.count(),
        counted(table.rows.len(), if worst.size.is_some() { "size" } else { "place" }),
        signed_percent(worst.change.change),
        text::name(worst),
        figure(worst.base),
        figure(worst.new),
        table.unit.symbol()
    )
}

/// One for each code, in the words of its last result. The findings below have them all.
fn of_warnings<'a>(inputs: &'a Inputs) -> Vec<Problem<'a>> {
    let by_code =
        inputs.findings().filter(|own| own.0.is_warning()).into_group_map_by(|own| &own.0.code);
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
