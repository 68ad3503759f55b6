//! What --help shows, and in which order.

use clap::{Arg, Command};

/// What most users need, wherever it is declared.
const COMMON: [&str; 10] = [
    "source",
    "destination",
    "message_size",
    "iterations",
    "warmup",
    "window_size",
    "validation",
    "quick",
    "format",
    "output",
];

/// Takes the common flags out of their groups, which puts them at the top.
pub fn common_first(command: Command) -> Command {
    let lift = |arg: Arg| match COMMON.contains(&arg.get_id().as_str()) {
        true => arg.help_heading(None),
        false => arg,
    };
    command.mut_args(lift).mut_subcommands(common_first)
}

/// Flags that shape OSU's tables, which a command that ends in a summary does not print.
pub const TABLES: &[&str] = &["decimals", "field_width"];
/// Flags for a run over sizes.
pub const CURVES: &[&str] = &["plot", "link_rate"];
/// Flags that a command refuses if it lays out its own buffers.
pub const BUFFERS: &[&str] = &["staged", "chunk_size", "cache", "offset"];
pub const NCCL: &[&str] = &["via"];

/// Keeps flags that a command shares with others, and has no use for, out of its help.
pub fn without(groups: &[&[&'static str]]) -> impl Fn(Arg) -> Arg + use<> {
    let unused = groups.concat();
    move |arg| if unused.contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }
}
