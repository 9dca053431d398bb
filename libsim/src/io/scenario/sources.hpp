#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/files.hpp"
#include "io/scenario/header.hpp"

namespace sim::detail {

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
  std::vector<Part> parts;
  std::vector<ScenarioHeader> headers;
  std::vector<std::filesystem::path> paths;  ///< The files that were read.
  std::size_t identified = 0;
  std::optional<Time> read_at;  ///< When a live cluster was read.
};

/// Whether a canonical path is one of `places`, or below one of them that is itself below `top`.
bool is_within(const std::filesystem::path& path, const std::set<std::filesystem::path>& places,
               const std::filesystem::path& top = {});

}  // namespace sim::detail
