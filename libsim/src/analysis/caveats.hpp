#pragma once

#include <string>
#include <vector>

#include "engine/run_view.hpp"

// What a reader must know before trusting a prediction.

namespace sim::detail {

/// The ceilings that the inputs gave no way to check.
std::vector<std::string> unchecked_ceilings(const RunView& view);

/// Inputs that are valid each by itself, but probably do not mean together what the user intended.
void warn_of_mismatches(const RunView& view, const Options& options, Warnings& warnings);

/// If it names a zone or a type that there is not.
void warn_of_pattern(const OfferingPattern& pattern, const Snapshot& snapshot, const Catalog& catalog,
                     Warnings& warnings);

/// For a run without `LaunchFaults`.
void warn_of_signs(const Snapshot& snapshot, Warnings& warnings);

/// Whether a pod has any rule that is only a wish.
bool has_preferences(const PodSpec& spec);

/// For a run with scale-in off.
void warn_of_drift(const Snapshot& snapshot, std::vector<std::string>& lines);

/// For a run in which no time passes.
void warn_of_timed_objects(const Snapshot& snapshot, std::vector<std::string>& lines);

}  // namespace sim::detail
