//! Builds the shim against the MPI that mpi-sys has bound.

use build_probe_mpi::Library;
use std::{env, fs, path::PathBuf};

fn main() {
    for variable in ["MPICC", "MPI_PKG_CONFIG", "CRAY_MPICH_DIR"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    println!("cargo:rerun-if-changed=mpi/shim.c");
    let library = build_probe_mpi::probe().expect("mpi-sys found this MPI a moment ago");
    if bindings_are_stale(&library) {
        println!(
            "cargo::error=this build directory holds bindings for another MPI; run \
             `cargo clean -p mpi-sys && cargo clean --release -p mpi-sys` and build again"
        );
        return;
    }
    let directories = env::join_paths(&library.lib_paths).expect("no directory has a colon");
    println!("cargo::metadata=rpath={}", directories.display());
    cc::Build::new()
        .file("mpi/shim.c")
        .includes(&library.include_paths)
        .compiler(library.mpicc.as_deref().unwrap_or("cc"))
        .compile("linkgauge_shim");
}

/// mpi-sys does not watch `MPICC`, so it may have bound the MPI of an earlier build.
fn bindings_are_stale(library: &Library) -> bool {
    let Some(output) = newest_mpi_sys_output() else {
        return false;
    };
    let search = library
        .lib_paths
        .iter()
        .map(|path| format!("cargo:rustc-link-search=native={}", path.display()));
    let libs = library.libs.iter().map(|name| format!("cargo:rustc-link-lib={name}"));
    search.chain(libs).any(|wanted| !output.lines().any(|line| line == wanted))
}

fn newest_mpi_sys_output() -> Option<String> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR")?);
    let (_, newest) = fs::read_dir(out_dir.ancestors().nth(2)?)
        .ok()?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("mpi-sys-"))
        .map(|entry| entry.path().join("output"))
        .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
        .max()?;
    fs::read_to_string(newest).ok()
}
