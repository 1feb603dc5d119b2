#pragma once

namespace cleanstep::slurm {

// False in srun, sbatch, salloc and slurmstepd, which load SPANK plugins too.
bool spank_runs_in_slurmd();

// srun, sbatch or salloc.
bool spank_runs_in_command();

}  // namespace cleanstep::slurm
