//! The parts of getopt's spelling that clap reads differently.

use clap::Command;
use itertools::Itertools;
use std::ffi::OsString;

pub fn for_clap(command: &Command, arguments: Vec<OsString>) -> Vec<OsString> {
    let respell = |word: &str| attached_value(word).or_else(|| osu_prefix(command, word));
    // What follows is another program's.
    let ours = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    arguments
        .into_iter()
        .enumerate()
        .map(|(place, word)| {
            word.to_str().filter(|_| place < ours).and_then(respell).map_or(word, Into::into)
        })
        .collect()
}

/// getopt attaches an optional value directly, as in `-z50,99`; clap wants `=` there.
fn attached_value(word: &str) -> Option<String> {
    let (flag, value) = word.split_at_checked(2)?;
    let attached = ["-z", "-c"].contains(&flag) && !value.is_empty() && !value.starts_with('=');
    attached.then(|| format!("{flag}={value}"))
}

/// A prefix that is unique among OSU's flags keeps its meaning beside ours. OSU's are those with
/// a short form.
fn osu_prefix(command: &Command, word: &str) -> Option<String> {
    let (prefix, value) = word.split_at(word.find('=').unwrap_or(word.len()));
    let prefix = prefix.strip_prefix("--").filter(|prefix| !prefix.is_empty())?;
    if command.get_arguments().any(|flag| flag.get_long() == Some(prefix)) {
        return None;
    }
    let osu =
        command.get_arguments().filter(|flag| flag.get_short().is_some() && !flag.is_hide_set());
    let long = osu
        .filter_map(|flag| flag.get_long())
        .filter(|long| long.starts_with(prefix))
        .exactly_one()
        .ok()?;
    Some(format!("--{long}{value}"))
}
