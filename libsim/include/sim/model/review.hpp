#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/replay.hpp"

// A change to a repository's manifests, and the verdict on it. docs/review.md describes the rules.

namespace sim {

/// A line of a file, which is named as in the repository.
struct Place {
  std::string file;
  std::size_t line = 1;
};

/// The rules up to `LimitExceeded` give errors by default, and the others warnings.
enum class ReviewRule : std::uint8_t {
  Unreadable,
  Rejected,
  UnknownField,
  Misconfigured,
  MisspeltLabel,
  NotChecked,
  NamespaceInUse,
  ClassMissing,
  RollBlocked,
  PodsPending,
  PodsIrreplaceable,
  PodsOnWindows,
  VolumeUnusable,
  PoolUnusable,
  AutoscalerRemoved,
  EvictionsForbidden,
  NeverSettles,
  LimitExceeded,
  RollWaits,
  PodsForcedOut,
  PodsLost,
  Outage,
  NodesPinned,
  ZoneLossWorse,
  SpotLossWorse,
  CostRise,
  NewKindOfNode,
  NewStartupTaint,
  AddOnRemoved,
  NothingLeft,
  VolumesLeft,
  ScalerOrphaned,
  NamespaceMissing,
  ShortNodeLife,
  ReplicasReset,
  DriftNotChecked
};

constexpr std::string_view to_string(ReviewRule rule) { return detail::enum_name(rule); }

enum class Severity : std::uint8_t { Error, Warning, Off };

struct ReviewFinding {
  ReviewRule rule = ReviewRule::Rejected;
  std::string object;  ///< What it is about, such as `NodePool default`.
  std::string message;
  Place place;
  /// A finding that the change may not be to blame for is a warning, whatever its rule.
  bool is_certain = true;
  Severity severity = Severity::Warning;  ///< `review` sets it, by the policy.
};

/// An object or a node group that differs between base and head.
struct ChangedObject {
  enum class How : std::uint8_t { Added, Changed, Deleted };
  struct Field {
    std::string path;  ///< Such as `spec.limits.cpu`.
    std::size_t line = 1;
  };

  How how = How::Changed;
  std::string kind;
  std::string name;  ///< `namespace/name`, or only the name.
  Place place;       ///< In the head, or for a deletion in the base.
  std::vector<Field> fields;
  bool is_rejected = false;  ///< The cluster would not take it, so it stays as it was.

  [[nodiscard]] std::string title() const { return kind + " " + name; }
};

/// One cluster, without a change and with it.
struct Change {
  Scenario before;
  Scenario after;
  std::vector<ChangedObject> objects;
  std::vector<ReviewFinding> findings;  ///< Those that reading the manifests gives.
  bool has_cluster = true;              ///< Otherwise the cluster is the one that the base settles to.
};

/// What a repository accepts of a change.
struct ReviewPolicy {
  std::optional<double> max_cost_increase_percent;  ///< Of the whole bill, like the next.
  std::optional<double> max_monthly_cost_increase;
  std::optional<std::int64_t> max_drifted_nodes;
  std::optional<std::int64_t> max_evictions;
  std::optional<Duration> max_roll_time;
  std::map<ReviewRule, Severity> severities;

  [[nodiscard]] Severity severity_of(ReviewRule rule) const {
    const auto given = severities.find(rule);
    return given != severities.end()           ? given->second
           : rule <= ReviewRule::LimitExceeded ? Severity::Error
                                               : Severity::Warning;
  }
};

/// Every count is of what the change adds to what the cluster would do in any case.
struct Review {
  /// How many pods a fault leaves Pending, once the cluster has settled.
  struct Exposure {
    std::string fault;  ///< Written as for `Options::unavailable`.
    std::size_t before = 0;
    std::size_t after = 0;
  };

  std::vector<ChangedObject> objects;
  std::vector<ReviewFinding> findings;  ///< Errors first.
  bool has_cluster = true;

  // Of the settled cluster, without the change and with it.
  HourlyPrice cost_before;  ///< Of the instances, like the next.
  HourlyPrice cost_after;
  Bill bill_before;
  Bill bill_after;
  std::int64_t nodes_before = 0;
  std::int64_t nodes_after = 0;

  std::int64_t drifted_nodes = 0;  ///< With those of deleted pools and groups.
  std::int64_t blocked_nodes = 0;
  std::int64_t evictions = 0;
  std::int64_t pending_pods = 0;
  Duration roll_time{};  ///< Until the last node that can be replaced is gone.
  std::vector<Replay::Roll> rolls;
  std::vector<Exposure> exposures;
  std::vector<Replay::Sample> series;  ///< Of the replay with the change.
  std::size_t runs = 1;                ///< An error is confirmed with more seeds.

  PriceSource price_source;
  std::vector<std::string> warnings;
  std::vector<Omission> not_checked;
  Scope simulated;
  Plan::Timing timing;

  [[nodiscard]] std::size_t count(Severity severity) const {
    return static_cast<std::size_t>(std::ranges::count(findings, severity, &ReviewFinding::severity));
  }
  [[nodiscard]] bool passes() const { return count(Severity::Error) == 0; }
};

}  // namespace sim
