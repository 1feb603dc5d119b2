#include "common/state/container_record.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

constexpr std::array<std::string_view, 3> stage_names{"running", "ended", "stuck"};
constexpr size_t id_size = 64;

std::string path_of(const ContainerRecord& record) {
    return sys::format("{}/{}", containers_subdirectory, record.file_name());
}

}  // namespace

std::string ContainerRecord::file_name() const {
    return sys::format("{}.{}.{}.{}", job, user, ended_ms, stage_names.at(static_cast<size_t>(stage)));
}

std::optional<ContainerRecord> parse_container_record(std::string_view file_name) {
    const auto parts = sys::split(file_name, '.');
    if (parts.size() != 4) return std::nullopt;
    const auto job = sys::parse_number<uint32_t>(parts[0]);
    const auto user = sys::parse_number<uid_t>(parts[1]);
    const auto ended = sys::parse_number<int64_t>(parts[2]);
    const auto* const stage = std::ranges::find(stage_names, parts[3]);
    if (!job || !user || !ended || !sys::is_plausible_ms(*ended) || stage == stage_names.end())
        return std::nullopt;
    const ContainerRecord record{*job, *user,
                                 static_cast<ContainerRecord::Stage>(stage - stage_names.begin()), *ended};
    return record.file_name() == file_name ? std::optional(record) : std::nullopt;
}

Result<std::vector<ContainerRecord>> list_container_records(const Directory& state) {
    std::vector<ContainerRecord> records;
    for (const std::string& name : TRY(state.list(containers_subdirectory))) {
        if (const auto record = parse_container_record(name)) records.push_back(*record);
    }
    return records;
}

Result<sys::Fd> open_container_record(const Directory& state, uint32_t job, uid_t user) {
    TRY(state.subdirectory(containers_subdirectory));
    return sys::open_at(state.fd(), path_of({job, user}), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW);
}

Result<ContainerRecord> advance_container_record(const Directory& state, const ContainerRecord& record,
                                                 ContainerRecord::Stage stage) {
    ContainerRecord next = record;
    next.stage = stage;
    if (record.stage == ContainerRecord::Stage::running) next.ended_ms = sys::now_ms();
    if (renameat(state.fd(), path_of(record).c_str(), state.fd(), path_of(next).c_str()) != 0)
        return fail_errno("cannot rename {}", path_of(record));
    return next;
}

Result<> remove_container_record(const Directory& state, const ContainerRecord& record) {
    return sys::remove_file(state.fd(), path_of(record));
}

// The line break comes first, so that a torn line spoils no other.
std::string to_text(std::string_view container, const Claim& claim) {
    return sys::format("\n{} {} {}", container, claim.time_ms,
                       claim.is_killed     ? "killed"
                       : claim.is_answered ? "answered"
                                           : "asked");
}

Claims parse_claims(std::string_view text) {
    Claims claims;
    for (const std::string_view line : sys::split(text, '\n')) {
        const auto words = sys::split(line, ' ');
        // Docker would take a part of an id for whichever container it fits.
        if (words.size() != 3 || words[0].size() != id_size ||
            words[0].find_first_not_of("0123456789abcdef") != std::string_view::npos)
            continue;
        if (const auto time = sys::parse_number<int64_t>(words[1]))
            claims[std::string(words[0])] = {*time, words[2] == "answered" || words[2] == "killed",
                                             words[2] == "killed"};
    }
    return claims;
}

Result<Claims> read_own_claims(const Directory& state, const ContainerRecord& record) {
    Claims own = parse_claims(TRY(sys::read_file(state.fd(), path_of(record))));
    for (const ContainerRecord& other : TRY(list_container_records(state))) {
        if (other == record || own.empty()) continue;
        for (const auto& [id, claim] : parse_claims(TRY(sys::read_file(state.fd(), path_of(other))))) {
            const auto same = own.find(id);
            if (same != own.end() && same->second.time_ms < claim.time_ms) own.erase(same);
        }
    }
    return own;
}

Result<> mark_claim_killed(const Directory& state, const ContainerRecord& record, std::string_view container,
                           Claim claim) {
    claim.is_killed = true;
    const sys::Fd file = TRY(sys::open_at(state.fd(), path_of(record), O_WRONLY | O_APPEND | O_NOFOLLOW));
    return sys::write_all(file.get(), to_text(container, claim));
}

}  // namespace cleanstep::state
