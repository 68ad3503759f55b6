//! Our own result files, alone or among other output.

use crate::failure::{Failure, Result};
use crate::results::{Record, SCHEMA, Unit};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\{\s*"schema"\s*:"#).expect("a constant"));

/// Other tools have a key `schema` too.
const OWN_KEYS: [&str; 8] =
    ["runs", "scan", "check", "verify", "node", "watch", "load", "findings"];

#[derive(Deserialize)]
struct Version {
    schema: u64,
}

pub fn records(name: &str, text: &str) -> Result<Vec<Record>> {
    let mut starts: Vec<_> = START.find_iter(text).map(|found| found.start()).collect();
    // A tool such as jq may have moved the key.
    if starts.is_empty() && text.trim_start().starts_with('{') && text.contains(r#""schema""#) {
        starts.push(0);
    }
    let own = starts.into_iter().filter(|&start| !is_another_tools(&text[start..]));
    own.map(|start| record(name, text, start)).collect()
}

/// What is damaged may be ours, and is for the reader to complain of.
fn is_another_tools(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Outline {
        schema: Option<serde_json::Value>,
    }
    let reader = || serde_json::Deserializer::from_str(text);
    let Ok(keys) = BTreeMap::<String, IgnoredAny>::deserialize(&mut reader()) else { return false };
    let has_number = |outline: Outline| outline.schema.is_some_and(|schema| schema.is_u64());
    let has_other_keys = keys.len() > 1 && !OWN_KEYS.iter().any(|&key| keys.contains_key(key));
    has_other_keys || !Outline::deserialize(&mut reader()).is_ok_and(has_number)
}

/// CI systems and Ansible keep a job's output as one JSON string, which this turns into lines.
pub fn with_strings_unfolded(text: &str) -> Cow<'_, str> {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\\n]|\\.)*""#).expect("a constant"));
    if !text.contains("\\n") {
        return text.into();
    }
    // Ansible has the same lines once more, as a list.
    static LINES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r#""std(?:out|err)_lines":\s*\[(?:\s*{},?)*"#, STRING.as_str()))
            .expect("a constant")
    });
    let unfolded = |found: &Captures| match serde_json::from_str::<String>(&found[0]) {
        Ok(lines) if lines.contains('\n') => format!("\n{lines}\n"),
        _ => found[0].to_owned(),
    };
    STRING.replace_all(&LINES.replace_all(text, ""), unfolded).into_owned().into()
}

fn record(name: &str, text: &str, start: usize) -> Result<Record> {
    let Version { schema } = value_at(name, text, start)?;
    check_version(name, schema)?;
    checked(name, value_at(name, text, start)?)
}

/// For a file that is too large to hold as text.
pub fn streamed(name: &str, reader: impl std::io::Read) -> Result<Record> {
    let record: Record = serde_json::from_reader(reader).map_err(|error| {
        failure!("{name}: not a whole linkgauge result ({error}); use the file that --output saved")
    })?;
    check_version(name, record.schema.into())?;
    checked(name, record)
}

fn check_version(name: &str, schema: u64) -> Result<()> {
    if schema != u64::from(SCHEMA) {
        fail!("{name} has schema {schema}, and this release reads {SCHEMA}; use a newer linkgauge");
    }
    Ok(())
}

fn checked(name: &str, mut record: Record) -> Result<Record> {
    record.hide_secrets();
    if let Some(scan) = &mut record.scan {
        if !scan.is_consistent() {
            fail!(
                "{name}: the scan's links do not fit its hosts; use the file that --output saved"
            );
        }
        scan.links.resize(scan.hosts.len(), Vec::new());
        scan.sort();
    }
    for run in &mut record.runs {
        run.rows.sort_by_key(|row| row.size);
        let negative = run.rows.iter().find(|row| row.value < 0.0 && run.unit != Unit::Percent);
        let repeated = run.rows.windows(2).find(|pair| pair[0].size == pair[1].size);
        if let Some(row) = negative.or(repeated.map(|pair| &pair[0])) {
            let (benchmark, size) = (&run.benchmark, row.size);
            fail!(
                "{name}: {benchmark} has a negative or repeated row at size {size}; correct or remove it"
            );
        }
    }
    Ok(record)
}

fn value_at<T: DeserializeOwned>(name: &str, text: &str, start: usize) -> Result<T> {
    T::deserialize(&mut serde_json::Deserializer::from_str(&text[start..])).map_err(|error| {
        let line = text[..start].matches('\n').count() + error.line();
        let error = error.to_string();
        let cause = error.split(" at line ").next().unwrap_or_default();
        Failure::new(format!(
            "{name}:{line}: not a whole linkgauge result ({cause}); use the file that --output saved"
        ))
    })
}
