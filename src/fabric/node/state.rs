//! The file of `linkgauge node --state`. It will be replaced, so anybody else's is refused.

use record::Record;
use record::failure::Result;
use record::files::text_of;
use record::units::MIB;
use regex::Regex;
use saved::import::json;
use serde::de::IgnoredAny;
use std::path::Path;

const LARGEST_FILE: u64 = 16 * MIB;
const OPENING: &str = r#"{"schema":1,"verdict":""#;

/// None if the file is empty, cut off or damaged.
pub fn node_state(path: &Path) -> Result<Option<Record>> {
    let (name, text) = (path.display().to_string(), text_of(path, LARGEST_FILE)?);
    // A crash can leave zeros in the place of any block.
    let squeezed = text.replace(|c: char| c.is_whitespace() || c == '\0', "");
    let is_log = squeezed.rfind(r#"{"schema":"#).is_some_and(|start| start > 0);
    match json::records(&name, &text).unwrap_or_default().pop() {
        Some(record) if !is_log && record.node.is_some() && record.runs.is_empty() => {
            Ok(Some(record))
        }
        None if !is_log && was_state(&squeezed) => Ok(None),
        Some(record) if !is_log && record.environment.subcommand() == Some("node") => Ok(None),
        _ => fail!("{name} is not a state file of `linkgauge node`; remove it, or name another"),
    }
}

/// By the command that wrote it, or where that is lost, by what is left of its form.
fn was_state(squeezed: &str) -> bool {
    let command = Regex::new(r#""command":\["[^"]*","([^"]*)""#).expect("a constant");
    let is_whole = serde_json::from_str::<IgnoredAny>(squeezed).is_ok();
    command.captures(squeezed).is_some_and(|found| &found[1] == "node")
        || squeezed.contains(r#""node":{"host":"#) && !is_whole
        || OPENING.starts_with(squeezed)
        || squeezed.starts_with(OPENING) && !is_whole && !command.is_match(squeezed)
}
