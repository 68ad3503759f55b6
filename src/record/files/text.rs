//! Reading a file that a user supplies.

use crate::failure::{Failure, Result, cause};
use crate::units::amount;
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

pub const STDIN: &str = "-";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A file of up to `limit` bytes as text.
pub fn text_of(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let stated = path.metadata().map_or(0, |file| file.len());
    if stated <= limit {
        opened(path)
            .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, &error))?;
    }
    if stated.max(bytes.len() as u64) > limit {
        fail!("{} is larger than the limit of {}; split it", path.display(), amount(limit));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn opened(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut reader: Box<dyn BufRead> = match path == Path::new(STDIN) {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(File::open(path)?)),
    };
    let is_gzip = reader.fill_buf()?.starts_with(&GZIP_MAGIC);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) })
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    match error.raw_os_error() {
        Some(_) => failure!("cannot read {}: {}; check the path", path.display(), cause(error)),
        None => failure!("cannot unpack {}: {error}; get a whole copy of it", path.display()),
    }
}

/// Lines with any of the three endings, and whether each had one.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    text.split_inclusive(ending).map(move |line| (line, line.ends_with(ending)))
}

/// Without the blanks, NULs and undecodable bytes at its ends.
pub fn trimmed(line: &str) -> &str {
    line.trim_matches(|c: char| {
        c.is_whitespace() || c.is_control() || "\u{fffd}\u{feff}\u{200b}".contains(c)
    })
}
