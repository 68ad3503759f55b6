//! The help of `linkgauge` itself, and what -h shows of each command.

use bench::flags::help::{self, BRIEF_OF_BENCHMARKS};
use clap::Command;
use itertools::Itertools;

/// The flags of `-h`, for each command whose whole help is longer than a screen.
const BRIEF: [(&str, &str); 10] = [
    ("check", "min-bandwidth max-latency strict link-rate require output"),
    ("scan", "min-bandwidth fast budget exclude-file topology rail output"),
    ("diagnose", "topology routes min-bandwidth exclude-file output"),
    ("watch", "duration duty topology rail series metrics output"),
    ("load", "max-impact loads pairs time topology output"),
    ("node", "expect-ports expect-rate expect-gpus state sysroot format"),
    ("sweep", "benchmarks placements message-size validation format output"),
    ("layouts", "layouts message-size validation format output"),
    ("verify", "cases seed transfers output"),
    ("tune", "sizes time try candidates output"),
];

/// A user's question, and the commands that answer it.
struct Group {
    question: &'static str,
    always: &'static str,
    only_in_long_help: &'static str,
}

const GROUPS: [Group; 6] = [
    Group {
        question: "How fast is it?",
        always: "latency bw bibw",
        only_in_long_help: "overlap list",
    },
    Group {
        question: "Which part is bad?",
        always: "check scan diagnose node watch load",
        only_in_long_help: "",
    },
    Group { question: "How can it be faster?", always: "tune sweep", only_in_long_help: "layouts" },
    Group {
        question: "Did it get worse?",
        always: "compare history report",
        only_in_long_help: "convert",
    },
    Group { question: "Does the data arrive intact?", always: "", only_in_long_help: "verify" },
    Group {
        question: "How do I set it up for a site?",
        always: "",
        only_in_long_help: "install-osu install-docs",
    },
];

/// For `linkgauge` itself.
pub fn by_question(command: Command, is_brief: bool) -> Command {
    let line = |name: &str| {
        let about = command.find_subcommand(name).and_then(Command::get_about);
        format!("  {name:<14}{}\n", about.expect("a command with a summary"))
    };
    let group = |Group { question, always, only_in_long_help: more }| {
        let names = always.split_whitespace().chain(more.split_whitespace().filter(|_| !is_brief));
        Some(names.map(line).join(""))
            .filter(|lines| !lines.is_empty())
            .map(|lines| format!("{question}\n{lines}"))
    };
    let commands = GROUPS.into_iter().filter_map(group).join(if is_brief { "" } else { "\n" });
    let more = match is_brief {
        true => "--help has the other commands, and `linkgauge COMMAND -h` a command's flags.",
        false => {
            "Every benchmark that `linkgauge list` names is a command too.\n\nOptions:\n{options}"
        }
    };
    command
        .help_template(format!("{{about}}\n\nUsage: {{usage}}\n\n{commands}\n{more}{{after-help}}"))
}

pub fn brief(command: Command) -> Command {
    let name = command.get_name();
    if command.has_subcommands() {
        return by_question(command, true).mut_subcommands(brief);
    }
    let of_benchmark = record::catalog::find(name).map(|_| BRIEF_OF_BENCHMARKS);
    match BRIEF.iter().find(|own| own.0 == name).map(|own| own.1).or(of_benchmark) {
        Some(shown) => help::brief(command, shown),
        None => command,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_name_flags_that_exist() {
        let all = crate::commands::command();
        let bw = all.find_subcommand("bw").unwrap();
        for id in help::COMMON {
            assert!(bw.get_arguments().any(|arg| arg.get_id() == id), "{id}");
        }
        for (name, flags) in BRIEF.into_iter().chain([("bw", BRIEF_OF_BENCHMARKS)]) {
            let command = all.find_subcommand(name).unwrap();
            for flag in flags.split(' ') {
                assert!(command.get_arguments().any(|arg| arg.get_long() == Some(flag)), "{flag}");
            }
        }
    }
}
