//! Which program this is, from the name that it was called by.

use record::catalog::{self, Benchmark};
use record::failure::Result;
use std::ffi::OsString;
use std::path::Path;

/// The name of the copy behind a tree made with `install-osu --host-only`.
pub const HOST_ONLY_COPY: &str = "linkgauge-host-only";

#[derive(Clone, Copy)]
pub enum Identity {
    Linkgauge,
    Benchmark(&'static Benchmark, OsuMode),
    OsuHello,
}

/// How far a benchmark stands in for one of OSU's programs.
#[derive(Clone, Copy, Default)]
pub struct OsuMode {
    /// Called by an `osu_*` name.
    pub osu: bool,
    /// Stands in for OSU's build without GPU support.
    pub host_only: bool,
}

impl Identity {
    pub fn new(benchmark: Option<&str>, arguments: &[OsString]) -> Result<Self> {
        let called = arguments.first().and_then(|path| Path::new(path).file_name()?.to_str());
        let osu_name = called.and_then(|name| name.strip_prefix("osu_"));
        // In the archive, these are links to the one program.
        let linked = called.filter(|name| catalog::core().iter().any(|own| own.name == *name));
        let Some(name) = benchmark.or(osu_name).or(linked) else { return Ok(Self::Linkgauge) };
        if name == "hello" {
            return Ok(Self::OsuHello);
        }
        let host_only = std::env::current_exe().is_ok_and(|path| path.ends_with(HOST_ONLY_COPY));
        let mode = OsuMode { osu: osu_name.is_some(), host_only };
        let benchmark = catalog::find(name).ok_or_else(|| {
            failure!(
                "linkgauge has no benchmark called {name}; `linkgauge list` shows those that it has"
            )
        })?;
        Ok(Self::Benchmark(benchmark, mode))
    }
}
