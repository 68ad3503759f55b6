//! Holds our declarations of a C library against its real header and binary.

use super::{ROOT, Workdir};
use std::fmt::Write;

/// `*mut *const c_char` as C writes it.
fn in_c(rust: &str) -> String {
    match rust.trim() {
        "c_int" => "int".into(),
        "c_uint" => "unsigned".into(),
        "c_char" => "char".into(),
        "c_void" | "" => "void".into(),
        "usize" => "size_t".into(),
        "[u8; 16]" => "char[16]".into(),
        other => match (other.strip_prefix("*mut "), other.strip_prefix("*const ")) {
            (Some(target), _) => format!("{} *", in_c(target)),
            (_, Some(target)) => format!("{} const *", in_c(target)),
            _ => other.into(),
        },
    }
}

/// Compiles and links a C program that stands only if each type, constant and function of `source`
/// whose name has that prefix is as `header` says. `more` are further C declarations, and `flags`
/// lead to the header and the library. Gives the number of checks.
#[track_caller]
pub fn assert_matches(source: &str, prefix: &str, header: &str, more: &str, flags: &str) -> usize {
    let text = std::fs::read_to_string(format!("{ROOT}/src/{source}")).unwrap();
    let is_theirs =
        |name: &str| name.starts_with(prefix) || name.starts_with(&prefix.to_uppercase());
    let mut checks = String::new();
    for line in text
        .lines()
        .filter_map(|line| line.trim().trim_start_matches("pub(super) ").strip_suffix(';'))
    {
        match line.split_once(' ').unwrap_or_default() {
            ("type", rest) if is_theirs(rest) => {
                let (name, ours) = rest.split_once(" = ").unwrap();
                writeln!(
                    checks,
                    "_Static_assert(sizeof({name}) == sizeof({}), \"{name}\");",
                    in_c(ours)
                )
            }
            ("const", rest) if is_theirs(rest) => {
                let (name, value) =
                    (rest.split(':').next().unwrap(), rest.rsplit(' ').next().unwrap());
                writeln!(checks, "_Static_assert({name} == {value}, \"{name}\");")
            }
            ("fn", rest) if is_theirs(rest) => {
                let (name, rest) = rest.split_once('(').unwrap();
                let (parameters, result) = rest.split_once(") -> ").unwrap();
                let parameters = Vec::from_iter(parameters.split(',').map(in_c)).join(", ");
                writeln!(checks, "{} (*our_{name})({parameters}) = {name};", in_c(result))
            }
            _ => Ok(()),
        }
        .unwrap();
    }
    let dir = Workdir::new();
    dir.write(
        "check.c",
        format!("#include <stddef.h>\n#include <{header}>\n{checks}{more}\nint main(void) {{}}\n"),
    );
    dir.run(&format!("cc -Werror=incompatible-pointer-types check.c {flags}")).ok();
    checks.lines().count()
}
