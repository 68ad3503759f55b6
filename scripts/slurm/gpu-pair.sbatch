#!/bin/bash
# latency, bw and bibw between two nodes, with each side on the host and on its GPU.
#   sbatch [-p PARTITION] gpu-pair.sbatch [FLAGS FOR ALL RUNS]
# SBATCH_GPUS_PER_NODE or --gpus-per-node overrides the request below.
#SBATCH --job-name=linkgauge-gpu-pair
#SBATCH --ntasks-per-node=1
#SBATCH --nodes=2
#SBATCH --gpus-per-node=1
#SBATCH --time=30
exec linkgauge batch -- gpu-pair "$@"
