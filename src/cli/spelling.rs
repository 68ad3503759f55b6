//! The parts of getopt's spelling that clap reads differently.

use std::ffi::OsString;

pub fn for_clap(arguments: Vec<OsString>) -> Vec<OsString> {
    arguments
        .into_iter()
        .map(|word| word.to_str().and_then(respell).map_or(word, Into::into))
        .collect()
}

/// getopt attaches an optional value directly, as in `-z50,99`; clap wants `=` there.
fn respell(word: &str) -> Option<String> {
    let (flag, value) = word.split_at_checked(2)?;
    (flag == "-z" && !value.is_empty() && !value.starts_with('='))
        .then(|| format!("{flag}={value}"))
}
