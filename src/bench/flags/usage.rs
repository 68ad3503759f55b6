//! clap's errors, as one line of cause and fix.

use clap::error::{ContextKind, ErrorKind};

pub fn one_line(error: &clap::Error, help_command: &str) -> String {
    if error.kind() == ErrorKind::MissingSubcommand {
        return format!("no command was given; see `{help_command}`");
    }
    let text = error.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    let suggestion =
        [ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand, ContextKind::SuggestedValue]
            .into_iter()
            .find_map(|kind| error.get(kind));
    match suggestion {
        Some(similar) => format!("{cause}; try '{similar}', or see `{help_command}`"),
        // Our own value parsers give their fix.
        None if cause.contains("; ") => cause,
        None => format!("{cause}; see `{help_command}`"),
    }
}
