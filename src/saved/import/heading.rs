//! The `#` lines above a table.

use record::catalog::{self, Benchmark, Parameter};
use record::{
    Accelerator, Element, MemoryKind, Settings, Synchronization, Via, WindowKind, keyword,
};
use regex::Regex;
use std::sync::LazyLock;
use strum::VariantArray;

#[derive(Clone, Default)]
pub struct Title {
    pub text: String,
    /// None for collectives and whatever else we do not measure.
    pub benchmark: Option<&'static Benchmark>,
    pub program: String,
    pub settings: Settings,
}

/// `comment` is a line's text after `# `.
pub fn title(comment: &str) -> Option<Title> {
    if let Some(name) = comment.strip_prefix("linkgauge ") {
        let words = shell_words::split(name).ok()?;
        let benchmark = catalog::find(words.first()?)?;
        let settings = Settings::from_traffic_flags(&words, benchmark.has(Parameter::Forks));
        return Some(Title {
            text: name.into(),
            benchmark: Some(benchmark),
            program: "linkgauge".into(),
            settings,
        });
    }
    let python = comment.strip_prefix("OMB Python ").or(comment.strip_prefix("OMB-Py "));
    let (name, version) = python.or(comment.strip_prefix("OSU "))?.split_once("Test")?;
    let version = version.trim_matches(|c: char| !c.is_ascii_digit());
    let mut settings =
        Settings { variant: python.map(|_| "(Python)".into()), ..Settings::default() };
    let program = if python.is_some() { "OMB-Py" } else { "OSU-format table" };
    let mut name = name.to_lowercase();
    for &accelerator in Accelerator::VARIANTS {
        let suffix = format!("-{}", keyword(accelerator));
        if name.contains(&suffix) {
            (name, settings.accelerator) = (name.replace(&suffix, ""), Some(accelerator));
        }
    }
    // Their sends are not grouped, as those of --via nccl are, so the two are never pooled.
    if let Some(rest) = name.strip_prefix("nccl").or(name.strip_prefix("rccl")) {
        (settings.via, settings.variant) = (Some(Via::Nccl), Some("(osu_xccl)".into()));
        name = rest.into();
    }
    static KNOWN: LazyLock<Vec<(String, &Benchmark)>> = LazyLock::new(|| {
        catalog::ALL.iter().map(|known| (essence(&known.title.to_lowercase()), known)).collect()
    });
    let name = essence(&name);
    Some(Title {
        text: comment.into(),
        benchmark: KNOWN.iter().find(|(known, _)| *known == name).map(|(_, benchmark)| *benchmark),
        program: format!("{program} {version}").trim_end().into(),
        settings,
    })
}

/// The words that have stayed the same since 3.0.
fn essence(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphabetic());
    words.filter(|word| !["osu", "mpi", "one", "sided", "test"].contains(word)).collect()
}

pub fn datatype(comment: &str) -> Option<Element> {
    comment.strip_prefix("Datatype:")?.trim().trim_end_matches('.').parse().ok()
}

/// Notes what the line says about the run, if anything.
pub fn describe(comment: &str, settings: &mut Settings) {
    static PLACES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:Send Buffer|Rank 0 Memory) on .*?\((\w+)\) and .*\((\w+)\)")
            .expect("a constant")
    });
    let numbers: Vec<usize> = comment
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect();
    let number = numbers.first().copied();
    let (key, value) = comment.split_once(':').unwrap_or((comment, ""));
    let set = |pair: &mut Option<[usize; 2]>, side: usize| {
        pair.get_or_insert([0; 2])[side] = number.unwrap_or(0)
    };
    match key {
        "[ pairs" => (settings.pairs, settings.window) = (number, numbers.get(1).copied()),
        "Number of Sender threads" => set(&mut settings.threads, 0),
        "Number of Receiver threads" => set(&mut settings.threads, 1),
        "Number of forked processes in sender" => set(&mut settings.forks, 0),
        "Number of forked processes in receiver" => set(&mut settings.forks, 1),
        "Staged through pinned host buffers" => settings.staged = true,
        "Via NCCL" => {
            (settings.via, settings.memory) = (Some(Via::Nccl), Some([MemoryKind::Device; 2]))
        }
        "Partitions" => settings.partitions = number,
        "Window creation" => {
            let mut kinds = WindowKind::VARIANTS.iter().copied();
            settings.window_kind = kinds.find(|kind| kind.osu_name() == value.trim());
        }
        "Synchronization" => {
            let mut kinds = Synchronization::VARIANTS.iter().copied();
            settings.synchronization = kinds.find(|kind| kind.osu_name() == value.trim());
        }
        _ => {
            if let Some(places) = PLACES.captures(comment) {
                let kind = |group: usize| places[group].parse::<MemoryKind>().ok();
                settings.memory = kind(1).zip(kind(2)).map(Into::into);
            }
        }
    }
}
