#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/io/inputs.hpp"

#include "io/files.hpp"
#include "io/source.hpp"

namespace sim::detail {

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
  RenderOptions render;                      ///< Those of its `args`, overridden by the caller's.
};

ScenarioHeader read_header(const RawObject& object, const std::filesystem::path& path, const RenderOptions& given);

/// The objects of all inputs in order, with each Scenario's inputs in its place.
struct Sources {
  struct Part {
    std::shared_ptr<const JsonFile> file;
    std::vector<RawObject> objects;
    std::optional<std::size_t> scenario;  ///< The Scenario whose file or input this is.
  };

  void add_paths(const std::vector<std::filesystem::path>& inputs);
  void add_texts(std::vector<NamedText> texts);

  RenderOptions render;
  ReadLog log;
  std::vector<Part> parts;
  std::vector<ScenarioHeader> headers;
  std::optional<Time> read_at;  ///< When a live cluster was read.
};

/// Where a review takes part in decoding.
struct DecodingHooks {
  std::function<void(Decoder&, ObjectStore&)> before_decoding;
  std::function<void(Decoder&, Scenario&)> before_events;
};

Scenario decode_scenario(Sources sources, const ReadOptions& options, const DecodingHooks& hooks = {});

/// A List for each kind that is read, from `kubectl get`.
std::vector<NamedText> ask_kubectl(const KubectlOptions& options, Warnings& warnings);

}  // namespace sim::detail
