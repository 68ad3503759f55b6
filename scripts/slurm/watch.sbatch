#!/bin/bash
# Watches every node of the allocation for drops, until a minute or two before the time limit.
#   sbatch -N NODES --time=8:00:00 watch.sbatch [FLAGS FOR watch]
#SBATCH --job-name=linkgauge-watch
#SBATCH --ntasks-per-node=1
#SBATCH --nodes=4
#SBATCH --time=60
#SBATCH --signal=TERM@60
exec linkgauge batch -- watch "$@"
