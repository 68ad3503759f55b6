# shellcheck shell=bash
# Sourced from the project's root. Finds or installs an MPI and libclang, and sets MPIRUN.

tools=${LINKGAUGE_TOOLS:-$PWD/.tools}
[[ $PATH == *$tools/prometheus/* ]] || PATH=$PATH:/usr/sbin:/sbin:$tools/prometheus/usr/bin

say() { echo "linkgauge: $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }
as_root() { if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi; }

# system_install "DEBIAN PACKAGES" ["FEDORA PACKAGES"]: fails where this user may not install.
system_install() {
    as_root true 2>/dev/null || return 1
    # shellcheck disable=SC2086 # the lists are meant to split
    if have apt-get; then
        say "installing the system packages $1"
        as_root apt-get update -qq &&
            as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1
    elif have dnf && [[ -n ${2-} ]]; then
        say "installing the system packages $2"
        as_root dnf install -y -q $2
    else
        return 1
    fi >/dev/null
}

# private_install NAME: the package of that name from conda-forge or PyPI, in $tools/NAME.
private_install() {
    local prefix=$tools/$1 conda
    mkdir -p "$tools"
    for conda in micromamba mamba conda; do
        have $conda || continue
        say "installing $1 from conda-forge into $prefix"
        rm -rf "$prefix"
        $conda create -y -q -p "$prefix" --override-channels -c conda-forge "$1" >/dev/null &&
            touch "$prefix/complete" && return
    done
    python3 -m pip --version &>/dev/null ||
        die "$1 is missing, and there is no pip or conda to fetch it with; load a module for it, or install one of those"
    say "installing $1 from PyPI into $prefix"
    rm -rf "$prefix"
    python3 -m pip install -q --ignore-installed --only-binary :all: --prefix "$prefix" "$1" >&2 ||
        die "could not fetch $1; load a module for it, or check this machine's network"
    touch "$prefix/complete"
}

mpi_is_loaded() {
    [[ -n ${MPI_PKG_CONFIG-}${CRAY_MPICH_DIR-} ]] ||
        echo '#include <mpi.h>' | "${MPICC:-mpicc}" -E -x c - &>/dev/null
}

find_mpi() {
    mpi_is_loaded && return
    [[ -z ${MPICC-} ]] || die "MPICC=$MPICC cannot compile an MPI program; correct it or unset it"
    if [[ ! -f $tools/mpich/complete ]]; then
        if system_install "openmpi-bin libopenmpi-dev" openmpi-devel; then
            PATH=$PATH:/usr/lib64/openmpi/bin # Fedora keeps it off the PATH
            return
        fi
        private_install mpich
    fi
    say "using the private MPICH in $tools/mpich; it may not drive your site's network, so load the site's MPI for real measurements"
    # Some systems' pip puts a `local` directory in between.
    MPICC=$(find "$tools/mpich" -path '*/bin/mpicc' -print -quit)
    export MPICC MPICH_CC=${CC:-cc}
}

# In the places where the bindings' build looks. LIBCLANG_PATH rules out all others.
libclang_is_there() {
    local places place file prefix
    [[ -f ${LIBCLANG_PATH-} ]] && return
    IFS=: read -ra places <<<"${LD_LIBRARY_PATH-}:${LIBRARY_PATH-}"
    prefix=$("${LLVM_CONFIG_PATH:-llvm-config}" --prefix 2>/dev/null) && places+=("$prefix"/{bin,lib,lib64})
    places+=(/usr/local/llvm*/lib* /usr{,/local}/lib*{,/*,/*/lib*})
    [[ -z ${LIBCLANG_PATH-} ]] || places=("$LIBCLANG_PATH")
    for place in "${places[@]}"; do
        for file in "$place"/libclang{,-[0-9]*}.so*; do [[ -f $file ]] && return; done
    done
    [[ -z ${LIBCLANG_PATH-} ]] || die "LIBCLANG_PATH=$LIBCLANG_PATH has no libclang; correct it or unset it"
    return 1
}

# An LLVM module may set nothing but the PATH, and have no llvm-config.
use_libclang_beside_clang() {
    local clang file
    clang=$(command -v clang) || return
    clang=$(realpath "$clang")
    for file in "${clang%/bin/*}"/lib{,64}/libclang{,-[0-9]*}.so*; do
        [[ -f $file ]] && export LIBCLANG_PATH=${file%/*} && return
    done
}

find_libclang() {
    libclang_is_there || use_libclang_beside_clang && return
    if [[ ! -f $tools/libclang/complete ]]; then
        system_install libclang-dev clang-devel && return
        private_install libclang
    fi
    LIBCLANG_PATH=$(dirname "$(find "$tools/libclang" -name 'libclang.so*' -print -quit)")
    # These packages lack the compiler's own headers, such as stddef.h.
    BINDGEN_EXTRA_CLANG_ARGS="${BINDGEN_EXTRA_CLANG_ARGS-} -idirafter $("${CC:-cc}" -print-file-name=include)"
    export LIBCLANG_PATH BINDGEN_EXTRA_CLANG_ARGS
}

# The launcher that belongs to the compiler wrapper: mpicc.mpich has mpirun.mpich beside it.
find_launcher() {
    [[ -n ${MPIRUN-} ]] && return
    local wrapper name launcher
    wrapper=$(command -v "${MPICC:-mpicc}") || wrapper=mpicc
    name=${wrapper##*/}
    for launcher in "${wrapper%/*}"/{"${name/mpicc/mpirun}","${name/mpicc/mpiexec}",mpirun,mpiexec}; do
        [[ -x $launcher && $launcher != "$wrapper" ]] && export MPIRUN=$launcher && return
    done
    die "found no mpirun beside $wrapper; set MPIRUN to this MPI's launcher"
}

have cargo || die "cargo was not found; install Rust with rustup"
find_mpi
find_libclang
find_launcher

# mpi-sys rebuilds when CFLAGS changes, but not when the MPI does.
mpi_id=$({ echo "${MPI_PKG_CONFIG-} ${CRAY_MPICH_DIR-}"; "${MPICC:-mpicc}" -show || true; } 2>&1 | cksum)
CFLAGS=${CFLAGS-}
export CFLAGS="${CFLAGS% -DLINKGAUGE_MPI=*} -DLINKGAUGE_MPI=${mpi_id%% *}"

if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
