#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/control/karpenter/demand.hpp"
#include "sim/rules/volumes.hpp"

namespace sim::detail::karpenter {

/// The room on nodes that run or are starting. A pod goes to the first that takes it: running ones first, by name.
class ExistingNodes {
 public:
  ExistingNodes(const Cluster& cluster, NodeKinds& kinds, std::span<const Daemon> daemons, RequirementSets& sets)
      : cluster_(cluster), kinds_(kinds), sets_(sets) {
    std::vector<std::tuple<bool, std::string_view, NodeId>> order;
    for (const NodeId id : cluster.nodes()) {
      const NodeView view(cluster[id]);
      if (NodeView::counts(cluster[id])) order.emplace_back(!view.initialized(), view.name().text(), id);
    }
    std::ranges::sort(order);
    for (const auto& [starting, name, id] : order) slots_.push_back(make_slot(id, kinds, daemons));
    refused_.resize(slots_.size());
  }

  /// Returns the node that took the pod, or nothing.
  NodeId place(PodId pod, const Demand& demand, const Attempt& attempt, Narrower& narrower, Topology& topology) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (refused_[i] == attempt.id) continue;
      Slot& slot = slots_[i];
      const SetId base = lasting_verdict(slot, demand, attempt);
      if (!base) {
        refused_[i] = attempt.id;
        continue;
      }
      if (over_attach_limit(slot, cluster_[pod].claims)) continue;
      for (const SetId volumes : demand.volumes) {
        const SetId narrowed = narrower.narrow(base, volumes, Unmentioned::Absent);
        if (!narrowed) continue;
        slot.requirements = narrowed;
        slot.room -= demand.shape->requests;
        append(slot.ports, demand.ports);
        append(slot.claims, cluster_[pod].claims);
        topology.record(*demand.shape, kinds_[slot.kind].taints, narrowed, slot.host);
        refused_[i] = {};
        return slot.node;
      }
    }
    return {};
  }

 private:
  struct Slot {
    NodeId node;
    KindId kind;
    Host host{};
    SetId requirements;
    Resources room;
    bool overdrawn = false;  // in any resource, even one that the pod does not ask for
    std::vector<HostPort> ports;
    std::vector<ClaimId> claims;
  };

  Slot make_slot(NodeId id, NodeKinds& kinds, std::span<const Daemon> daemons) {
    const NodeState& state = cluster_[id];
    const NodeView view(state);
    Slot slot{.node = id, .kind = kinds.of(id), .host = host_named(view.hostname()), .claims = state.usage.claims};
    if (!view.initialized()) slot.kind = kinds.intern(view.labels(), view.taints());
    slot.requirements = kinds[slot.kind].requirements;

    Resources daemons_to_come = daemon_total(slot.kind, daemons);
    for (const PodId pod : state.pods) {
      const Shape& shape = cluster_.shape_of(pod);
      if (cluster_[pod].pod->owner.kind == WorkloadKind::DaemonSet) daemons_to_come -= shape.requests;
      if (!shape.ports.empty()) append(slot.ports, ports_of(*shape.spec));
    }
    Resources reserved;
    reserved.raise_to(daemons_to_come);
    const Resources allocatable = view.allocatable();
    slot.room = allocatable - state.usage.requested - reserved;
    allocatable.for_each(
        [&](Symbol name, std::int64_t amount) { slot.overdrawn |= amount > 0 && slot.room.get(name) < 0; });
    return slot;
  }

  const Resources& daemon_total(KindId id, std::span<const Daemon> daemons) {
    const auto [entry, added] = daemon_totals_.try_emplace(id);
    if (!added) return entry->second;
    for (const Daemon& daemon : daemons) {
      if (tolerates_all(daemon.tolerations, kinds_[id].taints) &&
          find_conflict(sets_[kinds_[id].requirements], daemon.alternatives.front(), Unmentioned::Absent) == nullptr) {
        entry->second += daemon.requests;
      }
    }
    return entry->second;
  }

  /// The part of the verdict that stands until the node takes another pod.
  SetId lasting_verdict(const Slot& slot, const Demand& demand, const Attempt& attempt) {
    const bool possible = !slot.overdrawn && demand.shape->requests.fits_in(slot.room) &&
                          tolerates_all(attempt.wishes.tolerations(), kinds_[slot.kind].taints) &&
                          !ports_clash(demand.ports, slot.ports) && attempt.admitted_on(slot.host);
    return possible ? sets_.narrow(slot.requirements, attempt.requirements, Unmentioned::Absent) : SetId{};
  }

  [[nodiscard]] bool over_attach_limit(const Slot& slot, std::span<const ClaimId> claims) const {
    return std::ranges::any_of(cluster_[slot.node].node->attach_limits, [&](const auto& limit) {
      return std::ssize(claims) + std::ssize(slot.claims) > limit.second &&
             count_volumes(cluster_.storage(), limit.first, {claims, slot.claims}) > limit.second;
    });
  }

  const Cluster& cluster_;
  const NodeKinds& kinds_;
  RequirementSets& sets_;
  std::vector<Slot> slots_;
  std::vector<AttemptId> refused_;  // beside `slots_`, and apart from it so that a scan stays in the cache
  std::map<KindId, Resources> daemon_totals_;
};

}  // namespace sim::detail::karpenter
