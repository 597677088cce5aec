#!/usr/bin/env bash
# Checks every GPU of the nodes that the job gets:  sbatch --nodes 16 check.sbatch
#SBATCH --job-name=matdyno-check
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=15

results=results/$SLURM_JOB_ID
srun --kill-on-bad-exit=0 matdyno check --duration 300 --expect-devices 8 --out "$results/%h-%r.jsonl"

# Its exit code is the job's.
matdyno fleet "$results" --expect-nodes "$SLURM_JOB_NODELIST" --expect-devices 8 --html "$results/fleet.html"
