//! A batch job: its launches, its directory and its status.

use record::failure::{Failure, Result, cause};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// An error is the status with which the script ends.
pub type Step<T = ()> = std::result::Result<T, i32>;

const TERMINATED: i32 = 128 + libc::SIGTERM;

pub struct Batch {
    title: String,
    id: String,
    pub results: String,
    /// Where the results are copied to, however the job ends.
    dated: Option<PathBuf>,
    gravest_verdict: i32,
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|own| !own.is_empty())
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(Into::into).collect()
}

pub fn is_verdict(status: i32) -> bool {
    matches!(status, 0 | 2 | 3)
}

pub fn or_end<T>(outcome: Result<T>) -> Step<T> {
    outcome.inspect_err(Failure::print).map_err(|_| 1)
}

fn status_of(command: &mut Command) -> i32 {
    let ended = command.status().map_err(|error| {
        failure!(
            "cannot run {}: {}; put it on the PATH",
            command.get_program().display(),
            cause(&error)
        )
    });
    or_end(ended).map_or(1, |own| own.code().unwrap_or(128 + own.signal().unwrap_or(0)))
}

pub fn linkgauge(arguments: &[&str]) -> i32 {
    status_of(Command::new("linkgauge").args(arguments))
}

pub fn unwritable(path: impl AsRef<Path>) -> impl Fn(std::io::Error) -> Failure {
    move |error| {
        failure!(
            "cannot write {}: {}; set RESULTS to a directory with room",
            path.as_ref().display(),
            cause(&error)
        )
    }
}

fn top() -> String {
    variable("RESULTS").unwrap_or(".".into())
}

impl Batch {
    pub fn new() -> Result<Self> {
        let Some((name, id)) = variable("SLURM_JOB_NAME").zip(variable("SLURM_JOB_ID")) else {
            fail!("this script runs in a job of Slurm; submit it with sbatch");
        };
        let results = format!("{}/{name}-{id}", top());
        fs::create_dir_all(&results).map_err(unwritable(&results))?;
        Ok(Self {
            title: format!("{name}, job {id}"),
            id,
            results,
            dated: None,
            gravest_verdict: 0,
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        Path::new(&self.results).join(format!("{name}.json"))
    }

    /// Saved under `name`. `place` may change where srun puts the ranks.
    pub fn launch(
        &self,
        name: &str,
        arguments: &[&str],
        place: impl FnOnce(&mut Command),
    ) -> Step<i32> {
        let plugin = variable("SRUN_MPI").unwrap_or(comm::mpi::library::srun_plugin().into());
        let mut srun = Command::new("srun");
        srun.arg(format!("--mpi={plugin}")).args(["--cpu-bind=cores", "--kill-on-bad-exit=1"]);
        place(srun.args(words(&variable("SRUN_FLAGS").unwrap_or_default())));
        match status_of(srun.arg("linkgauge").args(arguments).arg("--output").arg(self.file(name)))
        {
            _ if comm::interrupt::has_come() => Err(TERMINATED),
            // srun also gives 2 where a node lacks the program.
            2 if !self.file(name).exists() => Ok(1),
            status => Ok(status),
        }
    }

    /// A verdict lets the job go on, and the gravest is its status. Any other failure ends it.
    pub fn judge(&mut self, status: i32) -> Step {
        self.gravest_verdict = self.gravest_verdict.max(status);
        if is_verdict(status) { Ok(()) } else { Err(status) }
    }

    pub fn measure(&mut self, name: &str, arguments: &[&str]) -> Step {
        self.judge(self.launch(name, arguments, |_| {})?)
    }

    pub fn benchmark(&mut self, name: &str, arguments: &[&str]) -> Step {
        let flags = variable("BENCHMARK_FLAGS").unwrap_or_default();
        self.measure(name, &[arguments, &Vec::from_iter(flags.split_whitespace())].concat())
    }

    pub fn keep_by_date(&mut self, tree: Option<&str>) -> Step {
        let tree = tree.map_or(Path::new(&top()).join("linkgauge-history"), Into::into);
        let today = jiff::Timestamp::now().strftime("%F").to_string();
        self.dated = Some(tree.join(today).join(&self.id));
        or_end(fs::create_dir_all(&tree).map_err(unwritable(&tree)))
    }

    pub fn saved(&self) -> Vec<PathBuf> {
        let paths =
            fs::read_dir(&self.results).into_iter().flatten().flatten().map(|own| own.path());
        paths.filter(|path| path.extension().is_some_and(|own| own == "json")).collect()
    }

    pub fn copy_to_tree(&self) -> Result<()> {
        let Some(dated) = &self.dated else { return Ok(()) };
        let copy = |file: &PathBuf| {
            fs::create_dir_all(dated)?;
            fs::copy(file, dated.join(file.file_name().unwrap_or_default())).map(drop)
        };
        self.saved().iter().try_for_each(copy).map_err(unwritable(dated))
    }

    pub fn finish(&self, ending: Step) -> i32 {
        let ending = ending.and(or_end(self.copy_to_tree()));
        if !self.saved().is_empty() {
            let page = format!("{}/report.html", self.results);
            linkgauge(&["report", &self.results, "--output", &page, "--title", &self.title]);
            println!("Results are in {}", self.results);
        }
        ending.err().unwrap_or(self.gravest_verdict)
    }
}
