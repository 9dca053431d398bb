#include <map>

#include "sim/base/text.hpp"

#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

std::map<Symbol, std::int64_t, ByText> by_text(const FlatMap<Symbol, std::int64_t>& numbers) {
  return {numbers.begin(), numbers.end()};
}

Json node_json(const Node& node, Time now) {
  Json json = new_object("v1", "Node", node.name.text());
  put_time(json["metadata"], "creationTimestamp", node.created);
  if (node.terminating) mark_deleted(json, now);
  put_labels(json, node.labels);
  if (node.do_not_disrupt) annotate(json, "karpenter.sh/do-not-disrupt", "true");
  if (node.scale_down_disabled) annotate(json, "cluster-autoscaler.kubernetes.io/scale-down-disabled", "true");
  Json& spec = json["spec"] = Json::object();
  put(spec, "providerID", node.provider_id);
  put(spec, "unschedulable", node.cordoned);
  put(spec, "taints", taints_json(node.taints));
  json["status"] = {{"capacity", amounts_json(node.capacity)}, {"allocatable", amounts_json(node.allocatable)}};
  put_time(add_condition(json, "Ready", node.ready), "lastTransitionTime", node.ready_since);
  for (const auto& [name, bytes] : by_text(node.images))
    json["status"]["images"].push_back({{"names", texts({name})}, {"sizeBytes", bytes}});
  put_run_state(json, "group", node.group.text());
  put_run_state(json, "presumed", node.presumed);
  put_run_state(json, "upcoming", node.upcoming);
  return json;
}

Json csi_node_json(const Node& node) {
  Json json = new_object("storage.k8s.io/v1", "CSINode", node.name.text());
  for (const auto& [driver, count] : by_text(node.attach_limits))
    json["spec"]["drivers"].push_back({{"name", driver.text()}, {"allocatable", {{"count", count}}}});
  return json;
}

}  // namespace

void write_nodes(const Snapshot& snapshot, List& list) {
  for (const Node& node : snapshot.nodes) {
    list.add(node_json(node, snapshot.now));
    if (!node.attach_limits.empty()) list.add(csi_node_json(node));
  }
}

void write_events(const Snapshot& snapshot, List& list) {
  std::size_t serial = 0;
  for (const Event& event : snapshot.events) {
    Json json = new_object("v1", "Event", fmt::format("{}.{}", event.name, ++serial), event.ns);
    json["involvedObject"] = {{"kind", event.kind.text()}, {"name", event.name}};
    json["reason"] = event.reason;
    json["message"] = event.message;
    // The reader keeps these two whoever reports them, and most others only from Karpenter.
    if (event.reason != "FailedScheduling" && event.reason != "ProvisioningFailed")
      json["source"]["component"] = "karpenter";
    put_time(json, "lastTimestamp", event.at);
    list.add(json);
  }
}

}  // namespace sim::detail::recording
