#!/bin/bash
# Every pair of nodes in the allocation, over each of their NICs and then over all at once.
#   sbatch -N NODES scan.sbatch [FLAGS FOR scan]
#SBATCH --job-name=linkgauge-scan
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --nodes=2
#SBATCH --time=30
exec linkgauge batch -- scan "$@"
