#!/bin/bash
# Starts a job on sound nodes. Ask for a few more than it needs: this scans them all, and leaves out the bad ones.
#   sbatch -N 66 gate.sbatch 64 ./program [ARGUMENTS]
#SBATCH --job-name=gated
#SBATCH --exclusive
needed=$1
shift
sound=$(mktemp)
trap 'rm -f "$sound"' EXIT
linkgauge batch -- gate "$needed" "$sound" --budget "${BUDGET:-10s}" || exit

# Your own launch line goes here. Keep its --nodes and --nodelist.
srun --nodes="$needed" --nodelist="$(<"$sound")" "$@"
