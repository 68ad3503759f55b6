//! Builds the alias of the CUDA driver that gpu/cuda.rs needs.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    #[cfg(feature = "buffers")]
    {
        let alias = std::env::var("OUT_DIR").expect("cargo sets it") + "/libcuda.so";
        let mut compiler = cc::Build::new().get_compiler().to_command();
        compiler.args(["-shared", "-nostdlib", "-x", "c", "/dev/null", "-o", &alias]);
        compiler.arg("-Wl,-soname,libcuda.so,--filter,libcuda.so.1,-s");
        assert!(compiler.status().is_ok_and(|status| status.success()), "{compiler:?} failed");
    }
}
