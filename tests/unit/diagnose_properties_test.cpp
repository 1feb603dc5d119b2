#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/cleanstep/diagnose/classify.h"
#include "tools/cleanstep/diagnose/json.h"
#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/terminal.h"

namespace cleanstep::diagnose {
namespace {

// RC_PARAMS replaces the seed.
void holds(const std::function<void()>& property) {
    setenv("RC_PARAMS", "seed=1 max_success=500", 0);
    EXPECT_TRUE(rc::check([&] { property(); }));
}

std::string any_text() {
    return *rc::gen::arbitrary<std::string>();
}

// Pieces of valid text among arbitrary bytes, which reach deeper into a parser than bytes alone.
std::string jumble(const std::vector<std::string>& pieces) {
    std::string text;
    for (int left = *rc::gen::inRange(0, 40); left > 0; --left) {
        text += *rc::gen::inRange(0, 8) == 0 ? any_text() : *rc::gen::elementOf(pieces);
    }
    return text;
}

bool is_printable(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

Diagnosis any_diagnosis() {
    Thread thread;
    thread.state = *rc::gen::arbitrary<char>();
    thread.wait_channel = any_text();
    thread.stack = {any_text(), any_text()};
    thread.user_stack = {any_text() + " [" + any_text() + "]", any_text()};
    thread.file = any_text();
    thread.cause = static_cast<Cause>(*rc::gen::inRange(0, static_cast<int>(Cause::unknown) + 1));
    thread.subsystem = any_text();
    if (*rc::gen::inRange(0, 4) > 0) thread.mount = Mount{any_text(), any_text(), any_text()};
    if (*rc::gen::inRange(0, 2) > 0) thread.candidates = {{any_text(), any_text(), any_text()}};
    Diagnosis process;
    process.name = any_text();
    process.dumping_core = *rc::gen::inRange(0, 2) > 0;
    process.threads = {thread};
    return process;
}

TEST(DiagnoseProperties, AnyBytesSurviveJson) {
    holds([] {
        const std::vector<Diagnosis> processes{any_diagnosis()};
        const std::string text = nlohmann::json(processes).dump();
        RC_ASSERT(is_printable(text));
        RC_ASSERT(parse_json(text).get<std::vector<Diagnosis>>() == processes);
    });
}

TEST(DiagnoseProperties, PrintableTextIsUndone) {
    holds([] {
        const std::string text = jumble({"\\", "\\x", "41", "\\\\", "\n"});
        RC_ASSERT(sys::from_printable(sys::printable(text)) == text);
        RC_ASSERT(sys::from_printable(text).size() <= text.size());
    });
}

TEST(DiagnoseProperties, ASummaryIsOneShortPrintableLine) {
    holds([] {
        const Diagnosis process = any_diagnosis();
        const std::string summary = summarize({&process, 1});
        RC_ASSERT(is_printable(summary));
        RC_ASSERT(summary.size() <= max_summary_size);
    });
}

TEST(DiagnoseProperties, AnyMountPointIsReadBack) {
    holds([] {
        const std::string point = "/" + jumble({" ", " - ", "\\", "040", "\n", "\t", "/"});
        std::string escaped;
        for (const char c : point) {
            escaped += std::string_view(" \t\n\\").find(c) == std::string_view::npos
                           ? std::string(1, c)
                           : sys::format("\\{:03o}", int{c});
        }
        const MountTable table =
            mounts::parse_mount_table(sys::format("7 1 0:5 / {0} rw - nfs4 {0} rw\n", escaped));
        RC_ASSERT((table == MountTable{{7, 1, "0:5", {point, "nfs4", point}}}));
    });
}

TEST(DiagnoseProperties, AStackHasAtMostAFramePerLine) {
    holds([] {
        const std::string text =
            jumble({"[<0>] ", "fuse_read", "+0x1/0x2", " [nfs]", " [", "]", ".isra.0", "\n"});
        const Stack stack = parse_stack(text);
        RC_ASSERT(std::ssize(stack) <= std::ranges::count(text, '\n') + 1);
        RC_ASSERT(std::ranges::count(stack, "") == 0);
    });
}

// The table may hold rings of parents, and the links loops.
TEST(DiagnoseProperties, AWalkEndsReadsOnlySafeMountsAndNamesOnlyTheStacksType) {
    holds([] {
        Evidence evidence;
        evidence.mounts = mounts::parse_mount_table(
            jumble({"1 0 8:1 / / rw - ext4 /dev/a rw\n", "2 1 0:2 / /a rw - nfs4 s:/a rw\n",
                    "3 2 0:3 / /a/b rw - tmpfs t rw\n", "4 1 0:4 / /b rw - fuse.x x rw\n",
                    "1 2 0:5 / /a rw - nfs s:/b rw\n", "6 6 0:6 / / rw - rootfs r rw\n"}));
        evidence.stack = {"rpc_wait_bit_killable [sunrpc]"};
        const std::vector<std::string> names{"/", "/a", "/b", "/c", "/..", "/."};
        const std::string link = jumble(names);
        evidence.targets = {
            walk_path(jumble(names), evidence.mounts, evidence.stack, [&](const std::string& path) {
                RC_ASSERT(is_safe_to_read(mount_holding(evidence.mounts, path)->mount, evidence.stack));
                return path.ends_with('c') ? std::optional(link) : std::nullopt;
            })};
        const Thread thread = classify(evidence);
        if (thread.mount) RC_ASSERT(thread.mount->type.starts_with("nfs"));
    });
}

TEST(PageProperties, ATableFitsAnyWidthAndLosesNothing) {
    holds([] {
        const auto width = *rc::gen::inRange<size_t>(1, 100);
        const auto columns = *rc::gen::inRange<size_t>(1, 6);
        std::vector<tool::Row> rows(*rc::gen::inRange<size_t>(1, 4));
        std::string expected;
        for (tool::Row& row : rows) {
            while (row.size() < columns) {
                expected += row.emplace_back(
                                   *rc::gen::inRange(0, 4) == 0 ? "" : sys::printable(jumble({"word", " "})))
                                .text;
            }
        }
        tool::Page page({.width = width, .colour = false});
        page.table(rows, *rc::gen::inRange<size_t>(0, 6));
        std::string text = page.text();
        for (const std::string_view line : sys::split(text, '\n')) RC_ASSERT(line.size() <= width);
        std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
        std::erase(expected, ' ');
        RC_ASSERT(text == expected);
    });
}

}  // namespace
}  // namespace cleanstep::diagnose
