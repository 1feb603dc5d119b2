#pragma once

#include <slurm/slurm.h>

// Whether we are built for this series of Slurm or a later one.
#define SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))
