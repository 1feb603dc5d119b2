#pragma once

#include "common/clients/json.h"
#include "tools/cleanstep/diagnose/diagnosis.h"

// nlohmann finds these by itself: json["survivors"] = diagnoses, and .get<std::vector<Diagnosis>>().
// Strings are stored as sys::printable() writes them, so any bytes come back as they were.
namespace cleanstep::diagnose {

void to_json(Json& json, const Diagnosis& diagnosis);
void to_json(Json& json, const Thread& thread);

// These throw Json::exception for a missing or mistyped member.
void from_json(const Json& json, Diagnosis& diagnosis);
void from_json(const Json& json, Thread& thread);

}  // namespace cleanstep::diagnose
