#pragma once

#include <deque>
#include <optional>
#include <span>

#include "sim/model/scaler.hpp"

namespace sim::detail::scaling {

struct ReplicaCounts {
  std::int64_t replicas = 0;  ///< `spec.replicas`.
  std::int64_t pods = 0;
  std::int64_t ready = 0;
};

/// One metric at one moment. Both numbers are in the same unit.
struct Reading {
  const ScalingMetric* metric = nullptr;
  double total = 0;
  double request = 0;  ///< One pod's request, for a utilisation target.
};

/// The HorizontalPodAutoscaler's algorithm, with its history of recommendations and scale events.
class Hpa {
 public:
  explicit Hpa(const Scaler& scaler);

  /// The replicas that the HPA sets at one sync.
  std::int64_t decide(Duration now, const ReplicaCounts& count, std::span<const Reading> readings);
  /// Whether further syncs with the same readings and pods would change nothing.
  [[nodiscard]] bool is_steady() const { return steady_; }
  /// Accounts for the syncs that were skipped while steady, the last of which was due at `last_turn`.
  void skip_to(Duration last_turn);

 private:
  struct Entry {
    Duration at;
    std::int64_t replicas;
  };

  [[nodiscard]] std::optional<std::int64_t> propose(const Reading& reading, const ReplicaCounts& count) const;
  [[nodiscard]] bool is_tolerable(double ratio) const;
  [[nodiscard]] std::int64_t stabilise(Duration now, std::int64_t current) const;
  [[nodiscard]] std::int64_t rate_limit(Duration now, std::int64_t current, bool up) const;
  std::int64_t normalise(Duration now, std::int64_t current, std::int64_t proposal);

  std::int64_t min_;
  std::int64_t max_;
  bool has_behavior_;
  Scaler::Behavior behavior_;
  std::deque<Entry> proposals_;
  std::deque<Entry> changes_;  // `replicas` is the signed change
  bool steady_ = false;
};

}  // namespace sim::detail::scaling
