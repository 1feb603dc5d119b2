#pragma once

#include <vector>

#include "common/rules/table.h"
#include "tools/cleanstep/terminal.h"

// The parts of `cleanstep check` that the guard in slurmd has no use for.
namespace cleanstep::tool {

// Has Slurm's own parser read the files, and takes its values or its complaints. Unless they are for
// this machine, the users and folders that they name need not exist.
Result<> ask_slurm(rules::Facts& facts, bool for_this_machine);

void add_plugin_files(rules::Facts& facts);
void add_node(rules::Facts& facts);

Result<> print_findings(const std::vector<rules::Finding>& findings, const rules::Facts& facts,
                        Terminal terminal);
Result<> print_findings_as_json(const std::vector<rules::Finding>& findings, const rules::Facts& facts);

}  // namespace cleanstep::tool
