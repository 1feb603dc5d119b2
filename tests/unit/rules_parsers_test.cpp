// The readers behind the rules, on examples. tests/cluster/check.bats holds them against Slurm itself.
#include <gtest/gtest.h>

#include "common/rules/conf_text.h"
#include "common/rules/programs.h"
#include "tests/testbed/must.h"
#include "tests/unit/rules_files.h"
#include "tools/cleanstep/check/node_lines.h"
#include "tools/cleanstep/check/rejection.h"

namespace cleanstep::rules {
namespace {

using testbed::must;
using Texts = std::map<std::string, std::string>;

Result<Config> read(const Texts& texts, unsigned series = 2411) {
    return read_config("/c/slurm.conf", IncludeWalk::IfMissing::fail, "/c/slurm.conf",
                       slurm::dialect_of(series), files_of(texts));
}

Config config_of(const std::string& text) {
    return must(read({{"/c/slurm.conf", text}}));
}

std::string error_of(const Texts& texts) {
    const auto config = read(texts);
    return config ? "" : config.error().message;
}

TEST(Config, ValuesAreReadAsSlurmReadsThem) {
    const std::pair<const char*, const char*> examples[] = {
        {" k = v # c", "v"},
        {"K+=v\r\n", "v"},
        {R"(K="a b" L=c)", "a b"},
        {R"(K="a b"c)", "\"a"},
        {R"(K=a\#b\\c#d)", "a#b\\c"},
        {"K=a\\ \r\nb", "ab"},
        {"K=a\\\\\nb", "a\\"},
        {"K=a\\ # c\nb", "ab"},
        {"K=a\nk=b\n#K=c", "b"},
        {"# c \\\nK=v", "v"},
        {"L=v K=w", ""},
        {"K=", ""},
    };
    for (const auto& [text, value] : examples) EXPECT_EQ(config_of(text).get("K").value, value) << text;
}

TEST(Config, APlaceIsWhereTheLineBegins) {
    const Config config = config_of("\n# c\nA=1,\\\n2\nB=3");
    EXPECT_EQ(config.get("A").place.describe(), "/c/slurm.conf:3");
    EXPECT_EQ(config.get("B").place.describe(), "/c/slurm.conf:5");
    EXPECT_EQ(config.get("C").place.describe(), "/c/slurm.conf");
}

TEST(Config, ANestedIncludeDependsOnTheRelease) {
    const Texts texts{{"/c/slurm.conf", "ClusterName=Big\ninclude\t%c/a\r\n"},
                      {"/c/big/a", "Include b"},
                      {"/c/big/b", "K=near"},
                      {"/c/b", "K=top"}};
    EXPECT_EQ(must(read(texts, 2205)).get("K").value, "near");
    EXPECT_EQ(must(read(texts, 2302)).get("K").value, "top");
}

TEST(Config, AnIncludeThatCannotWorkIsNamed) {
    EXPECT_EQ(error_of({{"/c/slurm.conf", "\nInclude a"}}), "/c/slurm.conf:2: cannot include: no /c/a");
    EXPECT_EQ(error_of({{"/c/slurm.conf", "Include a"}, {"/c/a", "Include slurm.conf"}}),
              "/c/a:1: cannot include: /c/slurm.conf leads back to this line, in a cycle");
    for (const char* line : {"Include", "Include *.conf", "Include a b", "Include %c"}) {
        EXPECT_TRUE(error_of({{"/c/slurm.conf", line}, {"/c/a", ""}}).starts_with("/c/slurm.conf:1: "))
            << line;
    }
    EXPECT_EQ(error_of({{"/c/slurm.conf", "Include a\nInclude a"}, {"/c/a", ""}}), "");
}

TEST(Config, AnAvalancheOfIncludesStopsAtTheLimit) {
    Texts texts{{"/c/slurm.conf", "Include 0"}, {"/c/60", ""}};
    for (int depth = 0; depth < 60; ++depth) {
        texts[sys::format("/c/{}", depth)] = sys::format("Include {0}\nInclude {0}", depth + 1);
    }
    EXPECT_EQ(testbed::code_of(read(texts)), EFBIG);
}

TEST(Config, SlurmsValuesReplaceOursAndKeepTheirLines) {
    Config config = config_of("Prolog=a\nProlog=/b\nTaskPlugin=task/none");
    config.adopt({{"Prolog", "/c/a"}, {"Prolog", "/b"}, {"TaskPlugin", ""}, {"MessageTimeout", "10"}});
    const std::vector<Setting> prologs = config.all("Prolog");
    ASSERT_EQ(prologs.size(), 2U);
    EXPECT_EQ(prologs[0].value + prologs[0].place.describe(), "/c/a/c/slurm.conf:1");
    EXPECT_EQ(prologs[1].place.line, 2U);
    EXPECT_EQ(config.get("TaskPlugin").value, "");
    EXPECT_EQ(config.number("MessageTimeout"), 10U);
}

TEST(Node, ALineInheritsTheDefaultsAboveIt) {
    const Config config = config_of(
        "NodeName=default Boards=2 SocketsPerBoard=2 CoresPerSocket=8\nNodeName=DEFAULT ThreadsPerCore=2\n"
        "NodeName=host NodeHostname=other\nNodeName=a NodeHostname=host Reason=\"CPUs=1 ok\" "
        "corespersocket=4\n"
        "NodeName=DEFAULT CPUs=3");
    const auto line = find_node_line(config, [](const std::string& hosts) { return hosts == "host"; });
    ASSERT_EQ(line, 3U);
    const Topology stated = stated_topology(config, *line);
    EXPECT_EQ(std::tuple(stated.cpus, stated.sockets, stated.cores_per_socket, stated.threads_per_core),
              std::tuple(0U, 4U, 4U, 2U));
}

TEST(Rejection, SlurmsComplaintsPointIntoTheAdminsFiles) {
    const Rejection rejection = explain_rejection(
        "x: error: Parse error in file /flat line 2: \"B=\"\nx: error: _parse: Parsing error at unrecognized "
        "key: A\n"
        "x: fatal: Unable to process configuration file\n",
        config_of("\nA=1\n\nB="), "/flat");
    EXPECT_EQ(rejection.place.line, 4U);
    EXPECT_EQ(rejection.words, "cannot parse \"B=\"; unrecognized key A (/c/slurm.conf:2).");
}

TEST(Plugstack, IncludesArePatternsAndNeedNotMatch) {
    const Files files =
        files_of({{"/c/p", "include d/*.conf\ninclude none\n#required x.so\n\toptional\tb.so arg"},
                  {"/c/d/1.conf", "required a.so\r\n"},
                  {"/c/d/2.off", "required c.so"},
                  {"/c/loop", "include *"}});
    const auto lines = must(read_plugstack("/c/p", files));
    ASSERT_EQ(lines.size(), 2U);
    EXPECT_EQ(lines[0].place.describe() + lines[0].plugin, "/c/d/1.conf:1a.so\r");
    EXPECT_EQ(lines[1].keyword + lines[1].plugin, "optionalb.so");
    EXPECT_TRUE(must(read_plugstack("/c/absent", files)).empty());
    EXPECT_EQ(testbed::code_of(read_plugstack("/c/loop", files)), ELOOP);
}

TEST(Pam, AnIncludeOfOneTypeLeavesOutTheOthers) {
    const Files files = files_of({
        {"/p/sshd",
         "-account [success=1 default=ignore] \\\n /lib/pam_slurm_adopt.so x=y\nAUTH Substack "
         "common\n@include last"},
        {"/p/common", "auth required pam_unix.so\n-session optional pam_systemd.so"},
        {"/p/last", "#session optional pam_systemd.so\nsession required pam_env.so"},
    });
    std::string modules;
    for (const PamLine& line : must(read_pam_service("/p/sshd", files))) {
        modules += line.place.describe() + " " + line.module + ";";
    }
    EXPECT_EQ(modules, "/p/sshd:1 pam_slurm_adopt.so;/p/common:1 pam_unix.so;/p/last:2 pam_env.so;");
}

TEST(Interpreter, IsReadAsTheKernelReadsIt) {
    EXPECT_EQ(parse_interpreter("#! /usr/bin/env bash\n"), "/usr/bin/env");
    EXPECT_EQ(parse_interpreter("#!/bin/sh\r\n"), "/bin/sh\r");
    for (const char* start : {"", "#!", "#!\n", "#!/cut/sho", " #!/bin/sh\n"})
        EXPECT_FALSE(parse_interpreter(start)) << start;
}

}  // namespace
}  // namespace cleanstep::rules
