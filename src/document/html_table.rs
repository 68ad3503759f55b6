//! A table for a page.

use crate::html_words::words;
use crate::text::{Table, Tone};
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
    let is_left = |column| column == 0 || !table.figures.contains(&column);
    html! {
        div.table { table {
            @if !table.head.is_empty() {
                thead { tr { @for (column, own) in table.head.iter().enumerate() { th.left[is_left(column)] { (words(own)) } } } }
            }
            tbody {
                @for row in &table.rows {
                    tr class=[row.tone.class()] {
                        @for (column, own) in row.cells.iter().enumerate() {
                            td.left[is_left(column)].long[is_left(column) && own.len() > LONGEST_UNBROKEN].answer[table.answer.contains(&column)] { (words(own)) }
                        }
                    }
                    @for remark in &row.remarks { tr { td.left.long.quiet colspan=(row.cells.len()) { (words(remark)) } } }
                }
            }
        } }
    }
}
