#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/io/inputs.hpp"

#include "io/object_store.hpp"

namespace sim::detail {

class Field;

/// What must be known of a Scenario before any input is decoded.
struct ScenarioHeader {
  RawObject object;
  std::filesystem::path path;  ///< The Scenario's file. Empty for a text in memory.
  Invocation invocation;
  std::optional<Time> start;
  std::vector<std::filesystem::path> inputs;
  std::set<std::filesystem::path> named;     ///< Every file and folder that the Scenario names.
  std::set<std::filesystem::path> referred;  ///< `named`, as canonical paths.
  std::vector<std::string> timed_fields;     ///< The fields of its spec that only a replay reads.
};

ScenarioHeader read_header(const RawObject& object, const std::filesystem::path& path);

/// Only a replay's figures are known before it runs.
std::vector<Expectation> read_expectations(const Field& expect, bool of_replay);

/// Absolute and without links, as far as it exists.
std::filesystem::path canonical_path(const std::filesystem::path& path);

}  // namespace sim::detail
