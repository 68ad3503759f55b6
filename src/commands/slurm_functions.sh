# shellcheck shell=bash
# What the batch scripts share. Slurm runs a copy of a script, so they get this from the program.

results=${RESULTS:-.}/$SLURM_JOB_NAME-$SLURM_JOB_ID
mkdir -p "$results" || exit 1
verdict=0
dated=

is_verdict() { (($1 == 0 || $1 == 2 || $1 == 3)); }

# A verdict lets the job go on, and the gravest is its status. Any other failure ends it.
judge() {
    local status=$?
    is_verdict "$status" || exit "$status"
    ((status < verdict)) || verdict=$status
}

# launch NAME COMMAND...: saved as NAME.json.
launch() {
    local file=$results/$1.json status
    shift
    # shellcheck disable=SC2086 # the flags are meant to split
    srun --mpi="${SRUN_MPI:-@SRUN_MPI@}" --cpu-bind=cores --kill-on-bad-exit=1 ${SRUN_FLAGS-} \
        linkgauge "$@" --output "$file"
    status=$?
    # srun also gives 2 where a node lacks the program.
    [[ $status != 2 || -s $file ]] || status=1
    return "$status"
}

measure() {
    launch "$@"
    judge
}

benchmark() {
    # shellcheck disable=SC2086 # the flags are meant to split
    measure "$@" ${BENCHMARK_FLAGS-}
}

# scan_past_dead_pairs NAME FLAGS...: where a dead pair ends a scan, another measures the rest.
scan_past_dead_pairs() {
    local name=$1 attempt status nodes hosts ended order=$results/.hosts
    shift
    launch "$name" scan "$@"
    status=$?
    mapfile -t nodes < <(scontrol show hostnames)
    for ((attempt = 1; ; attempt++)); do
        ! is_verdict "$status" && [[ -s $results/$name.json ]] || break
        mapfile -t hosts < <(linkgauge rest-of-scan "$results/$name.json" "${nodes[@]}")
        ((${#hosts[@]})) || break
        if ((attempt > ${SCAN_RESTARTS:-5})); then
            echo "The scan has not come to its end. Raise SCAN_RESTARTS, or exclude the hosts of its dead pairs."
            break
        fi
        ended=$results/ended/$name-$attempt.json
        mkdir -p "${ended%/*}" && cp "$results/$name.json" "$ended"
        printf '%s\n' "${hosts[@]}" >"$order"
        echo "A dead pair ended the scan. Scanning the rest, on ${#hosts[@]} of ${#nodes[@]} nodes."
        (
            unset SLURM_NNODES SLURM_JOB_NUM_NODES SLURM_NTASKS_PER_NODE
            SLURM_HOSTFILE=$order SRUN_FLAGS="${SRUN_FLAGS-} --distribution=arbitrary --ntasks=${#hosts[@]}" \
                launch "$name" scan "$@" --skip-dead "$ended"
        )
        # A launcher that had to end the job may give the status of a signal.
        status=4
        rm "$order"
        ! cmp -s "$ended" "$results/$name.json" || break
    done
    return "$status"
}

# scan_every_rail FLAGS...: a plain scan, and one over each NIC where there are several. RAILS names
# them, in place of those that at least half the nodes have.
scan_every_rail() {
    local rails rail status worst verdict_flags=()
    scan_past_dead_pairs scan "$@"
    worst=$?
    [[ $worst != 1 && " $* " != *" --rail"[\ =]* ]] || exit "$worst"
    # By now the counters show which ports MPI uses.
    read -ra rails <<<"${RAILS-$(srun --mpi=none --ntasks-per-node=1 linkgauge rails | sort | uniq -c |
        awk -v nodes="$SLURM_JOB_NUM_NODES" '2 * $1 >= nodes { printf "%s ", $2 }')}"
    [[ ${#rails[@]} -gt 1 || -n ${RAILS-} ]] || exit "$worst"
    is_verdict "$worst" || verdict_flags+=(--failed "all NICs")
    # A NIC that is dead must not keep the others from being scanned.
    for rail in "${rails[@]}"; do
        echo
        scan_past_dead_pairs "scan-${rail//[^[:alnum:]_.]/-}" "$@" --rail "$rail" --without-marks
        status=$?
        is_verdict "$status" || verdict_flags+=(--failed "$rail")
        # A rail that cannot be scanned is a bad part.
        ((status != 1)) || status=3
        ((status < worst)) || worst=$status
    done
    echo
    [[ " $* " != *" --strict "* ]] || verdict_flags+=(--strict)
    linkgauge rail-verdict "$results"/scan*.json "${verdict_flags[@]}"
    status=$?
    exit $((worst > status ? worst : status))
}

compare_with() {
    linkgauge compare "$1" "$results" "${@:2}"
    judge
}

# keep_by_date TREE: the results will also be in TREE/DATE/JOBID, however the job ends.
keep_by_date() {
    dated=$1/$(date -u +%F)/$SLURM_JOB_ID
    mkdir -p "$1" || exit 1
}

copy_to_tree() {
    [[ -n $dated ]] && compgen -G "$results/*.json" >/dev/null || return 0
    mkdir -p "$dated" && cp "$results"/*.json "$dated"
}

judge_history() {
    copy_to_tree || exit 1
    linkgauge history "$@" --output "$1/history.html"
    judge
}

finish() {
    local status=$?
    copy_to_tree
    if compgen -G "$results/*.json" >/dev/null; then
        linkgauge report "$results" --output "$results/report.html" --title "$SLURM_JOB_NAME, job $SLURM_JOB_ID"
        echo "Results are in $results"
    fi
    exit $((status ? status : verdict))
}
trap finish EXIT
trap 'exit 143' TERM
