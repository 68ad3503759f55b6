//! Words that were written for a terminal, as a page sets them.

use itertools::Itertools;
use maud::{Markup, html};
use record::units::printable;

/// What stands between backticks is to be typed.
pub fn words(text: &str) -> Markup {
    let text = printable(text);
    let pieces = text.split('`').collect_vec();
    let pieces = if pieces.len() % 2 == 1 { pieces } else { vec![&*text] };
    html! {
        @for (index, piece) in pieces.into_iter().enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (with_micro_sign(piece)) }
        }
    }
}

pub fn with_micro_sign(text: &str) -> String {
    let is_unit = |word: &str| word.trim_end_matches([',', '.', ';', ':', ')']) == "us";
    let spelt = |word: &str| if is_unit(word) { word.replace('u', "µ") } else { word.into() };
    text.split(' ').map(spelt).join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn commands_and_units_are_set_and_names_are_left_alone() {
        for (text, set) in [
            ("2 us; run `bw <us us`", "2 µs; run <code>bw &lt;us us</code>"),
            ("us-1, us.site, bus and a`b", "us-1, us.site, bus and a`b"),
        ] {
            assert_eq!(super::words(text).into_string(), set);
        }
    }
}
