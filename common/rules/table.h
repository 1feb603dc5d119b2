#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/rules/facts.h"

namespace cleanstep::rules {

// Refuse only what is sure to do harm; warn of a risk. A note is advice, and fails nothing.
enum class Level { refuse, warn, note };

// What one rule has against one setting. Its three texts are printable.
struct Objection {
    Place place;
    std::string setting;
    std::string problem;
    std::string fix;
};

using Objections = std::vector<Objection>;

struct Rule {
    std::string_view id;  // stable: sites write it in IgnoreRules
    Level level;
    Objections (*apply)(const Facts&);
    enum Trait {
        plain,
        may_pass_later,  // a file system can be mounted after slurmd has started
        stops_slurm,     // it is Slurm that will not go on, so IgnoreRules is no help
    } trait = plain;
};

struct Finding : Objection {
    std::string_view id;
    Level level;
    bool ignored;  // by IgnoreRules
    bool stops_slurm;

    // "PLACE: SETTING", or as much of it as there is.
    [[nodiscard]] std::string subject() const;
    [[nodiscard]] std::string how_to_silence() const;
};

std::span<const Rule> all_rules();

enum class Occasion { check, start_of_slurmd };

// In the order of the table, which has the refusals first.
std::vector<Finding> judge(const Facts& facts, Occasion occasion = Occasion::check);

size_t count_in_force(const std::vector<Finding>& findings, Level level);

}  // namespace cleanstep::rules
