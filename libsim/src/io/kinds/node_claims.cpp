#include <unordered_map>

#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

std::optional<UnmetCondition> first_unmet_stage(const Field& claim) {
  for (const std::string stage : {"Launched", "Registered", "Initialized"}) {
    if (auto unmet = unmet_condition(claim, claim["kind"].text() == "Machine" ? "Machine" + stage : stage)) {
      unmet->type = stage;
      return unmet;
    }
  }
  return std::nullopt;
}

Json node_claim_spec(const NodeClaim& claim) {
  Json spec{
      {"nodeClassRef", {{"group", "karpenter.k8s.aws"}, {"kind", "EC2NodeClass"}, {"name", claim.node_class.text()}}}};
  put(spec, "taints", taints_json(claim.taints));
  put(spec, "startupTaints", taints_json(claim.startup_taints));
  if (claim.requested != Resources{}) spec["resources"]["requests"] = amounts_json(claim.requested);
  if (const auto& life = claim.expire_after)
    spec["expireAfter"] = *life == Duration::max() ? "Never" : duration_text(*life);
  if (claim.grace_period) spec["terminationGracePeriod"] = duration_text(*claim.grace_period);
  return spec;
}

Json node_claim_json(const NodeClaim& claim, Symbol node, const Snapshot& snapshot) {
  Json json = new_object("karpenter.sh/v1", "NodeClaim", claim.name.text());
  put_time(json["metadata"], "creationTimestamp", claim.created);
  if (claim.terminating) mark_deleted(json, claim.deleted.value_or(snapshot.now));
  put_labels(json, claim.labels);
  json["spec"] = node_claim_spec(claim);
  Json& status = json["status"] = Json::object();
  put(status, "providerID", claim.provider_id);
  put(status, "nodeName", node);
  put(status, "imageID", claim.image);
  put(status, "capacity", amounts_json(claim.capacity));
  put(status, "allocatable", amounts_json(claim.allocatable));
  if (claim.last_pod_event) status["lastPodEventTime"] = time_text(*claim.last_pod_event);
  if (claim.stage) add_unmet(json, *claim.stage);
  if (claim.consolidatable) add_condition(json, "Consolidatable", true);
  if (claim.drifted) {
    Json& condition = add_condition(json, "Drifted", true);
    condition["reason"] = *claim.drifted;
    if (claim.drifted_at) condition["lastTransitionTime"] = time_text(*claim.drifted_at);
  }
  return json;
}

}  // namespace

void read_node_claim(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  const Field status = root["status"];
  const Field drifted = find_condition(root, "Drifted");
  const Field launched = find_condition(root, "Launched");
  const bool has_drifted = drifted["status"].text() == "True";
  in.snapshot.node_claims.push_back(
      {.name = in.name(),
       .node_class = in.symbol(spec[spec["machineTemplateRef"] ? "machineTemplateRef" : "nodeClassRef"]["name"]),
       .provider_id = status["providerID"].str(),
       .image = in.symbol(status["imageID"]),
       .labels = in.labels(root["metadata"]["labels"]),
       .taints = in.taints(spec["taints"]),
       .startup_taints = in.taints(spec["startupTaints"]),
       .capacity = Resources::from(in.amounts(status["capacity"])),
       .allocatable = Resources::from(in.amounts(status["allocatable"])),
       .terminating = root["metadata"]["deletionTimestamp"] ||
                      find_condition(root, "InstanceTerminating")["status"].text() == "True",
       .consolidatable = find_condition(root, "Consolidatable")["status"].text() == "True",
       .expire_after = spec["expireAfter"] ? read_duration_or_never(spec["expireAfter"], {}).value_or(Duration::max())
                                           : std::optional<Duration>{},
       .grace_period = read_duration_or_never(spec["terminationGracePeriod"], std::nullopt),
       .deleted = root["metadata"]["deletionTimestamp"].time(),
       .launched = launched["status"].text() == "True" ? launched["lastTransitionTime"].time() : std::nullopt,
       .last_pod_event = (status["lastPodEventTime"] ? status["lastPodEventTime"]
                                                     : find_condition(root, "Initialized")["lastTransitionTime"])
                             .time(),
       .drifted = has_drifted ? std::optional(std::string(drifted["reason"].text("Drifted"))) : std::nullopt,
       .drifted_at = has_drifted ? drifted["lastTransitionTime"].time() : std::nullopt,
       .created = root["metadata"]["creationTimestamp"].time().value_or(Time{}),
       .requested = Resources::from(in.amounts(spec["resources"]["requests"])),
       .stage = first_unmet_stage(root)});
}

void write_node_claims(const Snapshot& snapshot, List& list) {
  std::unordered_map<std::string_view, Symbol> nodes;
  for (const Node& node : snapshot.nodes) {
    if (!node.provider_id.empty()) nodes[node.provider_id] = node.name;
  }
  for (const NodeClaim& claim : snapshot.node_claims)
    list.add(node_claim_json(claim, nodes[claim.provider_id], snapshot));
}

}  // namespace sim::detail
