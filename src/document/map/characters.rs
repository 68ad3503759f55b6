//! A scan's matrix in characters.

use super::overview::{self, Paths};
use crate::text::{Text, Tone};
use itertools::Itertools;
use record::statistics::median;
use record::units::{figure, printable};
use record::{Ends, Scan};

/// Shares that are this close to the next, and to the lowest of their run, are one rate and get one digit.
const ONE_RATE: [f64; 2] = [1.03, 1.1];
const LEAST_OF_A_DOT: f64 = 0.9;
const LARGEST_MAP: usize = 32;

/// None for a scan that is too large for a terminal, or whose pairs are all alike.
pub fn lines(scan: &Scan) -> Vec<Text> {
    let kinds = Paths::of(scan);
    let drawn = kinds.iter().filter(|_| scan.hosts.len() <= LARGEST_MAP);
    let title = |paths: Paths| if kinds.len() > 1 { paths.title() } else { "from / to" };
    drawn.flat_map(|&paths| of_paths(scan, paths, title(paths))).collect()
}

fn of_paths(scan: &Scan, paths: Paths, title: &str) -> Vec<Text> {
    let ((groups, switches), good) =
        (overview::rows(scan, LARGEST_MAP), overview::good(scan, paths));
    let (hosts, joins) = (groups.concat(), paths.joins(scan));
    let digits = digits(paths.links(scan).map(|own| f64::from(own.1.bandwidth) / good).collect());
    let tenths = |share: f64| digits[digits.partition_point(|own| own.0 < share)].1;
    let is_drawn = |ends: &Ends| scan.hosts.contains(&ends.from) && scan.hosts.contains(&ends.to);
    let (has_dead, has_slow) =
        (scan.dead_links.iter().any(is_drawn), digits.iter().any(|own| own.1 <= 9));
    if !has_dead && !has_slow {
        return Vec::new();
    }
    let symbol = |from: usize, to: usize| {
        let is_this = |ends: &Ends| [scan.ends(from, to), scan.ends(to, from)].contains(ends);
        let link = scan.judged_link(from, to).filter(|_| joins(from, to));
        match link.map(|link| tenths(f64::from(link.bandwidth) / good)) {
            _ if joins(from, to) && scan.dead_links.iter().any(is_this) => {
                (Tone::Bad, "  X".into())
            }
            None => (Tone::Plain, "   ".into()),
            Some(10..) => (Tone::Plain, "  .".into()),
            Some(tenths) => {
                (if tenths < 7 { Tone::Bad } else { Tone::Doubt }, format!("{tenths:3}"))
            }
        }
    };
    let names = Vec::from_iter(hosts.iter().map(|&host| printable(&scan.hosts[host])));
    let width = names.iter().map(|name| name.chars().count()).fold(title.len(), usize::max);
    let places = names.len().to_string().len();
    let numbers: String = (1..=scan.hosts.len()).map(|number| format!("{number:3}")).collect();
    let mut lines = vec![Text::plain(format!("{:places$}  {title:width$}  {numbers}", ""))];
    for ((name, &from), number) in names.iter().zip(&hosts).zip(1..) {
        let mut line = Text::plain(format!("{number:places$}  {name:width$}  "));
        line.0.extend(hosts.iter().map(|&to| symbol(from, to)));
        let switch = switches.iter().find(|(_, rows)| rows.start + 1 == number);
        line.0.extend(switch.map(|own| (Tone::Plain, format!("  {}", own.0))));
        while line.0.pop_if(|own| own.1.trim().is_empty()).is_some() {}
        lines.push(line);
    }
    let keys = [
        Some(format!("A dot is a pair near {} MB/s.", figure(good))),
        has_slow.then(|| "A digit counts tenths of that.".into()),
        has_dead.then(|| "X is a dead pair.".into()),
        scan.coverage.is_some_and(|own| own < 1.0).then(|| "A blank was not measured.".into()),
    ];
    lines.extend([keys.into_iter().flatten().join(" "), String::new()].map(Text::plain));
    lines
}

/// For each run of like shares, its highest and its tenths. From 90% up they are ten or more.
fn digits(mut shares: Vec<f64>) -> Vec<(f64, u8)> {
    shares.sort_by(f64::total_cmp);
    let mut runs = Vec::<Vec<f64>>::new();
    for share in shares {
        match runs.last_mut().filter(|own| {
            share <= ONE_RATE[0] * own[own.len() - 1]
                && share <= ONE_RATE[1] * own[0]
                && (share < LEAST_OF_A_DOT) == (own[0] < LEAST_OF_A_DOT)
        }) {
            Some(run) => run.push(share),
            None => runs.push(vec![share]),
        }
    }
    let tenths =
        |middle: f64| if middle >= LEAST_OF_A_DOT { 10 } else { (10.0 * middle).round() as u8 };
    runs.iter().map(|own| (own[own.len() - 1], tenths(median(own)))).collect()
}

#[cfg(test)]
mod tests {
    use record::{Link, Scan};

    #[test]
    fn pairs_between_and_inside_hosts_each_get_a_map_only_if_one_of_them_is_slow() {
        let maps = |slow: &[(usize, usize)]| {
            let mut scan = Scan::new(["a/0", "a/1", "b/2", "b/3"].map(String::from).into(), 8);
            for (from, to) in itertools::iproduct!(0..4, 0..4).filter(|own| own.0 != own.1) {
                let usual = if from / 2 == to / 2 { 1000.0 } else { 10.0 };
                let bandwidth = if slow.contains(&(from, to)) { usual / 2.0 } else { usual };
                scan.links[from].push(Link { receiver: to as u32, bandwidth, latency: 1.0 });
            }
            let lines = super::lines(&scan);
            ["between hosts", "inside hosts"]
                .map(|title| lines.iter().flat_map(|own| &own.0).any(|own| own.1.contains(title)))
        };
        assert_eq!(maps(&[]), [false, false]);
        assert_eq!(maps(&[(0, 2)]), [true, false]);
        assert_eq!(maps(&[(0, 1)]), [false, true]);
    }

    #[test]
    fn one_rate_gets_one_digit_where_it_lies_between_two() {
        let digits = super::digits(vec![0.249, 0.251, 0.252, 0.499, 0.501, 0.99, 1.0]);
        assert_eq!(digits, [(0.252, 3), (0.501, 5), (1.0, 10)]);
        let stairs = super::digits(vec![0.85, 0.875, 0.899, 0.925, 0.95, 0.975, 1.0]);
        assert_eq!(stairs, [(0.899, 9), (1.0, 10)]);
    }
}
