//! Which MPI library to load. docs/install.md has the rules for users.

use itertools::Itertools;
use record::failure::Result;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Abi {
    #[default]
    OpenMpi,
    /// Also that of Intel MPI, MVAPICH and Cray's ABI module.
    Mpich,
}

impl Abi {
    pub const ALL: [Self; 2] = [Self::OpenMpi, Self::Mpich];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::OpenMpi => "openmpi",
            Self::Mpich => "mpich",
        }
    }

    fn file_names(self) -> &'static [&'static str] {
        match self {
            Self::OpenMpi => &["libmpi.so.40"],
            // The second is Debian's, and the third MVAPICH 4's.
            Self::Mpich => &["libmpi.so.12", "libmpich.so.12", "libmpi.so.0"],
        }
    }
}

/// The directory that has an MPI's `bin`.
pub struct Installation(PathBuf);

impl Installation {
    /// None for the system's PRRTE, which is a package of its own that a module's Open MPI may use.
    pub fn of_launcher(program: &Path, on_path: Option<&Self>) -> Option<Self> {
        let is_prrte = program.file_name()?.as_encoded_bytes().starts_with(b"prte");
        let has_module = on_path.is_some_and(|own| !own.is_system());
        Self::of_program(program).filter(|own| !(own.is_system() && is_prrte && has_module))
    }

    pub fn of_program(program: &Path) -> Option<Self> {
        Some(Self(program.parent()?.parent()?.into()))
    }

    /// Distributions put several MPIs in `/usr`, so that prefix does not say which is meant.
    fn is_system(&self) -> bool {
        self.0 == Path::new("/usr")
    }

    /// Not all of the prefix, since other MPIs may be installed below it.
    fn has_among_its_libraries(&self, file: &Path) -> bool {
        !self.is_system() && ["lib", "lib64"].iter().any(|own| file.starts_with(self.0.join(own)))
    }

    fn library(&self, names: &[&str]) -> Option<PathBuf> {
        let debian = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
        first_in(&["lib", "lib64", "lib/release", &debian].map(|own| self.0.join(own)), names)
    }
}

fn first_in(directories: &[PathBuf], names: &[&str]) -> Option<PathBuf> {
    // An empty entry would mean the current directory.
    let directories = directories.iter().filter(|own| !own.as_os_str().is_empty());
    directories
        .cartesian_product(names)
        .map(|(own, name)| own.join(name))
        .find(|file| file.exists())
}

#[derive(Default)]
pub struct Surroundings {
    /// The value of `LINKGAUGE_MPI`.
    pub named: Option<PathBuf>,
    /// The only one that the launcher can start.
    pub required: Option<Abi>,
    /// The first to try where one place has both.
    pub likely: Abi,
    pub preloaded: Option<(Abi, PathBuf)>,
    pub library_path: Vec<PathBuf>,
    /// That of the launcher's process on this host.
    pub launcher: Option<Installation>,
    /// That of the `mpirun` on the PATH.
    pub on_path: Option<Installation>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Named,
    Preloaded,
    LibraryPath,
    Launcher,
    Path,
    System,
}

impl Place {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Named => "named by LINKGAUGE_MPI",
            Self::Preloaded => "brought in by LD_PRELOAD",
            Self::LibraryPath => "found on LD_LIBRARY_PATH",
            Self::Launcher => "installed with the launcher",
            Self::Path => "installed with the mpirun on the PATH",
            Self::System => "found among the system's libraries",
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Choice {
    pub file: PathBuf,
    pub place: Place,
}

/// `of_system` finds a library by its bare name.
pub fn choose(seen: &Surroundings, of_system: impl Fn(&str) -> Option<PathBuf>) -> Result<Choice> {
    let is_named = |abi: &Abi| seen.named.as_deref() == Some(Path::new(abi.keyword()));
    let named_abi = Abi::ALL.into_iter().find(is_named);
    if let Some(file) = seen.named.as_ref().filter(|_| named_abi.is_none()) {
        return named_file(file);
    }
    if let Some((named, required)) = named_abi.zip(seen.required).filter(|(a, b)| a != b) {
        let [named, required] = [named, required].map(Abi::keyword);
        fail!(
            "LINKGAUGE_MPI is {named}, but this launcher starts only {required} jobs; unset it, or use the other mpirun"
        );
    }
    let abis = match named_abi.or(seen.required) {
        Some(only) => vec![only],
        None => [seen.likely].into_iter().chain(Abi::ALL).collect(),
    };
    if let Some((_, file)) = seen.preloaded.as_ref().filter(|own| !abis.contains(&own.0)) {
        fail!(
            "this job needs a library with the ABI of {}, but LD_PRELOAD has brought in {}; preload only what was built for this job's MPI",
            abis[0].keyword(),
            file.display()
        );
    }
    let names = abis.iter().flat_map(|abi| abi.file_names()).copied().unique().collect_vec();
    let on_path = seen.on_path.as_ref().filter(|own| !own.is_system());
    let found = [
        (Place::Preloaded, seen.preloaded.clone().map(|own| own.1)),
        (Place::LibraryPath, first_in(&seen.library_path, &names)),
        (Place::Launcher, seen.launcher.as_ref().and_then(|own| own.library(&names))),
        (Place::Path, on_path.and_then(|own| own.library(&names))),
    ];
    let found = found.into_iter().find_map(|(place, file)| Some(Choice { file: file?, place }));
    let in_system = || names.iter().find_map(|name| of_system(name));
    let Some(choice) = found.or_else(|| Some(Choice { file: in_system()?, place: Place::System }))
    else {
        fail!(
            "found no MPI library ({}); load your MPI's module, or set LINKGAUGE_MPI to the library's path",
            names.join(" or ")
        );
    };
    seen.launcher.iter().try_for_each(|launcher| check_pairing(launcher, &choice, &names))?;
    Ok(choice)
}

fn named_file(file: &Path) -> Result<Choice> {
    match std::path::absolute(file).ok().filter(|file| file.is_file()) {
        Some(file) => Ok(Choice { file, place: Place::Named }),
        None => fail!(
            "LINKGAUGE_MPI is {}, which is no file; set it to openmpi, mpich or the path of a libmpi.so",
            file.display()
        ),
    }
}

/// A launcher that has no library of its own, as a separate PRRTE or Hydra, goes with the loaded module.
fn check_pairing(launcher: &Installation, choice: &Choice, names: &[&str]) -> Result<()> {
    let real = |file: &Path| file.canonicalize().unwrap_or_else(|_| file.into());
    let (own, file) = (launcher.library(names), real(&choice.file));
    let belongs = match &own {
        Some(own) => real(own) == file || launcher.has_among_its_libraries(&file),
        None => choice.place != Place::System || launcher.is_system(),
    };
    if !belongs {
        fail!(
            "the launcher is installed in {}, but the MPI library {}, {}, is another MPI's; use the \
             mpirun that came with that library, or set LINKGAUGE_MPI to the path of the library that you mean{}",
            launcher.0.display(),
            choice.file.display(),
            choice.place.in_words(),
            own.map(|own| format!(", such as {}", own.display())).unwrap_or_default()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a site with these modules and a system Open MPI: the library's path below the modules, or the refusal.
    fn chosen(launcher: Option<(&str, Abi)>, modules: &[&str], named: Option<&str>) -> String {
        let site = tempfile::tempdir().unwrap();
        let root = site.path().canonicalize().unwrap();
        for file in [
            "ompi4/lib/libmpi.so.40",
            "ompi5/lib64/libmpi.so.40",
            "mpich/lib/libmpi.so.12",
            "intel/lib/release/libmpi.so.12",
        ] {
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), "").unwrap();
        }
        let seen = Surroundings {
            named: named.map(|own| if own.contains('/') { root.join(own) } else { own.into() }),
            required: launcher.map(|own| own.1),
            launcher: launcher.map(|own| Installation(root.join(own.0))),
            library_path: modules.iter().map(|own| root.join(own).join("lib")).collect(),
            on_path: modules.first().map(|own| Installation(root.join(own))),
            ..Surroundings::default()
        };
        let of_system = |name: &str| name.ends_with("40").then(|| root.join("system"));
        let text = choose(&seen, of_system)
            .map_or_else(|failure| failure.message, |own| own.file.display().to_string());
        text.replace(&format!("{}/", root.display()), "")
    }

    #[test]
    fn the_launcher_gets_its_own_library_and_srun_the_loaded_one() {
        let hydra = Some(("intel", Abi::Mpich));
        assert_eq!(chosen(hydra, &[], None), "intel/lib/release/libmpi.so.12");
        assert_eq!(chosen(hydra, &["ompi4"], None), "intel/lib/release/libmpi.so.12");
        assert_eq!(
            chosen(Some(("prrte", Abi::OpenMpi)), &["ompi5"], None),
            "ompi5/lib64/libmpi.so.40"
        );
        assert_eq!(chosen(None, &["mpich", "ompi4"], None), "mpich/lib/libmpi.so.12");
        assert_eq!(chosen(None, &["mpich", "ompi4"], Some("openmpi")), "ompi4/lib/libmpi.so.40");
        assert_eq!(chosen(None, &[], None), "system");
    }

    #[test]
    fn an_mpi_below_the_launchers_prefix_is_not_its_own() {
        let site = tempfile::tempdir().unwrap();
        let launcher = Installation(site.path().canonicalize().unwrap());
        std::fs::create_dir(launcher.0.join("lib")).unwrap();
        std::fs::write(launcher.0.join("lib/libmpi.so.12"), "").unwrap();
        let belongs = |file: &str| {
            let choice = Choice { file: launcher.0.join(file), place: Place::LibraryPath };
            check_pairing(&launcher, &choice, &["libmpi.so.12"]).is_ok()
        };
        assert!(belongs("lib/debug/libmpi.so.12") && !belongs("mvapich/lib/libmpi.so.12"));
    }

    #[test]
    fn the_systems_prrte_leaves_the_choice_to_a_module() {
        let module = Installation("/opt/ompi5".into());
        let decides =
            |program, on_path| Installation::of_launcher(Path::new(program), on_path).is_some();
        assert!(!decides("/usr/bin/prted", Some(&module)));
        assert!(decides("/usr/bin/prted", None) && decides("/usr/bin/orted", Some(&module)));
    }

    #[test]
    fn a_preloaded_library_must_suit_the_launcher() {
        let with = |abi| {
            let preloaded = Some((abi, "libmpi.so".into()));
            let seen = Surroundings { required: Some(Abi::Mpich), preloaded, ..Default::default() };
            choose(&seen, |_| None).map(|own| own.place).map_err(|failure| failure.message)
        };
        assert_eq!(with(Abi::Mpich), Ok(Place::Preloaded));
        assert!(with(Abi::OpenMpi).unwrap_err().contains("LD_PRELOAD has brought in"));
    }

    #[test]
    fn another_mpis_library_is_refused_unless_it_is_named() {
        let hydra = Some(("intel", Abi::Mpich));
        assert!(
            chosen(hydra, &["mpich"], None).ends_with("such as intel/lib/release/libmpi.so.12")
        );
        assert!(chosen(Some(("prrte", Abi::OpenMpi)), &[], None).contains("is another MPI's"));
        assert!(chosen(hydra, &[], Some("openmpi")).contains("starts only mpich jobs"));
        assert!(chosen(None, &[], Some("mpich")).starts_with("found no MPI library"));
        assert!(chosen(None, &[], Some("intel")).contains("which is no file"));
        assert_eq!(chosen(hydra, &[], Some("mpich/lib/libmpi.so.12")), "mpich/lib/libmpi.so.12");
    }
}
