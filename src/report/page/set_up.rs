//! The library, hosts, binding and command behind each result of a report.

use super::inputs::{Launch, file_name};
use itertools::Itertools;
use maud::{Markup, html};
use record::Environment;
use record::units::{printable, some_of};
use saved::setup;

const MOST_LISTED: usize = 8;

/// As another reader would type it: without the author's directories, and without the file that it wrote.
pub fn command(job: &Environment) -> Option<String> {
    let (mut words, mut kept) = (job.command.iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            _ if word == "--output" => drop(words.next()),
            Some(("--output", _)) => {}
            Some((flag, value)) if flag.starts_with('-') => {
                kept.push(format!("{flag}={}", file_name(value)))
            }
            _ => kept.push(file_name(word).into()),
        }
    }
    (!kept.is_empty()).then(|| printable(&shell_words::join(kept)))
}

/// The launches of one set-up in one directory share an entry.
pub fn html(launches: &[Launch]) -> Markup {
    let key = |Launch { directory, environment, .. }: &Launch| {
        let ranks = environment.ranks.iter().map(|rank| rank.describe()).collect_vec();
        (*directory, setup::facts(environment), ranks)
    };
    let groups = launches.iter().into_group_map_by(|own| key(own)).into_iter();
    let groups =
        groups.sorted_by_key(|(key, alike)| (key.0, alike[0].name, key.clone())).collect_vec();
    let rest = |name: &str, count: usize| html! { @if count > MOST_LISTED { dt { (name) } dd { (count - MOST_LISTED) " more" } } };
    html! {
        section #setup {
            h2 { "Set-up" }
            @for ((_, facts, ranks), alike) in &groups {
                @let names = alike.iter().map(|own| own.name).unique().collect_vec();
                @let commands = alike.iter().filter_map(|own| command(own.environment)).unique().collect_vec();
                details open[groups.len() <= 2] {
                    summary { (some_of(&names)) }
                    @if facts.is_empty() && commands.is_empty() { p { "No set-up was recorded." } }
                    dl {
                        @if names.len() > MOST_LISTED { dt { "files" } dd { (names.join(", ")) } }
                        @for (name, value) in facts { dt { (name) } dd { (value) } }
                        @for (rank, place) in ranks.iter().enumerate().take(MOST_LISTED) { dt { "rank " (rank) } dd { (place) } }
                        (rest("ranks", ranks.len()))
                        @for command in commands.iter().take(MOST_LISTED) { dt { "command" } dd { code { (command) } } }
                        (rest("commands", commands.len()))
                    }
                }
            }
        }
    }
}
