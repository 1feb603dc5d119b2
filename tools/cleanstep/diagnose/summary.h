#pragma once

#include <span>

#include "tools/cleanstep/diagnose/diagnosis.h"

// Diagnoses in words. All results are printable ASCII on one line.
namespace cleanstep::diagnose {

inline constexpr size_t max_summary_size = 200;

// "/data (nfs4 filer:/vol) blocks python3". What many nodes have in common comes first, and the same hang
// gives the same words: there are no pids or counts. No diagnoses give "cause unknown".
std::string summarize(std::span<const Diagnosis> diagnoses);

// The same for processes that may well be healthy, and so need no cause: "rsync is at work".
std::string summarize_slow(std::span<const Diagnosis> diagnoses);

// "/data (nfs4 filer:/vol)", at full length.
std::string describe(const Mount& mount);

}  // namespace cleanstep::diagnose
