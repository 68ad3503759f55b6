//! Our own result files, alone or among other output.

use record::failure::{Failure, Result};
use record::{Record, SCHEMA, Unit};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

static OBJECT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\{\s*"(\w+)"\s*:"#).expect("a constant"));

/// Other tools have a key `schema` too.
const OWN_KEYS: [&str; 10] = [
    "runs",
    "scan",
    "check",
    "verify",
    "node",
    "watch",
    "load",
    "findings",
    "environment",
    "failure",
];

#[derive(Deserialize)]
struct Version {
    schema: u64,
}

pub fn records(name: &str, text: &str) -> Result<Vec<Record>> {
    Ok(split(name, text)?.0)
}

/// The records in a text, in any order of their keys, and the text with `null` and blank lines in their place.
pub(super) fn split<'a>(name: &str, text: &'a str) -> Result<(Vec<Record>, Cow<'a, str>)> {
    if !text.contains(r#""schema""#) {
        return Ok((Vec::new(), text.into()));
    }
    let (mut records, mut rest, mut copied, mut from) = (Vec::new(), String::new(), 0, 0);
    while let Some(found) = OBJECT.captures_at(text, from) {
        let start = found.get_match().start();
        from = start + 1;
        let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let is_ours = match objects.next() {
            Some(Ok(keys)) => is_record(&keys, &text[start..]),
            // What is damaged may be ours, and is for the reader to complain of.
            _ => {
                &found[1] == "schema"
                    || OWN_KEYS.contains(&&found[1])
                        && (start == 0 || text[..start].ends_with('\n'))
            }
        };
        if is_ours {
            records.push(record(name, text, start)?);
            from = start + objects.byte_offset();
            // JSON around it stays whole.
            rest.extend([&text[copied..start], "null"]);
            rest.extend(text[start..from].matches('\n'));
            copied = from;
        }
    }
    Ok((records, if copied == 0 { text.into() } else { (rest + &text[copied..]).into() }))
}

fn is_record(keys: &BTreeMap<String, IgnoredAny>, text: &str) -> bool {
    keys.contains_key("schema")
        && (keys.len() == 1 || OWN_KEYS.iter().any(|&key| keys.contains_key(key)))
        && Version::deserialize(&mut serde_json::Deserializer::from_str(text)).is_ok()
}

/// CI systems, Ansible and notebooks keep a job's output as one JSON string or as a list of its
/// lines. This turns both into lines.
pub(super) fn with_strings_unfolded(text: &str) -> Cow<'_, str> {
    static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#""(?:[^"\\\n]|\\.)*""#;
        Regex::new(&format!(r"\[\s*{string}(?:\s*,\s*{string})*\s*\]|{string}"))
            .expect("a constant")
    });
    let as_string =
        |json: &str| serde_json::from_str::<String>(json).ok().filter(|own| own.contains('\n'));
    let strings = OUTPUT.find_iter(text).filter_map(|found| as_string(found.as_str()));
    let strings: HashSet<_> = strings.map(|own| own.trim_end().to_owned()).collect();
    let as_list = |json: &str| {
        let lines: Vec<String> =
            serde_json::from_str(json).ok().filter(|_| json.contains(['#', '\\']))?;
        let joined =
            lines.iter().map(|line| line.trim_end_matches('\n')).collect::<Vec<_>>().join("\n");
        // Ansible has both forms.
        Some(if strings.contains(joined.trim_end()) { String::new() } else { joined })
    };
    OUTPUT.replace_all(text, |found: &Captures| {
        match as_string(&found[0]).or_else(|| as_list(&found[0])) {
            Some(lines) => format!("\n{lines}\n"),
            None => found[0].to_owned(),
        }
    })
}

fn record(name: &str, text: &str, start: usize) -> Result<Record> {
    let Version { schema } = value_at(name, text, start)?;
    check_version(name, schema)?;
    checked(name, value_at(name, text, start)?)
}

/// For a file that is too large to hold as text.
pub(super) fn streamed(name: &str, reader: impl std::io::Read) -> Result<Record> {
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
    record::migration::bring_up_to_date(&mut record);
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
