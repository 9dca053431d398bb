#include "sim/detail/workloads/displacement.hpp"

#include "analysis/commands/parts.hpp"

namespace sim::detail {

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
