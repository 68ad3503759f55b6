//! Which files of a directory that are empty, or only complain, are launches that left nothing.

use regex::Regex;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const USUAL_ENDINGS: [&str; 3] = ["log", "out", "json"];

/// A file, with its complaint if it has one.
type Empty = (PathBuf, Option<String>);

/// Those, and the other empty files. A sound launch leaves an empty stderr, under a name that says
/// so or beside its result.
pub fn pick(empty: Vec<Empty>, results: &[PathBuf]) -> (Vec<Empty>, Vec<Empty>) {
    static OF_STDERR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(^|[^a-z]|std)err(ors?|$|[^a-z])").expect("a constant"));
    // PBS ends a name with the job's number, as in `bw.o123`.
    let ending =
        |path: &Path| Some(path.extension()?.to_string_lossy().replace(char::is_numeric, ""));
    let usual = USUAL_ENDINGS.map(|own| Some(own.to_owned()));
    let endings: HashSet<_> = results.iter().map(|path| ending(path)).chain(usual).collect();
    let stems: HashSet<_> = results.iter().map(|path| path.with_extension("")).collect();
    empty.into_iter().partition(|(path, _)| {
        let is_beside_result =
            path.extension().is_some_and(|own| USUAL_ENDINGS.iter().any(|usual| own == *usual))
                && stems.contains(&path.with_extension(""));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        endings.contains(&ending(path)) && !is_beside_result && !OF_STDERR.is_match(&name)
    })
}
