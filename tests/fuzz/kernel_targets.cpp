// What the kernel writes. A job chooses the names and paths in it.
#include "common/cgroup/location.h"
#include "common/sys/proc.h"
#include "tests/fuzz/target.h"
#include "tools/cleanstep/diagnose/classify.h"
#include "tools/cleanstep/diagnose/json.h"
#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/diagnose/system_call.h"

namespace cleanstep::fuzz {
namespace {

bool escapes(std::string_view text) {
    REQUIRE(is_printable(sys::printable(text)));
    REQUIRE(sys::from_printable(sys::printable(text)) == text);
    return sys::from_printable(text).size() < text.size();
}

bool stat(std::string_view text) {
    const auto parsed = sys::parse_stat(text);
    REQUIRE(!parsed || text.find('(' + parsed->name + ')') != std::string_view::npos);
    return parsed.has_value();
}

bool status(std::string_view text) {
    return sys::parse_status(text).has_value();
}

bool pid_list(std::string_view text) {
    std::vector<pid_t> pids;
    sys::append_pids(text, '\n', pids);
    REQUIRE(std::ranges::all_of(pids, [](pid_t pid) { return pid > 0; }));
    return !pids.empty();
}

bool membership(std::string_view text) {
    bool understood = true;
    for (const auto version : {cgroup::Version::v1, cgroup::Version::v2}) {
        const auto path = cgroup::parse_membership(text, version);
        REQUIRE(!path || path->find('\n') == std::string::npos);
        understood = understood && path;
    }
    return understood;
}

bool system_call(std::string_view text) {
    const auto call = diagnose::parse_blocked_call(text);
    REQUIRE(!call || is_printable(diagnose::interpret(*call).name));
    return call.has_value();
}

bool stack(std::string_view text) {
    const diagnose::Stack frames = diagnose::parse_stack(text);
    diagnose::is_writing_core(frames);
    diagnose::is_in_its_system_call(frames);
    diagnose::waits_for_its_arguments(frames);
    return diagnose::waiting_subsystem(frames) != nullptr;
}

// A mount table, a stack, a path and the text of the link called "link", through to a drain reason.
bool mountinfo(std::string_view text) {
    diagnose::Evidence evidence;
    evidence.status.state = 'D';
    evidence.mounts = mounts::parse_mount_table(part_of(text, 0));
    evidence.stack = diagnose::parse_stack(part_of(text, 1));
    const auto read_link = [&](const std::string& path) {
        return path.ends_with("link") ? std::optional(std::string(part_of(text, 3))) : std::nullopt;
    };
    const std::string path = '/' + std::string(part_of(text, 2));
    evidence.targets = {diagnose::walk_path(path, evidence.mounts, evidence.stack, read_link)};

    diagnose::Diagnosis diagnosis;
    diagnosis.name = path;
    diagnosis.threads = {diagnose::classify(evidence)};
    const std::string summary = diagnose::summarize({&diagnosis, 1});
    REQUIRE(is_printable(summary) && summary.size() <= diagnose::max_summary_size);
    return diagnosis.threads[0].mount.has_value();
}

}  // namespace

std::vector<Target> kernel_targets() {
    const std::string frames =
        "[<0>] rpc_wait_bit_killable+0xd/0x60 [sunrpc]\n[<0>] nfs4_do_open.constprop.0+0x1c/0x90 [nfsv4]\n"
        "[<0>] path_openat+0x1/0x2\n[<0>] __x64_sys_openat+0x6a/0xa0\n[<0>] do_syscall_64+0x58/0xc0\n";
    return {
        {"escapes", escapes, R"(a\x0a\\\xff)"},
        {"stat", stat, "77 (a) b) D 5 6 7 0 -1 4194308 0 0 0 0 10 20 300 400 20 0 1 0 98765 0\n"},
        {"status", status,
         "Name:\ta\nState:\tD (disk "
         "sleep)\nPPid:\t5\nTracerPid:\t0\nUid:\t7\t7\t7\t7\nFDSize:\t64\nNSpgid:\t4\n"
         "VmRSS:\t 12 kB\nRssAnon:\t 8 kB\nCoreDumping:\t0\nThreads:\t1\nCpus_allowed_list:\t0-3\n"
         "Mems_allowed_list:\t0\nvoluntary_ctxt_switches:\t3\nnonvoluntary_ctxt_switches:\t1\n"},
        {"pid_list", pid_list, "12\n0\n7\n"},
        {"membership", membership, "6:cpuacct,freezer:/slurm/uid_5\n0::/system.slice\n"},
        {"system_call", system_call, "257 0xffffff9c 0x7ffd1000 0x0 0x0 0x0 0x0 0x7ffd0ff0 0x7f001234\n"},
        {"stack", stack, frames},
        {"mountinfo", mountinfo,
         "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n31 20 0:52 / /my\\040data rw - nfs4 filer:/vol "
         "rw\n\f" +
             frames + "\fhome/./link/file\f../my data"},
    };
}

}  // namespace cleanstep::fuzz
