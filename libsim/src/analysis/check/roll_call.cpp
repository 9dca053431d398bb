#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

class RollCall {
 public:
  RollCall(World& world, const Plan& plan) : world_(world), plan_(plan) {}

  void run() {
    for (const Eviction& eviction : plan_.evictions) evict(eviction);
    for (const Placement& placement : plan_.placements) {
      Host* host = world_.find_host(placement.node);
      if (host == nullptr || host->leaving)
        world_.object("Node", placement.pod.name, placement.node, "that node does not exist, or is being deleted");
      place(placement.pod.name, host);
    }
    for (const NewNode& node : plan_.new_nodes) {
      for (const PodRef& pod : node.pods) place(pod.name, world_.find_host(node.name));
    }
    for (const PendingPod& pending : plan_.pending) answer(pending.pod.name);
    for (const Guest* guest : placed_) check_existence(*guest);
    seat_daemons();
  }

 private:
  const Pod* find_preemptor(const Eviction& eviction) {
    if (const Guest* guest = world_.find_guest(eviction.preempted_by)) return guest->pod;
    return find_if(world_.population.daemons, [&](const Pod& daemon) {
      return daemon.full_name() + "-" + eviction.node == eviction.preempted_by;
    });
  }

  void evict(const Eviction& eviction) {
    const auto object = [&](const char* message) {
      world_.object("Eviction", eviction.pod.name, eviction.node, message);
    };
    evicted_.insert(eviction.pod.name);
    Guest* victim = world_.find_guest(eviction.pod.name);
    if (victim == nullptr) return;  // a DaemonSet's pod that the plan itself started
    const Pod* preemptor = find_preemptor(eviction);
    const Host* host = world_.find_host(eviction.node);
    if (host == nullptr || (victim->host != nullptr && victim->host != host)) return object("it does not run there");
    if (eviction.preempted_by.empty() && !host->leaving)
      object("nothing preempts it, and its node is not being deleted");
    const bool outranked =
        preemptor != nullptr && preemptor->spec->may_preempt && preemptor->spec->priority > victim->pod->spec->priority;
    if (!eviction.preempted_by.empty() && !outranked) object("no pod of that name may preempt it");
    world_.changes.evicted.insert(victim->pod->labels);
    move_to(*victim, nullptr);
    victim->waiting =
        !contains(std::array{WorkloadKind::None, WorkloadKind::Node, WorkloadKind::DaemonSet}, victim->pod->owner.kind);
  }

  /// Records that the plan accounts for a pod. Returns null if the pod was not waiting, or is named twice.
  Guest* answer(const std::string& name) {
    Guest* guest = world_.find_guest(name);
    if (guest == nullptr || !guest->waiting) {
      world_.object("UnknownPod", name, "",
                    guest == nullptr ? "there is no such pod; was the plan made with other inputs, or with --scale?"
                                     : "it is not waiting for a node");
    } else if (!world_.changes.answered.insert(guest).second) {
      world_.object("Duplicate", name, "", "the plan has it more than once");
    } else {
      return guest;
    }
    return nullptr;
  }

  void place(const std::string& name, Host* host) {
    Guest* guest = answer(name);
    if (guest == nullptr) return;
    placed_.push_back(guest);
    if (host == nullptr) return;
    move_to(*guest, host);
    guest->planned = true;
    world_.changes.arrivals.push_back(guest);
  }

  void check_existence(const Guest& guest) {
    const auto object = [&](const std::string& message) {
      world_.object("Admission", guest.pod->full_name(), "", message);
    };
    const WorkloadFacts& population = world_.population;
    if (population.refused.contains(guest.id)) object(population.refused.at(guest.id).message);
    if (guest.pod->spec->gated) object("it has a scheduling gate");
    if (!population.waits_for.contains(guest.id)) return;
    for (const PodId id : population.waits_for.at(guest.id)) {
      const std::string name = world_.snapshot.pods[id.index()].full_name();
      const Guest* before = world_.find_guest(name);
      if ((before == nullptr || before->host == nullptr) && !evicted_.contains(name))
        object(fmt::format("it is not created until {} runs", name));
    }
  }

  void seat_daemons() {
    std::unordered_set<std::string_view> pending;
    for (const PendingPod& each : plan_.pending_daemon_pods) pending.insert(each.pod.name);
    for (Host& host : world_.hosts) {
      if (!host.starting) continue;
      for (const Pod& daemon : world_.population.daemons) {
        if (!node_suits(*daemon.spec, host.node) || untolerated(*daemon.spec, host.node) != nullptr) continue;
        const std::string name = fmt::format("{}-{}", daemon.full_name(), host.node.name);
        const bool present = std::ranges::any_of(host.guests, [&](const Guest* each) {
          return each->pod->owner == daemon.owner && each->pod->ns == daemon.ns;
        });
        if (!present && !pending.contains(name)) move_to(world_.add_guest(name, {.pod = &daemon}), &host);
      }
    }
  }

  World& world_;
  const Plan& plan_;
  std::unordered_set<std::string_view> evicted_;
  Guests placed_;
};

}  // namespace

void check_plan(World& world, const Plan& plan) {
  buy_nodes(world, plan);
  RollCall(world, plan).run();
  check_nodes(world);
  check_volumes(world);
  check_affinities(world);
  check_spreads(world);
}

void check_none_is_missing(World& world) {
  for (const auto& [name, guest] : world.guest_by_name) {
    if (guest->waiting && !world.changes.answered.contains(guest))
      world.object("Missing", name, "", "it waits for a node, and the plan neither places it nor lists it as pending");
  }
}

}  // namespace sim::detail::checker
