#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "common/sys/text.h"
#include "config.h"
#include "tools/cleanstep/subcommand.h"

namespace cleanstep::tool {
namespace {

constexpr int could_not_run = 2;

class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("-V,--version", PACKAGE_STRING);
        app_.require_subcommand(1);

        CLI::App& check = add("check", "Find settings that break job cleanup", run_check);
        offer_json(check);
        check.add_flag("--strict", options_.strict, "Exit with 1 on warnings too");
        check.add_flag("--no-local", options_.no_local, "Judge the files only, not this machine");

        offer_json(add_for_node("status", "Show this node's steps, what is slow or stuck, and settings",
                                run_status));

        CLI::App& incidents =
            add_for_node("incidents", "List what would not end, or explain one job's hang", run_incidents);
        offer_json(incidents);
        offer_job(incidents);

        CLI::App& history =
            add_for_node("history", "Show what was done to jobs, and what they left", run_history);
        offer_json(history);
        offer_job(history);
        history.add_option("-u,--user", options_.user, "Only this user's jobs")->type_name("NAME");
        history.add_option("-S,--since", options_.since, "Only from then on: 2027-01-31, today, 7d")
            ->type_name("TIME");
        history.add_flag("--summary", options_.summary, "Print only the summary by user");

        offer_json(add("nodes", "Group the cluster's drained and completing nodes by cause", run_nodes));

        CLI::App& sweep = add_for_node("sweep", "Clean up after stuck steps and dead slurmstepds", run_sweep);
        offer_json(sweep);
        sweep.add_flag("--dry-run", options_.dry_run, "Say what would be done, and change nothing");

        add_for_node("metrics", "Print metrics for Prometheus", run_metrics)
            .add_option("-o,--output", options_.output, "Replace this file atomically instead")
            ->type_name("FILE");
    }

    int run(int argc, char** argv) {
        std::vector<std::string> words(argv + 1, argv + argc);
        if (!words.empty() && words.front() == "help") {
            words.erase(words.begin());
            words.emplace_back("--help");
        }
        if (!words.empty() && !words.front().starts_with('-') && !is_subcommand(words.front()))
            return could_not_run;
        try {
            // CLI11 takes them from the back.
            app_.parse(std::vector(words.rbegin(), words.rend()));
        } catch (const CLI::ParseError& error) {
            return app_.exit(error) == 0 ? 0 : could_not_run;
        }
        const Result<int> exit_code = chosen_(options_);
        if (!exit_code) std::fprintf(stderr, "cleanstep: %s\n", exit_code.error().message.c_str());
        return exit_code.value_or(could_not_run);
    }

private:
    bool is_subcommand(const std::string& word) {
        std::vector<std::string_view> names;
        for (const CLI::App* const command : app_.get_subcommands(nullptr))
            names.emplace_back(command->get_name());
        if (std::ranges::count(names, word) != 0) return true;
        const std::string words =
            sys::format("\"{}\" is not a subcommand; the nearest is {}. cleanstep --help lists them.",
                        sys::printable(word), sys::nearest_word(word, names));
        std::fprintf(stderr, "cleanstep: %s\n", words.c_str());
        return false;
    }

    CLI::App& add(const std::string& name, const std::string& summary, Run* action) {
        CLI::App& command = *app_.add_subcommand(name, summary);
        command.callback([this, action] { chosen_ = action; });
        command.add_option("-f,--file", options_.slurm_conf, "The slurm.conf to read")->type_name("FILE");
        return command;
    }

    CLI::App& add_for_node(const std::string& name, const std::string& summary, Run* action) {
        CLI::App& command = add(name, summary, action);
        command.add_option("-N,--node", options_.node, "NodeName, if it is not this host's")
            ->type_name("NAME");
        command.add_option("--state-dir", options_.state_directory, "The node's state folder")
            ->type_name("DIR");
        return command;
    }

    void offer_job(CLI::App& command) {
        command.add_option("JOB", options_.job, "As in 812, 5_1, 7+1 or 1.batch");
    }

    void offer_json(CLI::App& command) { command.add_flag("--json", options_.json, "Print JSON"); }

    CLI::App app_{"Checks, explains and repairs job cleanup on a Slurm node.", "cleanstep"};
    Options options_;
    Run* chosen_ = nullptr;
};

}  // namespace
}  // namespace cleanstep::tool

int main(int argc, char** argv) {
    try {
        return cleanstep::tool::CommandLine().run(argc, argv);
    } catch (const std::exception& exception) {
        std::fprintf(stderr, "cleanstep: %s\n", exception.what());
        return cleanstep::tool::could_not_run;
    }
}
