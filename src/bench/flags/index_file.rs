//! The list of `-D indx:FILE`, as people type it: a displacement and a length on each line.

use itertools::Itertools;
use memory::message::contents::scramble;
use record::Derived;
use record::failure::Result;
use record::files::{self, text};
use record::units::{MIB, printable};
use std::path::Path;

const LARGEST_FILE: u64 = 16 * MIB;

/// `elements` is the number in the largest message.
pub fn read(file: &str, elements: u64) -> Result<Derived> {
    let entries = parse(file, &files::text_of(Path::new(file), LARGEST_FILE)?, elements)?;
    let checksum = entries
        .iter()
        .fold(0, |hash, &(start, length)| scramble(scramble(hash ^ start as u64) ^ length as u64));
    Ok(Derived::Indexed { file: file.into(), checksum: checksum as u32, entries: entries.into() })
}

fn parse(file: &str, text: &str, elements: u64) -> Result<Vec<(usize, usize)>> {
    let mut entries: Vec<(usize, usize, usize)> = Vec::new();
    let mut swapped = false;
    for ((line, _), number) in text::lines(text).zip(1..) {
        let comment = line.match_indices('#').find(|(at, _)| !is_spreadsheet_error(&line[*at..]));
        let content = text::trimmed(&line[..comment.map_or(line.len(), |(at, _)| at)]);
        let is_separator = |c: char| c.is_whitespace() || ",;\"".contains(c);
        let words = content.split(is_separator).filter(|word| !word.is_empty()).collect_vec();
        let is_numeric = |word: &&str| {
            word.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
                || is_spreadsheet_error(word)
        };
        // A title or a header row. One that starts with the length has its columns the other way round.
        if words.is_empty() || entries.is_empty() && !words.iter().take(2).any(is_numeric) {
            let header = if words.is_empty() { String::new() } else { line.to_lowercase() };
            swapped |= header
                .find("len")
                .zip(header.find("disp").or(header.find("offset")))
                .is_some_and(|(a, b)| a < b);
            continue;
        }
        let numbers =
            words.iter().map(|word| word.parse::<i128>().ok()).collect::<Option<Vec<_>>>();
        let Some(&[first, second]) = numbers.as_deref() else {
            let shown: String = printable(content).chars().take(60).collect();
            fail!("{file}:{number}: '{shown}' is not two whole numbers; write DISPLACEMENT,LENGTH");
        };
        let (start, length) = if swapped { (second, first) } else { (first, second) };
        if start < 0 || length < 0 {
            fail!("{file}:{number}: the entry {start},{length} is negative; count elements from 0");
        }
        if start.saturating_add(length) > elements.into() {
            fail!(
                "{file}:{number}: the entry {start},{length} ends beyond the {elements} elements of the largest message; correct it, or raise -m"
            );
        }
        entries.push((start as usize, length as usize, number));
    }
    let in_order = entries.iter().filter(|entry| entry.1 > 0).sorted().collect_vec();
    if in_order.is_empty() {
        fail!("{file} selects no element; give lines of DISPLACEMENT,LENGTH");
    }
    if let Some((a, b)) = in_order.iter().tuple_windows().find(|(a, b)| a.0 + a.1 > b.0) {
        fail!(
            "{file}:{}: this entry overlaps that of line {}; MPI cannot receive into overlapping pieces, so correct one",
            a.2.max(b.2),
            a.2.min(b.2)
        );
    }
    Ok(entries.into_iter().map(|(start, length, _)| (start, length)).collect())
}

/// What a failed formula leaves in a cell looks like a comment.
fn is_spreadsheet_error(text: &str) -> bool {
    let errors = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"];
    errors.iter().any(|error| text.starts_with(error))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn typed_files_read_like_the_clean_one() {
        for text in [
            "12,4\n2,10\n",
            "12,4\r\n2,10",
            "# mine\n\n  12 , 4  # first\n\n2, 10\n,\n",
            "Displacement;Block Length\n12;4\n2;10\n",
            "\"length\",\"displacement\"\n\"4\",\"12\"\n\"10\",\"2\"\n",
            "12\t4\r2\t10\r",
            "# the length follows the displacement\n12,4\n2,10\n",
            "Length,# Displacement\n4,12\n10,2\n",
        ] {
            assert_eq!(parse("f", text, 16), Ok(vec![(12, 4), (2, 10)]), "{text}");
        }
    }

    #[test]
    fn bad_entries_are_refused_with_their_line() {
        for (text, cause) in [
            ("0,1\n-2,1\n", "f:2: the entry -2,1 is negative"),
            ("4,4\n\n0,5\n", "f:3: this entry overlaps that of line 1"),
            ("# x\n15,2\n", "f:2: the entry 15,2 ends beyond"),
            ("0,1\n1,000,2\n", "f:2: '1,000,2' is not two"),
            ("O,1\n2,1\n", "f:1: 'O,1' is not two"),
            ("0,1\nend\n", "f:2: "),
            ("0,1\n#N/A,4\n", "f:2: '#N/A,4' is not two"),
            ("#REF!,#REF!\n0,1\n", "f:1: '#REF!"),
            ("start,length\n", "selects no element"),
        ] {
            assert!(parse("f", text, 16).unwrap_err().message.contains(cause), "{text}");
        }
    }
}
