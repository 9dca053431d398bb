#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/text.hpp"
#include "sim/model/workload.hpp"

namespace sim::detail::workloads {

/// The number at the end of a StatefulSet pod's name.
inline std::int64_t ordinal_of(const Pod& pod) {
  return parse_integer(std::string_view(pod.name).substr(pod.name.rfind('-') + 1)).value_or(-1);
}

/// Gives a new pod of a StatefulSet the name and the labels of its ordinal.
inline void assign_ordinal(Pod& pod, const Workload& set, std::int64_t ordinal, Symbols& symbols) {
  pod.name = fmt::format("{}-{}", set.name, ordinal);
  pod.labels[symbols.intern("statefulset.kubernetes.io/pod-name")] = symbols.intern(pod.name);
  pod.labels[symbols.intern("apps.kubernetes.io/pod-index")] = symbols.intern(std::to_string(ordinal));
}

/// Whether a StatefulSet of `replicas` has no place for an ordinal, and so deletes its pod.
inline bool is_condemned(const Workload& set, std::int64_t replicas, std::int64_t ordinal) {
  return ordinal - set.first_ordinal >= replicas;
}

/// Whether a rolling update reaches an ordinal. Those below the partition keep the old template.
inline bool is_past_partition(const Workload& set, std::int64_t ordinal) {
  return ordinal - set.first_ordinal >= set.partition;
}

struct MissingOrdinal {
  std::int64_t ordinal = 0;
  std::vector<std::int64_t> waits_for;  ///< The ordinals whose pods must be available before this pod is created.
};

/// The pods that a StatefulSet lacks, in the order in which it creates them. `is_available` has an entry for each
/// ordinal that has a pod.
inline std::vector<MissingOrdinal> missing_ordinals(const Workload& set, std::int64_t replicas,
                                                    const std::map<std::int64_t, bool>& is_available) {
  std::vector<MissingOrdinal> missing;
  std::vector<std::int64_t> unavailable;
  for (std::int64_t ordinal = set.first_ordinal; !is_condemned(set, replicas, ordinal); ++ordinal) {
    const auto found = is_available.find(ordinal);
    if (found == is_available.end()) missing.push_back({ordinal, std::exchange(unavailable, {})});
    if (set.ordered && (found == is_available.end() || !found->second)) unavailable.push_back(ordinal);
  }
  return missing;
}

}  // namespace sim::detail::workloads
