//! Host names in Slurm's bracket form.

use itertools::Itertools;

/// More than any cluster has.
pub const MOST_NAMES: usize = 1 << 20;

/// `n01 n02 n03 n07 login` becomes `login,n[01-03,07]`. Slurm knows nodes without their domain.
pub fn compress<'a>(hosts: impl Iterator<Item = &'a str>) -> String {
    compress_as_they_are(hosts.map(without_domain))
}

/// For switches, in whose names a dot begins no domain.
pub fn compress_as_they_are<'a>(hosts: impl Iterator<Item = &'a str>) -> String {
    let split = |host: &'a str| {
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
        // A range pads its numbers as its first is, so 9 and 10 can share one.
        let follows = |a: &(usize, u64), b: &(usize, u64)| {
            written(&(a.0, a.1.saturating_add(1))) == written(b)
        };
        let ranges = numbers.chunk_by(follows).map(range).join(",");
        if numbers.len() > 1 {
            format!("{}[{ranges}]", names[0].0)
        } else {
            format!("{}{ranges}", names[0].0)
        }
    };
    names.chunk_by(|a, b| a.0 == b.0 && a.1.is_some()).map(group).join(",")
}

/// An address is no name with a domain, also after the mark of a namesake.
pub fn without_domain(host: &str) -> &str {
    let ends_in_number = host.rsplit('.').next().is_some_and(|end| end.parse::<u8>().is_ok());
    if ends_in_number { host } else { host.split('.').next().unwrap_or(host) }
}

pub fn is_same_host(a: &str, b: &str) -> bool {
    without_domain(a).eq_ignore_ascii_case(without_domain(b))
}

/// The names in a list such as `login,r[1-2]n[01-03,07]`, or what is wrong with it.
pub fn expand(list: &str) -> Result<Vec<String>, String> {
    let (mut names, mut rest) = (Vec::new(), list);
    let mut stems = vec![String::new()];
    loop {
        let end = rest.find(|c: char| "[],".contains(c) || c.is_whitespace());
        let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
        stems.iter_mut().for_each(|stem| stem.push_str(text));
        let mut after = after.chars();
        match after.next() {
            Some('[') => {
                let (ranges, after) = after.as_str().split_once(']').ok_or("a [ is not closed")?;
                let numbers = numbers(ranges, (MOST_NAMES - names.len()) / stems.len())?;
                let joined = stems.iter().cartesian_product(&numbers);
                stems = joined.map(|(stem, number)| format!("{stem}{number}")).collect();
                rest = after;
            }
            Some(']') => return Err("a ] closes nothing".into()),
            separator => {
                let finished = std::mem::replace(&mut stems, vec![String::new()]);
                names.extend(finished.into_iter().filter(|name| !name.is_empty()));
                names.truncate(MOST_NAMES);
                if separator.is_none() {
                    return Ok(names);
                }
                rest = after.as_str();
            }
        }
    }
}

fn numbers(ranges: &str, most: usize) -> Result<Vec<String>, String> {
    let mut numbers = Vec::new();
    for range in ranges.split(',').map(str::trim) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (width, ends) =
            (first.trim().len(), [first, last].map(|end| end.trim().parse::<u64>()));
        let (first, last) = match ends {
            [Ok(first), Ok(last)] if first <= last && width <= 20 => (first, last),
            _ => return Err(format!("[{range}] is no rising range of numbers")),
        };
        if last - first >= (most - numbers.len()) as u64 {
            return Err(format!("it has more than {MOST_NAMES} names"));
        }
        numbers.extend((first..=last).map(|number| format!("{number:0width$}")));
    }
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_become_ranges_and_padding_stays() {
        let hosts = "n07 n02.site.org n01 n03 login n03 gpu9 gpu10 r1c2 n";
        assert_eq!(compress(hosts.split(' ')), "gpu[9-10],login,n,n[01-03,07],r1c2");
        assert_eq!(compress(["10.0.0.1", "10.0.0.2"].into_iter()), "10.0.0.[1-2]");
    }

    #[test]
    fn ranges_expand_with_their_padding_and_in_several_places() {
        let names = expand("login, r[1-2]n[09-10]x,g[9-10,3]").unwrap();
        assert_eq!(names.join(" "), "login r1n09x r1n10x r2n09x r2n10x g9 g10 g3");
    }

    #[test]
    fn a_broken_or_huge_list_is_refused() {
        for list in
            ["n[1-3", "n1-3]", "n[3-1]", "n[a-c]", "n[]", "n[1-99999999999]", "[1-9999][1-9999]"]
        {
            assert!(expand(list).is_err(), "{list}");
        }
    }
}
