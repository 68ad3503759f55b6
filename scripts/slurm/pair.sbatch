#!/bin/bash
# check, latency, bw and bibw between two nodes.
#   sbatch [-w A,B] pair.sbatch [FLAGS FOR check]
#SBATCH --job-name=linkgauge-pair
#SBATCH --ntasks-per-node=1
#SBATCH --nodes=2
#SBATCH --time=20
set -u
functions=$(linkgauge slurm-functions) || exit 1
eval "$functions"

measure check check --require inter-node "$@"
for benchmark in latency bw bibw; do
    benchmark "$benchmark" "$benchmark"
done
