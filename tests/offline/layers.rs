//! Which modules may use which. docs/architecture.md has the picture.

use crate::support::ROOT;
use regex::Regex;
use std::fs;
use walkdir::WalkDir;

const OFFLINE: &[&str] = &["catalog", "results", "analysis", "render", "import", "message"];
const MEASURING: &[&str] = &["measure", "bench", "comm", "memory", "plan", "probe", "front"];

/// The first segment of every path in the source that could name another top-level module or clap.
fn modules_named(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    assert!(!code.contains("crate::{") && !code.contains("super::super"), "spell paths out");
    let path = Regex::new(r"\bcrate::(\w+)|\b(clap\w*)::").unwrap();
    path.captures_iter(code).map(|found| found.extract::<1>().1[0].to_owned()).collect()
}

#[track_caller]
fn assert_unused(users: &[&str], forbidden: &[&str]) {
    for user in users {
        let entries = WalkDir::new(format!("{ROOT}/src/{user}")).into_iter().map(Result::unwrap);
        for path in entries.map(walkdir::DirEntry::into_path) {
            if path.extension().is_none_or(|ending| ending != "rs") || path.ends_with("tests.rs") {
                continue;
            }
            for module in modules_named(&fs::read_to_string(&path).unwrap()) {
                assert!(!forbidden.contains(&&*module), "{} uses {module}", path.display());
            }
        }
    }
}

#[test]
fn the_offline_half_uses_nothing_of_the_measuring_half() {
    assert_unused(OFFLINE, &[MEASURING, &["cli", "commands", "clap"]].concat());
}

#[test]
fn the_measuring_half_neither_prints_nor_saves() {
    assert_unused(MEASURING, &["render", "files", "import", "cli", "commands"]);
}

#[test]
fn benchmarks_and_the_engine_use_no_mpi_of_their_own() {
    assert_unused(&["bench", "comm", "memory"], &["measure"]);
    let direct = crate::support::shell(&format!(
        "cd '{ROOT}/src'; grep -rE '\\bmpi::' bench measure/engine"
    ));
    assert_eq!((direct.status, &*direct.stdout), (1, ""));
}

#[test]
fn the_search_finds_a_use_and_passes_over_tests() {
    let source =
        "use crate::bench::X;\n#[derive(clap::Args)]\n#[cfg(test)]\nmod tests { crate::cli";
    assert_eq!(modules_named(source), ["bench", "clap"]);
}
