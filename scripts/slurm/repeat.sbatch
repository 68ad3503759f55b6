#!/bin/bash
# Several launches of each benchmark, compared with an earlier job's directory if one is given.
#   [LAUNCHES=5] [BENCHMARKS="latency bw"] [THRESHOLD=5%] sbatch repeat.sbatch [BASELINE]
# The results also go into a dated tree. If HISTORY names that tree, the job judges it, from SINCE on.
#SBATCH --job-name=linkgauge-repeat
#SBATCH --ntasks-per-node=1
#SBATCH --nodes=2
#SBATCH --time=60
exec linkgauge batch -- repeat "$@"
