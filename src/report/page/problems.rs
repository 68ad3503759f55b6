//! The top of the report: what is wrong, where, and by how much, over all inputs.

use super::comparisons::Compared;
use super::inputs::{Inputs, Job};
use super::{parts, set_up};
use document::Tone;
use document::html_words::words;
use itertools::Itertools;
use maud::{Markup, html};
use record::failure::FailureCode;
use record::units::{self, counted, some_of};
use record::{Environment, Finding, Record, WrongData, host_list};
use saved::compare::text;
use saved::compare::verdict;
use strum::Display;

/// What fits the first screen.
const MOST_IN_VIEW: usize = 6;
const MOST_FAULTS: usize = 3;

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
enum Kind {
    #[strum(to_string = "Data arrived wrong")]
    WrongData,
    #[strum(to_string = "Bad part")]
    Part,
    /// Its text begins with the title of its document.
    #[strum(to_string = "Failed")]
    Verdict,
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
    /// How to run its test again: the ranks and hosts, and the command.
    repeat: Option<(String, String)>,
    sources: Vec<&'a str>,
}

pub fn of<'a>(inputs: &'a Inputs, comparisons: &'a [Compared]) -> Vec<Problem<'a>> {
    let of_jobs = inputs.jobs.iter().flat_map(|job| {
        of_job(inputs, job).into_iter().map(|own| (own, (&*job.name, Some(job.record))))
    });
    let of_sides = comparisons
        .iter()
        .flat_map(|own| of_comparison(own).into_iter().map(|found| (found, (&*own.title, None))));
    let all = of_jobs.chain(of_sides).collect_vec();
    let mut sources = all.iter().map(|(problem, source)| (problem, *source)).into_group_map();
    let distinct = all.iter().filter_map(|(problem, _)| sources.remove_entry(problem));
    // A job's bad parts say how to repeat it, or else its verdict does.
    let has_parts = |name: &str| all.iter().any(|own| own.0.0 == Kind::Part && own.1.0 == name);
    let has_command = |kind, name| kind == Kind::Part || kind == Kind::Verdict && !has_parts(name);
    let problems = distinct.map(|((kind, text), sources)| Problem {
        kind: *kind,
        text: text.clone(),
        repeat: sources[0].1.filter(|_| has_command(*kind, sources[0].0)).and_then(repeat),
        sources: sources.iter().map(|own| own.0).collect(),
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
                    strong { (problem.kind) ":" } " " (words(&problem.text))
                    @if let Some((place, command)) = &problem.repeat { ". To repeat the test, run " code { (command) } (place) "." }
                    " "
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

fn repeat(record: &Record) -> Option<(String, String)> {
    let job = &record.environment;
    let hosts = host_list::compress_as_they_are(job.hosts().into_iter());
    let place = (!hosts.is_empty())
        .then(|| format!(" with {} on {hosts}", counted(job.ranks.len(), "rank")));
    Some((place.unwrap_or_default(), set_up::command(job)?))
}

fn of_job(inputs: &Inputs, job: &Job) -> Vec<(Kind, String)> {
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
    let parts = record.scan.as_ref().map_or(Vec::new(), |scan| parts::of_scan(inputs, scan));
    for document in job.documents.iter().filter(|own| own.tone() == Tone::Bad) {
        let faults = document.faults().map(|own| own.to_string().trim_end_matches('.').to_owned());
        let is_told = |fault: &String| parts.iter().any(|(host, _)| parts::names(fault, host));
        let mut faults = faults.filter(|own| !is_told(own)).unique().collect_vec();
        let more = faults.drain(MOST_FAULTS.min(faults.len())..).count();
        faults.extend((more > 0).then(|| format!("{more} more are below")));
        let verdict = document.verdict.iter().map(|own| {
            format!("{}: {}", document.title, own.words.to_string().trim_start_matches("FAIL: "))
        });
        // Wrong data and a hang have been told above.
        if failure.is_none() || !faults.is_empty() {
            found.push((
                Kind::Verdict,
                verdict.chain(faults).chain(parts::ports(inputs, record)).join(". "),
            ));
        }
    }
    found.extend(parts.into_iter().map(|(_, sentence)| (Kind::Part, sentence)));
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
        "in {}; trust no figure of these ranks",
        some_of(&places.iter().map(name).collect_vec())
    )
}

fn of_comparison(Compared { comparison, .. }: &Compared) -> Vec<(Kind, String)> {
    let kind = |verdict| match verdict {
        verdict::Verdict::Regression => Some(Kind::Regression),
        verdict::Verdict::Inconclusive | verdict::Verdict::Doubtful => Some(Kind::Inconclusive),
        _ => None,
    };
    let of_tables = comparison
        .tables
        .iter()
        .filter_map(|table| Some((kind(table.verdict)?, text::reason(table))));
    let objections =
        comparison.notes.iter().filter_map(|own| Some((kind(own.verdict?)?, own.words.clone())));
    of_tables.chain(objections).collect()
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
            repeat: None,
            sources: vec![source],
        }
    };
    by_code.into_iter().sorted_by_key(|own| own.0).map(problem).collect()
}
