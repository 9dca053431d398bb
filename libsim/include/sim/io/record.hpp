#pragma once

#include <atomic>
#include <functional>

#include "sim/io/inputs.hpp"

// Making the files that later runs read. Every function here may throw `InputError`.
namespace sim {

/// A recording with every word renamed that neither Kubernetes nor the catalog's region knows. Words keep their order,
/// so ties end as they did.
std::string anonymized(std::string_view recording, const Catalog& catalog);

struct WatchOptions {
  Duration length{};
  Duration interval = std::chrono::minutes(1);
  const std::atomic<bool>* stop = nullptr;  ///< Once it is set, the recording ends with what it has.
  std::function<void(Duration at, std::size_t events)> progress;
};

struct Timeline {
  std::string recording;  ///< The first snapshot, a Scenario of what changed after it, and what the cluster did.
  std::vector<std::string> warnings;
};

/// Looks at a cluster again and again, through `look`, which gives it as it is at that moment.
Timeline record_timeline(const std::function<Snapshot()>& look, const WatchOptions& options);

struct FetchOptions {
  std::string region;
  std::string profile;  ///< Of the AWS CLI.
  std::function<void(std::string_view file)> progress;
};

/// Writes a catalog folder through the user's AWS CLI, and returns the warnings. A failure leaves the folder as it was.
std::vector<std::string> fetch_catalog(const std::filesystem::path& folder, const FetchOptions& options);

}  // namespace sim
