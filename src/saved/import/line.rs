//! What launchers, terminals and crashes add to a line.

use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// Colour codes, and Open MPI's tags, which can also land inside a line.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|(\[[^\[\]]*\])?<stdout>:").expect("a constant")
});

pub fn undecorated(line: &str) -> Cow<'_, str> {
    let plain = !line.bytes().any(|byte| matches!(byte, b'\x1b' | b'<'));
    if plain { line.into() } else { DECORATION.replace_all(line, " ") }
}

/// The rest of `line` after a prefix shaped like `model`: ranks, clocks and dates change, but
/// where the digits, letters and punctuation stand does not.
pub fn after_prefix<'a>(line: &'a str, model: &str) -> Option<&'a str> {
    let (mut line, mut model) = (line, model.trim());
    while let Some(first) = model.chars().next() {
        let (expected, found) = (run_like(model, first), run_like(line, first));
        if found == 0 {
            return None;
        }
        (model, line) = (model[expected..].trim_start(), line[found..].trim_start());
    }
    Some(line)
}

/// The length of the leading word, number or mark, if it is of `kind`'s sort.
fn run_like(text: &str, kind: char) -> usize {
    if kind.is_alphanumeric() {
        text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len())
    } else if text.starts_with(kind) {
        kind.len_utf8()
    } else {
        0
    }
}
