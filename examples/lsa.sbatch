#!/bin/bash
#SBATCH --job-name=lsa
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
#SBATCH --requeue
#
# Builds an LSA model on a Slurm cluster, with the site's own MPI:  sbatch examples/lsa.sbatch CORPUS MODEL
#
# Once, on a login node, in the checkout:
#   module load openmpi                # or whatever `module avail mpi` offers
#   python -m venv ~/slabwork-env
#   ~/slabwork-env/bin/pip install --no-binary mpi4py ".[mpi,primme]"
# Leave the `mpich` wheel out: it would take the place of the site's library.
set -euo pipefail

module load openmpi
source ~/slabwork-env/bin/activate
export OMP_NUM_THREADS="${SLURM_CPUS_PER_TASK:-1}"

# `srun --mpi=list` shows the plugins that the site has. Every node must see the corpus and the checkpoint.
srun --mpi=pmix --kill-on-bad-exit=1 \
    slabwork lsa build "$1" --out "$2" --backend mpi --checkpoint "$2.checkpoint"
rm -r "$2.checkpoint"
