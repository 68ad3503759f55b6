//! Wrong values for every flag and operand of every command.

use crate::commands;
use bench::flags::identity::Identity;
use bench::program;
use clap::{Arg, Command};
use itertools::Itertools;
use record::catalog;
use record::failure::Status;
use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

/// Wrong for all but free text.
const NEVER_RIGHT: [&[u8]; 9] = [
    b"?junk",
    b"",
    b"-1",
    b"-inf",
    b"1e999",
    b"1e308tbit",
    b"\xff\xfe",
    b"?\n\n?",
    "€:€:€".as_bytes(),
];
const SELDOM_RIGHT: &str = "0 0% 0:0 , NaN nan% inf 1e308 1e-308 1e-308% 4294967295 \
    18446744073709551615 99999999999999999999 1000000T 600000000000y vect:4294967295:4294967295";

fn takes_any_text(arg: &Arg) -> bool {
    let kinds = [TypeId::of::<String>(), TypeId::of::<PathBuf>(), TypeId::of::<OsString>()];
    kinds.iter().any(|kind| arg.get_value_parser().type_id() == *kind)
}

/// For each flag, the keywords that any command takes for it.
fn keywords(linkgauge: &Command) -> BTreeMap<String, BTreeSet<String>> {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for arg in linkgauge.get_subcommands().flat_map(Command::get_arguments) {
        let own = arg.get_possible_values().into_iter().map(|own| own.get_name().to_owned());
        all.entry(arg.get_id().to_string()).or_default().extend(own);
    }
    all
}

/// With the operands that the command cannot do without.
fn words_for(command: &Command, arg: &Arg, value: &OsString) -> Vec<OsString> {
    let Some(long) = arg.get_long() else {
        let count = command.get_positionals().count().max(2);
        // Where a launch line follows the dashes, the operands stand before them.
        let has_line = command.get_positionals().any(Arg::is_last_set);
        let dashes = (arg.is_last_set() || !has_line).then(|| "--".into());
        return dashes.into_iter().chain(vec![value.clone(); count]).collect();
    };
    let operands = command.get_positionals().filter(|own| own.is_required_set());
    let flag = OsString::from_iter([format!("--{long}=").into(), value.clone()]);
    operands.map(|_| "path".into()).chain([flag]).collect()
}

#[test]
fn a_wrong_value_for_any_flag_is_refused_in_one_line() {
    let keywords = keywords(&commands::command());
    let own = catalog::core().iter().map(|own| own.name.to_owned());
    let osu = catalog::of_osu().map(|own| format!("osu_{}", own.name));
    let mut refused = 0;
    for program in own.chain(osu).chain(["linkgauge".into()]) {
        let identity = Identity::new(None, &[program.clone().into()]).unwrap();
        let tree = match identity {
            Identity::Benchmark(benchmark, mode) => program::command(benchmark, mode),
            _ => commands::command(),
        };
        let request = |matches: &clap::ArgMatches| match identity {
            Identity::Benchmark(benchmark, mode) => program::measuring(benchmark, mode, matches),
            _ => commands::request::<true>(matches),
        };
        let mut parser = tree.clone();
        for command in [&tree].into_iter().chain(tree.get_subcommands()) {
            let mut start = vec![OsString::from(&program)];
            start.extend((!std::ptr::eq(command, &tree)).then(|| command.get_name().into()));
            for arg in command.get_arguments() {
                let of_others = keywords.get(arg.get_id().as_str()).into_iter().flatten();
                let doubtful = SELDOM_RIGHT.split(' ').chain(of_others.map(String::as_str));
                let wrong = NEVER_RIGHT.map(|bytes| (OsString::from_vec(bytes.into()), true));
                for (value, is_wrong) in doubtful.map(|own| (own.into(), false)).chain(wrong) {
                    let words = [start.clone(), words_for(command, arg, &value)].concat();
                    let parse =
                        || program::parse(&mut parser, |own| own, words.clone(), request).err();
                    let outcome = catch_unwind(AssertUnwindSafe(parse));
                    let Some(failure) = outcome.unwrap_or_else(|_| panic!("{words:?}")) else {
                        assert!(!is_wrong || takes_any_text(arg), "{words:?} was taken");
                        continue;
                    };
                    let line = failure.message.lines().exactly_one().ok();
                    assert!(line.is_some_and(|own| own.contains("; ")), "{words:?}: {failure:?}");
                    assert_eq!(failure.status(), Status::Failed, "{words:?}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 50_000, "{refused}");
}
