#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/io/arguments.hpp"
#include "sim/model/observations.hpp"

#include "io/enum_names.hpp"
#include "io/write/envelope.hpp"

// The notations that recur in Kubernetes objects. Maps are written in the order of their keys' text, since the order of
// symbols depends on the order of the inputs.

namespace sim::detail {

/// Leaves out null, false, and an empty text, list or map.
void put(Json& object, std::string_view key, Json value);
inline void put(Json& object, std::string_view key, Symbol value) { put(object, key, Json(value.text())); }
template <class Value>
void put(Json& object, std::string_view key, const std::optional<Value>& value) {
  if (value) object[key] = *value;
}
/// Leaves out the epoch, which stands for a time that is not known.
void put_time(Json& object, std::string_view key, std::optional<Time> time);
void put_seconds(Json& object, std::string_view key, std::optional<Duration> length);

Json new_object(std::string_view api_version, std::string_view kind, std::string_view name, Symbol ns = {});
void put_labels(Json& object, const Labels& labels);
void annotate(Json& object, std::string_view key, std::string_view value);
/// Sets `deletionTimestamp`. For most kinds the model does not keep that time, and the snapshot's own stands in.
void mark_deleted(Json& object, Time now);
Json& add_condition(Json& object, std::string_view type, bool holds);
void add_unmet(Json& object, const UnmetCondition& unmet);
/// Writes under `status.provsim` a field that a run or a what-if has set, and that Kubernetes does not have.
void put_run_state(Json& object, std::string_view key, Json value);

Json count_json(CountOrPercent count);
Json texts(const std::vector<Symbol>& symbols);
Json label_map(const Labels& labels);
Json amounts_json(const ResourceList& amounts);
Json amounts_json(const Resources& amounts);
Json taints_json(const std::vector<Taint>& taints);

// placement.cpp
/// A pod's node selector, affinity, spread constraints and tolerations.
Json placement_json(const PodSpec& spec);
/// The part of `placement_json` that a fix may change. Its maps are there even when empty, so that a merge patch never
/// removes a map that has other members.
Json editable_placement(const PodSpec& spec);
Json expressions_json(const Selector& selector);
Json selector_json(Selector selector);

// The fields of an object that a fix may change, as Kubernetes writes them. A field that is not set is left out.

Json editable_part(const NodePool& pool);
Json editable_part(const NodeClass& node_class);
Json editable_part(const Node& node);
Json editable_part(const StorageClass& storage_class);
Json editable_part(const Volume& volume);
Json editable_part(const Workload& workload);
Json editable_part(const Pod& pod);
Json editable_part(const Scaler& scaler);
Json disruption_json(const NodePool& pool);

/// A whole manifest, with the fields that an object derived from node groups has.
Json manifest_of(const NodePool& pool);
Json manifest_of(const NodeClass& node_class);
Json manifest_of(const NodeOverlay& overlay);

// One writer for each family of kinds, each the inverse of the reader in its file.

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

Json spec_json(const PodSpec& spec);
/// The labels, annotations and spec of a workload's pods.
Json template_json(const Workload& workload);
Json claim_spec_json(const Claim& claim);
Json observations_json(const Observations& observations);
Json selector_terms_json(const std::vector<AwsSelectorTerm>& terms);
/// Without its status.
Json auto_class_json(const NodeClass& node_class);
/// As the environment variables of `aws-node`.
Json cni_json(const CniSettings& cni);
Json kubelet_json(const KubeletSettings& kubelet);
Json reference_json(const Owner& owner);
void put_owner(Json& object, const Owner& owner);
/// Empty for a kind that is not known.
std::string_view api_version_of(WorkloadKind kind);

void write_pods(const Snapshot& snapshot, List& list);
void write_workloads(const Snapshot& snapshot, List& list);
void write_scalers(const Snapshot& snapshot, List& list);
void write_nodes(const Snapshot& snapshot, List& list);
void write_events(const Snapshot& snapshot, List& list);
/// Null if there are none.
Json commitments_spec(const Commitments& commitments);
/// As the parameters of a StorageClass. Null for the defaults.
Json ebs_json(const EbsSettings& settings);
void write_storage(const Snapshot& snapshot, List& list);
void write_policies(const Snapshot& snapshot, List& list);
void write_node_classes(const Snapshot& snapshot, List& list);
void write_node_pools(const Snapshot& snapshot, List& list);
void write_node_claims(const Snapshot& snapshot, List& list);
void write_node_overlays(const Snapshot& snapshot, List& list);
void write_scheduler_config(const Snapshot& snapshot, List& list);
/// The controllers' settings, the node groups and the account.
void write_settings_and_groups(const Snapshot& snapshot, List& list);
/// The clock and the warnings.
void write_recording(const Snapshot& snapshot, List& list);

}  // namespace sim::detail
