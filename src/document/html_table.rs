//! A table for a page.

use crate::text::{Table, Tone};
use itertools::Itertools;
use maud::{Markup, html};

/// A longer cell may wrap.
const LONGEST_UNBROKEN: usize = 22;

impl Tone {
    pub(crate) fn class(self) -> Option<&'static str> {
        match self {
            Self::Good => Some("good"),
            Self::Doubt => Some("unsure"),
            Self::Bad => Some("bad"),
            Self::Plain | Self::Command => None,
        }
    }
}

pub fn table(table: &Table) -> Markup {
    // The answer comes last, and in one cell.
    let cells = |cells: &[String]| {
        let others = cells.iter().enumerate().filter(|own| !table.answer.contains(&own.0));
        let answer = table.answer.first().map(|&first| {
            (first, table.answer.iter().map(|&column| &cells[column]).join(" ").trim().to_owned())
        });
        let all = others.map(|(column, own)| (column, own.clone())).chain(answer);
        all.map(|(column, own)| (column == 0 || !table.figures.contains(&column), own))
            .collect_vec()
    };
    html! {
        div.scroll.answer[!table.answer.is_empty()] { table {
            @if !table.head.is_empty() {
                thead { tr { @for (is_left, own) in cells(&table.head) { th.left[is_left] { (own) } } } }
            }
            tbody {
                @for row in &table.rows {
                    tr class=[row.tone.class()] {
                        @for (is_left, own) in cells(&row.cells) {
                            td.left[is_left].long[is_left && own.len() > LONGEST_UNBROKEN] { (own) }
                        }
                    }
                    @for remark in &row.remarks { tr { td.left.long.quiet colspan=(row.cells.len()) { (remark) } } }
                }
            }
        } }
    }
}
