//! Whether a person is watching the output.

use super::kernel_files::read;
use super::launcher::{self, Launcher, SRUN};
use itertools::Itertools;
use std::env::var_os;
use std::io::IsTerminal;
use std::path::PathBuf;

/// A launcher gives its ranks pipes for stderr, and Open MPI a terminal for stdout even when the
/// job goes to a log. So ask the launcher, where it runs on this host.
pub fn is_watched() -> bool {
    match launcher::command_process() {
        Some(launcher) => is_terminal(launcher, 2) && !writes_logs(launcher),
        None => std::io::stderr().is_terminal() && !is_relayed(),
    }
}

pub fn shows_both_streams() -> bool {
    is_watched() && shows_stdout()
}

/// By the conventions of NO_COLOR and CLICOLOR_FORCE.
pub fn takes_colour() -> bool {
    let is_set = |name| var_os(name).is_some_and(|value| !value.is_empty());
    let is_forced = is_set("CLICOLOR_FORCE") && var_os("CLICOLOR_FORCE") != Some("0".into());
    !is_set("NO_COLOR") && (is_forced || (var_os("TERM") != Some("dumb".into()) && shows_stdout()))
}

fn shows_stdout() -> bool {
    let Some(command) = launcher::command_process() else {
        return std::io::stdout().is_terminal() && !is_relayed();
    };
    // A shell between the launcher and this process may have sent the output elsewhere.
    let nearest = launcher::processes().next();
    let mut outputs =
        launcher::ancestors().take_while(|&own| Some(own) != nearest).map(|own| target(own, 1));
    is_terminal(command, 1) && !writes_logs(command) && outputs.all_equal()
}

/// By Hydra's `-outfile-pattern`, Open MPI 4's `--output-filename` or 5's `--output file=NAME`.
fn writes_logs(launcher: u64) -> bool {
    let starts = ["outfile", "errfile", "output-filename", "output-directory", "file=", "dir="];
    let words = read(format!("/proc/{launcher}/cmdline")).unwrap_or_default();
    let mut words = words.split(['\0', ',']).map(|word| word.trim_start_matches('-'));
    words.any(|word| starts.iter().any(|start| word.starts_with(start)))
}

/// The output goes to a launcher elsewhere, and nothing tells what that does with it.
fn is_relayed() -> bool {
    let is_step = var_os("SLURM_STEP_NUM_TASKS").is_some() && var_os("SLURM_PTY_PORT").is_none();
    Launcher::detect().is_some_and(|launcher| launcher.name != SRUN || is_step)
}

fn target(process: u64, descriptor: u8) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{process}/fd/{descriptor}")).ok()
}

fn is_terminal(process: u64, descriptor: u8) -> bool {
    let is_device = |target: PathBuf| {
        ["/dev/pts/", "/dev/tty"].iter().any(|kind| target.to_string_lossy().starts_with(kind))
    };
    target(process, descriptor).is_some_and(is_device)
}
