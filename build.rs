//! Lets the programs find the MPI that they were built against, without `LD_LIBRARY_PATH`.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let directories = std::env::var("DEP_LINKGAUGE_SHIM_RPATH").unwrap_or_default();
    if !directories.is_empty() {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{directories}");
    }
}
