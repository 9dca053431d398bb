#include "sim/detail/workloads/displacement.hpp"

#include "analysis/commands/parts.hpp"
#include "control/cluster_autoscaler/discovery.hpp"

namespace sim::detail {
namespace {

/// When types sell out, EC2 takes back their spot instances, and an autoscaler that replaces a node gets no other like
/// it. An on-demand node that nothing replaces keeps running.
bool is_hit_by(const OfferingPattern& fault, const Labels& labels, bool is_replaceable) {
  const Symbol capacity = capacity_type_of(labels);
  const bool spared = fault.instance_type != "*" && capacity != value::spot && !is_replaceable;
  return !spared && glob_matches(fault.capacity_type, capacity.text()) &&
         glob_matches(fault.zone, labels.get(label::zone).text()) &&
         glob_matches(fault.instance_type, labels.get(label::instance_type).text());
}

}  // namespace

Snapshot after_fault(const OfferingPattern& fault, Snapshot snapshot, FaultOutcome& outcome) {
  const std::set<Symbol> lost = delete_nodes(
      snapshot,
      [&](const Node& node) {
        return is_hit_by(fault, node.labels, node.labels.contains(label::pool) || !node.group.empty());
      },
      [&](const NodeClaim& claim) { return is_hit_by(fault, claim.labels, true); });
  outcome.lost_nodes = lost.size();
  for (const Pod& pod : snapshot.pods) outcome.displaced_pods += lost.count(pod.node);
  for (const Pod& pod : displace_from(snapshot, lost)) {
    --outcome.displaced_pods;
    if (workloads::is_lost(pod)) outcome.lost_pods.push_back(pod.full_name());
  }
  std::ranges::sort(outcome.lost_pods);
  return snapshot;
}

Snapshot with_groups_known(Snapshot snapshot, const Catalog& catalog, const Options& options) {
  Warnings given_by_the_run;
  autoscaler::discover_all_groups(snapshot, catalog, options, given_by_the_run);
  for (Node& node : snapshot.nodes) node.upcoming = false;
  return snapshot;
}

std::set<Symbol> delete_nodes(Snapshot& snapshot, const std::function<bool(const Node&)>& is_lost,
                              const std::function<bool(const NodeClaim&)>& is_lost_claim) {
  std::set<Symbol> names;
  std::set<std::string> instances;
  std::erase_if(snapshot.nodes, [&](const Node& node) {
    if (node.fargate || !is_lost(node)) return false;
    names.insert(node.name);
    instances.insert(node.provider_id);
    return true;
  });
  std::erase_if(snapshot.node_claims, [&](const NodeClaim& claim) {
    return !claim.provider_id.empty() && (instances.contains(claim.provider_id) || is_lost_claim(claim));
  });
  return names;
}

std::vector<Pod> displace_from(Snapshot& snapshot, const std::set<Symbol>& nodes) {
  std::vector<Pod> gone = workloads::displace(snapshot.pods, [&](const Pod& pod) { return nodes.contains(pod.node); });
  for (ResourceQuota& quota : snapshot.quotas) {
    if (std::ranges::find(gone, quota.ns, &Pod::ns) != gone.end()) quota.used = {};
  }
  return gone;
}

}  // namespace sim::detail
