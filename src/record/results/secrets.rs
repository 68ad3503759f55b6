//! What of a command line, a variable or a label may be kept. Records and reports go to strangers.
//!
//! The rules apply where such text enters, and again to each record that is read. They change
//! nothing the second time.

use itertools::Itertools;
use regex_lite::{Captures, Regex};
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub const HIDDEN: &str = "(hidden)";

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $text:expr;)*) => {$(
        $(#[$doc])*
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).expect("a constant"));
    )*};
}

patterns! {
    SECRET_NAME = "(?i)key|token|secret|pass|pwd|cred|auth|cookie|session|private|env_list|_api($|[^a-z_])|(^|[^a-z])pw($|[^a-z])";
    /// Words that only look like those, such as the keys of partitions and of registered memory.
    HARMLESS_WORD = "(?i)(^|[^a-z])[prm]key|prov_key_cache|bypass|passive|pass.?thr|tokenizer\
        |credit|authors?($|[^a-z])";
    /// As in `pass=2`.
    SMALL_NUMBER = "^[0-9]{0,3}$";
    /// `NAME=`, `NAME:`, `--NAME ` or `A_VARIABLE ` inside a value.
    INNER_NAME = r#"([\w-]+)["']?\s*[=:]|--([\w-]+)\s|\b[A-Z0-9]+_[A-Z0-9_]+\s"#;
    /// The login and the query of a URL, and a login without a scheme.
    LOGIN = r"(://).*(@)|(^|\s)[^\s:/@]+:[^\s/@]+(@)";
    QUERY = r"(://[^\s?#]*[?#])\S+";
    ISSUED_TOKEN = r"(?i)\b(bearer\s|(gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[a-z]-)[\w-]{16})";
    LONG_WORD = "[A-Za-z0-9+]{20,}";
    /// Long hexadecimal, an assignment, or the words of a command.
    NO_PLAIN_SETTING = r"[0-9a-fA-F]{16}|\w=|[^,\s]\s+\S";
    /// The libraries' own assignments, as in `slot:PE=2`.
    PLACING = r"(?i)\b(pe|pe-list|span|map|grain|shift|preoffset|postoffset|offset)=";
    /// A launcher's flags that say where the ranks run.
    PLACING_FLAG = "^--?(n|np|N|ppn|nodes|ntasks|ntasks-per-node|cpus-per-task|gpus-per-(node|task)\
        |H|hosts?|hostfile|nodelist|map-by|bind-to|cpu-bind|mpi)$";
    PLAIN_WORD = r"^[\w./:,+\[\]-]+$";
}

fn is_secret_name(name: &str) -> bool {
    SECRET_NAME.is_match(&HARMLESS_WORD.replace_all(name, " "))
}

/// A commit's or a package's hash is in one case or all hexadecimal, and a name has few digits.
fn is_random(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_uppercase())
        && word.matches(|c: char| c.is_ascii_digit()).count() > 1
        && !word.chars().all(|c| c.is_ascii_hexdigit())
}

/// The value of a label or of a setting to try. The user chose it to be shown, so most of it stays.
pub fn shown(name: &str, value: &str) -> String {
    let kept = LOGIN.replace_all(value, format!("${{1}}${{3}}{HIDDEN}@"));
    let kept = QUERY.replace_all(&kept, format!("${{1}}{HIDDEN}"));
    let mut inner_names = INNER_NAME.find_iter(&kept);
    let is_secret = is_secret_name(name) && !SMALL_NUMBER.is_match(value)
        || inner_names.any(|inner| is_secret_name(inner.as_str()))
        || ISSUED_TOKEN.is_match(&kept)
        || LONG_WORD.find_iter(&kept).any(|word| is_random(word.as_str()));
    if is_secret { HIDDEN.into() } else { kept.into() }
}

/// Nobody chose an environment variable to be shown, so it is kept only if it is a plain setting.
pub fn is_plain_setting(name: &str, value: &str) -> bool {
    !is_secret_name(name)
        && !name.to_lowercase().contains("uuid")
        && shown(name, value) == value
        && !LONG_WORD.is_match(value)
        && !NO_PLAIN_SETTING.is_match(&PLACING.replace_all(value, ""))
}

/// `VALUE`, `NAME=VALUE` or `--flag=NAME=VALUE`.
fn shown_word(word: &str) -> String {
    match word.split_once('=').filter(|(name, _)| !name.contains("://")) {
        Some((flag, rest)) if flag.starts_with('-') && !is_secret_name(flag) => {
            format!("{flag}={}", shown_word(rest))
        }
        Some((name, value)) => format!("{name}={}", shown(name, value)),
        None => shown("", word),
    }
}

/// Our own words, and the launcher's line that `tune` takes after `--`.
pub(super) fn split_at_launcher(command: &[String]) -> (&[String], &[String]) {
    let dashes = command.iter().position(|word| word == "--");
    let dashes = dashes.filter(|_| command.get(1).is_some_and(|word| word == "tune"));
    command.split_at(dashes.map_or(command.len(), |place| place + 1))
}

/// Each word, and whether it is known to be harmless: the program, and where the ranks run.
fn launcher_words(launcher: &[String]) -> impl Iterator<Item = (&str, bool)> {
    let is_plain = |word: &str| PLAIN_WORD.is_match(&PLACING.replace_all(word, ""));
    launcher.iter().enumerate().map(move |(place, word)| {
        let is_value = place == 0 || PLACING_FLAG.is_match(&launcher[place - 1]);
        let (flag, value) = word.split_once('=').unwrap_or((word, "0"));
        let is_harmless =
            is_value && is_plain(word) || PLACING_FLAG.is_match(flag) && is_plain(value);
        (word.as_str(), is_harmless)
    })
}

pub(super) fn shown_command(command: &[String]) -> Vec<String> {
    let (own, launcher) = split_at_launcher(command);
    let launcher = launcher_words(launcher)
        .map(|(word, is_harmless)| if is_harmless { word } else { HIDDEN })
        .dedup_by(|a, b| [*a, *b] == [HIDDEN; 2]);
    own.iter().map(|word| shown_word(word)).chain(launcher.map(Into::into)).collect()
}

/// What a `launcher` or a library said, which may quote its command line.
pub fn shown_message(message: &str, launcher: &[String]) -> String {
    let unknown = launcher_words(launcher).filter(|own| !own.1).map(|own| own.0);
    let values = unknown
        .flat_map(|word| word.split([',', ';', ' ', '\'', '"']))
        .flat_map(|piece| piece.split('=').skip(piece.contains('=').into()))
        .filter(|value| value.len() > 2)
        .sorted_by_key(|value| std::cmp::Reverse(value.len()));
    let message = values.fold(message.to_owned(), |message, value| {
        let Ok(alone) = Regex::new(&format!(r"(\w*){}(\w*)", regex_lite::escape(value))) else {
            return HIDDEN.into();
        };
        let hide = |found: &Captures| match found[0].len() == value.len() {
            true => HIDDEN.to_owned(),
            false => found[0].to_owned(),
        };
        alone.replace_all(&message, hide).into()
    });
    message.split(' ').map(shown_word).join(" ")
}

pub(super) fn hide_values(settings: &mut BTreeMap<String, String>) {
    settings.iter_mut().for_each(|(name, value)| *value = shown(name, value));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shell_words::split(line).unwrap()
    }

    fn command(line: &str) -> String {
        let once = shown_command(&words(line));
        assert_eq!(shown_command(&once), once);
        once.join(" ")
    }

    #[test]
    fn a_label_loses_its_secret_in_every_spelling() {
        for (label, kept) in [
            ("url=https://me:abc@example.org/a", "url=https://(hidden)@example.org/a"),
            ("url=https://me:a@b/c@example.org", "url=https://(hidden)@example.org"),
            ("url=https://example.org/a?sig=abc", "url=https://example.org/a?(hidden)"),
            ("db=me:abc@example.org", "db=(hidden)@example.org"),
            ("pw=abc", "pw=(hidden)"),
            ("launch=mpirun -genv API_KEY abc", "launch=(hidden)"),
            ("launch=mpirun -x HF_API=abc", "launch=(hidden)"),
            ("WandbApiKey=abc", "WandbApiKey=(hidden)"),
            ("authorization=abc", "authorization=(hidden)"),
            ("pin_pass=123456", "pin_pass=(hidden)"),
            ("note=A=1 MY_TOKEN=abc", "note=(hidden)"),
            ("note=run --password abc", "note=(hidden)"),
            ("note=Bearer abc", "note=(hidden)"),
            ("note=hf_abcdefghijklmnopqrst", "note=(hidden)"),
            ("hook=https://example.org/A1b2C3d4E5f6G7h8I9j0", "hook=(hidden)"),
        ] {
            assert_eq!(command(&format!("bw --label '{label}'")), format!("bw --label {kept}"));
            assert_eq!(command(&format!("bw '--lab={label}'")), format!("bw --lab={kept}"));
        }
    }

    #[test]
    fn harmless_labels_stay() {
        for label in [
            "commit=9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
            "image=mpi@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
            "spec=openmpi@4.1.4/7kzqzk3mvxuw5fjhy2xq6pbnrt4cdl2a",
            "repo=git@example.org:me/app.git",
            "url=https://example.org/jobs/7",
            "gpu_uuid=GPU-8a5d3c1e-77f0-4b1a-9c55-0e6f2d9b4a31",
            "author=me@example.org",
            "kernel-bypass=on",
            "pkey=0x8001",
            "pass=2",
            "note=after the ConnectX7FirmwareUpgrade, MTU=9000",
        ] {
            assert_eq!(shown_word(label), label);
        }
    }

    #[test]
    fn only_the_placement_is_kept_of_a_launchers_line() {
        for (launcher, kept) in [
            ("mpirun -x ANY=abc -np 2", "mpirun (hidden) -np 2"),
            ("srun --export=ALL,ANY=abc --mpi=pmix -N 2", "srun (hidden) --mpi=pmix -N 2"),
            ("mpiexec -genv ANY 123456 -n 2", "mpiexec (hidden) -n 2"),
            ("env ANY=abc mpirun --map-by slot:PE=2", "env (hidden) --map-by slot:PE=2"),
            ("sshpass -pabc ssh h1 'ANY=abc mpirun'", "sshpass (hidden)"),
            ("ANY=abc mpirun -H me:abc@h1", "(hidden) -H (hidden)"),
        ] {
            let tune = "linkgauge tune --time 1m --";
            assert_eq!(command(&format!("{tune} {launcher}")), format!("{tune} {kept}"));
        }
    }

    #[test]
    fn a_message_does_not_give_back_what_the_launchers_line_hides() {
        let launcher = words("mpiexec -genv A abc --export=ALL,B=de.f env");
        assert_eq!(
            shown_message("no 'abc' or B=de.f in the environment of MY_TOKEN=ghi", &launcher),
            "no '(hidden)' or B=(hidden) in the environment of MY_TOKEN=(hidden)"
        );
    }

    #[test]
    fn a_variable_that_carries_others_or_a_command_is_no_plain_setting() {
        for (name, value, is_plain) in [
            ("OMPI_MCA_mca_base_env_list", "ANY", false),
            ("OMPI_MCA_any", "A=1;B=abc", false),
            ("I_MPI_GTOOL", "tool -p abc", false),
            ("OMPI_MCA_rmaps_base_mapping_policy", "slot:PE=2", true),
            ("NCCL_IB_HCA", "=mlx5_0:1", true),
            ("UCX_RC_FC_CREDITS", "512", true),
        ] {
            assert_eq!(is_plain_setting(name, value), is_plain, "{name}");
        }
    }
}
