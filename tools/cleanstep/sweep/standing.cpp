#include "tools/cleanstep/sweep/standing.h"

#include <algorithm>
#include <array>

namespace cleanstep::sweep {
namespace {

using state::Standing;

// Slurm appends other words too, such as "Low RealMemory", and then wants the node out itself.
constexpr std::array<std::string_view, 3> harmless_appendices{" : Not responding", " : reboot issued",
                                                              " : reboot complete"};

// From 25.05 the job and the step follow in brackets.
bool is_slurms_timer(std::string_view reason) {
    const size_t details = reason.ends_with(')') ? reason.find(" (JobId=") : std::string_view::npos;
    const std::string_view words = reason.substr(0, details);
    return words == state::timer_heading || words == "Job step not running";
}

// An older reason is one that Slurm failed to clear, and now stands for some other drain. A newer one may be
// that of a step without a hook.
bool was_announced(const slurm::NodeView& node, const state::Custody& custody) {
    return custody.announced_at != 0 && node.reason_time >= custody.looked_at &&
           node.reason_time <= custody.announced_at + seconds_to_drain;
}

void take_in(const slurm::NodeView& node, int64_t time_ms, state::Custody& custody) {
    const Drainer drainer = drainer_of(node, custody);
    custody.is_down_for_silence = node.down && drainer != Drainer::other &&
                                  (custody.is_down_for_silence || node.reason.ends_with(not_responding));
    switch (drainer) {
        case Drainer::slurms_timer:
            // Whatever was done to the node before has been wiped out.
            if (custody.standing == Standing::in_service && !was_announced(node, custody)) {
                custody.standing = Standing::unknown;
            }
            return;
        case Drainer::nobody:
            custody.standing = Standing::in_service;
            custody.other_reason.clear();
            custody.in_service_ms = time_ms;
            custody.in_service_at = std::max(custody.in_service_at, node.seen_at);
            break;
        case Drainer::other:
            custody.standing = node.failed ? Standing::failed_by_other : Standing::drained_by_other;
            custody.other_reason = node.reason;
            // There is nothing to put back, and our reason then says why the node stays out.
            if (node.reason.empty()) custody.standing = Standing::unknown;
            break;
        case Drainer::us:
            break;
    }
    custody.looked_at = std::max(custody.looked_at, node.seen_at);
}

// A slow answer can show the node as it was before a later reading. Within one second their order is unknown,
// and the drain counts.
bool is_outdated(const slurm::NodeView& node, const state::Custody& custody) {
    const Drainer drainer = drainer_of(node, custody);
    if (drainer == Drainer::slurms_timer) {
        // Only a node in service can keep an old reason for a later drain.
        const bool was_replaced =
            node.reason_time < custody.looked_at && custody.in_service_at < custody.looked_at;
        return node.seen_at < custody.looked_at || (node.seen_at == custody.looked_at && was_replaced);
    }
    // Someone has resumed the node since.
    if (drainer == Drainer::other && node.seen_at < custody.in_service_at) return true;
    if (drainer == Drainer::other)
        return node.seen_at == custody.in_service_at && looks_like_ours(node.reason);
    return drainer == Drainer::nobody && !custody.other_reason.empty() && node.seen_at <= custody.looked_at;
}

// The others wait for the next look.
std::vector<const state::FiredTimer*> list_news(std::span<const state::FiredTimer> timers,
                                                const state::Custody& custody, int64_t until_ms) {
    std::vector<const state::FiredTimer*> news;
    for (const state::FiredTimer& timer : timers) {
        const bool is_known = std::ranges::count(custody.steps, timer.lease_name) != 0;
        if (!is_known && timer.sighting && timer.sighting->answered_ms <= until_ms) news.push_back(&timer);
    }
    std::ranges::sort(news, {}, [](const state::FiredTimer* timer) { return timer->sighting->answered_ms; });
    return news;
}

}  // namespace

std::string_view own_part_of(std::string_view reason) {
    for (const std::string_view appendix : harmless_appendices) {
        if (reason.ends_with(appendix)) return own_part_of(reason.substr(0, reason.size() - appendix.size()));
    }
    return reason;
}

std::string make_reason(std::string_view text, std::string_view heading) {
    constexpr std::string_view harmless_signs = "_.,:/=+@%-";
    std::string reason = sys::format("{}: ", heading);
    for (const char byte : text) {
        // NHC writes a reason back with single spaces.
        if (byte == '(' || byte == ')' || (byte == ' ' && reason.ends_with(' '))) continue;
        const bool is_harmless = (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') ||
                                 (byte >= 'A' && byte <= 'Z') || byte == ' ' ||
                                 harmless_signs.find(byte) != std::string_view::npos;
        reason += is_harmless ? byte : '_';
    }
    return std::string(sys::trim(reason)).append(our_suffix);
}

std::string make_reason_for_return() {
    return sys::format("Returned to service{}", our_suffix);
}

bool looks_like_ours(std::string_view reason) {
    return reason.find(": ") < own_part_of(reason).size() && own_part_of(reason).ends_with(our_suffix);
}

std::string_view heading_of_failure(state::ScriptKind kind) {
    return kind == state::ScriptKind::prolog ? "Prolog error" : "Epilog error";
}

// Slurm keeps the reason that a node has, and from 23.11 to 25.11 one in service may still have an old one.
bool lacks_cause_of_script_failure(std::string_view reason) {
    for (const auto kind : {state::ScriptKind::prolog, state::ScriptKind::epilog}) {
        const std::string_view heading = heading_of_failure(kind);
        const bool is_of_earlier_failure = reason.starts_with(heading) && reason.ends_with(our_suffix);
        if (reason == heading ||
            (is_of_earlier_failure && reason.find(" drained: ") == std::string_view::npos))
            return true;
    }
    return reason == make_reason_for_return();
}

Drainer drainer_of(const slurm::NodeView& node, const state::Custody& custody) {
    // ReturnToService may bring back a node that is only silent, at any moment.
    if (!node.drained && !node.failed && (!node.down || node.reason == not_responding))
        return Drainer::nobody;
    if (!node.drained) return Drainer::other;
    const std::string_view reason = own_part_of(node.reason);
    if (std::ranges::count(custody.reasons, reason) != 0) return Drainer::us;
    return is_slurms_timer(reason) ? Drainer::slurms_timer : Drainer::other;
}

state::Custody observe(state::Custody custody, std::span<const state::FiredTimer> timers, const Look& look) {
    std::erase_if(custody.steps, [&](const std::string& name) {
        return std::ranges::count(timers, name, &state::FiredTimer::lease_name) == 0;
    });
    // A look that settles the standing by itself must not wipe out a sighting that may be the newer one.
    const Drainer drainer = drainer_of(look.node, custody);
    const bool tells = drainer == Drainer::nobody || drainer == Drainer::other;
    for (const state::FiredTimer* const timer :
         list_news(timers, custody, tells ? look.asked_ms : look.answered_ms)) {
        const state::Sighting& sighting = *timer->sighting;
        if (sighting.answered_ms >= custody.told_ms && !is_outdated(sighting.node, custody))
            take_in(sighting.node, sighting.answered_ms, custody);
        custody.announced_at = std::max(custody.announced_at, sighting.node.seen_at);
        custody.steps.push_back(timer->lease_name);
    }
    if (std::ranges::any_of(timers, &state::FiredTimer::is_blind)) custody.announced_at = 0;

    // The sweep's own answer can be the slow one.
    if (drainer != Drainer::slurms_timer || look.node.seen_at >= custody.looked_at)
        take_in(look.node, look.asked_ms, custody);
    if (drainer == Drainer::nobody) custody.reasons.clear();
    if (tells) custody.told_ms = look.asked_ms;
    if (timers.empty() && drainer != Drainer::slurms_timer) custody.announced_at = 0;
    return custody;
}

}  // namespace cleanstep::sweep
