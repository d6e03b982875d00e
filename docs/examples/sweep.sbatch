#!/bin/bash
# Times plain MPI against the layer, within one node and between two. Further arguments go to `mpisafe bench`.
#
#     sbatch sweep.sbatch --mpi openmpi --quick
#
# The command, and the folder from which you submit, must be at the same paths on every node.
#SBATCH --job-name=mpisafe-sweep
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --time=2:00:00
set -euo pipefail

mpisafe=${MPISAFE:-mpisafe}
out=sweep-$SLURM_JOB_ID

"$mpisafe" bench --launcher "srun --nodes=1" --out "$out/one-node" "$@"
if ((SLURM_JOB_NUM_NODES > 1)); then
    "$mpisafe" bench --launcher "srun --nodes=2" --out "$out/two-nodes" "$@"
fi
echo "For the figures: mpisafe report $out/* --out $out"
