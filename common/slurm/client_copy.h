#pragma once

#include <string>

// What the sweep and the hook need of slurm.conf, as slurmd has it in force. They read this copy from the
// spool, because slurm.conf or a file that it includes may lie on the very mount that is dead.
namespace cleanstep::slurm {

inline constexpr const char* client_copy_file = "slurm.conf";

// Begins its first line, which names the original.
inline constexpr const char* client_copy_origin = "# From ";

// In slurmd.
std::string make_client_copy();

}  // namespace cleanstep::slurm
