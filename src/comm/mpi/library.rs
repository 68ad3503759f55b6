//! What the loaded MPI library says about itself.

use super::call::text_from;
use crate::foreign::symbol;
use host::advice::{Layer, Library};
use record::Accelerator;
use std::ffi::{CStr, c_char, c_int};

/// The first line of the library's description, with MPICH's device. Needs no running MPI.
pub fn version() -> String {
    // SAFETY: the array is longer than MPI_MAX_LIBRARY_VERSION_STRING.
    let text = text_from(|text, length| unsafe { mpi!(MPI_Get_library_version(text, length)) });
    let mut lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let first = lines.next().unwrap_or_default();
    match lines.find_map(|line| Some(line.split_once("Device: ")?.1.to_owned())) {
        Some(device) => format!("{first}, device {device}"),
        None => first,
    }
}

/// `Open MPI v4.1.4`.
pub fn name() -> String {
    version().split(',').next().unwrap_or_default().to_owned()
}

/// Open MPI has chosen its layer only once it is running.
pub fn loaded() -> Library {
    let description = version();
    let open_mpi = description
        .strip_prefix("Open MPI v")
        .and_then(|version| version.split('.').next()?.parse().ok());
    let layer = match open_mpi.and_then(|_| selected_pml()).as_deref() {
        Some("ob1") => Layer::Ob1,
        Some("ucx") => Layer::Ucx,
        None if description.ends_with("ch4:ucx") => Layer::Ucx,
        None if description.ends_with("ch4:ofi") => Layer::Libfabric,
        _ => Layer::Unknown,
    };
    Library { open_mpi, layer }
}

/// Open MPI's component for two-sided messages. No call tells it, but a public variable does.
fn selected_pml() -> Option<String> {
    /// How the description of every component begins, since Open MPI 2.
    #[repr(C)]
    struct Component {
        mca_version: [c_int; 3],
        project: [u8; 16],
        project_version: [c_int; 3],
        framework: [u8; 32],
        framework_version: [c_int; 3],
        name: [u8; 64],
    }
    // SAFETY: the variable is longer than a `Component`, of which any bytes are a value.
    let component: &Component = unsafe { symbol(None, c"mca_pml_base_selected_component") }?;
    let name = CStr::from_bytes_until_nul(&component.name).ok()?;
    component.framework.starts_with(b"pml\0").then(|| name.to_string_lossy().into())
}

/// The value of `srun --mpi=` that this library needs. The wrong one starts one-rank jobs.
pub fn srun_plugin() -> &'static str {
    let library = version();
    let mapped = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    if library.contains("CRAY") {
        "cray_shasta"
    } else if library.contains("Open MPI") || mapped.contains("/libpmix.so") {
        "pmix"
    } else {
        "pmi2"
    }
}

pub fn require_mpi4(feature: &str) -> record::failure::Result<()> {
    if super::shim::linkgauge_has_mpi4() == 0 {
        fail!("{feature} needs MPI 4, which {} lacks; use MPICH 4, Open MPI 5 or later", name());
    }
    Ok(())
}

/// Where UCX connects across a dead link, it would block for minutes on TCP, and abort after 30 s on
/// RDMA. It must not complain on stdout of a setting for a transport that it lacks. Call before any
/// thread starts.
pub fn outlast_dead_links() {
    // SAFETY: all texts are NUL-terminated, there is no other thread yet, and UCX declares
    // the function with these types.
    unsafe {
        libc::setenv(c"UCX_TCP_CONN_NB".as_ptr(), c"y".as_ptr(), 0);
        libc::setenv(c"UCX_UD_TIMEOUT".as_ptr(), c"10080m".as_ptr(), 0);
        libc::setenv(c"UCX_WARN_UNUSED_ENV_VARS".as_ptr(), c"n".as_ptr(), 0);
        // A UCX that is already loaded has read that variable.
        type Set = extern "C" fn(*const c_char, *const c_char) -> i8;
        if let Some(set) = symbol::<Set>(None, c"ucs_global_opts_set_value") {
            set(c"WARN_UNUSED_ENV_VARS".as_ptr(), c"n".as_ptr());
        }
    }
}

/// Some sites turn on Cray's GPU support for everybody, and MPI then refuses to start in a program
/// that is not linked to it. For a job on the host alone; call before any thread starts.
pub fn do_without_unlinked_gpu_support() {
    const SWITCH: &str = "MPICH_GPU_SUPPORT_ENABLED";
    let lacks_gtl = || {
        std::fs::read_to_string("/proc/self/maps").is_ok_and(|maps| !maps.contains("libmpi_gtl"))
    };
    if std::env::var_os(SWITCH).is_some() && version().contains("CRAY MPICH") && lacks_gtl() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(SWITCH, "0") };
    }
}

/// Libraries that move GPU memory only when a variable says so, for NVIDIA's and for AMD's.
const SWITCHES: [(&str, [&str; 2]); 4] = [
    ("CRAY MPICH", ["MPICH_GPU_SUPPORT_ENABLED"; 2]),
    ("MVAPICH2", ["MV2_USE_CUDA", "MV2_USE_ROCM"]),
    ("MVAPICH", ["MVP_ENABLE_GPU"; 2]),
    ("Intel(R) MPI", ["I_MPI_OFFLOAD"; 2]),
];

/// The evidence that this MPI cannot move that GPU's memory, if there is any. MPI must be running.
pub fn gpu_support(accelerator: Accelerator) -> Result<(), String> {
    let (library, is_amd) = (version(), accelerator == Accelerator::Rocm);
    if let Some((name, switches)) = SWITCHES.iter().find(|(name, _)| library.contains(name)) {
        let switch = switches[usize::from(is_amd)];
        return match std::env::var(switch).as_deref() {
            Ok("0") => Err(format!("{switch} is 0")),
            // MVAPICH-Plus switches itself on.
            Err(_) if *name != "MVAPICH" => Err(format!("{switch}=1 is not set")),
            _ => Ok(()),
        };
    }
    // Open MPI and MPICH name AMD's differently.
    let queries: &[&CStr] = match is_amd {
        true => &[c"MPIX_Query_rocm_support", c"MPIX_Query_hip_support"],
        false => &[c"MPIX_Query_cuda_support"],
    };
    for name in queries {
        // SAFETY: every library that exports one of these names declares it as `int (void)`.
        if let Some(query) = unsafe { symbol::<extern "C" fn() -> c_int>(None, name) } {
            return if query() == 0 {
                Err(format!("{} says no", name.to_string_lossy()))
            } else {
                Ok(())
            };
        }
    }
    // The CPU can often reach AMD's memory, so this would not crash, but read far too low.
    match is_amd && loaded().layer == Layer::Ob1 {
        true => Err("this Open MPI knows AMD's memory only through `--mca pml ucx`".into()),
        false => Ok(()),
    }
}

/// The library's file and why the archive took it. A build that is linked to its library has none.
pub static PICKED: std::sync::OnceLock<String> = std::sync::OnceLock::new();
