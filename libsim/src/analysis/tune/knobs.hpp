#pragma once

#include "sim/analysis/tune.hpp"
#include "sim/model/edits.hpp"

#include "analysis/fixes/safety.hpp"

namespace sim::detail::tuning {

/// One setting, with the values to try in place of today's.
struct Knob {
  struct Value {
    std::string description;
    std::function<void(Edits&)> apply;
    std::string note;
  };

  std::string_view name;  ///< One of `tunable_settings`.
  std::vector<Value> values;
  bool picks_types = false;  ///< It changes which nodes can be launched.
};

/// For each knob, zero for today's value, or else one more than the index of another.
using Choice = std::vector<std::size_t>;

/// What the knobs are made from.
struct Today {
  const Snapshot& start;
  const Replay& replay;  ///< With its final snapshot.
  const fixes::Standing& standing;
  const TuneOptions& options;
};

std::vector<Knob> find_knobs(const Today& today);
// pool_knobs.cpp
/// Comes before today's replay, so that its snapshots and all edits have the same symbols for those words.
void intern_words_of_knobs(Symbols& symbols);
std::vector<Knob> find_pool_knobs(const Today& today);

/// Whether `after` has a kind of node that `before` lacks, and that the user has not allowed.
inline bool adds_risk(fixes::Standing::Traits before, fixes::Standing::Traits after, const TuneOptions& options) {
  const bool adds_architecture = (after.amd64 && !before.amd64) || (after.arm64 && !before.arm64);
  return (adds_architecture && !options.allows_architecture) || (after.spot && !before.spot && !options.allows_spot);
}

Settings settings_of(const Choice& choice, const std::vector<Knob>& knobs, const Today& today);

}  // namespace sim::detail::tuning
