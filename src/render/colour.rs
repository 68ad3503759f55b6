//! Colour for a terminal. It only repeats what the words say.

use regex::{Captures, Regex};
use std::sync::LazyLock;

const RED: &str = "1;31";
const YELLOW: &str = "33";
const GREEN: &str = "32";

/// Each pattern's group gets the colour. The first pattern that fits a line is the only one for it.
const RULES: [(&str, &str); 8] = [
    (r"^Verdict(?: over all rails)?: ((?:doubtful|inconclusive|unfinished)\b.*)$", YELLOW),
    (
        r"^Verdict(?: over all rails)?: ((?:pass|healthy|unchanged|improvement|all \d+ cases passed)\b.*)$",
        GREEN,
    ),
    (r"^Verdict(?: over all rails)?: (.+)$", RED),
    (r"^# (warning\[[a-z-]+\]):", YELLOW),
    (r"(?:: |  )(regression \(.* overall\)|SLOWER)$", RED),
    (r"(?:: |  )(inconclusive \(.* overall\)|unclear|slower\?)$", YELLOW),
    (r"(?:: |  )(improvement \(.* overall\)|faster)$", GREEN),
    (r"^(Slow [a-z ]+|Weak uplinks|Dead pair|Wrong data|Pass mark):", RED),
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a constant")
}

static PATTERNS: LazyLock<[Regex; RULES.len()]> =
    LazyLock::new(|| RULES.map(|rule| pattern(rule.0)));
/// A row of a scan's map has its number and host, and then three characters for each peer.
static MAP_ROW: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ *\d+  \S+(?: rank \d+)?((?: {2,}[X\d]\b| {2,}\.)+)"));
static SLOW_CELL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[X\d]"));

fn painted(text: &str, colour: &str) -> String {
    format!("\x1b[{colour}m{text}\x1b[0m")
}

/// The text of a summary, a comparison or a history, with its colours.
pub fn added_to(text: &str) -> String {
    let has_map = text.contains(super::scan::MAP_LEGEND);
    text.lines().map(|line| line_in_colour(line, has_map).unwrap_or(line.into()) + "\n").collect()
}

fn line_in_colour(line: &str, has_map: bool) -> Option<String> {
    let by_rule = |(pattern, (_, colour)): (&Regex, (_, &str))| {
        let part = pattern.captures(line)?.get(1)?;
        Some((part.range(), painted(part.as_str(), colour)))
    };
    let of_map = || {
        let cells = MAP_ROW.captures(line).filter(|_| has_map)?.get(1)?;
        let cell = |found: &Captures| {
            painted(&found[0], if ("7"..="8").contains(&&found[0]) { YELLOW } else { RED })
        };
        Some((cells.range(), SLOW_CELL.replace_all(cells.as_str(), cell).into()))
    };
    let (range, part) = PATTERNS.iter().zip(RULES).find_map(by_rule).or_else(of_map)?;
    Some(format!("{}{part}{}", &line[..range.start], &line[range.end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str) -> String {
        let names = [(RED, "<red>"), (YELLOW, "<yellow>"), (GREEN, "<green>"), ("0", "</>")];
        names
            .iter()
            .fold(added_to(text), |text, (code, name)| text.replace(&format!("\x1b[{code}m"), name))
    }

    #[test]
    fn only_a_pass_is_green() {
        for (verdict, colour) in [
            ("pass", "green"),
            ("all 20 cases passed (seed 1)", "green"),
            ("doubtful: h1 is busy; see the warnings", "yellow"),
            ("inconclusive", "yellow"),
            ("1 bad host, 1 missed pass mark", "red"),
            ("FAIL: drops at healthy", "red"),
        ] {
            assert_eq!(
                marked(&format!("Verdict: {verdict}")),
                format!("Verdict: <{colour}>{verdict}</>\n")
            );
        }
    }

    #[test]
    fn the_maps_cells_are_coloured_and_its_names_are_not() {
        let text = format!("2  h2    .     8  2  X  leaf1\n{}", crate::render::scan::MAP_LEGEND);
        assert!(
            marked(&text).starts_with("2  h2    .     <yellow>8</>  <red>2</>  <red>X</>  leaf1\n"),
            "{}",
            marked(&text)
        );
    }
}
