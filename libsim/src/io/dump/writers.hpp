#pragma once

#include <string>
#include <string_view>

#include "io/write/manifest.hpp"

// One writer for each family of kinds, each the inverse of a reader in io/kinds.

namespace sim::detail::recording {

/// Builds the text of a Kubernetes List, one item a line.
class List {
 public:
  void add(const Json& item) { add_text(dump(item)); }
  void add_text(std::string_view item) { text_.append(std::exchange(first_, false) ? "\n" : ",\n").append(item); }
  [[nodiscard]] std::string finish() && { return std::move(text_.append("\n]}\n")); }

 private:
  std::string text_ = R"({"apiVersion":"v1","kind":"List","items":[)";
  bool first_ = true;
};

// pods.cpp
Json spec_json(const PodSpec& spec);
/// The labels, annotations and spec of a workload's pods.
Json template_json(const Workload& workload);
void put_owner(Json& object, const Snapshot& snapshot, Symbol ns, Owner owner);
void write_pods(const Snapshot& snapshot, List& list);

// workloads.cpp
/// Empty for a kind that is not known.
std::string_view api_version_of(WorkloadKind kind);
void write_workloads(const Snapshot& snapshot, List& list);

// scalers.cpp
void write_scalers(const Snapshot& snapshot, List& list);

// nodes.cpp
void write_nodes(const Snapshot& snapshot, List& list);
void write_events(const Snapshot& snapshot, List& list);

// storage.cpp
Json claim_spec_json(const Claim& claim);
void write_storage(const Snapshot& snapshot, List& list);

// policies.cpp
void write_policies(const Snapshot& snapshot, List& list);

// node_classes.cpp
Json kubelet_json(const KubeletSettings& kubelet);
void write_node_classes(const Snapshot& snapshot, List& list);

// node_pools.cpp
void write_node_pools(const Snapshot& snapshot, List& list);
void write_node_claims(const Snapshot& snapshot, List& list);

void write_node_overlays(const Snapshot& snapshot, List& list);

// scheduler_config.cpp
void write_scheduler_config(const Snapshot& snapshot, List& list);

// own_kinds.cpp
/// The controllers' settings, the node groups and the account.
void write_settings_and_groups(const Snapshot& snapshot, List& list);
/// The clock and the warnings.
void write_recording(const Snapshot& snapshot, List& list);

}  // namespace sim::detail::recording
