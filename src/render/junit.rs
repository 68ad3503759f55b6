//! JUnit XML, for CI systems.
//!
//! Programs that parse it rely on `<testsuite>` as the root, which `quick-junit` cannot write.

use super::text::printable;
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passed,
    Skipped,
    Failed,
}

pub struct Case {
    pub name: String,
    pub outcome: Outcome,
    /// Why the case failed or was skipped.
    pub message: String,
    /// The body of a failure.
    pub details: String,
}

/// A whole file, with `output` as what the suite printed.
pub fn document(cases: &[Case], output: &str) -> String {
    let mut writer = Writer::new(Vec::new());
    write_document(&mut writer, cases, output).expect("writing to memory");
    String::from_utf8(writer.into_inner()).expect("only text was written")
}

fn write_document(writer: &mut Writer<Vec<u8>>, cases: &[Case], output: &str) -> io::Result<()> {
    let count = |outcome| cases.iter().filter(|case| case.outcome == outcome).count().to_string();
    // XML has no escape for most control characters.
    let output = output.split('\n').map(printable).join("\n");
    let newline = Event::Text(BytesText::new("\n"));
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.write_event(newline.borrow())?;
    writer
        .create_element("testsuite")
        .with_attribute(("name", "linkgauge compare"))
        .with_attribute(("tests", cases.len().to_string().as_str()))
        .with_attribute(("failures", count(Outcome::Failed).as_str()))
        .with_attribute(("errors", "0"))
        .with_attribute(("skipped", count(Outcome::Skipped).as_str()))
        .write_inner_content(|writer| {
            for case in cases {
                write_case(writer, case)?;
            }
            writer.create_element("system-out").write_text_content(BytesText::new(&output))?;
            Ok(())
        })?;
    writer.write_event(newline)
}

fn write_case(writer: &mut Writer<Vec<u8>>, case: &Case) -> io::Result<()> {
    let name = printable(&case.name);
    let message = printable(&case.message);
    writer
        .create_element("testcase")
        .with_attribute(("classname", "linkgauge"))
        .with_attribute(("name", name.as_str()))
        .write_inner_content(|writer| {
            let (tag, body) = match case.outcome {
                Outcome::Failed => ("failure", case.details.as_str()),
                Outcome::Skipped => ("skipped", ""),
                Outcome::Passed => return Ok(()),
            };
            writer
                .create_element(tag)
                .with_attribute(("message", message.as_str()))
                .write_text_content(BytesText::new(body))?;
            Ok(())
        })?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suite_is_the_root_and_its_output_holds_no_control_characters() {
        let xml = document(&[], "Slower at h2\u{1}.\nVerdict\n");
        assert!(xml.contains("?>\n<testsuite name="));
        assert!(xml.ends_with("<system-out>Slower at h2 .\nVerdict\n</system-out></testsuite>\n"));
    }
}
