#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/slurm/prep_api.h"
#include "common/state/script_log.h"
#include "common/sys/fd.h"

// Slurm's own plugin still runs SPANK's hooks and builds the scripts' environment, which differs with each
// release. It then runs the reaper as its only script, and the reaper hands that environment over.
namespace cleanstep::prep {

struct Request {
    state::ScriptKind kind;
    cs_job_environment* job;
    void* credential;

    [[nodiscard]] bool is_epilog() const { return kind == state::ScriptKind::epilog; }
};

// Keeps the program open, so that removing or upgrading it cannot disturb this daemon.
void open_reaper();

// Puts the site's Prolog and Epilog back in force, for good.
void leave_scripts_to_slurm();

// Until no thread is inside Slurm's plugin.
void await_stock_calls();

bool has_anything_to_run(const Request& request);

// What it takes to run the site's scripts.
struct Handover {
    std::vector<std::string> patterns;
    std::vector<std::string> environment;
};

// One call of Slurm's plugin. It has a thread of its own, because Slurm sleeps for 10 ms after each script,
// and that need not be waited for.
class StockCall {
public:
    explicit StockCall(const Request& request) : request_(request) {}

    // Returns once SPANK's hooks have run. With no handover, Slurm has run the scripts itself, if there are
    // any.
    Result<std::optional<Handover>> start();

    // What Slurm's plugin returned. After a handover that is the outcome of SPANK's hooks.
    [[nodiscard]] int await_outcome() const;

private:
    struct Shared;

    Result<std::optional<std::vector<std::string>>> call();

    Request request_;
    std::shared_ptr<Shared> shared_;  // with the thread
};

}  // namespace cleanstep::prep
