//! The archive's program: a build without MPI that loads an MPI library, and then the build for that
//! library's ABI, into its own process. Messages then take the same calls as in a linked build.

mod choice;
mod surroundings;

use choice::{Abi, Choice, Place};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};
use record::failure::Result;
use record::units::printable;
use std::convert::Infallible;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `linkgauge_run`, in `back_end.rs`.
type Entry = unsafe extern "C" fn(picked: *const c_char) -> u8;

/// The builds for each ABI that lie beside this program. Outside the archive there are none.
pub fn back_end_files() -> Vec<PathBuf> {
    Abi::ALL.into_iter().filter_map(back_end_file).collect()
}

fn back_end_file(abi: Abi) -> Option<PathBuf> {
    let name = format!("linkgauge-{}.so", abi.keyword());
    Some(std::env::current_exe().ok()?.with_file_name(name)).filter(|file| file.exists())
}

/// Runs this process's command line in the build for the MPI at hand, and exits.
pub fn run_back_end() -> Result<Infallible> {
    let surroundings = surroundings::read(library_in_process());
    let Choice { file, place } = choice::choose(&surroundings, |name| {
        // The loader knows the system's directories.
        match open(name.as_ref(), RTLD_GLOBAL) {
            Ok(_) => library_in_process().map(|own| own.1),
            // One that is there and lacks something is chosen, so that the cause is told below.
            Err(cause) => {
                (!cause.starts_with(&format!("{name}: cannot open"))).then(|| name.into())
            }
        }
    })?;
    open(&file, RTLD_GLOBAL).map_err(|cause| {
        failure!(
            "cannot load the MPI library {}: {cause}; load its module, which names what it needs",
            file.display()
        )
    })?;
    let Some((abi, in_use)) = library_in_process() else {
        fail!(
            "{} has the ABI of neither Open MPI nor MPICH; set LINKGAUGE_MPI to a libmpi.so.40 or \
             libmpi.so.12, or build linkgauge from source",
            file.display()
        );
    };
    if in_use.canonicalize().ok() != file.canonicalize().ok() {
        fail!(
            "{} was wanted, but LD_PRELOAD has brought in {}; preload only what was built for that MPI",
            file.display(),
            in_use.display()
        );
    }
    run_for_abi(abi, &file, place)
}

fn run_for_abi(abi: Abi, library: &Path, place: Place) -> Result<Infallible> {
    let Some(file) = back_end_file(abi) else {
        fail!(
            "linkgauge-{}.so is not beside this program; unpack the whole archive again",
            abi.keyword()
        );
    };
    let unfit = |cause| {
        failure!(
            "linkgauge cannot use {}: {cause}; load a later MPI, or build linkgauge from source",
            library.display()
        )
    };
    let build = open(&file, RTLD_LOCAL).map_err(unfit)?;
    // SAFETY: the build is from the same source, which defines the function with this type.
    let entry = unsafe { build.get::<Entry>(c"linkgauge_run") };
    let entry = *entry.map_err(|error| unfit(error.to_string()))?;
    let picked = printable(&format!("{}, {}", library.display(), place.in_words()));
    let picked = CString::new(picked).expect("printable text has no NUL");
    // SAFETY: the text is NUL-terminated, and outlives the call.
    std::process::exit(unsafe { entry(picked.as_ptr()) }.into())
}

/// It stays loaded for good.
fn open(file: &Path, scope: i32) -> std::result::Result<&'static Library, String> {
    // SAFETY: an MPI library's initialisers are meant to run at the start of any program.
    let library = unsafe { Library::open(Some(file), RTLD_NOW | scope) };
    let cause = |error: libloading::Error| {
        std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
    };
    Ok(Box::leak(library.map_err(cause)?.into()))
}

/// The one whose functions a build would call. Its ABI shows in a symbol that its `mpi.h` names.
fn library_in_process() -> Option<(Abi, PathBuf)> {
    let file_with = |symbol: &CStr| {
        // SAFETY: the name is NUL-terminated, zeros are a `Dl_info`, and its name is read only if it is set.
        unsafe {
            let address: *mut c_void = libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr());
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address, &mut info) != 0).then(|| {
                PathBuf::from(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()))
            })
        }
    };
    let file = file_with(c"PMPI_Init")?;
    let marks = [(Abi::OpenMpi, c"ompi_mpi_comm_world"), (Abi::Mpich, c"MPIR_Dup_fn")];
    let (abi, _) = marks.into_iter().find(|(_, mark)| file_with(mark).as_ref() == Some(&file))?;
    Some((abi, file))
}
