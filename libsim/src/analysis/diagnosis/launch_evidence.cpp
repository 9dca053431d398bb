#include "analysis/diagnosis/launch_evidence.hpp"

#include "sim/detail/cluster/owners.hpp"
#include "sim/detail/karpenter/initialization.hpp"

#include "analysis/diagnosis/launch_errors.hpp"
#include "analysis/diagnosis/wording.hpp"

namespace sim::detail {
namespace {

using namespace std::chrono_literals;

/// A node commonly registers in half a minute, and Karpenter gives up after fifteen.
constexpr Duration time_to_register = 3min;
constexpr Duration time_to_be_ready = 5min;
/// As long as the API server keeps an Event.
constexpr Duration event_ttl = 1h;

/// One of EC2's error codes, or Karpenter's name for it. The first in `launch_errors` that a text contains decides.
struct LaunchError {
  std::string_view words;
  PendingReason reason;
  const char* capacity_type;  // set if Karpenter avoids the offerings, and tries others
  const char* hint;
};

constexpr const char* check_policies =
    "check the autoscaler's IAM role, its permissions boundary and the account's service control policies; another "
    "instance type or zone will not help";
constexpr const char* raise_quota = "ask for a higher EC2 vCPU quota in Service Quotas";

constexpr LaunchError launch_failed{"LaunchFailed", PendingReason::LaunchDenied, nullptr,
                                    "read the autoscaler's log for EC2's answer"};
constexpr LaunchError registration_failed{"RegistrationFailed", PendingReason::NodeNeverJoined, nullptr, check_joining};

constexpr std::array launch_errors{
    LaunchError{"ServiceLinkedRole", PendingReason::LaunchDenied, "spot", "create the role AWSServiceRoleForEC2Spot"},
    LaunchError{"Unauthorized", PendingReason::LaunchDenied, nullptr, check_policies},
    LaunchError{"AccessDenied", PendingReason::LaunchDenied, nullptr, check_policies},
    LaunchError{"AuthFailure", PendingReason::LaunchDenied, nullptr, check_policies},
    LaunchError{"not authorized", PendingReason::LaunchDenied, nullptr, check_policies},
    LaunchError{"MaxSpotInstanceCountExceeded", PendingReason::QuotaExceeded, "spot", raise_quota},
    LaunchError{"SpotQuotaExceeded", PendingReason::QuotaExceeded, "spot", raise_quota},
    LaunchError{"VcpuLimitExceeded", PendingReason::QuotaExceeded, "on-demand", raise_quota},
    LaunchError{"VCPULimitExceeded", PendingReason::QuotaExceeded, "on-demand", raise_quota},
    LaunchError{"MaxFleetCountExceeded", PendingReason::QuotaExceeded, "*", "ask for a higher EC2 Fleet quota"},
    LaunchError{"InsufficientFreeAddresses", PendingReason::SubnetFull, "*", "add a subnet, or free addresses"},
    LaunchError{"InsufficientInstanceCapacity", PendingReason::NoCapacity, "*", ""},
    LaunchError{"do not have sufficient", PendingReason::NoCapacity, "*", ""},
    LaunchError{"UnfulfillableCapacity", PendingReason::NoCapacity, "*", ""},
    LaunchError{"InsufficientCapacity", PendingReason::NoCapacity, "*", ""},
    LaunchError{"Failed to register node", PendingReason::NodeNeverJoined, nullptr, check_joining},
    registration_failed,
    LaunchError{"RegistrationTimeout", PendingReason::NodeNeverJoined, nullptr, check_joining},
    LaunchError{"Scale-up timed out", PendingReason::NodeNeverJoined, nullptr, check_joining},
    launch_failed,
};

std::string quote(std::string_view reason, std::string_view message) {
  constexpr std::size_t longest = 400;
  return fmt::format("\"{}{}{}{}\"", reason, reason.empty() || message.empty() ? "" : ": ", message.substr(0, longest),
                     message.size() > longest ? "..." : "");
}

class SymptomReader {
 public:
  SymptomReader(const Snapshot& snapshot, std::vector<Symptom>& symptoms)
      : snapshot_(snapshot), symptoms_(symptoms), now_(snapshot.now) {
    for (const Event& event : snapshot.events) now_ = std::max(now_, event.at);
    for (const Node& node : snapshot.nodes) nodes_[node.provider_id] = &node;
    for (const NodeClaim& claim : snapshot.node_claims) {
      const Node* node = node_of(claim);
      Success& success = successes_[claim.labels.get(label::pool)];
      if (node != nullptr && node->ready) success.joined = std::max(success.joined, claim.created);
      if (!claim.provider_id.empty()) success.launched = std::max(success.launched, claim.created);
    }
  }

  void run() {
    for (const NodeClaim& claim : snapshot_.node_claims) {
      if (!claim.terminating) read_claim(claim);
    }
    for (const NodePool& pool : snapshot_.pools) {
      if (const auto& unmet = pool.registration_failure)
        read_condition(*unmet, fmt::format("NodePool {}", pool.name), pool.name);
    }
    for (const GroupStatus& status : snapshot_.group_statuses) {
      const Symptom symptom{
          .object = "Node group " + status.name, .field = "the autoscaler's status", .group = status.name};
      if (status.backoff) read_text(quote("Backoff", *status.backoff), *status.backoff, {}, symptom);
    }
    for (const NodeGroup& group : snapshot_.node_groups) {
      if (!group.launch_suspended) continue;
      const std::string object = "Node group " + group.name.str();
      symptoms_.push_back({.cause = {PendingReason::LaunchDenied,
                                     object + " has its Launch process suspended, so it starts no instance"},
                           .object = object,
                           .field = "SuspendedProcesses",
                           .hint = "resume it with `aws autoscaling resume-processes`",
                           .group = group.scaling_group});
    }
    auto events = map_to_vector(snapshot_.events, [](const Event& event) { return &event; });
    std::ranges::sort(events, std::greater{},
                      [](const Event* each) { return std::tie(each->at, each->name, each->message); });
    for (const Event* event : events) {
      if (event->kind.text() == "PersistentVolumeClaim" || contains(reasons_about_pod_starts, event->reason) ||
          (event->at != Time{} && now_ - event->at > event_ttl))
        continue;
      read_text(quote(event->reason, event->message), event->reason + event->message, event->at,
                {.object = fmt::format("{} {}", event->kind, event->name),
                 .field = "Events",
                 .pool = pool_of(*event),
                 .group = group_of(*event)},
                event->reason == "ScaleUpTimedOut" ? &registration_failed : nullptr);
    }
  }

 private:
  struct Success {
    Time launched;
    Time joined;
  };

  [[nodiscard]] const Node* node_of(const NodeClaim& claim) const {
    return claim.provider_id.empty() ? nullptr : entry_or_empty(nodes_, claim.provider_id);
  }

  /// A NodeClaim that failed is soon deleted, but its name starts with its pool's.
  [[nodiscard]] Symbol pool_of(const Event& event) const {
    const std::string_view name = event.name;
    if (const NodeClaim* claim = find_named(snapshot_.node_claims, snapshot_.symbols.find(name).value_or(Symbol{})))
      return claim->labels.get(label::pool);
    const bool of_pool = event.kind.text() == "NodePool" || event.kind.text() == "Provisioner";
    const NodePool* pool = find_if(snapshot_.pools, [&](const NodePool& each) {
      if (event.kind.text() == "EC2NodeClass")
        return each.node_class.text() == name && snapshot_.node_classes.size() > 1;
      return each.name.text() == (of_pool ? name : name.substr(0, name.rfind('-')));
    });
    return pool != nullptr && event.kind.text() != "Pod" ? pool->name : Symbol{};
  }

  /// Cluster Autoscaler names the Auto Scaling group in its message.
  [[nodiscard]] std::optional<std::string> group_of(const Event& event) const {
    if (event.reason != "FailedToScaleUpGroup" && event.reason != "ScaleUpTimedOut") return std::nullopt;
    std::string longest;
    for (const NodeGroup& group : snapshot_.node_groups) {
      if (group.scaling_group.size() > longest.size() && event.message.find(group.scaling_group) != std::string::npos)
        longest = group.scaling_group;
    }
    return longest;
  }

  [[nodiscard]] bool is_superseded(Symbol pool, Time at, Time Success::*stage) const {
    return std::ranges::any_of(successes_, [&](const auto& each) {
      return (pool.empty() || each.first == pool) && at != Time{} && each.second.*stage > at;
    });
  }

  void add(Symptom symptom, Time at) {
    const bool joining = symptom.cause.reason == PendingReason::NodeNeverJoined;
    // A launch elsewhere says nothing about the offerings that were refused.
    if (!symptom.offerings && is_superseded(symptom.pool, at, joining ? &Success::joined : &Success::launched)) {
      if (symptom.claim.empty()) return;
    } else if (!symptom.claim.empty()) {
      symptoms_.emplace_back(symptom).claim = {};
    }
    symptoms_.push_back(std::move(symptom));
  }

  /// `fallback` applies if the text has no known error code. Without a fallback, such a text is ignored.
  void read_text(const std::string& shown, const std::string& text, Time at, Symptom symptom,
                 const LaunchError* fallback = nullptr) {
    const LaunchError* error =
        find_if(launch_errors, [&](const LaunchError& each) { return text.find(each.words) != std::string::npos; });
    if (error == nullptr) error = fallback;
    if (error == nullptr) return;
    symptom.cause = {error->reason, fmt::format("{} reports {}", symptom.object, shown)};
    symptom.hint = error->hint;
    if (error->capacity_type != nullptr) {
      symptom.offerings = {.capacity_type = error->capacity_type};
      constexpr std::string_view lead = zone_in_an_error;
      if (const std::size_t start = text.find(lead);
          start != std::string::npos && text.find(')', start) != std::string::npos)
        symptom.offerings->zone = text.substr(start + lead.size(), text.find(')', start) - start - lead.size());
    }
    add(std::move(symptom), at);
  }

  void read_condition(const UnmetCondition& unmet, const std::string& object, Symbol pool) {
    // Karpenter has a reason of its own for each answer of EC2. All but the transient ones mean a failure.
    const bool transient =
        unmet.reason.empty() || unmet.reason == "AwaitingReconciliation" || unmet.reason == "RequestLimitExceeded";
    const LaunchError& failure = unmet.type == "Launched" ? launch_failed : registration_failed;
    read_text(quote(unmet.reason, unmet.message), unmet.reason + unmet.message, unmet.since,
              {.object = object, .field = "status.conditions", .pool = pool}, transient ? nullptr : &failure);
  }

  void read_claim(const NodeClaim& claim) {
    const std::string object = fmt::format("NodeClaim {}", claim.name);
    const Symbol pool = claim.labels.get(label::pool);
    if (claim.provider_id.empty()) {
      if (claim.stage && claim.stage->type == "Launched") read_condition(*claim.stage, object, pool);
      return;
    }
    const Node* node = node_of(claim);
    if (const auto stall =
            node != nullptr && node->ready ? karpenter::find_stall(*node, claim, snapshot_.now) : std::nullopt) {
      symptoms_.push_back({.cause = stall->cause,
                           .object = object,
                           .field = "status.conditions",
                           .hint = stall->hint,
                           .pool = pool,
                           .claim = claim.name});
      return;
    }
    const Duration age = now_ - claim.created;
    const bool overdue = node == nullptr ? age >= time_to_register : !node->ready && age >= time_to_be_ready;
    if (!claim.stage || claim.created == Time{} || !overdue) return;
    add({.cause = {PendingReason::NodeNeverJoined,
                   fmt::format("{} got its instance {} ago, and the node has not {}: {}", object, describe(age),
                               node == nullptr ? "registered" : "become Ready",
                               quote(claim.stage->reason, claim.stage->message))},
         .object = object,
         .field = "status.conditions",
         .hint = check_joining,
         .pool = pool,
         .claim = claim.name},
        claim.created);
  }

  const Snapshot& snapshot_;
  std::vector<Symptom>& symptoms_;
  Time now_;
  std::map<std::string_view, const Node*> nodes_;
  std::map<Symbol, Success> successes_;
};

std::string state_of(const Pod& pod) {
  if (pod.node.empty()) return "has no node";
  return pod.trouble.empty() ? "is not Ready" : fmt::format("is in {}", pod.trouble);
}

void find_outage(const Snapshot& snapshot, bool of_karpenter, LaunchEvidence& evidence) {
  const auto runs_it = [&](const PodSpec& spec, std::string_view workload) {
    return is_autoscaler(spec, workload) && is_karpenter(spec, workload) == of_karpenter;
  };
  const Owners owners(snapshot);
  const Workload* deployment = find_if(snapshot.workloads, [&](const Workload& each) {
    return each.kind == WorkloadKind::Deployment && runs_it(*each.pod.spec, each.name.text());
  });
  if (deployment != nullptr && deployment->replicas == 0) {
    const std::string object = fmt::format("Deployment {}/{}", deployment->ns, deployment->name);
    evidence.outage = {{PendingReason::AutoscalerDown, object + " has no replicas"}, object, "spec.replicas"};
    return;
  }
  const Pod* first = nullptr;
  for (const Pod& pod : snapshot.pods) {
    const bool its_own =
        deployment != nullptr ? pod.ns == deployment->ns && owners.top_of(pod) == deployment : runs_it(*pod.spec, {});
    if (!its_own || !pod.admitted || pod.finished) continue;
    if (!pod.node.empty() && !pod.unready && pod.trouble.empty()) return;
    evidence.outage_may_end |=
        pod.node.empty() && (!pod.unschedulable || (deployment != nullptr && deployment->outdated_spec));
    if (first == nullptr || pod.full_name() < first->full_name()) first = &pod;
  }
  if (first == nullptr) return;
  const std::string object = "Pod " + first->full_name();
  evidence.outage = {
      {PendingReason::AutoscalerDown, fmt::format("no pod of the autoscaler runs: {} {}", object, state_of(*first))},
      object,
      "status",
      first->node.empty() ? "give it a node that it does not have to launch, and priorityClassName: "
                            "system-cluster-critical, so that it preempts other pods where nodes are full"
                          : "read its log"};
}

}  // namespace

std::vector<std::string_view> launch_error_phrases() { return map_to_vector(launch_errors, &LaunchError::words); }

bool is_autoscaler(const PodSpec& spec, std::string_view workload) {
  return is_karpenter(spec, workload) || is_cluster_autoscaler(spec);
}

bool is_cluster_autoscaler(const PodSpec& spec) {
  return std::ranges::any_of(spec.containers, [](const Container& each) {
    return runs_cluster_autoscaler(each.image.text(), each.name.text());
  });
}

bool is_karpenter(const PodSpec& spec, std::string_view workload) {
  return std::ranges::any_of(spec.containers, [&](const Container& each) {
    return runs_karpenter(each.image.text(), each.name.text(), workload);
  });
}

LaunchEvidence::LaunchEvidence(const Snapshot& snapshot) {
  SymptomReader(snapshot, failures).run();
  find_outage(snapshot, true, *this);
  if (outage) return;
  outage_may_end = false;
  find_outage(snapshot, false, *this);
  if (outage) outage->group = "";
}

/// The first stands for the outage, and each of the others for one of `failures`.
std::vector<Fault> LaunchEvidence::faults(bool autoscaler_runs) const {
  const auto fault_of = [](const Symptom& symptom) {
    if (symptom.offerings) return Fault{};  // the autoscaler tries other offerings, which may well succeed
    Fault fault{.kind = Fault::Kind::LaunchDenied, .node_claim = symptom.claim, .evidence = symptom.cause};
    if (!symptom.claim.empty()) {
      fault.kind = Fault::Kind::NeverJoins;
    } else if (!symptom.group) {
      fault.pools = symptom.pool.empty() ? "*" : symptom.pool.str();
    } else if (symptom.group->empty()) {
      fault.groups = "*";
    } else {
      fault.scaling_group = symptom.group;
    }
    return fault;
  };
  std::vector<Fault> faults{outage && !autoscaler_runs ? fault_of(*outage) : Fault{}};
  append(faults, map_to_vector(failures, fault_of));
  return faults;
}

const Symptom* LaunchEvidence::symptom_of(FaultId fault) const {
  if (!fault || fault.index() > failures.size()) return nullptr;
  return fault.index() == 0 && outage ? &*outage : &failures.at(fault.index() - 1);
}

}  // namespace sim::detail
