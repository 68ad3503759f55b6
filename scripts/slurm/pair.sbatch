#!/bin/bash
# check, latency, bw and bibw between two nodes.
#   sbatch [-w A,B] pair.sbatch [FLAGS FOR check]
#SBATCH --job-name=linkgauge-pair
#SBATCH --ntasks-per-node=1
#SBATCH --nodes=2
#SBATCH --time=20
exec linkgauge batch -- pair "$@"
