//! Sizes, figures and words as people type and read them.

use itertools::Itertools;

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

const PREFIXES: [(char, u64); 4] = [('T', 1 << 40), ('G', GIB), ('M', MIB), ('K', KIB)];

/// Reads `4096`, `4K`, `4KiB`, `2^12` or `4G+1`.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let bytes = if let Some((base, more)) = text.split_once('+') {
        parse_term(base).and_then(|base| base.checked_add(parse_term(more)?))
    } else if let Some((base, less)) = text.split_once('-') {
        parse_term(base).and_then(|base| base.checked_sub(parse_term(less)?))
    } else {
        parse_term(text)
    };
    bytes.filter(|&bytes| bytes <= 1 << 60).ok_or_else(|| {
        format!(
            "'{text}' is not a size; use a whole number of bytes below 2^60, with K, M or G for \
             powers of 1024"
        )
    })
}

fn parse_term(text: &str) -> Option<u64> {
    if let Some((base, exponent)) = text.split_once('^') {
        return base.trim().parse::<u64>().ok()?.checked_pow(exponent.trim().parse().ok()?);
    }
    let text = text.trim().to_ascii_uppercase();
    let (digits, factor) = PREFIXES
        .iter()
        .find_map(|&(prefix, factor)| {
            let bare = text.strip_suffix("IB").unwrap_or(&text);
            Some((bare.strip_suffix(prefix)?, factor))
        })
        .unwrap_or((&text, 1));
    digits.trim_end().parse::<u64>().ok()?.checked_mul(factor)
}

/// An amount of memory, rounded: `23.4 GiB`.
pub fn amount(bytes: u64) -> String {
    match PREFIXES.iter().find(|(_, factor)| bytes >= *factor) {
        Some((prefix, factor)) => format!("{:.1} {prefix}iB", bytes as f64 / *factor as f64),
        None => format!("{bytes} B"),
    }
}

/// A message size, exactly: `4 MiB` or `4097 B`.
pub fn size(bytes: u64) -> String {
    match PREFIXES.iter().find(|(_, factor)| bytes >= *factor && bytes.is_multiple_of(*factor)) {
        Some((prefix, factor)) => format!("{} {prefix}iB", bytes / factor),
        None => format!("{bytes} B"),
    }
}

/// `4 KiB to 1 MiB`, or the one size.
pub fn size_range(from: u64, to: u64) -> String {
    [from, to].into_iter().dedup().map(size).join(" to ")
}

/// At least three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    format!("{value:.*}", decimals.clamp(0.0, 9.0) as usize)
}

/// Two significant digits, for an estimate.
pub fn rough(value: f64) -> String {
    format!("{value:.1e}").parse::<f64>().unwrap_or(value).to_string()
}

/// `24.8 MB/s (198 Mbit/s)`, since benchmarks count bytes and links are sold by bits.
pub fn rate(mb_s: f64) -> String {
    let unit = if mb_s < 125.0 { crate::RateUnit::Megabits } else { crate::RateUnit::Gigabits };
    format!("{} MB/s ({})", figure(mb_s), unit.show(mb_s))
}

/// `9.5%` for 0.095.
pub fn percent(share: f64) -> String {
    format!("{}%", rough(100.0 * share))
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{} ms", rough(1e3 * seconds))
    } else {
        format!("{} s", rough(seconds))
    }
}

/// To a tenth of a second below two minutes, and in whole units from there on: `7h 59m 2s`.
pub fn long_duration(seconds: f64) -> String {
    if seconds < 120.0 {
        return format!("{} s", (10.0 * seconds).round() / 10.0);
    }
    humantime::format_duration(std::time::Duration::from_secs(seconds.round() as u64)).to_string()
}

pub fn bit_rate(mb_s: f64) -> String {
    let megabits = 8.0 * mb_s;
    if megabits < 995.0 {
        format!("{} Mbit/s", rough(megabits))
    } else {
        format!("{} Gbit/s", rough(megabits / 1e3))
    }
}

/// `1 core` or `2 cores`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As `-m` takes them: `8, 256K`. OSU's parsers would take `256 KiB` in a warning for a row.
pub fn typed_sizes(sizes: &[u64]) -> String {
    let typed = |&bytes: &u64| size(bytes).replace(' ', "").trim_end_matches(['i', 'B']).to_owned();
    first_of(&sizes.iter().map(typed).collect_vec(), 6)
}

/// The first few, and a count of the rest.
pub fn some_of(names: &[impl std::fmt::Display]) -> String {
    first_of(names, 8)
}

pub fn some_sizes(sizes: &[u64]) -> String {
    first_of(&sizes.iter().copied().map(size).collect_vec(), 6)
}

fn first_of(names: &[impl std::fmt::Display], most: usize) -> String {
    let named = names.iter().take(most).join(", ");
    match names.len().saturating_sub(most) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// Text from a file, without the control characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_are_powers_of_1024() {
        for (text, bytes) in [
            ("0", 0),
            ("4k", 4096),
            ("4M", 4_194_304),
            ("2 GiB", 2_147_483_648),
            ("4G+1", 4_294_967_297),
            ("1K-1", 1023),
        ] {
            assert_eq!(parse_bytes(text), Ok(bytes), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "-1", "4X", "4MB", "1.5M", "K", "1-2", "4iB", "99999999999G", "8é"] {
            assert!(parse_bytes(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_stay_exact_and_amounts_round() {
        assert_eq!([size(0), size(4097), size(4 * MIB)], ["0 B", "4097 B", "4 MiB"]);
        assert_eq!(amount(3 * GIB / 2), "1.5 GiB");
    }
}
