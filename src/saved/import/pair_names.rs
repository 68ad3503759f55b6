//! The two hosts of a log whose tool does not print them: from a line above its tables, or from its name.

use itertools::Itertools;
use record::files::text;
use record::{Placement, Record, host_list};
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// Longer lines are another program's data.
const LONGEST_LINE: usize = 2000;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a constant")
}

/// A launcher's list of hosts, or one that a script has printed.
static LIST: LazyLock<Regex> = LazyLock::new(|| {
    let flag =
        r"\b(?:mpirun|mpiexec)\b.*?\s(?:-H|--?hosts?)[= ]|\bsrun\b.*?\s(?:-w|--nodelist)[= ]?";
    let label = r"^[#\s]*(?i:hosts|nodes|pair|(?:slurm_(?:job_)?)?nodelist)\s*[:=]";
    pattern(&format!(
        r#"(?:{flag})\s*['"]?([^\s'"]+)|{label}\s*([^\s,]+(?:,\S+)*(?:,? +[\w.-]+$)?)"#
    ))
});
/// One of our own, or of Intel MPI's.
static RANK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^# Rank (\d+): ([^\s,]+)|MPI startup\(\): +(\d+) +\d+ +(\S+) +\{"));
static CUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(hosts?|nodes?|pair|between|server|testing|ssh)\b|->"));
static NO_CUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)error|warn|fail|abort|signal|exited|\bPid\b"));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z][A-Za-z0-9-]*[A-Za-z0-9]"));
static DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]+"));

pub struct Section<'a> {
    /// The count of lines before it.
    pub lines_before: usize,
    pub text: &'a str,
    pub hosts: Vec<String>,
}

/// A new one begins wherever a line names hosts.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let (mut starts, mut offset) = (vec![(0, 0, Vec::new())], 0);
    for (number, (line, _)) in text::lines(text).enumerate() {
        let words = Some(text::trimmed(line))
            .filter(|own| own.len() <= LONGEST_LINE && own.contains(char::is_alphabetic));
        if let Some(found) = words.and_then(|own| RANK.captures(own)) {
            let (_, [rank, host]) = found.extract();
            starts.extend((rank == "0").then(|| (offset, number, Vec::new())));
            starts.last_mut().expect("there is a first").2.push(host.to_owned());
        } else if let Some(hosts) = words.and_then(in_line) {
            starts.push((offset, number, hosts));
        }
        offset += line.len();
    }
    let ends = starts.iter().skip(1).map(|own| own.0).chain([text.len()]).collect_vec();
    let section = |((start, lines_before, hosts), end)| Section {
        lines_before,
        text: &text[start..end],
        hosts,
    };
    starts.into_iter().zip(ends).map(section).collect()
}

/// Empty where it has a list that cannot be read, as with a shell's variable.
fn in_line(line: &str) -> Option<Vec<String>> {
    let list = LIST.captures(line).map(|own| own.extract::<1>().1[0]);
    if let Some(list) = list.filter(|own| own.parse::<u32>().is_err()) {
        let names = host_list::expand(list).unwrap_or_default();
        let names = names.iter().map(|own| own.split(':').next().unwrap_or(own).to_owned());
        return Some(names.filter(|own| !own.contains(['$', '%', '(', '`'])).collect());
    }
    let names = (CUE.is_match(line) && !NO_CUE.is_match(line))
        .then(|| alike(NAME.find_iter(line).map(|own| own.as_str())))?;
    (names.len() > 1).then_some(names)
}

/// The longest names that differ only in their numbers.
fn alike<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let numbered = names.filter(|own| DIGITS.is_match(own)).unique();
    let shapes = numbered.into_group_map_by(|own| DIGITS.replace_all(own, "0"));
    let best = shapes
        .into_iter()
        .filter(|own| own.1.len() > 1)
        .max_by_key(|own| (own.0.len(), own.0.clone()));
    best.map_or(Vec::new(), |own| own.1.into_iter().map(Into::into).collect())
}

/// As in `bw_n01_n02.log`, `gpu-1-gpu-2.out` or `n01_to_n02/bw.log`.
pub fn in_path(path: &Path) -> Vec<String> {
    let in_name = |name: &std::ffi::OsStr| {
        let name = name.to_string_lossy();
        // A dash may lie inside a host's name or between two, so every run of a word's pieces is tried.
        let runs = NAME.find_iter(&name).flat_map(|word| {
            let pieces = word.as_str().split('-').collect_vec();
            (0..=pieces.len())
                .tuple_combinations()
                .map(move |(from, to)| pieces[from..to].join("-"))
        });
        let runs = runs.filter(|own| own.starts_with(char::is_alphabetic)).collect_vec();
        let shapes = runs.iter().map(|own| (DIGITS.replace_all(own, "0"), &**own)).into_group_map();
        let are_two = |own: &[&str]| matches!(own, [a, b] if a != b && name.split_once(a).is_some_and(|own| own.1.contains(b)));
        let best = shapes
            .into_iter()
            .filter(|own| are_two(&own.1))
            .max_by_key(|own| (own.0.len(), own.0.clone()))?;
        Some(best.1.into_iter().map(str::to_owned).collect())
    };
    path.iter().rev().take(2).find_map(in_name).unwrap_or_default()
}

/// Unless its tool has named them.
pub fn place(record: &mut Record, hosts: &[String]) {
    let ranks = hosts.iter().enumerate().map(|(rank, host)| Placement {
        rank,
        host: host.clone(),
        ..Default::default()
    });
    let of_runs = record.runs.iter_mut().filter_map(|run| run.environment.as_deref_mut());
    for job in of_runs.chain([&mut record.environment]).filter(|own| own.ranks.is_empty()) {
        job.ranks = ranks.clone().collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_name_their_hosts_as_scripts_print_them() {
        for (line, hosts) in [
            ("+ mpirun -np 2 -H alpha:1,beta:1 ./osu_bw", Some("alpha beta")),
            ("mpiexec -n 2 -hosts a.site,b.site osu_bw -m 8", Some("a.site b.site")),
            ("$ srun -N2 -w 'n[09-10]' osu_bw", Some("n09 n10")),
            ("# Hosts: alpha beta", Some("alpha beta")),
            ("SLURM_JOB_NODELIST=n[1-3]", Some("n1 n2 n3")),
            ("Point-to-point pairwise experiments for nodes node01 node02", Some("node01 node02")),
            ("gpu-r1-07 -> gpu-r2-11", Some("gpu-r1-07 gpu-r2-11")),
            ("ssh n1 ib_write_bw -d mlx5_0 n2", Some("n1 n2")),
            ("mpirun -H $a,$b osu_bw", Some("")),
            ("Nodes: 2", None),
            ("mpirun noticed that rank 1 on node n2 exited on signal 11, as on n3", None),
            ("# Send Buffer on HOST (H) and Receive Buffer on HOST (H)", None),
        ] {
            assert_eq!(in_line(line).map(|own| own.join(" ")).as_deref(), hosts, "{line}");
        }
    }

    #[test]
    fn paths_name_two_hosts_or_none() {
        for (path, hosts) in [
            ("osu_bw_n01_n02.log", "n01 n02"),
            ("bw-h10-h9.out", "h10 h9"),
            ("gpu-1-gpu-2.log", "gpu-1 gpu-2"),
            ("r1-n2_to_r3-n4_osu_bw.log_123", "r1-n2 r3-n4"),
            ("r1-n2-r1-n3.log", "r1-n2 r1-n3"),
            ("n1,n2/bw.log", "n1 n2"),
            ("slurm-123.out", ""),
            ("n1_n2_n3.log", ""),
            ("n1-n2-n3.log", ""),
            ("n1-n2-n3-n4.log", ""),
            ("mlx5_0_mlx5_1.log", ""),
            ("2024-03-09.log", ""),
        ] {
            assert_eq!(in_path(path.as_ref()).join(" "), hosts, "{path}");
        }
    }
}
