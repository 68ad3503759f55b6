//! A scan's matrix in characters.

use super::overview::{self, Paths};
use crate::text::{Text, Tone};
use record::units::{figure, printable};
use record::{Ends, Scan};

const LEGEND: &str =
    "A dot is at least 90% of that, a 2 is 20% to 29% of it, and X is a dead link.";
const LARGEST_MAP: usize = 32;

/// None for a scan that is too large for a terminal.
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
    let symbol = |from: usize, to: usize| {
        let is_this = |ends: &Ends| [scan.ends(from, to), scan.ends(to, from)].contains(ends);
        let link = scan.judged_link(from, to).filter(|_| joins(from, to));
        match link.map(|link| (10.0 * f64::from(link.bandwidth) / good) as u8) {
            _ if joins(from, to) && scan.dead_links.iter().any(is_this) => {
                (Tone::Bad, "  X".into())
            }
            None => (Tone::Plain, "   ".into()),
            Some(9..) => (Tone::Plain, "  .".into()),
            Some(tenths) => {
                (if tenths < 7 { Tone::Bad } else { Tone::Doubt }, format!("{tenths:3}"))
            }
        }
    };
    let names = Vec::from_iter(hosts.iter().map(|&host| printable(&scan.hosts[host])));
    let width = names.iter().map(|name| name.chars().count()).fold(title.len(), usize::max);
    let digits = names.len().to_string().len();
    let numbers: String = (1..=scan.hosts.len()).map(|number| format!("{number:3}")).collect();
    let mut lines = vec![Text::plain(format!("{:digits$}  {title:width$}  {numbers}", ""))];
    for ((name, &from), number) in names.iter().zip(&hosts).zip(1..) {
        let mut line = Text::plain(format!("{number:digits$}  {name:width$}  "));
        line.0.extend(hosts.iter().map(|&to| symbol(from, to)));
        let switch = switches.iter().find(|(_, rows)| rows.start + 1 == number);
        line.0.extend(switch.map(|own| (Tone::Plain, format!("  {}", own.0))));
        while line.0.pop_if(|own| own.1.trim().is_empty()).is_some() {}
        lines.push(line);
    }
    lines.extend(
        [format!("A good link has {} MB/s. {LEGEND}", figure(good)), String::new()]
            .map(Text::plain),
    );
    lines
}
