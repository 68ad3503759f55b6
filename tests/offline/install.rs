//! Man pages, completions and help.

use crate::support::*;

#[test]
fn man_pages_and_completions_follow_the_flags() {
    let dir = Workdir::new();
    dir.run("linkgauge install-docs here").healthy();
    assert!(dir.read("here/share/man/man1/linkgauge-put_bw.1").contains(r"\-\-sync\-option"));
    assert!(dir.read("here/share/man/man1/bibw.1").contains(r"\-\-sends\-first"));
    let complete = ". here/share/bash-completion/completions/linkgauge
        COMP_WORDS=(linkgauge scan --ro) COMP_CWORD=2; _linkgauge linkgauge --ro scan; echo ${COMPREPLY[*]}";
    assert_eq!(dir.run(complete).healthy().stdout, "--rounds --routes\n");
}

#[test]
fn every_command_has_help_that_ends_with_examples() {
    let listed = shell("linkgauge list").healthy().stdout;
    let benchmarks =
        listed.lines().filter_map(|line| line.split(' ').next()).filter(|name| *name != "hello");
    let commands = "check scan diagnose node sweep layouts verify compare history report convert install-osu install-docs";
    for name in benchmarks.chain(commands.split(' ')) {
        let help = shell(&format!("linkgauge {name} --help")).healthy().stdout;
        assert!(help.lines().last().unwrap().contains(&format!("linkgauge {name}")), "{help}");
    }
}

#[test]
fn short_help_fits_30_lines_and_long_help_has_every_command() {
    let long =
        shell("linkgauge --help").healthy().prints(&["Which part is bad?\n  check  "]).stdout;
    let dir = Workdir::new();
    let pages = dir.run("linkgauge install-docs . >/dev/null; ls share/man/man1").healthy().stdout;
    let benchmarks = shell("linkgauge list").stdout;
    let names =
        pages.lines().filter_map(|page| page.strip_prefix("linkgauge-")?.strip_suffix(".1"));
    for name in names.filter(|name| !name.starts_with("help")).chain([""]) {
        let short = shell(&format!("linkgauge {name} -h")).healthy().stdout;
        assert!(
            short.lines().count() <= 30 && short.lines().all(|line| line.len() <= 100),
            "{short}"
        );
        assert!(long.contains(&format!("  {name} ")) || benchmarks.contains(name), "{name}");
    }
}

#[test]
fn help_shows_the_common_flags_first() {
    let help = shell("linkgauge bw --help").healthy().stdout;
    let top = help.split_once("Traffic:").unwrap().0;
    for flag in ["[SRC]", "--message-size", "--validation[", "--quick", "--format", "--output"] {
        assert!(top.contains(flag), "{flag}: {help}");
    }
    assert!(top.lines().count() <= 25, "{help}");
}
