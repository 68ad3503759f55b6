//! Documents as the XML that CI systems read as test results.
//!
//! Programs that parse it rely on `<testsuite>` as the root, which `quick-junit` cannot write.

use crate::model::{Block, Document};
use crate::terminal::PLAIN;
use crate::text::{Text, Tone};
use itertools::Itertools;
use maud::html;
use record::units::printable;

struct Case<'a> {
    name: &'a str,
    words: &'a Text,
    blocks: &'a [Block<'a>],
    fails: bool,
    is_skipped: bool,
}

/// Each judged part is a case, and so is a document that has none.
fn cases<'a>(document: &'a Document) -> Vec<Case<'a>> {
    let case = |name: &'a str, words: &'a Text, fails: bool, blocks: &'a [Block<'a>]| Case {
        name,
        words,
        blocks,
        fails,
        is_skipped: !fails && words.tone() == Tone::Doubt,
    };
    let parts = document.blocks.iter().filter_map(|block| match block {
        Block::Part(own) => Some(case(&own.name, &own.heading, own.fails, &own.blocks)),
        _ => None,
    });
    let (parts, whole) = (parts.collect_vec(), document.verdict.iter());
    let whole = whole.map(|own| case(&document.title, &own.words, own.fails, &document.blocks));
    if parts.is_empty() { whole.collect() } else { parts }
}

pub fn suite(name: &str, documents: &[Document]) -> String {
    let cases = documents.iter().flat_map(cases).collect_vec();
    let failures = cases.iter().filter(|case| case.fails).count();
    let skipped = cases.iter().filter(|case| case.is_skipped).count();
    let suite = html! {
        testsuite name=(name) tests=(cases.len()) failures=(failures) errors="0" skipped=(skipped) {
            @for case in &cases {
                @let message = printable(&case.words.to_string());
                testcase classname="linkgauge" name=(printable(case.name)) {
                    @if case.fails { failure message=(message) { (PLAIN.blocks(case.blocks)) } }
                    @if case.is_skipped { skipped message=(message) {} }
                }
                "\n"
            }
            system-out { (documents.iter().map(|own| PLAIN.document(own)).join("\n")) }
        }
    };
    // maud escapes the other four of XML's five.
    let suite = suite.into_string().replace('\'', "&apos;");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{suite}\n")
}
