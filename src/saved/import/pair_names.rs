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
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z][\w.-]*\w"));
static PIECES: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z][A-Za-z0-9-]*[A-Za-z0-9]"));
static DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]+"));
static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\[,]([0-9]+)-([0-9]+)"));
static NIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:UCX_NET_DEVICES|NCCL_IB_HCA|btl_tcp_if_include|FI_VERBS_DEVICE_NAME)[= ]+['"]?([\w:,.]+)"#,
    )
});
static NIC_IN_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"mlx[45]_[0-9]+"));

#[derive(Default)]
pub struct Section<'a> {
    /// The count of lines before it.
    pub lines_before: usize,
    pub text: &'a str,
    pub hosts: Vec<String>,
    /// The last that was chosen before its first table.
    nic: Option<&'a str>,
    has_table: bool,
}

impl<'a> Section<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    /// Unless its tool has said that itself.
    pub fn place(&self, record: &mut Record, path: &Path) {
        let name = path.to_string_lossy();
        let nic =
            self.nic.or(NIC_IN_PATH.find_iter(&name).exactly_one().ok().map(|own| own.as_str()));
        let rank = |(rank, host): (usize, &String)| Placement {
            rank,
            host: host.clone(),
            ..Default::default()
        };
        let of_runs = record.runs.iter_mut().filter_map(|run| run.environment.as_deref_mut());
        for job in of_runs.chain([&mut record.environment]).filter(|own| own.ranks.is_empty()) {
            job.ranks = self.hosts.iter().enumerate().map(rank).collect();
            if let Some(nic) = nic {
                job.labels.entry("device".into()).or_insert(nic.into());
            }
        }
    }
}

/// A new one begins wherever a line names hosts. Where the signs disagree, it has none.
pub fn sections<'a>(text: &'a str, path: &Path) -> Vec<Section<'a>> {
    let mut all = split(text);
    // Then each name stands below its table.
    if all[0].has_table && all.len() > 1 && !all[all.len() - 1].has_table {
        all.iter_mut().for_each(|own| own.hosts.clear());
    }
    let named = in_path(path);
    let lists = all.iter().filter(|own| own.has_table && own.hosts.len() == 2);
    let is_named = |host: &String| named.iter().any(|own| host_list::is_same_host(own, host));
    if !named.is_empty() && lists.clone().map(|own| &own.hosts).all_equal() {
        let agrees = lists.flat_map(|own| &own.hosts).all(is_named);
        for own in all.iter_mut().filter(|own| !agrees || own.hosts.len() != 2) {
            own.hosts = if agrees { named.clone() } else { Vec::new() };
        }
    }
    all
}

fn split(text: &str) -> Vec<Section<'_>> {
    let (mut all, mut starts, mut offset) = (vec![Section::default()], vec![0], 0);
    let (mut nic, mut last_label) = (None, None);
    for (lines_before, (whole, _)) in text::lines(text).enumerate() {
        let start = offset;
        offset += whole.len();
        let line = text::trimmed(whole);
        if line.len() > LONGEST_LINE || !line.contains(char::is_alphabetic) {
            continue;
        }
        nic = NIC.captures(line).map(|own| own.extract::<1>().1[0]).or(nic);
        let (rank, label) = (
            RANK.captures(line).map(|own| own.extract::<2>().1),
            WORD.find(line).map(|own| own.as_str()),
        );
        let hosts = match rank {
            Some([rank, _]) => (rank == "0").then(Vec::new),
            // A line like the last that named a pair is for another one, whether or not it can be read.
            None => in_line(line).or((label == last_label && CUE.is_match(line)).then(Vec::new)),
        };
        if let Some(hosts) = hosts {
            last_label = label;
            all.push(Section { lines_before, hosts, ..Section::default() });
            starts.push(start);
        }
        let own = all.last_mut().expect("there is a first");
        own.hosts.extend(rank.map(|[_, host]| host.to_owned()));
        if !own.has_table && ["# Size", "#bytes", "algbw"].iter().any(|mark| line.contains(mark)) {
            (own.has_table, own.nic) = (true, nic);
        }
    }
    starts.push(text.len());
    all.iter_mut()
        .zip(starts.windows(2))
        .for_each(|(own, ends)| own.text = &text[ends[0]..ends[1]]);
    all
}

/// Empty where it has hosts that cannot be read, as with a shell's variable, or too many.
fn in_line(line: &str) -> Option<Vec<String>> {
    let list = LIST.captures(line).map(|own| own.extract::<1>().1[0]);
    if let Some(list) = list.filter(|own| own.parse::<u32>().is_err()) {
        let is_long = |own: regex::Captures| {
            own[2].parse::<f64>().ok() > own[1].parse::<f64>().ok().map(|own| own + 1.0)
        };
        let names = (!RANGE.captures_iter(list).any(is_long))
            .then(|| host_list::expand(list).ok())
            .flatten();
        let names =
            names.iter().flatten().map(|own| own.split(':').next().unwrap_or(own).to_owned());
        return Some(names.filter(|own| !own.contains(['$', '%', '(', '`'])).collect());
    }
    if !CUE.is_match(line) || NO_CUE.is_match(line) {
        return None;
    }
    // No host's name has an underscore, and a device's may.
    let shapes = alike(
        WORD.find_iter(line).map(|own| own.as_str()).filter(|own| !own.contains('_')).unique(),
    );
    (!shapes.is_empty()).then(|| only(shapes))
}

/// The sets of names that differ only in their numbers.
fn alike<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Vec<&'a str>> {
    let shapes = names.into_group_map_by(|own| DIGITS.replace_all(own, "0"));
    shapes.into_values().filter(|own| !own.iter().all_equal()).collect()
}

/// With two such sets, either may be of GPUs or runs, and not of hosts.
fn only(sets: Vec<Vec<&str>>) -> Vec<String> {
    let longest = sets.iter().max_by_key(|own| own[0].len()).cloned().unwrap_or_default();
    let is_part = |name: &&str| longest.iter().any(|own| own.contains(name));
    let is_only = sets.iter().flatten().all(is_part);
    longest.iter().filter(|_| is_only).map(|&own| own.to_owned()).collect()
}

/// As in `bw_n01_n02.log`, `gpu-1-gpu-2.out` or `n01_to_n02/bw.log`.
pub fn in_path(path: &Path) -> Vec<String> {
    let names = path.iter().rev().take(2).map(|own| own.to_string_lossy()).collect_vec();
    let sets = names.iter().flat_map(|name| {
        // A dash may lie inside a host's name or between two, so every run of a word's pieces is tried.
        let runs = PIECES.find_iter(name).flat_map(|word| {
            let cuts = word.as_str().match_indices('-').map(move |own| word.start() + own.0 + 1);
            let cuts = [word.start()].into_iter().chain(cuts).chain([word.end() + 1]).collect_vec();
            cuts.into_iter().tuple_combinations().map(|(from, to)| &name[from..to - 1])
        });
        let are_two = |own: &Vec<&str>| matches!(own[..], [a, b] if name.split_once(a).is_some_and(|own| own.1.contains(b)));
        alike(runs.filter(|own| own.starts_with(char::is_alphabetic))).into_iter().filter(are_two)
    });
    only(sets.collect())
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
            ("SLURM_JOB_NODELIST=n[1-3]", Some("")),
            ("Point-to-point pairwise experiments for nodes node01 node02", Some("node01 node02")),
            ("gpu-r1-07 -> gpu-r2-11", Some("gpu-r1-07 gpu-r2-11")),
            ("ssh n1 ib_write_bw -d mlx5_0 n2", Some("n1 n2")),
            ("mpirun -H $a,$b osu_bw", Some("")),
            ("Testing n4.rack1.site -> n5.rack2.site", Some("n4.rack1.site n5.rack2.site")),
            ("Testing n4 n5 on numa0 numa1", Some("")),
            ("Nodes: 2", None),
            ("mpirun noticed that rank 1 on node n2 exited on signal 11, as on n3", None),
            ("# Send Buffer on HOST (H) and Receive Buffer on HOST (H)", None),
        ] {
            assert_eq!(in_line(line).map(|own| own.join(" ")).as_deref(), hosts, "{line}");
        }
    }

    #[test]
    fn a_table_gets_no_hosts_where_the_signs_disagree() {
        for (path, text, hosts) in [
            ("n1_n2.log", "NODELIST=n[1-7]\n# Size\n", "n1 n2"),
            ("n1_n2.log", "Testing n2 n1\n# Size\n", "n2 n1"),
            ("n1_n2.log", "Testing numa0 numa1\n# Size\n", ""),
            ("all.log", "Testing n1 -> n2\n# Size\nTesting n4 -> gpu5\n# Size\n", "n1 n2,"),
            ("all.log", "# Size\nPair: a b\n# Size\nPair: c d\n", ","),
        ] {
            let tables = sections(text, path.as_ref()).into_iter().filter(|own| own.has_table);
            assert_eq!(tables.map(|own| own.hosts.join(" ")).join(","), hosts, "{text}");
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
            ("n4_n5/bw_gpu0_gpu1.log", ""),
            ("cn4_mlx0_cn5_mlx1.log", ""),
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
