#pragma once

#include <map>
#include <set>
#include <string>

#include "sim/model/observations.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// Follows the nodes and pods of a cluster from one look to the next.
class Observer {
 public:
  Observer(const Snapshot& first, Duration interval);

  /// Returns, for each workload that has new pods, when the first of them was created. A workload is named as a
  /// Scenario's events name it: `deployment/shop/web`.
  std::map<std::string, Time> look(const Snapshot& snapshot, Time now);

  /// The labels are valid while the observer is.
  [[nodiscard]] Observations observations() const;

 private:
  struct KnownPod {
    std::size_t place = 0;
    std::string workload;
    std::string node;
  };

  void follow_nodes(const Snapshot& snapshot, Time now);
  std::map<std::string, Time> follow_pods(const Snapshot& snapshot, Time now);
  void find_evictions(const Snapshot& snapshot, const std::vector<KnownPod>& stopped);
  Observations::Node& node_of(const std::string& instance, Symbol name, const Labels& labels, Time now);

  Symbols symbols_ = make_symbols();
  Time start_;
  Observations seen_;
  std::map<std::string, std::size_t> nodes_;  // by instance
  std::map<std::string, KnownPod> pods_;      // of the latest look
  std::map<std::string, std::int64_t> replicas_;
  bool is_first_look_ = true;
};

}  // namespace sim::detail
