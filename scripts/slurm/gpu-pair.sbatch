#!/bin/bash
# latency, bw and bibw between two nodes, with each side on the host and on its GPU.
#   sbatch [-p PARTITION] gpu-pair.sbatch [FLAGS FOR ALL RUNS]
# SBATCH_GPUS_PER_NODE or --gpus-per-node overrides the request below.
#SBATCH --job-name=linkgauge-gpu-pair
#SBATCH --ntasks-per-node=1
#SBATCH --nodes=2
#SBATCH --gpus-per-node=1
#SBATCH --time=30
set -u
functions=$(linkgauge slurm-functions) || exit 1
eval "$functions"

# D D comes first, so that a missing GPU ends the job at once.
for placement in DD DH HD HH; do
    for benchmark in latency bw bibw; do
        benchmark "$benchmark-$placement" "$benchmark" "$@" "${placement:0:1}" "${placement:1}"
    done
done
