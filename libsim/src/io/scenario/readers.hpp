#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "sim/model/scenario.hpp"

#include "io/decoder.hpp"
#include "io/scenario/header.hpp"

// One reader for each part of a Scenario's spec, each adding to the draft's scenario.

namespace sim::detail {

/// A scenario whose inputs have been decoded.
struct ScenarioDraft {
  Scenario& scenario;
  Decoder& in;  ///< It has the table of symbols until the end.
  ObjectStore& store;
  std::filesystem::path folder;  ///< Where its paths start.
  std::optional<Time> start;     ///< If the Scenario or the caller sets the clock.
  bool has_clock = false;        ///< Whether they or the inputs set the clock.
  std::deque<JsonFile> files;    ///< What the store's later objects point into.
};

// scenario_reader.cpp
void read_spec(ScenarioDraft& draft, const ScenarioHeader& header);

// events.cpp
void read_events(ScenarioDraft& draft, const Field& list);

// manifests.cpp
ScenarioEvent::Apply read_apply(ScenarioDraft& draft, const Field& field);
std::vector<ScenarioEvent::Delete> read_delete(ScenarioDraft& draft, const Field& field);

// series.cpp
/// `holder[key]`, with the holder's `step`.
Series read_inline_series(const Field& holder, std::string_view key);
void read_metric(ScenarioDraft& draft, const Field& entry);

// pod_traces.cpp
void read_pod_trace(ScenarioDraft& draft, const Field& entry);

// spot_market.cpp
void read_spot_market(ScenarioDraft& draft, const Field& spot);

}  // namespace sim::detail
