#include <unordered_map>

#include "sim/base/text.hpp"

#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

std::string duration_or_never(std::optional<Duration> length) { return length ? duration_text(*length) : "Never"; }

void add_unmet(Json& object, const UnmetCondition& unmet) {
  Json& condition = add_condition(object, unmet.type, false);
  put(condition, "reason", unmet.reason);
  put(condition, "message", unmet.message);
  put_time(condition, "lastTransitionTime", unmet.since);
}

Json disruption_json(const NodePool& pool) {
  constexpr std::array policies{"WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"};
  Json budgets = Json::array();
  for (const NodeBudget& each : pool.budgets) {
    Json budget{{"nodes", fmt::format("{}{}", each.nodes.value, each.nodes.percent ? "%" : "")}};
    put(budget, "reasons", each.reasons);
    put(budget, "schedule", each.schedule);
    if (each.duration) budget["duration"] = duration_text(*each.duration);
    budgets.push_back(std::move(budget));
  }
  return {{"consolidationPolicy", policies.at(static_cast<std::size_t>(pool.consolidation))},
          {"consolidateAfter", duration_or_never(pool.consolidate_after)},
          {"budgets", std::move(budgets)}};
}

Json pool_spec(const NodePool& pool) {
  Json spec = manifest_of(pool)["spec"];
  spec["limits"] = amounts_json(pool.limits);
  spec["disruption"] = disruption_json(pool);
  Json& node = spec["template"]["spec"];
  put(node, "startupTaints", taints_json(pool.startup_taints));
  if (pool.kubelet) node["kubelet"] = kubelet_json(*pool.kubelet);
  node["expireAfter"] = duration_or_never(pool.expire_after);
  if (pool.grace_period) node["terminationGracePeriod"] = duration_text(*pool.grace_period);
  return spec;
}

Json provisioner_spec(const NodePool& pool) {
  Json spec = editable_part(pool)["spec"];
  spec["limits"]["resources"] = amounts_json(pool.limits);
  spec["providerRef"]["name"] = pool.node_class.text();
  put(spec, "taints", taints_json(pool.taints));
  put(spec, "startupTaints", taints_json(pool.startup_taints));
  if (pool.kubelet) spec["kubeletConfiguration"] = kubelet_json(*pool.kubelet);
  put_seconds(spec, "ttlSecondsUntilExpired", pool.expire_after);
  if (pool.consolidation == ConsolidationPolicy::WhenEmpty) {
    put_seconds(spec, "ttlSecondsAfterEmpty", pool.consolidate_after);
  } else {
    spec["consolidation"]["enabled"] = true;
  }
  return spec;
}

Json pool_json(const NodePool& pool, const Snapshot& snapshot) {
  const bool old = pool.is_provisioner;
  Json json =
      new_object(old ? "karpenter.sh/v1alpha5" : "karpenter.sh/v1", old ? "Provisioner" : "NodePool", pool.name.text());
  if (pool.terminating) mark_deleted(json, snapshot.now);
  json["spec"] = old ? provisioner_spec(pool) : pool_spec(pool);
  if (pool.weight != 0) json["spec"]["weight"] = pool.weight;
  if (pool.is_static) {
    json["spec"]["replicas"] = std::ranges::count_if(
        snapshot.nodes, [&](const Node& node) { return node.labels.get(label::pool) == pool.name; });
  }
  if (pool.not_ready) add_condition(json, "Ready", false)["message"] = *pool.not_ready;
  if (pool.registration_failure) add_unmet(json, *pool.registration_failure);
  put_run_state(json, "recorded", true);
  put_run_state(json, "editedField", pool.edited_field.value_or(""));
  put_run_state(json, "editedRequirements", pool.edited_requirements);
  put_run_state(json, "editedWait", pool.edited_wait);
  return json;
}

Json node_claim_spec(const NodeClaim& claim, const Snapshot& snapshot) {
  Json spec{
      {"nodeClassRef", {{"group", "karpenter.k8s.aws"}, {"kind", "EC2NodeClass"}, {"name", claim.node_class.text()}}}};
  put(spec, "taints", taints_json(claim.taints));
  put(spec, "startupTaints", taints_json(claim.startup_taints));
  if (claim.requested != Resources{}) spec["resources"]["requests"] = amounts_json(claim.requested);
  if (claim.has_grace_period) {
    const NodePool* pool = find_named(snapshot.pools, claim.labels.get(label::pool));
    spec["terminationGracePeriod"] =
        duration_text(pool != nullptr ? pool->grace_period.value_or(Duration{}) : Duration{});
  }
  return spec;
}

Json node_claim_json(const NodeClaim& claim, Symbol node, const Snapshot& snapshot) {
  Json json = new_object("karpenter.sh/v1", "NodeClaim", claim.name.text());
  put_time(json["metadata"], "creationTimestamp", claim.created);
  if (claim.terminating) mark_deleted(json, snapshot.now);
  put_labels(json, claim.labels);
  json["spec"] = node_claim_spec(claim, snapshot);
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

void write_node_pools(const Snapshot& snapshot, List& list) {
  for (const NodePool& pool : snapshot.pools) list.add(pool_json(pool, snapshot));
}

void write_node_overlays(const Snapshot& snapshot, List& list) {
  for (const NodeOverlay& overlay : snapshot.overlays) {
    Json json = new_object("karpenter.sh/v1alpha1", "NodeOverlay", overlay.name.text());
    Json& spec = json["spec"] = {{"requirements", expressions_json(overlay.requirements)}};
    if (overlay.weight != 0) spec["weight"] = overlay.weight;
    if (const auto& price = overlay.price; price && price->factor == 0) {
      spec["price"] = fmt::format("{:.9f}", price->offset.usd());
    } else if (price) {
      spec["priceAdjustment"] = price->factor == 1 ? fmt::format("{:+.9f}", price->offset.usd())
                                                   : fmt::format("{:+.9g}%", 100 * (price->factor - 1));
    }
    put(spec, "capacity", amounts_json(overlay.capacity));
    list.add(json);
  }
}

void write_node_claims(const Snapshot& snapshot, List& list) {
  std::unordered_map<std::string_view, Symbol> nodes;
  for (const Node& node : snapshot.nodes) {
    if (!node.provider_id.empty()) nodes[node.provider_id] = node.name;
  }
  for (const NodeClaim& claim : snapshot.node_claims)
    list.add(node_claim_json(claim, nodes[claim.provider_id], snapshot));
}

}  // namespace sim::detail::recording
