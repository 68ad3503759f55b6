//! Starts the real programs, one job at a time and each with a time limit.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod c_api;
mod outcome;
pub mod skips;

#[allow(unused_imports)]
pub use {
    crate::{assert_unless_disturbed, judged, skip},
    outcome::{Outcome, is_about_lost_time},
};

use helpers::local_job::{ALWAYS, LOCAL};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn variable(name: &str, default: &str) -> String {
    env::var(name).unwrap_or_else(|_| default.to_owned())
}

pub fn mpirun() -> String {
    variable("MPIRUN", "mpirun")
}

pub fn binaries() -> PathBuf {
    let built = Path::new(env!("CARGO_BIN_EXE_linkgauge")).parent().unwrap();
    env::var_os("LINKGAUGE_BIN").map_or(built.into(), |path| fs::canonicalize(path).unwrap())
}

pub fn is_open_mpi() -> bool {
    static ANSWER: LazyLock<bool> =
        LazyLock::new(|| shell("linkgauge --version").stdout.contains("Open MPI"));
    *ANSWER
}

/// A scratch directory to run shell commands in. In them, `mpirun` is the launcher under test.
pub struct Workdir {
    directory: TempDir,
    defaults: &'static [(&'static str, &'static str)],
    limit_seconds: u32,
}

/// Runs a command in a directory of its own.
pub fn shell(script: &str) -> Outcome {
    Workdir::new().run(script)
}

/// Runs a program on two local ranks.
pub fn pair(command: &str) -> Outcome {
    Workdir::new().pair(command)
}

impl Workdir {
    pub fn new() -> Self {
        Self::inside_of(&env::temp_dir())
    }

    fn inside_of(parent: &Path) -> Self {
        let directory = TempDir::new_in(parent).unwrap();
        let dir = Self { directory, defaults: &LOCAL, limit_seconds: 90 };
        let search = format!("PATH={}", shell_words::quote(&variable("PATH", "")));
        let launcher = format!("exec \"$({search} command -v {})\" \"$@\"", mpirun());
        dir.script("mpirun", &launcher);
        dir
    }

    /// Leaves the choice of transport to the caller's environment.
    pub fn with_site_settings() -> Self {
        Self { defaults: &[], ..Self::new() }
    }

    /// For the emulated machines, which are slow and share only the current directory.
    pub fn on_shared_files() -> Self {
        Self { defaults: &[], limit_seconds: 240, ..Self::inside_of(&env::current_dir().unwrap()) }
    }

    pub fn with_limit(self, limit_seconds: u32) -> Self {
        Self { limit_seconds, ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Adds a command to this directory's PATH.
    pub fn script(&self, name: &str, body: &str) {
        use std::os::unix::fs::PermissionsExt;
        let name = format!(".bin/{name}");
        self.write(&name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(&name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Adds the files of an active InfiniBand port below `root`, and then `changes` as `FILE=TEXT`.
    pub fn infiniband_port(&self, root: &str, device: &str, changes: &[&str]) {
        let sound = [
            "state=4: ACTIVE",
            "rate=400 Gb/sec (4X NDR)",
            "link_layer=InfiniBand",
            "counters/link_downed=0",
            "counters/symbol_error=0",
        ];
        for (file, text) in sound.iter().chain(changes).filter_map(|line| line.split_once('=')) {
            self.write(
                &format!("{root}/sys/class/infiniband/{device}/ports/1/{file}"),
                format!("{text}\n"),
            );
        }
    }

    /// Makes a library with that command line, or copies what the same line has made before.
    fn build(&self, file: &str, line: &str) {
        static BUILT: Mutex<BTreeMap<String, Vec<u8>>> = Mutex::new(BTreeMap::new());
        if let Some(known) = BUILT.lock().unwrap().get(line) {
            return self.write(file, known);
        }
        self.run(&format!("mkdir -p $(dirname {file}) && {line} -o {file}")).ok();
        BUILT.lock().unwrap().insert(line.into(), fs::read(self.path(file)).unwrap());
    }

    /// Builds tests/interpose/NAME.c, and adds a command NAME that runs a program with it.
    pub fn interpose(self, name: &str) -> Self {
        let library = self.path(&format!("{name}.so"));
        let library = library.display();
        let compiler = variable("MPICC", "mpicc");
        let source = format!("'{ROOT}/tests/interpose/{name}.c'");
        self.build(
            &format!("{name}.so"),
            &format!("{compiler} -O1 -Wall -Werror -shared -fPIC {source}"),
        );
        self.script(
            name,
            &format!("LD_PRELOAD={library}${{LD_PRELOAD:+:$LD_PRELOAD}} exec \"$@\""),
        );
        self
    }

    /// Adds a command `once-started` that runs its first argument on rank 1, and then the program.
    /// A fault that is planted so spares the launcher's own start-up.
    pub fn with_late_faults(self) -> Self {
        let on_rank_1 = r#"[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != 1 ] || sh -c "$1""#;
        self.script("once-started", &format!("{on_rank_1}\nshift\nexec \"$@\""));
        self
    }

    /// Builds tests/interpose/SOURCE.c as the library `COMMAND/FILE`, and adds a command of that name
    /// which runs a program with that directory first on its path.
    fn with_library(self, command: &str, file: &str, source: &str, linked: &str) -> Self {
        let source = format!("'{ROOT}/tests/interpose/{source}.c'");
        // What it is linked to is named by its path, which makes the line one of this directory alone.
        let linked = linked.replace("$PWD", &self.directory.path().to_string_lossy());
        self.build(
            &format!("{command}/{file}"),
            &format!("cc -O1 -shared -fPIC {source} {linked}"),
        );
        let path =
            format!("{}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}", self.path(command).display());
        self.script(command, &format!("LD_LIBRARY_PATH={path} exec \"$@\""));
        self
    }

    /// Adds a command `fake-gpu` that runs a program with a simulated CUDA driver.
    pub fn fake_gpu(self) -> Self {
        self.with_library("fake-gpu", "libcuda.so.1", "fake_cuda", "")
    }

    /// The same, with a simulated NCCL beside it.
    pub fn fake_nccl(self) -> Self {
        self.fake_gpu().with_library(
            "fake-gpu",
            "libnccl.so.2",
            "fake_nccl",
            "$PWD/fake-gpu/libcuda.so.1",
        )
    }

    /// Adds a command `hip` that runs a program with a HIP runtime on top of that CUDA driver.
    pub fn hip_on(self, driver: &str) -> Self {
        self.with_library("hip", "libamdhip64.so.7", "hip_on_cuda", driver)
    }

    pub fn pair(&self, command: &str) -> Outcome {
        self.run(&format!("mpirun -np 2 {command}"))
    }

    pub fn run(&self, script: &str) -> Outcome {
        self.start(&[], self.defaults, script)
    }

    /// Runs on h1 of simulated hosts; `cluster` holds the arguments of tests/testbed/with-hosts.
    pub fn on_hosts(&self, cluster: &str, script: &str) -> Outcome {
        self.inside("with-hosts", cluster, script)
    }

    pub fn on_slurm(&self, cluster: &str, script: &str) -> Outcome {
        self.inside("with-slurm", cluster, script)
    }

    fn inside(&self, testbed: &str, cluster: &str, script: &str) -> Outcome {
        let program = format!("{ROOT}/tests/testbed/{testbed}");
        let mut wrapper = vec![program.as_str()];
        wrapper.extend(cluster.split_whitespace().chain(["--"]));
        self.start(&wrapper, &[], script)
    }

    fn start(&self, wrapper: &[&str], defaults: &[(&str, &str)], script: &str) -> Outcome {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let mut command = Command::new("timeout");
        command.args(["-k", "5", &self.limit_seconds.to_string()]).args(wrapper);
        command.args(["bash", "-c", script]).current_dir(self.path("")).stdin(Stdio::null());
        if !wrapper.is_empty() {
            LOCAL.iter().for_each(|(name, _)| _ = command.env_remove(name));
        }
        let (own, built) = (self.path(".bin"), binaries());
        let path = format!("{}:{}:{}", own.display(), built.display(), variable("PATH", ""));
        command.env("PATH", path).envs(ALWAYS).envs(defaults.iter().copied());
        let steal_before = steal_ticks();
        let output = command.output().unwrap();
        let outcome = Outcome {
            script: script.to_owned(),
            had_steal: steal_ticks() - steal_before >= 5,
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        };
        assert_ne!(outcome.status, 124, "ran out of time: {outcome}");
        outcome
    }
}

/// In hundredths of a second, over all CPUs.
fn steal_ticks() -> u64 {
    let counts = fs::read_to_string("/proc/stat").unwrap();
    counts.split_whitespace().nth(8).and_then(|ticks| ticks.parse().ok()).unwrap_or(0)
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

/// Each rate comes with that of its shaped link. None may be 2% too high. A busy machine stalls the
/// shaper, which can only lower a rate.
#[track_caller]
pub fn assert_near_link_rates(outcome: &Outcome, rates: &[(f64, f64)]) {
    let shares = Vec::from_iter(rates.iter().map(|(measured, truth)| measured / truth));
    assert!(!shares.is_empty() && shares.iter().all(|&own| own <= 1.02), "{shares:?}: {outcome}");
    assert_unless_disturbed!(outcome, shares.iter().all(|&own| own >= 0.75));
}
