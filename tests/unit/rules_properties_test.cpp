// The readers behind the rules, on generated input. RC_PARAMS replaces the seed.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "common/rules/conf_text.h"
#include "common/rules/gather.h"
#include "common/rules/programs.h"
#include "common/rules/table.h"
#include "common/sys/file.h"
#include "tests/testbed/must.h"
#include "tests/unit/rules_files.h"
#include "tools/cleanstep/check/node_lines.h"
#include "tools/cleanstep/check/plugin_version.h"
#include "tools/cleanstep/check/rejection.h"

namespace cleanstep::rules {
namespace {

using testbed::must;

bool holds(void (*property)()) {
    setenv("RC_PARAMS", "seed=1 max_success=500", 0);
    return rc::check(property);
}

size_t below(size_t limit) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, limit));
}

std::string one_of(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
}

std::string any_bytes() {
    return *rc::gen::container<std::string>(rc::gen::arbitrary<char>());
}

// Random bytes alone would seldom get past a parser's first test.
std::string soup_of(const std::vector<std::string>& words) {
    std::string text;
    for (size_t left = below(40); left > 0; --left) {
        text += below(12) == 0  ? any_bytes()
                : below(2) == 0 ? one_of(words)
                                : one_of({" ", "\n", "\n", "\t", "\r", "\\", "#", "\"", ""});
    }
    return text;
}

bool is_printable(const std::string& text) {
    return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

Facts facts_of(const std::map<std::string, std::string>& texts) {
    Facts facts = read_slurm_files("/c/slurm.conf", slurm::dialect_of(2411), files_of(texts));
    add_plugstack(facts, files_of(texts));
    return facts;
}

TEST(RuleProperties, AValueSurvivesEveryWayOfTypingIt) {
    EXPECT_TRUE(holds([] {
        std::string value = any_bytes();
        std::erase_if(value, [](char c) { return c == '\0' || c == '\n' || c == '"'; });
        const auto gap = [] { return one_of({"", " ", "\t", "\\\n", " \\ # and\r\n"}); };
        std::string quoted = escape_line('"' + value + '"');
        quoted.pop_back();
        const std::string text = one_of({"", "Key=old\n", "# Key=x\r\n"}) + gap() +
                                 one_of({"Key", "KEY", "key"}) + gap() + "=" + gap() + quoted +
                                 one_of({"", "\n", "\r\n", " # Key=y\n", "#"});
        RC_ASSERT(facts_of({{"/c/slurm.conf", text}}).slurm.get("Key").value == value);
    }));
}

TEST(RuleProperties, FlatteningKeepsEveryLine) {
    EXPECT_TRUE(holds([] {
        for (const Line& line : logical_lines(soup_of({"K=v", "=", "\\\\"}))) {
            const std::vector<Line> again = logical_lines(escape_line(line.text));
            RC_ASSERT(again.size() == 1U);
            RC_ASSERT(again[0].text == line.text);
        }
    }));
}

TEST(RuleProperties, AnyFilesGiveOnlyPrintableFindingsAndErrors) {
    EXPECT_TRUE(holds([] {
        const std::vector<std::string> conf{"\nInclude ",
                                            "a",
                                            "%c",
                                            "\nClusterName=",
                                            "\nProlog=",
                                            "\nSlurmdUser=",
                                            "\nTaskPlugin=",
                                            "\nPrologFlags=Serial,RunInJob,",
                                            "\nProctrackType=proctrack/pgid",
                                            "\nNodeName=DEFAULT ",
                                            "\nNodeName=",
                                            " CPUs="};
        const std::vector<std::string> stack{"\ninclude ",        "\nrequired ", "\noptional ",
                                             "spank_x11guard.so", "*",           "a"};
        Facts facts = facts_of({{"/c/slurm.conf", soup_of(conf)},
                                {"/c/a", soup_of(conf)},
                                {"/c/cgroup.conf", "ConstrainCores=yes"},
                                {"/c/plugstack.conf", soup_of(stack)}});
        const std::string log = soup_of(
            {"error: ", "fatal: ", "Parse error in file /f line ", "1", "0", ": ", "unrecognized key: "});
        facts.rejections.push_back(explain_rejection(log, facts.slurm, "/f"));
        if (const auto line = find_node_line(facts.slurm, [](const std::string&) { return true; })) {
            facts.node = {facts.slurm.settings[*line], stated_topology(facts.slurm, *line), {1, 1, 1, 1}};
        }
        for (const Error& error : facts.unread) RC_ASSERT(is_printable(error.message));
        for (const Finding& finding : judge(facts))
            RC_ASSERT(is_printable(finding.subject() + finding.problem + finding.fix));
    }));
}

TEST(RuleProperties, TheLastLineOfAPamServiceIsFoundWhateverPrecedesIt) {
    EXPECT_TRUE(holds([] {
        const std::vector<std::string> words{"\n@include ", "\nsession ", "-",     "include ",
                                             "[a=b ",       "c]",         "other", "x.so"};
        const std::string last = "\nend\nend\naccount required /lib/last.so";
        auto lines = read_pam_service(
            "/p/sshd", files_of({{"/p/sshd", soup_of(words) + last}, {"/p/other", soup_of(words)}}));
        RC_PRE(testbed::code_of(lines) != ELOOP);
        const std::vector<PamLine> read = must(std::move(lines));
        RC_ASSERT(read.back().module == "last.so");
    }));
}

TEST(RuleProperties, AnInterpreterIsOneWordOfTheFirstLine) {
    EXPECT_TRUE(holds([] {
        const std::string start = "#!" + soup_of({"/bin/sh", "-e"});
        const auto name = parse_interpreter(start);
        if (!name) return;
        RC_ASSERT(!name->empty() && name->find_first_of(" \t\n") == std::string_view::npos);
        RC_ASSERT(start.find(*name) < start.find('\n'));
    }));
}

const std::string& built_guard() {
    static const std::string elf =
        must(sys::read_file(AT_FDCWD, BUILD_DIR "/plugins/spank_x11guard/spank_x11guard.so"));
    return elf;
}

// The sanitizers judge the damaged copies.
TEST(RuleProperties, APluginGivesItsReleaseUnlessItIsCutShort) {
    const uint32_t version = parse_plugin_version(built_guard()).value_or(0);
    EXPECT_EQ(sys::format("{}.{:02}.{}", version >> 16, (version >> 8) & 0xff, version & 0xff),
              SLURM_RELEASE);
    EXPECT_TRUE(holds([] {
        std::string elf = built_guard();
        const auto cut = parse_plugin_version(std::string_view(elf).substr(0, below(elf.size())));
        RC_ASSERT(!cut || cut == parse_plugin_version(elf));
        for (int left = 20; left > 0; --left) {
            const size_t among_tables = below(2048);
            elf[below(4) == 0 ? among_tables : elf.size() - 1 - among_tables] = *rc::gen::arbitrary<char>();
        }
        std::ignore = parse_plugin_version(elf);
    }));
}

}  // namespace
}  // namespace cleanstep::rules
