#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/diagnose/diagnosis.h"
#include "common/sys/result.h"

// nlohmann finds these by itself: json["survivors"] = diagnoses, and .get<std::vector<Diagnosis>>().
// Strings are stored as sys::printable() writes them, so any bytes come back as they were.
namespace cleanstep::diagnose {

void to_json(nlohmann::json& json, const Diagnosis& diagnosis);
void to_json(nlohmann::json& json, const Thread& thread);

// These throw nlohmann::json::exception for a missing or mistyped member.
void from_json(const nlohmann::json& json, Diagnosis& diagnosis);
void from_json(const nlohmann::json& json, Thread& thread);

// A JSON array of diagnoses. Empty text holds none.
Result<std::vector<Diagnosis>> parse_diagnoses(std::string_view text);

}  // namespace cleanstep::diagnose
