#include "analysis/review/volumes.hpp"

#include "sim/detail/cloud/ebs.hpp"
#include "sim/detail/cluster/owners.hpp"

namespace sim::detail::reviewing {
namespace {

std::optional<std::string> why_unusable(const Claim& claim, const Node& node, const Snapshot& snapshot) {
  const StorageClass* source = find_named(snapshot.storage_classes, claim.storage_class.value_or(Symbol{}));
  if (source == nullptr || !is_ebs(source->driver)) return std::nullopt;
  const bool is_auto = node.labels.get(label::compute_type) == value::auto_mode;
  if (is_auto != (source->driver == value::auto_ebs_driver)) {
    return fmt::format("StorageClass {} has the driver {}, which {}", source->name, source->driver,
                       is_auto ? "Auto Mode's nodes lack" : "only Auto Mode's nodes have");
  }
  const bool may_be_shared = source->ebs.type == EbsType::Io1 || source->ebs.type == EbsType::Io2;
  if (claim.access.read_only_many || (claim.access.read_write_many && !may_be_shared)) {
    return fmt::format("it asks for {}, which the EBS volumes of StorageClass {} do not offer",
                       claim.access.read_only_many ? "ReadOnlyMany" : "ReadWriteMany", source->name);
  }
  return std::nullopt;
}

/// By workload, for one of its claims.
std::map<std::string, std::string> unusable_claims(const Snapshot& snapshot) {
  std::map<std::pair<Symbol, Symbol>, const Claim*> claims;
  for (const Claim& each : snapshot.claims) claims[{each.ns, each.name}] = &each;
  std::map<Symbol, const Node*> nodes;
  for (const Node& each : snapshot.nodes) nodes[each.name] = &each;
  const Owners owners(snapshot);
  std::map<std::string, std::string> found;
  for (const Pod& pod : snapshot.pods) {
    for (const Symbol name : pod.claims) {
      const Claim* claim = entry_or_empty(claims, {pod.ns, name});
      const Node* node = entry_or_empty(nodes, pod.node);
      if (claim == nullptr || node == nullptr || !pod.active()) continue;
      if (const std::optional<std::string> why = why_unusable(*claim, *node, snapshot))
        found.try_emplace(owners.workload_name(pod), fmt::format("its claim {}: {}", name, *why));
    }
  }
  return found;
}

}  // namespace

std::vector<ReviewFinding> judge_drivers(const ReviewTrial& trial, const Blame& blame) {
  const auto unusable_before = unusable_claims(trial.before.settled());
  std::vector<ReviewFinding> findings;
  for (const auto& [workload, why] : unusable_claims(trial.after.settled())) {
    if (unusable_before.contains(workload)) continue;
    findings.push_back({ReviewRule::VolumeUnusable, workload,
                        fmt::format("A pod of {} would not start, for want of {}.", workload, why),
                        blame.for_workload(workload)});
  }
  return findings;
}

}  // namespace sim::detail::reviewing
