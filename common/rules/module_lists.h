#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/rules/files.h"

// The two files that list modules to load: plugstack.conf and a PAM service.
namespace cleanstep::rules {

struct WordLine {
    unsigned number;
    std::vector<std::string> words;  // never none
};

// The syntax of plugstack.conf and of PAM: spaces and tabs part words, and # begins a comment.
std::vector<WordLine> word_lines(std::string_view text);

struct SpankLine {
    Place place;
    std::string keyword;  // Slurm ignores a line unless this is exactly "required" or "optional"
    std::string plugin;   // for Slurm a carriage return is part of the name
};

// plugstack.conf with its includes in place. It need not exist.
Result<std::vector<SpankLine>> read_plugstack(const std::string& path, const Files& files);

struct PamLine {
    Place place;
    std::string module;  // without its folder: "pam_systemd.so"
};

// The modules of one service, such as /etc/pam.d/sshd, with its includes in place. It need not exist.
Result<std::vector<PamLine>> read_pam_service(const std::string& path, const Files& files);

}  // namespace cleanstep::rules
