//! `linkgauge install-osu`: OSU's directory tree, as links to one copy of this program.

use bench::flags::identity::HOST_ONLY_COPY;
use record::catalog::{self, Benchmark};
use record::failure::{Failure, Result, cause};
use record::files::{self, OutputFile};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  linkgauge install-osu ~/osu --collectives-from ~/old-osu")]
pub struct InstallFlags {
    /// The programs go below PREFIX/libexec/osu-micro-benchmarks
    pub prefix: PathBuf,

    /// Put all programs directly into PREFIX, as HPC-X does
    #[arg(long)]
    pub flat: bool,

    /// Lay out PREFIX like OSU's build directory: c/mpi/pt2pt/standard and so on
    #[arg(long, conflicts_with = "flat")]
    pub build_tree: bool,

    /// Stand in for OSU's build without GPU support, which measures the host even for D D
    #[arg(long)]
    pub host_only: bool,

    /// Link in the collectives of an existing OSU installation
    #[arg(long, value_name = "DIR")]
    pub collectives_from: Option<PathBuf>,
}

/// Holds the real files. A link into it is ours to replace, and nothing else is.
const OWN: &str = ".linkgauge";

const GET_LOCAL_RANK: &str = r#"#!/bin/sh
# For launch lines written for OSU. linkgauge finds the local rank without it.
[ -z "${MV2_COMM_WORLD_LOCAL_RANK-}" ] || export LOCAL_RANK="$MV2_COMM_WORLD_LOCAL_RANK"
exec "$@"
"#;

pub fn run(flags: &InstallFlags) -> Result<()> {
    let back_ends = crate::front::back_end_files();
    if !cfg!(feature = "mpi") && back_ends.is_empty() {
        fail!("this build has no MPI, so its tree could measure nothing; use a build with MPI");
    }
    let top = if flags.flat || flags.build_tree {
        flags.prefix.clone()
    } else {
        flags.prefix.join("libexec/osu-micro-benchmarks")
    };
    let collectives =
        flags.collectives_from.as_deref().map(collectives).transpose()?.unwrap_or_default();
    let copy = if flags.host_only { HOST_ONLY_COPY } else { "linkgauge" };
    let place = |directory: &str, name: &str| directory_in(flags, directory).join(name);
    let benchmarks =
        catalog::of_osu().map(|known| (directory_of(known, flags.build_tree), known.name));
    let programs = benchmarks.chain([("startup", "hello")]);
    // Each link's path in the tree, and its target's name among our own files.
    let mut links: Vec<_> = programs
        .map(|(directory, name)| (place(directory, &format!("osu_{name}")), copy.to_owned()))
        .collect();
    links.push(("get_local_rank".into(), "get_local_rank".into()));
    links.extend(collectives.iter().map(|(name, _)| (place("collective", name), name.clone())));

    let is_ours = |path: &Path| {
        fs::read_link(path).is_ok_and(|target| target.parent().is_some_and(|p| p.ends_with(OWN)))
    };
    let foreign = links
        .iter()
        .map(|(link, _)| top.join(link))
        .find(|path| path.symlink_metadata().is_ok() && !is_ours(path));
    if let Some(path) = foreign {
        fail!(
            "{} exists and is not linkgauge's, so nothing was installed; choose another prefix, or move it away",
            path.display()
        );
    }

    let own = top.join(OWN);
    let write = || -> io::Result<Vec<u8>> {
        fs::create_dir_all(&own)?;
        // EasyBuild's check wants this directory, even if it is empty.
        fs::create_dir_all(top.join(directory_in(flags, "collective")))?;
        collectives.iter().try_for_each(|(name, program)| relink(program, &own.join(name)))?;
        fs::read(std::env::current_exe()?)
    };
    let unwritable = |error: io::Error| {
        failure!(
            "cannot install into {}: {}; choose a prefix that you can write to",
            top.display(),
            cause(&error)
        )
    };
    let program = write().map_err(unwritable)?;
    for (name, contents) in [(copy, &program[..]), ("get_local_rank", GET_LOCAL_RANK.as_bytes())] {
        OutputFile::unchecked(own.join(name)).replace(contents)?;
        fs::set_permissions(own.join(name), fs::Permissions::from_mode(0o755))
            .map_err(unwritable)?;
    }
    for file in &back_ends {
        let name = file.file_name().expect("a back end is a file");
        OutputFile::unchecked(own.join(name)).replace(&fs::read(file).map_err(unwritable)?)?;
    }
    for (link, target) in &links {
        let up: PathBuf = link.iter().skip(1).map(|_| "..").collect();
        relink(&up.join(OWN).join(target), &top.join(link)).map_err(unwritable)?;
    }
    let (ours, theirs) = (catalog::of_osu().count() + 1, collectives.len());
    files::print(&format!(
        "Installed {ours} programs and linked {theirs} collectives in {}\n",
        top.display()
    ))
}

fn directory_of(benchmark: &Benchmark, build_tree: bool) -> &'static str {
    match benchmark.directory {
        "pt2pt" if build_tree => "pt2pt/standard",
        "congestion" if build_tree => "pt2pt/congestion",
        directory => directory,
    }
}

fn directory_in(flags: &InstallFlags, directory: &str) -> PathBuf {
    if flags.flat {
        PathBuf::new()
    } else {
        Path::new(if flags.build_tree { "c/mpi" } else { "mpi" }).join(directory)
    }
}

/// In one step, since several tasks of a job may install into the same place.
fn relink(target: &Path, link: &Path) -> io::Result<()> {
    let directory = link.parent().unwrap_or(link);
    fs::create_dir_all(directory)?;
    tempfile::Builder::new().make_in(directory, |draft| symlink(target, draft))?.persist(link)?;
    Ok(())
}

/// The names and paths of the site's OSU programs that we do not replace.
fn collectives(source: &Path) -> Result<Vec<(String, PathBuf)>> {
    let missing = |cause: &str| {
        Failure::new(format!(
            "{} {cause}; name the directory that holds osu_allreduce",
            source.display()
        ))
    };
    let source = source.canonicalize().map_err(|_| missing("does not exist"))?;
    let mut directories =
        WalkDir::new(&source).max_depth(4).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let source = directories.find(|path| path.ends_with("mpi/collective")).unwrap_or(source);
    let program = |entry: walkdir::DirEntry| {
        let name = entry.file_name().to_str()?.to_owned();
        let short = name.strip_prefix("osu_").filter(|short| !short.contains('.'))?;
        let path = entry.path().canonicalize().ok().filter(|path| path.is_file())?;
        (catalog::find(short).is_none() && short != "hello").then_some((name, path))
    };
    let found: Vec<_> =
        WalkDir::new(&source).max_depth(2).into_iter().flatten().filter_map(program).collect();
    if found.is_empty() { Err(missing("holds none of OSU's collectives")) } else { Ok(found) }
}
