//! A run's name: its benchmark and the flags that shape its traffic, written and read back.

use super::keywords::{Accelerator, Buffers, Cache, Element, Pages, keyword};
use super::run::Run;
use super::settings::{DEFAULT_TESTS, DEFAULT_WINDOW, Settings};
use std::str::FromStr;

/// A flag with a value, and the setting behind it.
struct Flag {
    name: &'static str,
    /// None where the setting is absent or the usual one.
    show: fn(&Settings) -> Option<String>,
    read: fn(&mut Settings, &str),
}

/// `choice` is for a setting with keywords, and `value` for one that prints and parses itself.
macro_rules! flag {
    ($name:literal, choice $field:ident $(, $usual:expr)?) => {
        flag!(@ $name, $field, |&value| keyword(value), choice $(, $usual)?)
    };
    ($name:literal, value $field:ident $(, $usual:expr)?) => {
        flag!(@ $name, $field, ToString::to_string, |word: &str| word.parse().ok() $(, $usual)?)
    };
    (@ $name:literal, $field:ident, $show:expr, $read:expr $(, $usual:expr)?) => {
        Flag {
            name: $name,
            show: |settings| settings.$field.as_ref()$(.filter(|&value| *value != $usual))?.map($show),
            read: |settings, word| settings.$field = $read(word),
        }
    };
}

const FLAGS: &[Flag] = &[
    flag!("-W", value window, DEFAULT_WINDOW),
    flag!("-b", choice buffers, Buffers::Single),
    flag!("-T", choice datatype, Element::Char),
    flag!("-D", value derived),
    flag!("-p", value pairs),
    Flag { name: "-t", show: show_helpers, read: read_helpers },
    flag!("-q", value partitions),
    flag!("--tests", value tests, DEFAULT_TESTS),
    flag!("--pages", choice pages, Pages::Default),
    flag!("--offset", value offset, 0),
    flag!("--cache", choice cache, Cache::Hot),
    flag!("--chunk-size", value chunk_size),
    flag!("--via", choice via),
    flag!("-w", choice window_kind),
    flag!("-s", choice synchronization),
    Flag {
        name: "-d",
        show: show_accelerator,
        read: |settings, word| settings.accelerator = choice(word),
    },
];

fn switches(settings: &mut Settings) -> [(&'static str, &mut bool); 3] {
    let Settings { reverse, sends_first, staged, .. } = settings;
    [("--reverse", reverse), ("--sends-first", sends_first), ("--staged", staged)]
}

fn choice<T: FromStr>(word: &str) -> Option<T> {
    word.parse().ok()
}

fn show_helpers(settings: &Settings) -> Option<String> {
    settings.threads.or(settings.forks).map(|[send, receive]| format!("{send}:{receive}"))
}

fn read_helpers(settings: &mut Settings, word: &str) {
    let counts = word.split_once(':').and_then(|(a, b)| Some([a.parse().ok()?, b.parse().ok()?]));
    settings.threads = counts;
}

/// Where a log does not give the operands, its accelerator is all that sets it apart.
fn show_accelerator(settings: &Settings) -> Option<String> {
    let telling = |&kind: &Accelerator| {
        settings.memory.is_none() || settings.needs_gpu() && kind != Accelerator::Cuda
    };
    settings.accelerator.filter(telling).map(keyword)
}

impl Run {
    /// The benchmark with the flags that shape its traffic, as in `bw -W 8 D H`.
    pub fn name(&self) -> String {
        let Settings { layout, packing, .. } = self.settings;
        let words = [Some(self.benchmark.clone()), layout.map(keyword), packing.map(keyword)];
        let variant = Vec::from_iter(self.settings.variant.clone());
        [words.into_iter().flatten().collect(), self.settings.traffic_flags(), variant]
            .concat()
            .join(" ")
    }
}

impl Settings {
    /// The flags and operands that set this traffic apart from the default, quoted for a shell.
    pub fn traffic_flags(&self) -> Vec<String> {
        let given =
            FLAGS.iter().filter_map(|flag| Some([flag.name.to_owned(), (flag.show)(self)?]));
        let mut words: Vec<_> = given.flatten().collect();
        words.extend(
            switches(&mut self.clone())
                .into_iter()
                .filter(|(_, on)| **on)
                .map(|(name, _)| name.into()),
        );
        words.extend(self.memory.filter(|_| self.needs_gpu()).into_iter().flatten().map(keyword));
        words
    }

    /// Reads them back. `forking` says that -t counts processes, and not threads.
    pub fn from_traffic_flags(words: &[String], forking: bool) -> Self {
        let memory = words.last_chunk().and_then(|[a, b]| Some([choice(a)?, choice(b)?]));
        let mut settings =
            Self { memory, accelerator: memory.map(|_| Accelerator::Cuda), ..Self::default() };
        for flag in FLAGS {
            if let Some(pair) = words.windows(2).find(|pair| pair[0] == flag.name) {
                (flag.read)(&mut settings, &pair[1]);
            }
        }
        for (name, on) in switches(&mut settings) {
            *on = words.iter().any(|word| word == name);
        }
        if forking {
            settings.forks = settings.threads.take();
        }
        settings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reads_back_with_every_flag() {
        for name in [
            "",
            "-W 8 -b multiple -T mpi_int -D vect:4:2 -p 3 -t 2:4 -q 5 --pages huge --offset 8 \
             --cache cold --chunk-size 4096 -w dynamic -s pscw -d openacc --reverse --sends-first \
             --staged D P",
            "-D 'indx:my list.csv' MD H",
            "-D cont -d cuda",
            "--via nccl -d rocm D D",
        ] {
            let settings = Settings::from_traffic_flags(&shell_words::split(name).unwrap(), false);
            assert_eq!(settings.traffic_flags().join(" "), name);
        }
        let forking = Settings::from_traffic_flags(&["-t".into(), "1:3".into()], true);
        assert_eq!((forking.forks, forking.threads), (Some([1, 3]), None));
    }
}
