"""A Spack recipe, for `spack dev-build` in a checkout. See docs/install.md."""

from spack.package import Executable, Prefix, Spec, depends_on, license, run_after, variant, version
from spack.util.environment import EnvironmentModifications
from spack_repo.builtin.build_systems.cargo import CargoPackage


class Linkgauge(CargoPackage):
    """MPI point-to-point benchmarks that say whether to believe the number."""

    has_code = False

    license("BSD-3-Clause")
    version("0.3.0")

    variant("osu", default=False, description="Also install the osu_* names")
    variant(
        "cray_gtl",
        default="none",
        values=("none", "cuda", "hsa"),
        description="Link Cray MPICH's library for GPUs",
    )

    depends_on("c", type="build")
    depends_on("rust@1.89:", type="build")
    depends_on("llvm+clang", type="build")
    depends_on("mpi")

    spec: Spec
    prefix: Prefix

    @property
    def build_args(self) -> list[str]:
        return ["--locked"]

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("MPICC", self.spec["mpi"].mpicc)
        env.set("LIBCLANG_PATH", self.spec["llvm"].prefix.lib)
        gtl = self.spec.variants["cray_gtl"].value
        if gtl != "none":
            # Nothing calls the library by name, so the linker would drop a plain -l.
            directory = self.spec["mpi"].prefix.join("../../../gtl/lib")
            link = f"-Wl,-rpath,{directory},--no-as-needed,-lmpi_gtl_{gtl}"
            env.append_flags("RUSTFLAGS", f"-L {directory} -C link-arg={link}")

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+osu"):
            tree = self.prefix.libexec.join("osu-micro-benchmarks").mpi
            for directory in ("startup", "pt2pt", "pt2pt/persistent", "congestion", "one-sided"):
                env.prepend_path("PATH", tree.join(directory))

    @run_after("install")
    def install_extras(self) -> None:
        linkgauge = Executable(self.prefix.bin.linkgauge)
        linkgauge("install-docs", self.prefix)
        if self.spec.satisfies("+osu"):
            linkgauge("install-osu", self.prefix)
