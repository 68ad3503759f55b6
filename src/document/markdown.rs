//! A document for a pull request or a ticket, with its verdict first.

use crate::model::{Block, Document};
use crate::terminal::PLAIN;
use crate::text::Table;
use itertools::Itertools;
use record::units::printable;

pub fn document(document: &Document) -> String {
    let heading = document.verdict.as_ref().map(|own| format!("{}: {}", own.label, own.words));
    format!(
        "## {}\n\n{}",
        escape(heading.as_ref().unwrap_or(&document.title)),
        blocks(&document.blocks)
    )
}

fn blocks(all: &[Block]) -> String {
    let paragraph = |text: &dyn ToString| escape(&text.to_string()) + "\n\n";
    let block = |block: &Block| match block {
        Block::Sentence(text) => paragraph(text),
        Block::Findings(all) => all.iter().map(|own| paragraph(own)).collect(),
        Block::Table(own) => table(own),
        Block::Part(part) if part.blocks.is_empty() => paragraph(&part.heading),
        Block::Part(part) => format!("### {}{}", paragraph(&part.heading), blocks(&part.blocks)),
        Block::Commands(_) | Block::Map(_) => {
            PLAIN
                .blocks(std::slice::from_ref(block))
                .lines()
                .map(|own| format!("    {own}\n"))
                .join("")
                + "\n"
        }
        Block::Gap | Block::Chart(_) | Block::Extra(..) => String::new(),
    };
    all.iter().map(block).collect()
}

fn table(table: &Table) -> String {
    let count = table.rows.iter().map(|row| row.cells.len()).fold(table.head.len(), usize::max);
    let line = |cells: &[String]| {
        format!(
            "| {} |\n",
            cells.iter().map(|own| escape(own)).pad_using(count, |_| "".into()).join(" | ")
        )
    };
    let rule = (0..count)
        .map(|column| if table.figures.contains(&column) { "--:" } else { "---" })
        .join("|");
    let remarks =
        |row: &crate::text::Row| row.remarks.iter().map(|own| line(&[own.to_string()])).join("");
    let rows = table.rows.iter().map(|row| line(&row.cells) + &remarks(row)).join("");
    format!("{}|{rule}|\n{rows}\n", line(&table.head))
}

fn escape(text: &str) -> String {
    let escape = |c| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        c if "\\`*_[]|#!~$@".contains(c) => format!("\\{c}"),
        c => String::from(c),
    };
    printable(text).chars().map(escape).collect()
}
