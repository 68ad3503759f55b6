//! The archive that `ARCHIVE` names. scripts/test-dist makes it, and fetches what `DIST_TOOLS` holds.

#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use support::*;

/// With the archive unpacked as `lg`, where it was never meant to be, and first on the PATH.
fn unpacked() -> Workdir {
    let dir = Workdir::new();
    dir.run("mkdir 'a b' && tar -C 'a b' --strip-components 1 -xf \"$ARCHIVE\" && ln -s 'a b' lg")
        .healthy();
    dir.run("ln -s \"$PWD\"/lg/bin/* .bin").healthy();
    dir
}

/// What a site's module sets.
fn module(name: &str) -> String {
    let prefix = format!("$DIST_TOOLS/{name}");
    format!("export PATH={prefix}/bin:$PATH FI_PROVIDER=shm I_MPI_FABRICS=shm I_MPI_ROOT={prefix};")
}

fn bibw(dir: &Workdir, launcher: &str) -> Value {
    let record = dir.run(&format!("{launcher} bibw -c -m 1,64K -i 4 --format json")).ok().json();
    assert!(list(&record["runs"][0]["rows"]).iter().all(|row| row["valid"] == true), "{record}");
    record["environment"].clone()
}

#[track_caller]
fn assert_picked(environment: &Value, library: &str, reason: &str) {
    let has = |key: &str, words| environment[key].as_str().unwrap().contains(words);
    assert!(has("mpi_library", library) && has("mpi_picked", reason), "{environment}");
}

#[test]
fn it_is_small_and_needs_only_an_old_glibc() {
    let dir = unpacked();
    let bytes: u64 = dir.run("stat -c %s \"$ARCHIVE\"").stdout.trim().parse().unwrap();
    assert!(bytes <= 15_000_000, "{bytes}");
    let newest =
        r"readelf -V lg/libexec/linkgauge/* | grep -oP 'GLIBC_2\.\K\d+' | sort -n | tail -1";
    assert!(dir.run(newest).stdout.trim().parse::<u32>().unwrap() <= 28);
    let needs = dir
        .run(r"readelf -d lg/libexec/linkgauge/* | grep -oP '(NEEDED|PATH)\).*\[\K[^].]*'")
        .stdout;
    let basic =
        ["libc", "libm", "libdl", "libpthread", "librt", "libutil", "libgcc_s", "ld-linux-x86-64"];
    assert!(
        needs.lines().count() > 3 && needs.lines().all(|name| basic.contains(&name)),
        "{needs}"
    );
    dir.run("cd lg/share; ls man/man1/bibw.1 zsh/*/_linkgauge linkgauge/slurm/scan.sbatch; grep -c Copyright doc/*/THIRD-PARTY").healthy();
}

#[test]
fn one_program_runs_under_six_libraries_and_finds_mpi_4_where_it_is() {
    let dir = unpacked();
    for (launcher, library, has_mpi4) in [
        ("mpirun.openmpi".to_owned(), "Open MPI v4", false),
        ("mpirun.mpich".to_owned(), "MPICH Version: 4", true),
        (module("openmpi5") + "mpirun", "Open MPI v5", true),
        (module("mpich5") + "mpiexec", "MPICH Version: 5", true),
        (module("mvapich") + "mpiexec", "MVAPICH", true),
        (module("intel") + "mpiexec", "Intel(R) MPI", true),
    ] {
        let launcher = format!("{launcher} -n 2");
        assert_picked(&bibw(&dir, &launcher), library, "");
        dir.run(&format!("{launcher} linkgauge put_bw -c -m 4K:4K -i 2")).ok().prints(&["Pass"]);
        let partitioned =
            dir.run(&format!("{launcher} linkgauge partitioned_latency -c -m 4K:4K -i 2"));
        if has_mpi4 {
            partitioned.ok().prints(&["Pass"]);
        } else {
            partitioned.refused(&["needs MPI 4, which Open MPI v4"]);
        }
    }
}

#[test]
fn a_launcher_never_gets_another_mpis_library_unasked() {
    let dir = unpacked();
    let (mpich5, openmpi5) = ("$DIST_TOOLS/mpich5/lib", "$DIST_TOOLS/openmpi5/lib");
    let beside_open_mpi = format!("mpirun.mpich -n 2 env LD_LIBRARY_PATH={openmpi5}");
    assert_picked(&bibw(&dir, &beside_open_mpi), "MPICH Version: 4", "installed with the launcher");
    dir.run(&format!("mpirun.mpich -n 2 env LD_LIBRARY_PATH={mpich5} bibw")).refused(&[
        "the launcher is installed in /usr",
        "mpich5/lib/libmpi.so.12",
        "LINKGAUGE_MPI",
    ]);
    let forker = "FI_PROVIDER=shm $DIST_TOOLS/mpich5/bin/mpiexec.gforker -n 2";
    assert_picked(&bibw(&dir, forker), "MPICH Version: 5", "installed with the launcher");
    let named = format!("LINKGAUGE_MPI={mpich5}/libmpi.so.12");
    assert_picked(
        &bibw(&dir, &format!("FI_PROVIDER=shm {named} mpirun.mpich -n 2")),
        "MPICH Version: 5",
        "named by",
    );
    dir.run("LINKGAUGE_MPI=/usr/lib/x86_64-linux-gnu/libmpich.so.12 mpirun.openmpi -n 2 bibw")
        .refused(&["separate one-rank jobs", "set LINKGAUGE_MPI"]);
    dir.run("LINKGAUGE_MPI=$DIST_TOOLS/mpich5/lib/libfabric.so.1 bibw")
        .refused(&["the ABI of neither"]);
    dir.run(&format!("{} linkgauge --version", module("mpich5"))).healthy().prints(&[
        "MPI library: MPICH Version: 5",
        "Picked: ",
        "with the mpirun on the PATH",
    ]);
}

#[test]
fn srun_gets_the_system_library_that_fits_its_plugin() {
    let dir = unpacked();
    for (plugin, library) in [("pmix", "Open MPI"), ("pmi2", "MPICH")] {
        let job = format!("srun --mpi={plugin} -N 2 bibw -m 8:8 --format json");
        assert_picked(&dir.on_slurm("2", &job).ok().json()["environment"], library, "system's");
    }
}

#[test]
fn it_runs_in_a_root_with_only_glibc_2_28_and_then_with_an_mpi_there() {
    let dir = unpacked();
    let tools = "$DIST_TOOLS/x86_64/x86_64-conda-linux-gnu";
    dir.run(&format!(
        "mkdir -p root/{{lib64,proc,dev,sys,tmp}} root/$DIST_TOOLS/mpich5; cp -r lg/ root/lg; cp '{ROOT}/tests/fixtures/schema-1/scan.json' root
        cp -a {tools}/sysroot/lib64/{{ld,lib[cm][.-],libdl,libpthread,librt,libutil,libresolv}}* root/lib64
        cp -L $DIST_TOOLS/mpich5/lib/libgcc_s.so.1 root/lib64; ls root/lib64/libc-2.28.so"
    ))
    .healthy();
    let inside = |mounts: &str, command: &str| {
        let mounts =
            format!(r"for own in /proc /dev /sys {mounts}; do mount --rbind \$own root\$own; done");
        dir.run(&format!("unshare -m sh -c \"{mounts}; exec chroot root {command}\""))
    };
    inside("", "/lg/bin/linkgauge convert scan.json --format csv").healthy().prints(&["from,to,"]);
    inside("", "/lg/bin/linkgauge --version")
        .healthy()
        .prints(&["MPI library: none\nPicked nothing"]);
    inside("", "/lg/bin/bibw -h").healthy().prints(&["Usage: bibw"]);
    inside("", "/lg/bin/bibw").refused(&["found no MPI library", "load your MPI's module"]);
    let job = "$DIST_TOOLS/mpich5/bin/mpiexec -genv FI_PROVIDER shm -n 2 /lg/bin/bibw -c -m 8:8";
    inside("$DIST_TOOLS/mpich5", job).ok().prints(&["Pass"]);
}

#[test]
fn osus_tree_outlives_the_archive_and_the_module_finds_its_own_place() {
    let dir = unpacked();
    dir.run("eval \"$(MODULEPATH=$PWD/moved/share/modulefiles; export MODULEPATH; cp -r lg/ moved; modulecmd bash load linkgauge)\"; command -v bibw")
        .ok()
        .prints(&["/moved/bin/bibw"]);
    dir.run("mkdir site; ln -s $PWD/moved/share/modulefiles/linkgauge/* site/lg; MODULEPATH=$PWD/site modulecmd bash load lg")
        .ok()
        .prints(&["/moved/bin"]);
    dir.run("linkgauge install-osu tree --flat && cp lg/bin/bibw copy && rm -r 'a b'").healthy();
    for launcher in ["mpirun.openmpi", "mpirun.mpich"] {
        dir.run(&format!("{launcher} -n 2 tree/osu_latency -m 8:8"))
            .ok()
            .prints(&["# OSU MPI Latency Test v7.4"]);
    }
    dir.run("./copy bw").refused(&["replace the copy with a symbolic link"]);
}
