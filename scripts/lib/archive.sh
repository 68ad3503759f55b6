# shellcheck shell=bash
# Sourced after setup.sh, by the scripts that make or test an archive.

version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# archive_path KIND
archive_path() { echo "$PWD/dist/linkgauge-$version-$1.tar.gz"; }

# unpack_archive KIND DIRECTORY
unpack_archive() { mkdir -p "$2" && tar -C "$2" --strip-components 1 -xf "$(archive_path "$1")"; }

# conda_install DIRECTORY PACKAGE...
conda_install() {
    [[ ! -f $1/complete ]] || return 0
    have micromamba || die "${*:2} must come from conda-forge; install micromamba"
    say "installing ${*:2} from conda-forge into $1"
    rm -rf "$1"
    micromamba create -y -q -p "$1" --override-channels -c conda-forge "${@:2}" >/dev/null
    touch "$1/complete"
}
