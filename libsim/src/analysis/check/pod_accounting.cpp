#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

class PodAccounting {
 public:
  PodAccounting(ClusterModel& model, const Plan& plan) : model_(model), plan_(plan) {}

  void run() {
    for (const Eviction& eviction : plan_.evictions) evict(eviction);
    for (const Placement& placement : plan_.placements) {
      NodeInfo* host = model_.find_node(placement.node);
      if (host == nullptr || host->leaving)
        model_.reject("Node", placement.pod.name, placement.node, "that node does not exist, or is being deleted");
      place(placement.pod.name, host);
    }
    for (const NewNode& node : plan_.new_nodes) {
      for (const PodRef& pod : node.pods) place(pod.name, model_.find_node(node.name));
    }
    for (const PendingPod& pending : plan_.pending) account_for(pending.pod.name);
    for (const PodInfo* info : placed_) check_existence(*info);
    place_daemons();
  }

 private:
  const Pod* find_preemptor(const Eviction& eviction) {
    if (const PodInfo* info = model_.find_pod(eviction.preempted_by)) return info->pod;
    return find_if(model_.workloads.daemons, [&](const Pod& daemon) {
      return daemon.full_name() + "-" + eviction.node == eviction.preempted_by;
    });
  }

  void evict(const Eviction& eviction) {
    const auto reject = [&](const char* message) {
      model_.reject("Eviction", eviction.pod.name, eviction.node, message);
    };
    evicted_.insert(eviction.pod.name);
    PodInfo* victim = model_.find_pod(eviction.pod.name);
    if (victim == nullptr) return;  // a DaemonSet's pod that the plan itself started
    const Pod* preemptor = find_preemptor(eviction);
    const NodeInfo* host = model_.find_node(eviction.node);
    if (host == nullptr || (victim->host != nullptr && victim->host != host)) return reject("it does not run there");
    if (eviction.preempted_by.empty() && !host->leaving && host->node.ready)
      reject("nothing preempts it, and its node is Ready and not being deleted");
    const bool outranked =
        preemptor != nullptr && preemptor->spec->may_preempt && preemptor->spec->priority > victim->pod->spec->priority;
    if (!eviction.preempted_by.empty() && !outranked) reject("no pod of that name may preempt it");
    model_.changes.evicted.insert(victim->pod->labels);
    move_to(*victim, nullptr);
    victim->waiting =
        !contains(std::array{WorkloadKind::None, WorkloadKind::Node, WorkloadKind::DaemonSet}, victim->pod->owner.kind);
  }

  /// Records that the plan accounts for a pod. Returns null if the pod was not waiting, or is named twice.
  PodInfo* account_for(const std::string& name) {
    PodInfo* info = model_.find_pod(name);
    if (info == nullptr || !info->waiting) {
      model_.reject("UnknownPod", name, "",
                    info == nullptr ? "there is no such pod; was the plan made with other inputs, or with --scale?"
                                    : "it is not waiting for a node");
    } else if (!model_.changes.accounted.insert(info).second) {
      model_.reject("Duplicate", name, "", "the plan has it more than once");
    } else {
      return info;
    }
    return nullptr;
  }

  void place(const std::string& name, NodeInfo* host) {
    PodInfo* info = account_for(name);
    if (info == nullptr) return;
    placed_.push_back(info);
    if (host == nullptr) return;
    move_to(*info, host);
    info->planned = true;
    model_.changes.arrivals.push_back(info);
  }

  void check_existence(const PodInfo& info) {
    const auto reject = [&](const std::string& message) {
      model_.reject("Admission", info.pod->full_name(), "", message);
    };
    const WorkloadFacts& workloads = model_.workloads;
    if (workloads.refused.contains(info.id)) reject(workloads.refused.at(info.id).message);
    if (info.pod->spec->gated) reject("it has a scheduling gate");
    if (!workloads.waits_for.contains(info.id)) return;
    for (const PodId id : workloads.waits_for.at(info.id)) {
      const std::string name = model_.snapshot.pods[id.index()].full_name();
      const PodInfo* before = model_.find_pod(name);
      if ((before == nullptr || before->host == nullptr) && !evicted_.contains(name))
        reject(fmt::format("it is not created until {} runs", name));
    }
  }

  void place_daemons() {
    std::unordered_set<std::string_view> pending;
    for (const PendingPod& each : plan_.pending_daemon_pods) pending.insert(each.pod.name);
    for (NodeInfo& host : model_.nodes) {
      if (!host.starting) continue;
      for (const Pod& daemon : model_.workloads.daemons) {
        if (!node_suits(*daemon.spec, host.node) || untolerated(*daemon.spec, host.node) != nullptr) continue;
        const std::string name = fmt::format("{}-{}", daemon.full_name(), host.node.name);
        const bool present = std::ranges::any_of(host.pods, [&](const PodInfo* each) {
          return each->pod->owner == daemon.owner && each->pod->ns == daemon.ns;
        });
        if (!present && !pending.contains(name)) move_to(model_.add_pod(name, {.pod = &daemon}), &host);
      }
    }
  }

  ClusterModel& model_;
  const Plan& plan_;
  std::unordered_set<std::string_view> evicted_;
  PodInfos placed_;
};

}  // namespace

void check_plan(ClusterModel& model, const Plan& plan) {
  launch_nodes(model, plan);
  PodAccounting(model, plan).run();
  check_nodes(model);
  check_volumes(model);
  check_affinities(model);
  check_spreads(model);
}

void check_none_is_missing(ClusterModel& model) {
  for (const auto& [name, info] : model.pod_by_name) {
    if (info->waiting && !model.changes.accounted.contains(info))
      model.reject("Missing", name, "", "it waits for a node, and the plan neither places it nor lists it as pending");
  }
}

}  // namespace sim::detail::checker
