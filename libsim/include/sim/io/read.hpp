#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/io/repository.hpp"
#include "sim/model/catalog.hpp"
#include "sim/model/consolidation.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/scenario.hpp"
#include "sim/model/snapshot.hpp"

// Every function here throws `InputError` for input that it cannot use.

namespace sim {

/// Changes to the inputs before they are decoded, and how to read them.
struct ReadOptions {
  std::vector<std::filesystem::path> patches;  ///< Files that hold `patches`.
  std::vector<std::string> deletions;          ///< `KIND/[NAMESPACE/]NAME`. Dependents go too.
  std::optional<Time> now;                     ///< In place of the newest time in the inputs.
  unsigned threads = 0;                        ///< Zero for all cores. The result does not depend on it.
  std::optional<Duration> duration;            ///< In place of a Scenario's own.
  RenderOptions render;                        ///< `Inputs` takes these when it is made, and not from here.
  std::vector<std::string> patch_texts;        ///< Like `patches`, and after them.
};

/// Reads files, folders and `-` for standard input: JSON or YAML, perhaps gzipped. A folder with a kustomization or a
/// Helm chart is rendered by `kubectl` or `helm`. A later object replaces an earlier one of the same kind, namespace
/// and name, but keeps its uid and status. The snapshot lists objects by namespace and name, whatever their order in
/// the inputs. Of a Scenario it reads only the `inputs`.
Snapshot read_snapshot(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options = {});

/// Like `read_snapshot`, for texts in memory, each of which counts as one file.
Snapshot parse_snapshot(const std::vector<std::string>& texts, const ReadOptions& options = {});

/// Reads the same inputs, with the Scenario among them and the files that it names. Without one, nothing happens in it.
Scenario read_scenario(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options = {});

/// Like `read_scenario`, for texts in memory. The files that they name are relative to the working directory.
Scenario parse_scenario(const std::vector<std::string>& texts, const ReadOptions& options = {});

/// The region that a snapshot's nodes, subnets or pools are in, if they tell.
std::optional<std::string> region_of(const Snapshot& snapshot);

/// Reads a folder of AWS CLI output. Of a history of spot prices it takes the newest up to `now`.
Catalog read_catalog(const std::filesystem::path& folder, std::optional<Time> now = std::nullopt);

/// The catalog that is compiled in. Its spot prices are estimates, and so are all prices outside us-east-1.
Catalog embedded_catalog(std::string_view region = "us-east-1");
std::vector<std::string> embedded_regions();

/// Reads what `to_json` wrote of a plan, as far as `check` needs it.
Plan read_plan(const std::filesystem::path& file);
/// Like `read_plan`, but it also reads the actions that `consolidate -o json` wrote.
std::variant<Plan, std::vector<Action>> read_plan_or_actions(const std::filesystem::path& file);

}  // namespace sim
