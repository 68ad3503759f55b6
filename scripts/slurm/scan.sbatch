#!/bin/bash
# Every pair of nodes in the allocation, and where they have several NICs, again over each.
#   sbatch -N NODES scan.sbatch [FLAGS FOR scan]
#SBATCH --job-name=linkgauge-scan
#SBATCH --ntasks-per-node=1
#SBATCH --nodes=2
#SBATCH --time=30
exec linkgauge batch -- scan "$@"
