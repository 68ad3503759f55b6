//! Host names in Slurm's bracket form.

use itertools::Itertools;

/// `n01 n02 n03 n07 login` becomes `login,n[01-03,07]`. Slurm knows nodes without their domain.
pub fn compress<'a>(hosts: impl Iterator<Item = &'a str>) -> String {
    let split = |host: &'a str| {
        let host = host.split('.').next().unwrap_or(host);
        let (stem, digits) =
            host.split_at(host.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        digits.parse::<u64>().map_or((host, None), |number| (stem, Some((digits.len(), number))))
    };
    let names = hosts.map(split).sorted().dedup().collect_vec();
    let group = |names: &[(&str, Option<(usize, u64)>)]| {
        let numbers = names.iter().filter_map(|name| name.1).collect_vec();
        let written = |&(width, number): &(usize, u64)| format!("{number:0width$}");
        let range = |run: &[(usize, u64)]| {
            [&run[0], &run[run.len() - 1]].map(written).iter().dedup().join("-")
        };
        let ranges = numbers.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1).map(range).join(",");
        if numbers.len() > 1 {
            format!("{}[{ranges}]", names[0].0)
        } else {
            format!("{}{ranges}", names[0].0)
        }
    };
    names.chunk_by(|a, b| a.0 == b.0 && a.1.is_some()).map(group).join(",")
}

#[cfg(test)]
mod tests {
    #[test]
    fn runs_become_ranges_and_padding_stays() {
        let hosts = "n07 n02.site.org n01 n03 login n03 gpu9 gpu10 r1c2 n";
        assert_eq!(super::compress(hosts.split(' ')), "gpu[9,10],login,n,n[01-03,07],r1c2");
    }
}
