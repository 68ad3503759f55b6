# shellcheck shell=bash
# What the batch scripts share. Slurm runs a copy of a script, so they get this from the program.

results=${RESULTS:-.}/$SLURM_JOB_NAME-$SLURM_JOB_ID
mkdir -p "$results" || exit 1
verdict=0

# A bad verdict lets the job go on; any other failure ends it.
judge() {
    local status=$?
    if ((status == 3)); then verdict=3; elif ((status != 0)); then exit "$status"; fi
}

# measure NAME COMMAND...: one launch, saved as NAME.json.
measure() {
    local name=$1
    shift
    # shellcheck disable=SC2086 # the flags are meant to split
    srun --mpi="${SRUN_MPI:-@SRUN_MPI@}" --cpu-bind=cores ${SRUN_FLAGS-} \
        linkgauge "$@" --output "$results/$name.json"
    judge
}

benchmark() {
    # shellcheck disable=SC2086 # the flags are meant to split
    measure "$@" ${BENCHMARK_FLAGS-}
}

compare_with() {
    linkgauge compare "$1" "$results" "${@:2}"
    judge
}

finish() {
    local status=$?
    if compgen -G "$results/*.json" >/dev/null; then
        linkgauge report "$results" --output "$results/report.html" --title "$SLURM_JOB_NAME, job $SLURM_JOB_ID"
        echo "Results are in $results"
    fi
    exit $((status ? status : verdict))
}
trap finish EXIT
trap 'exit 143' TERM
