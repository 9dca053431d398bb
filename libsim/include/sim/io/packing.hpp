#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/analysis/benchmark.hpp"
#include "sim/base/error.hpp"
#include "sim/io/write.hpp"

// The files and the protocol that docs/packing-formats.md describes. Input that cannot be used throws `InputError`.

namespace sim {

struct InstanceOptions {
  std::vector<std::string> bin_types;  ///< Globs over the types' names. If there are any, other types are left out.
  bool count_nodes = false;            ///< A node list's rows are all the nodes that there are, not just their shapes.
  /// A table of `instance` and `best_known`. By default a best-known.tsv in an instance's folder or the one above.
  std::optional<std::filesystem::path> best_known;
};

struct InstanceList {
  std::vector<PackingInstance> instances;
  std::vector<std::string> warnings;
};

/// Reads files, folders and `-`: .vbp, BPPLIB, .vmp, JSON problems, and pod and node lists, which are paired.
InstanceList read_instances(const std::vector<std::filesystem::path>& inputs, const InstanceOptions& options = {});

std::string to_json(const packing::Problem& problem);
/// A file that exists is replaced only once the whole problem is written.
void save_problem(const packing::Problem& problem, const std::filesystem::path& file);

/// A timing adds each run's seconds. Without them, and without a time limit, the same input gives the same bytes.
std::string to_json(const PackingReport& report, const std::optional<Timing>& timing = std::nullopt);
std::string to_text(const PackingReport& report);

/// A packer of the registry, or for `exec:COMMAND` one that runs the command through /bin/sh.
packing::NamedPacker find_packer(std::string_view name,
                                 const packing::Registry& registry = packing::Registry::built_in());

}  // namespace sim
