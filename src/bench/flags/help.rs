//! What -h and --help show, and in which order.

use clap::{Arg, ArgAction, Command};

/// What most users need, wherever it is declared.
pub const COMMON: [&str; 10] = [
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

pub const BRIEF_OF_BENCHMARKS: &str =
    "message-size iterations window-size validation quick format output";

/// What `-h` shows: at most 30 lines, with the flags that are `shown`.
pub fn brief(command: Command, shown: &str) -> Command {
    let keep = |arg: Arg| match arg.get_long() {
        Some(long) if shown.split(' ').all(|own| own != long) => arg.hide(true),
        _ => arg.help_heading(None),
    };
    let template = "{about}\n\nUsage: {usage}\n\n{positionals}\n{options}\n\n--help has all flags.{after-help}";
    let has_operands = command.get_positionals().next().is_some();
    command.mut_args(keep).help_template(if has_operands {
        template.into()
    } else {
        template.replace("{positionals}\n", "")
    })
}

/// Gives a whole program its -h and -v.
pub fn finished(command: Command) -> Command {
    let about = |name: &'static str, letter, action, help: &'static str| {
        let flag = Arg::new(name).short(letter).long(name).action(action);
        flag.global(true).help_heading("About").help(help)
    };
    let help = "Print the common flags with -h, and all with --help";
    common_first(command)
        .version(env!("CARGO_PKG_VERSION"))
        .propagate_version(true)
        .disable_version_flag(true)
        .disable_help_flag(true)
        .arg(about("help", 'h', ArgAction::HelpShort, help))
        .arg(about("version", 'v', ArgAction::Version, "Print the version and the MPI library"))
        .args_override_self(true)
        .infer_long_args(true)
        .max_term_width(100)
}

/// Takes the common flags out of their groups, which puts them at the top.
fn common_first(command: Command) -> Command {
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
