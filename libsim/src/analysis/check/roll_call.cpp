#include <algorithm>

#include "analysis/check/world.hpp"

namespace sim::detail::checker {
namespace {

class RollCall {
 public:
  RollCall(World& world, const Plan& plan) : world_(world), plan_(plan) {
    for (const PodId id : IdRange<PodId>{world.snapshot.pods.size()}) {
      const Pod& pod = world.snapshot.pods[id.index()];
      if (pod.finished || pod.fargate) continue;
      const bool ours = world.snapshot.scheduler.serves(*pod.spec) || pod.unschedulable;
      const bool waiting = pod.node.empty() && !pod.terminating && ours && pod.owner.kind != WorkloadKind::DaemonSet;
      roll_[pod.full_name()] = {.id = id, .pod = &pod, .host = find_host(pod.node.str()), .waiting = waiting};
    }
  }

  void run() {
    for (const Eviction& eviction : plan_.evictions) evict(eviction);
    for (const Placement& placement : plan_.placements) {
      Host* host = find_host(placement.node);
      if (host == nullptr || host->leaving)
        world_.object("Node", placement.pod.name, placement.node, "that node does not exist, or is being deleted");
      place(placement.pod.name, host);
    }
    for (const NewNode& node : plan_.new_nodes) {
      for (const PodRef& pod : node.pods) place(pod.name, find_host(node.name));
    }
    for (const PendingPod& pending : plan_.pending) answer(pending.pod.name);
    for (const auto& [name, entry] : roll_) {
      if (entry.waiting && !entry.answered)
        world_.object("Missing", name, "",
                      "it waits for a node, and the plan neither places it nor lists it as pending");
      if (entry.planned) check_existence(name, entry);
      if (entry.pod->active() && !entry.pod->nominated_node.empty()) end_victims_of(*entry.pod);
    }
    for (const auto& [name, entry] : roll_) {
      if (entry.host != nullptr) seat(*entry.pod, *entry.host, entry.planned);
    }
    seat_daemons();
  }

 private:
  struct Entry {
    PodId id;
    const Pod* pod = nullptr;
    Host* host = nullptr;
    bool waiting = false;
    bool answered = false;
    bool planned = false;
  };

  [[nodiscard]] Host* find_host(const std::string& name) const {
    const auto found = world_.host_by_name.find(name);
    return found == world_.host_by_name.end() ? nullptr : found->second;
  }

  Entry* find(const std::string& name) {
    const auto found = roll_.find(name);
    return found == roll_.end() ? nullptr : &found->second;
  }

  const Pod* find_preemptor(const Eviction& eviction) {
    if (const Entry* entry = find(eviction.preempted_by)) return entry->pod;
    return find_if(world_.population.daemons, [&](const Pod& daemon) {
      return daemon.full_name() + "-" + eviction.node == eviction.preempted_by;
    });
  }

  void evict(const Eviction& eviction) {
    const auto object = [&](const char* message) {
      world_.object("Eviction", eviction.pod.name, eviction.node, message);
    };
    Entry* victim = find(eviction.pod.name);
    if (victim == nullptr) return;  // a DaemonSet's pod that the plan itself started
    const Pod* preemptor = find_preemptor(eviction);
    const Host* host = find_host(eviction.node);
    if (host == nullptr || (victim->host != nullptr && victim->host != host)) return object("it does not run there");
    if (eviction.preempted_by.empty() && !host->leaving)
      object("nothing preempts it, and its node is not being deleted");
    const bool outranked =
        preemptor != nullptr && preemptor->spec->may_preempt && preemptor->spec->priority > victim->pod->spec->priority;
    if (!eviction.preempted_by.empty() && !outranked) object("no pod of that name may preempt it");
    world_.evicted.push_back(victim->pod);
    victim->host = nullptr;
    victim->waiting =
        !contains(std::array{WorkloadKind::None, WorkloadKind::Node, WorkloadKind::DaemonSet}, victim->pod->owner.kind);
  }

  /// Null unless the pod was waiting to be accounted for.
  Entry* answer(const std::string& name) {
    Entry* entry = find(name);
    if (entry == nullptr || !entry->waiting) {
      world_.object("UnknownPod", name, "",
                    entry == nullptr ? "there is no such pod; was the plan made with other inputs, or with --scale?"
                                     : "it is not waiting for a node");
    } else if (std::exchange(entry->answered, true)) {
      world_.object("Duplicate", name, "", "the plan has it more than once");
    } else {
      return entry;
    }
    return nullptr;
  }

  void place(const std::string& name, Host* host) {
    if (Entry* entry = answer(name)) {
      entry->host = host;
      entry->planned = true;
    }
  }

  void check_existence(const std::string& name, const Entry& entry) {
    const workloads::Population& population = world_.population;
    if (population.refused.contains(entry.id))
      world_.object("Admission", name, "", population.refused.at(entry.id).message);
    if (entry.pod->spec->gated) world_.object("Admission", name, "", "it has a scheduling gate");
    if (!population.waits_for.contains(entry.id)) return;
    for (const PodId id : population.waits_for.at(entry.id)) {
      const std::string before = world_.snapshot.pods[id.index()].full_name();
      const auto was_evicted = [&](const Eviction& each) { return each.pod.name == before; };
      if (roll_[before].host == nullptr && std::ranges::none_of(plan_.evictions, was_evicted))
        world_.object("Admission", name, "", fmt::format("it is not created until {} runs", before));
    }
  }

  void end_victims_of(const Pod& nominee) {
    for (auto& [name, entry] : roll_) {
      if (entry.pod->terminating && entry.pod->node == nominee.nominated_node &&
          entry.pod->spec->priority < nominee.spec->priority)
        entry.host = nullptr;
    }
  }

  void seat(const Pod& pod, Host& host, bool planned) {
    host.guests.push_back(&world_.guests.emplace_back(Guest{&pod, &host, planned}));
  }

  void seat_daemons() {
    for (Host& host : world_.hosts) {
      for (const Pod& daemon : world_.population.daemons) {
        if (!host.starting || !node_suits(*daemon.spec, host.node) || untolerated(*daemon.spec, host.node) != nullptr)
          continue;
        const std::string name = fmt::format("{}-{}", daemon.full_name(), host.node.name);
        const bool present = std::ranges::any_of(host.guests, [&](const Guest* each) {
          return each->pod->owner == daemon.owner && each->pod->ns == daemon.ns;
        });
        const bool pending = std::ranges::any_of(plan_.pending_daemon_pods,
                                                 [&](const PendingPod& each) { return each.pod.name == name; });
        if (!present && !pending) seat(daemon, host, false);
      }
    }
  }

  World& world_;
  const Plan& plan_;
  std::map<std::string, Entry> roll_;
};

}  // namespace

void seat_pods(World& world, const Plan& plan) { RollCall(world, plan).run(); }

}  // namespace sim::detail::checker
