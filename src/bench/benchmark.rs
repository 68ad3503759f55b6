//! What the registry knows of a benchmark.

#[cfg(feature = "mpi")]
use super::Pattern;
use crate::failure::Result;
use crate::results::{Buffers, DEFAULT_WINDOW, Settings, Synchronization, Unit, WindowKind};

pub struct Benchmark {
    /// OSU's program name without `osu_`.
    pub name: &'static str,
    pub summary: &'static str,
    /// OSU's title; `{}` stands for the accelerator suffix.
    pub title: &'static str,
    /// The head of the value column.
    pub label: &'static str,
    pub osu7_label: &'static str,
    pub heading: Heading,
    pub unit: Unit,
    pub counts: Counts,
    /// The letters of the flags that it takes, among those that not every benchmark does.
    /// `S` stands for `--staged`, `<` for `--reverse`, and `=` for `--sends-first`.
    pub flags: &'static str,
    /// It has one row, for a single element.
    pub one_element: bool,
    #[cfg(feature = "mpi")]
    pub pattern: &'static dyn Pattern,
}

/// Which of OSU 7.4's table headings a benchmark has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    PointToPoint,
    Pairs,
    Fan,
    OneSided,
}

/// Timed and untimed iterations, up to 8 KiB and above.
pub struct Counts {
    pub(super) small: (u64, u64),
    pub(super) large: (u64, u64),
}

impl Counts {
    pub fn for_size(&self, size: u64) -> (u64, u64) {
        if size <= 8192 { self.small } else { self.large }
    }
}

impl Benchmark {
    pub fn takes(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    pub fn is_atomic(&self) -> bool {
        self.heading == Heading::OneSided && self.takes('T')
    }

    /// A launcher and a rank count that suit it, for examples.
    pub fn launcher(&self) -> &'static str {
        match self.name {
            "bw_fan_in" | "bw_fan_out" => "srun -N 4",
            "mbw_mr" | "multi_lat" => "mpirun -np 8",
            _ => "mpirun -np 2",
        }
    }

    /// OSU 7.4 gives its fan tests the title of `bw`.
    pub fn osu7_title(&self) -> &'static str {
        if self.heading == Heading::Fan { "OSU MPI{} Bandwidth Test" } else { self.title }
    }

    /// Its settings where no flag is given, which are OSU's.
    pub fn defaults(&self) -> Settings {
        let (window_kind, synchronization) = match self.name {
            "get_acc_latency" => (WindowKind::Create, Synchronization::Lock),
            "put_bibw" => (WindowKind::Allocate, Synchronization::Pscw),
            _ => (WindowKind::Allocate, Synchronization::Flush),
        };
        Settings {
            window: self.takes('W').then_some(DEFAULT_WINDOW),
            buffers: self.takes('b').then_some(Buffers::Single),
            threads: (self.name == "latency_mt").then_some([1, 2]),
            forks: (self.name == "latency_mp").then_some([2, 2]),
            partitions: self.takes('q').then_some(8),
            window_kind: self.takes('s').then_some(window_kind),
            synchronization: self.takes('s').then_some(synchronization),
            ..Settings::default()
        }
    }

    /// Refuses settings that no job could run.
    pub fn accepts(&self, settings: &Settings) -> Result<()> {
        settings.check_memory()?;
        if settings.staged && !self.takes('S') {
            fail!(
                "{} cannot be staged, as it hands MPI its buffers in advance or from several threads; leave out --staged",
                self.name
            );
        }
        if settings.staged && settings.derived.is_some() {
            fail!("--staged moves plain bytes and takes no -D; leave out one of them");
        }
        if self.name == "put_bibw"
            && !settings.synchronization.is_some_and(Synchronization::involves_target)
        {
            fail!("put_bibw needs both ranks to take part; use -s pscw or -s fence");
        }
        Ok(())
    }
}

impl serde::Serialize for Benchmark {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
