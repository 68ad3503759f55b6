//! Documents as the XML that CI systems read as test results.
//!
//! Programs that parse it rely on `<testsuite>` as the root, which `quick-junit` cannot write.

use crate::model::{Block, Document};
use crate::terminal::PLAIN;
use crate::text::{Text, Tone};
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use record::units::printable;
use std::io;

struct Case {
    name: String,
    /// `failure` or `skipped`, unless it passed.
    tag: Option<&'static str>,
    message: String,
    details: String,
}

/// Each judged part is a case, and so is a document that has none.
fn cases(document: &Document) -> Vec<Case> {
    let case = |name: &str, words: &Text, fails: bool, blocks: &[Block]| Case {
        name: printable(name),
        tag: fails.then_some("failure").or((words.tone() == Tone::Doubt).then_some("skipped")),
        message: printable(&words.to_string()),
        details: if fails { PLAIN.blocks(blocks) } else { String::new() },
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
    let mut writer = Writer::new(Vec::new());
    write_suite(&mut writer, name, documents).expect("writing to memory");
    String::from_utf8(writer.into_inner()).expect("all parts are text") + "\n"
}

fn write_suite(writer: &mut Writer<Vec<u8>>, name: &str, documents: &[Document]) -> io::Result<()> {
    let cases = documents.iter().flat_map(cases).collect_vec();
    let count = |tag| cases.iter().filter(|case| case.tag == Some(tag)).count().to_string();
    let output = documents.iter().map(|own| PLAIN.document(own)).join("\n");
    let newline = Event::Text(BytesText::new("\n"));
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.write_event(newline.borrow())?;
    writer
        .create_element("testsuite")
        .with_attributes([("name", name), ("tests", &cases.len().to_string())])
        .with_attributes([
            ("failures", &*count("failure")),
            ("errors", "0"),
            ("skipped", &count("skipped")),
        ])
        .write_inner_content(|writer| {
            for case in &cases {
                write_case(writer, case)?;
                writer.write_event(newline.borrow())?;
            }
            writer.create_element("system-out").write_text_content(BytesText::new(&output))?;
            Ok(())
        })
        .map(drop)
}

fn write_case(writer: &mut Writer<Vec<u8>>, case: &Case) -> io::Result<()> {
    let element = writer.create_element("testcase");
    let element = element.with_attributes([("classname", "linkgauge"), ("name", &case.name)]);
    let inside = |writer: &mut Writer<Vec<u8>>| {
        let Some(tag) = case.tag else { return Ok(()) };
        let element = writer.create_element(tag).with_attribute(("message", &*case.message));
        element.write_text_content(BytesText::new(&case.details)).map(drop)
    };
    element.write_inner_content(inside).map(drop)
}
