#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/io/inputs.hpp"

#include "io/files.hpp"
#include "io/object_store.hpp"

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
};

ScenarioHeader read_header(const RawObject& object, const std::filesystem::path& path);

/// Absolute and without links, as far as it exists.
std::filesystem::path canonical_path(const std::filesystem::path& path);

/// The objects of all inputs in order, with each Scenario's inputs in its place.
struct Sources {
  struct Part {
    std::shared_ptr<const JsonFile> file;
    std::vector<RawObject> objects;
    std::optional<std::size_t> scenario;  ///< The Scenario whose file or input this is.
  };

  void add_paths(const std::vector<std::filesystem::path>& inputs);
  void add_texts(std::vector<NamedText> texts);

  unsigned threads = 0;
  Warnings warnings;
  std::vector<Omission> unreadable;  ///< Files of folders.
  std::vector<Part> parts;
  std::vector<ScenarioHeader> headers;
  std::vector<std::filesystem::path> paths;  ///< The files that were read.
  std::size_t identified = 0;
  std::optional<Time> read_at;  ///< When a live cluster was read.
};

/// Whether a canonical path is one of `places`, or below one of them that is itself below `top`.
bool is_within(const std::filesystem::path& path, const std::set<std::filesystem::path>& places,
               const std::filesystem::path& top = {});

/// A List for each kind that is read, from `kubectl get`.
std::vector<NamedText> ask_kubectl(const KubectlOptions& options, Warnings& warnings);

}  // namespace sim::detail
