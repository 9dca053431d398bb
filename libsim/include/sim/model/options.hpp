#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/scheduling.hpp"
#include "sim/packing/packer.hpp"

namespace sim {

enum class Autoscaler : std::uint8_t {
  Detect,  ///< Whichever the snapshot configures.
  None,
  Karpenter,
  ClusterAutoscaler,
  Both
};

/// Sets the replicas of the workloads that match three globs.
struct Scale {
  std::string kind = "*";  ///< In lower case.
  std::string ns;
  std::string name;
  double amount = 0;
  bool multiply = false;  ///< `amount` is a factor, and the product is rounded up.
};

/// Globs over EC2 offerings.
struct OfferingPattern {
  std::string capacity_type = "*";
  std::string zone = "*";
  std::string instance_type = "*";

  bool operator==(const OfferingPattern&) const = default;
};

/// `CAPACITY/ZONE[/TYPE]`.
inline std::string to_string(const OfferingPattern& pattern) {
  return pattern.capacity_type + "/" + pattern.zone + (pattern.instance_type == "*" ? "" : "/" + pattern.instance_type);
}

/// A share off the price of the offerings that match two globs.
struct Discount {
  std::string capacity_type = "*";
  std::string instance_type = "*";
  double percent = 0;
};

/// When to look for narrower NodePool requirements that would make Karpenter cheaper. It takes up to nine more runs.
/// For `explain` and `rehearse` it is about fixes, and `Auto` tries fewer the larger the cluster is.
enum class Advise : std::uint8_t {
  Auto,  ///< If the cost is a tenth above the bound, and the cluster has at most `most_pods_rerun` pods.
  Always,
  Never
};

/// Past this many pods, a prediction is not run a second time unless that is asked for.
inline constexpr std::size_t most_pods_rerun = 20'000;

/// The question that is put to a snapshot.
struct Options {
  Autoscaler autoscaler = Autoscaler::Detect;
  std::vector<Scale> scales;
  std::vector<OfferingPattern> unavailable;  ///< EC2 has no capacity there, and the autoscaler knows.
  std::optional<int> rounds;                 ///< Stop after this many decisions, and report the last one as planned.
  std::optional<std::uint64_t> seed;         ///< Without one, the ties that controllers settle by chance end on names.
  /// Plans in place of the autoscaler, and its pods are bound as planned.
  std::optional<packing::NamedPacker> packer;
  packing::Budget budget;  ///< The packer's, with a time limit for the whole run. Analysis keeps to its threads too.
  Advise advise = Advise::Auto;
  std::optional<std::size_t> max_evictions;  ///< For `consolidate`, which then uses a packer; `best` if none is given.

  SchedulerPlugins plugins;
  bool keeps_scene = false;  ///< The result also holds every node and volume, for `to_html` to draw.
};

}  // namespace sim
