//! Documents as a page that needs nothing but a browser.

use crate::drawing::{self, Drawing};
use crate::html_table::table;
use crate::html_words::words;
use crate::map;
use crate::model::{Block, Document};
use crate::text::{Text, Tone};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use record::Finding;

/// A part with more rows is folded.
const MOST_ROWS_IN_VIEW: usize = 40;
const STYLE: &str = concat!(include_str!("assets/page.css"), include_str!("assets/print.css"));
const SCRIPT: &str = concat!(
    include_str!("assets/page.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/maps.js")
);

pub fn page(title: &str, summary: &str, main: Markup, footer: &str) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style #drawing-style { (PreEscaped(drawing::STYLE)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { (title) } p.quiet { (summary) } }
                main { (main) }
                footer.quiet { "Made by linkgauge " (env!("CARGO_PKG_VERSION")) ". MB is 10⁶ bytes. " (footer) }
                div #tip role="status" hidden {}
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

/// `source` names the file that it comes from. A page leads with the verdict and with what is marked,
/// and ends with the sound rails.
pub fn section(document: &Document, source: &str) -> Markup {
    let is_marked =
        |block: &Block| matches!(block, Block::Sentence(own) if own.tone() != Tone::Plain);
    html! {
        section {
            h2 { (document.title) @if let Some(own) = &document.verdict { ": " (verdict(&own.words)) } }
            @if !source.is_empty() { p.quiet { (source) } }
            @for own in document.blocks.iter().sorted_by_key(|own| (!is_marked(own), is_sound_rail(own))) { (block(own, source)) }
        }
    }
}

/// What follows a semicolon is the next step, which is too long for a heading.
fn verdict(own: &Text) -> Markup {
    match own.to_string().split_once("; ") {
        Some((what, step)) => {
            html! { (text(&Text::new(own.tone(), format!("{what};")))) " " small { (words(step)) } }
        }
        None => text(own),
    }
}

fn is_sound_rail(block: &Block) -> bool {
    let is_sound = |own: &Block| matches!(own, Block::Map(scan) if scan.is_healthy());
    matches!(block, Block::Extra(_, blocks) if blocks.iter().any(is_sound))
}

fn block(own: &Block, source: &str) -> Markup {
    let all = |blocks: &[Block]| html! { @for own in blocks { (block(own, source)) } };
    let is_short = |blocks: &[Block]| {
        !blocks
            .iter()
            .any(|own| matches!(own, Block::Table(own) if own.rows.len() > MOST_ROWS_IN_VIEW))
    };
    html! {
        @match own {
            Block::Sentence(own) => (sentence(own)),
            Block::Findings(all) => @for own in *all { (finding(own, None)) },
            Block::Table(own) => (table(own)),
            Block::Commands(lines) => pre { (lines) },
            Block::Map(scan) => (map::page::html(source, scan)),
            Block::Chart(chart) => { h3 { (chart.title) } (chart.html()) },
            Block::Part(part) if part.blocks.is_empty() => (sentence(&part.heading)),
            Block::Part(part) => details.printed open[part.heading.tone() != Tone::Good && is_short(&part.blocks)] {
                summary.part { (text(&part.heading)) } (all(&part.blocks))
            },
            Block::Extra(heading, blocks) => details.printed open[is_short(blocks) && !is_sound_rail(own)] { summary { (heading) } (all(blocks)) },
            Block::Gap => {},
        }
    }
}

pub fn finding(own: &Finding, source: Option<&str>) -> Markup {
    html! {
        p.finding.(own.level.word()) {
            strong { (own.code) } " " (words(&own.message))
            @if let Some(source) = source { " " span.quiet { "(" (source) ")" } }
        }
    }
}

fn sentence(own: &Text) -> Markup {
    html! {
        @match own.tone() {
            Tone::Bad => p.finding.fault { (text(own)) },
            Tone::Doubt => p.finding.warning { (text(own)) },
            _ => p { (text(own)) },
        }
    }
}

fn text(all: &Text) -> Markup {
    html! {
        @for (tone, own) in &all.0 {
            @if *tone == Tone::Command { code { (own) } } @else { span class=[tone.class()] { (words(own)) } }
        }
    }
}

/// Their charts and maps, for a file of their own.
pub fn drawings(blocks: &[Block], source: &str) -> Vec<Drawing> {
    let of_block = |block: &Block| match block {
        Block::Chart(chart) => vec![chart.drawing()],
        Block::Map(scan) => map::page::drawings(source, scan),
        Block::Extra(_, blocks) => drawings(blocks, source),
        _ => Vec::new(),
    };
    blocks.iter().flat_map(of_block).collect()
}
