#pragma once

#include <string_view>

#include "common/rules/facts.h"

namespace cleanstep::rules {

// Puts the log of Slurm's parser in terms of the admin's files. Where the log names `flat_file`, its
// line N is the Nth of the settings.
Rejection explain_rejection(std::string_view log, const Config& config, std::string_view flat_file);

}  // namespace cleanstep::rules
