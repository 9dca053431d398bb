#pragma once

#include "sim/analysis/replay.hpp"
#include "sim/base/text.hpp"

#include "support/groups.hpp"

// Replays, and what to ask of their timelines.

namespace test {

using Times = std::vector<double>;
using sim::Happening;

/// `spec` is the Scenario's, in YAML's flow style.
inline sim::Replay play(const Objects& objects, const std::string& spec, const sim::Options& options = {}) {
  const std::string scenario = "{apiVersion: provsim/v1, kind: Scenario, metadata: {name: test}, spec: {" + spec + "}}";
  const std::string text = fmt::format("---\n{}\n", fmt::join(objects + Objects{scenario}, "\n---\n"));
  return sim::replay(sim::parse_scenario({text}), catalog(), options, {.final_snapshot = true});
}

inline std::string scale_at(const std::string& at, const std::string& name, int replicas) {
  return fmt::format("{{at: {}, scale: {{workload: default/{}, replicas: {}}}}}", at, name, replicas);
}

inline double seconds_of(sim::Duration time) { return std::chrono::duration<double>(time).count(); }

/// When it happened to the pods, or else the nodes, whose names have `part` in them.
inline Times times_of(const sim::Replay& result, Happening kind, const std::string& part = "") {
  Times times;
  for (const sim::Replay::Event& event : result.timeline) {
    if (event.kind == kind && result.texts[event.pod != 0 ? event.pod : event.node].find(part) != std::string::npos)
      times.push_back(seconds_of(event.at));
  }
  return times;
}

/// "15s 4" for each change of a workload's replicas.
inline std::string scalings_of(const sim::Replay& result) {
  std::vector<std::string> steps;
  for (const sim::Replay::Event& event : result.timeline) {
    if (event.kind == Happening::Scaled)
      steps.push_back(
          fmt::format("{}s {}", seconds_of(event.at), sim::detail::split(result.texts[event.detail], " ")[2]));
  }
  return fmt::format("{}", fmt::join(steps, ", "));
}

/// "Reason: fault" for each pod that waited.
inline std::vector<std::string> blames_of(const sim::Replay& result) {
  return sim::detail::map_to_vector(result.waits, [](const sim::Replay::Wait& wait) {
    return fmt::format("{}: {}", to_string(wait.cause.reason), wait.fault);
  });
}

}  // namespace test
