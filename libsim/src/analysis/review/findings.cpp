#include "analysis/review/findings.hpp"

#include "sim/detail/cluster/owners.hpp"
#include "sim/detail/rules/disruption_budgets.hpp"

#include "analysis/commands/kept_reasons.hpp"
#include "analysis/review/autoscalers.hpp"
#include "analysis/review/blame.hpp"
#include "analysis/review/settings.hpp"
#include "analysis/review/volumes.hpp"

namespace sim::detail::reviewing {
namespace {

using Kind = Replay::Finding::Kind;

std::string many(std::int64_t count, std::string_view noun) { return counted(static_cast<std::size_t>(count), noun); }

/// How many pods of each workload have a node and pass `test`.
template <class Test>
std::map<std::string, std::int64_t> running_pods(const Snapshot& snapshot, Test test) {
  const Owners owners(snapshot);
  std::map<std::string, std::int64_t> counts;
  for (const Pod& pod : snapshot.pods) {
    if (pod.active() && !pod.node.empty() && test(pod)) ++counts[owners.workload_name(pod)];
  }
  return counts;
}

/// The workloads of which no pod may be evicted, each with the budget that forbids it and the reason.
std::map<std::string, std::pair<std::string, std::string>> unevictable_workloads(const Snapshot& snapshot) {
  const Owners owners(snapshot);
  std::map<Symbol, std::vector<const DisruptionBudget*>> by_namespace;
  for (const DisruptionBudget& budget : snapshot.disruption_budgets) by_namespace[budget.ns].push_back(&budget);
  std::map<std::string, std::pair<std::string, std::string>> found;
  for (const Pod& pod : snapshot.pods) {
    if (!pod.active() || pod.node.empty() || pod.is_tied_to_node()) continue;
    const auto budgets =
        filtered(entry_or_empty(by_namespace, pod.ns), [&](const auto* each) { return is_under(*each, pod); });
    if (budgets.empty() || (budgets.size() == 1 && budgets.front()->disruptions_allowed != 0)) continue;
    const auto [entry, is_new] = found.try_emplace(owners.workload_name(pod));
    if (!is_new) continue;
    const std::string title = "PodDisruptionBudget " + key_of(*budgets.back());
    entry->second = {title, budgets.size() > 1 ? "each " + budgets_over(snapshot, pod)
                                               : fmt::format("{} ({}) allows none", title,
                                                             budget_in_words(snapshot, *budgets.back()))};
  }
  return found;
}

class Judge {
 public:
  Judge(const Change& change, const ReviewTrial& trial) : change_(change), trial_(trial), blame_(change, trial) {}

  Judgement run(const std::vector<Review::Exposure>& exposures) && {
    judge_rolls();
    judge_pending_pods();
    judge_daemon_pods();
    judge_replacements();
    append(result_.findings, judge_autoscalers(trial_, blame_));
    append(result_.findings, judge_drivers(trial_, blame_));
    judge_protections();
    judge_lost_pods();
    judge_outages();
    judge_exposures(exposures);
    judge_kinds_of_node();
    append(result_.findings, judge_settings(change_, blame_));
    judge_omissions();
    return std::move(result_);
  }

 private:
  ReviewFinding& add(ReviewRule rule, std::string object, std::string message, Place place) {
    return result_.findings.emplace_back(ReviewFinding{rule, std::move(object), std::move(message), std::move(place)});
  }

  /// The nodes of one pool that one object holds up, or that lose their pods despite it.
  struct HeldNodes {
    std::vector<std::string> names;
    const Replay::Node* node = nullptr;
    const Replay::Finding* why = nullptr;
  };

  void judge_rolls() {
    std::map<std::pair<Kind, std::string>, const Replay::Finding*> findings;
    for (const Replay::Finding& each : after_.replay.findings) findings[{each.kind, each.object}] = &each;
    std::map<std::tuple<ReviewRule, std::string, std::string>, HeldNodes> held;
    for (const Replay::Node& node : after_.replay.nodes) {
      const auto about = [&](Kind kind) { return entry_or_empty(findings, {kind, "Node " + node.name}); };
      const Replay::Finding* why = trial_.is_rolled(node) ? about(Kind::DrainForced) : nullptr;
      ReviewRule rule = ReviewRule::PodsForcedOut;
      if (trial_.is_left(node)) {
        why = entry_or_empty(findings, {Kind::UpdateFailed, "Node group " + node.pool});
        if (why == nullptr)
          why = about(Kind::DrainBlocked) != nullptr ? about(Kind::DrainBlocked) : about(Kind::DriftedNodeKept);
        rule = why == nullptr || why->ends_by_itself ? ReviewRule::RollWaits : ReviewRule::RollBlocked;
        result_.blocked_nodes += rule == ReviewRule::RollBlocked ? 1 : 0;
      } else if (why == nullptr) {
        continue;
      }
      HeldNodes& group =
          held.try_emplace({rule, node.pool, why != nullptr ? why->blocker : ""}, HeldNodes{{}, &node, why})
              .first->second;
      group.names.push_back(node.name);
    }
    for (const auto& [key, nodes] : held) report(std::get<ReviewRule>(key), nodes);
  }

  void report(ReviewRule rule, const HeldNodes& held) {
    const Replay::Node& node = *held.node;
    const std::string names = held.names.size() == 1 && held.why != nullptr ? "" : " (" + list_some(held.names) + ")";
    const std::string nodes = fmt::format("{} of {}{}", counted(held.names.size(), "node"), node.pool, names);
    const char* fate = rule == ReviewRule::RollBlocked ? "can never be replaced"
                       : rule == ReviewRule::RollWaits ? "would still wait to be replaced"
                                                       : "would be drained by force";
    std::string message = fmt::format("{} {}.", nodes, fate);
    // The sentence on a drifted node begins with the cause of its drift.
    if (held.why == nullptr || held.why->kind != Kind::DriftedNodeKept)
      message += fmt::format(" {}.", capitalised(node.outdated_by));
    std::string blocker;
    if (held.why != nullptr) {
      message += fmt::format(" {}: {}.", held.why->object, held.why->message);
      blocker = held.why->blocker;
    }
    if (const Replay::Finding* drain =
            held.why != nullptr && held.why->kind == Kind::UpdateFailed ? blocked_drain(held) : nullptr) {
      message += fmt::format(" {}: {}.", drain->object, drain->message);
      blocker = drain->blocker;
    }
    const Place place = blame_.for_pool(node.pool);
    add(rule, node.pool, std::move(message), trial_.is_rolled(node) ? place : blame_.for_object(blocker, place));
  }

  [[nodiscard]] const Replay::Finding* blocked_drain(const HeldNodes& held) const {
    return find_if(after_.replay.findings, [&](const Replay::Finding& each) {
      return each.kind == Kind::DrainBlocked &&
             std::ranges::any_of(held.names, [&](const std::string& name) { return each.object == "Node " + name; });
    });
  }

  /// A workload that was stuck already has more Pending pods while it surges, and is none the worse for that.
  void judge_pending_pods() {
    const auto any = [](const Pod&) { return true; };
    const auto ran = running_pods(before_.settled(), any);
    const auto runs = running_pods(after_.settled(), any);
    for (const auto& [workload, unplaced] : after_.pending) {
      const std::int64_t earlier = entry_or_empty(before_.pending, workload).pods;
      const bool only_surges =
          earlier > 0 && entry_or_empty(runs, workload) >= entry_or_empty(ran, workload) && !is_resized(workload);
      if (unplaced.pods <= earlier || only_surges) continue;
      result_.pending_pods += unplaced.pods - earlier;
      add(ReviewRule::PodsPending, workload,
          fmt::format("{} of {} would stay Pending ({}): {}.",
                      many(unplaced.pods - earlier, earlier > 0 ? "more pod" : "pod"), workload,
                      to_string(unplaced.cause.reason), unplaced.cause.message),
          blame_.for_workload(workload));
    }
  }

  [[nodiscard]] bool is_resized(const std::string& workload) const {
    return std::ranges::any_of(change_.after.snapshot.workloads,
                               [&](const Workload& each) { return each.resized && key_of(each) == workload; });
  }

  /// Without a cluster, how full the nodes are is only a guess, so a DaemonSet is sure to fail only if it fits nowhere.
  void judge_daemon_pods() {
    const auto runs = running_pods(after_.settled(), [](const Pod& each) { return each.is_tied_to_node(); });
    std::map<std::string, std::vector<const PendingPod*>> pending;
    for (const PendingPod& each : after_.replay.pending_daemon_pods) pending[each.pod.workload].push_back(&each);
    for (const PendingPod& each : before_.replay.pending_daemon_pods) pending.erase(each.pod.workload);
    for (const auto& [workload, pods] : pending) {
      result_.pending_pods += std::ssize(pods);
      add(ReviewRule::PodsPending, workload,
          fmt::format(
              "{} of DaemonSet {} would stay Pending, and no autoscaler makes room for such pods. For one of them: {}.",
              counted(pods.size(), "pod"), workload, pods.front()->cause.message),
          blame_.for_workload(workload))
          .is_certain = change_.has_cluster || !runs.contains(workload);
    }
  }

  void judge_replacements() {
    const auto total = [](const SideOutcome& side) {
      return sum_of(side.irreplaceable, [](const auto& each) { return each.second.pods; });
    };
    if (total(after_) <= total(before_)) return;
    std::map<PendingReason, std::vector<std::string>> by_reason;
    for (const auto& [workload, unplaced] : after_.irreplaceable) {
      if (!before_.irreplaceable.contains(workload) && !after_.pending.contains(workload))
        by_reason[unplaced.cause.reason].push_back(workload);
    }
    for (const auto& [reason, workloads] : by_reason) {
      add(ReviewRule::PodsIrreplaceable, std::string(to_string(reason)),
          fmt::format("The next pods of {} would stay Pending, as when a node is lost or a CronJob runs ({}): {}.",
                      list_some(workloads), to_string(reason),
                      after_.irreplaceable.at(workloads.front()).cause.message),
          blame_.for_workload(workloads.front()));
    }
  }

  void judge_protections() {
    const auto unevictable = unevictable_workloads(before_.settled());
    for (const auto& [workload, budget] : unevictable_workloads(after_.settled())) {
      if (unevictable.contains(workload) || after_.pending.contains(workload)) continue;
      add(ReviewRule::EvictionsForbidden, workload,
          fmt::format("No pod of {} could be evicted, so its nodes could be neither upgraded nor consolidated: {}.",
                      workload, budget.second),
          blame_.for_object(budget.first, blame_.for_workload(workload)));
    }
    const auto pins = [](const Pod& pod) {
      return pod.do_not_disrupt == Duration::max() && pod.owner.kind != WorkloadKind::Job;
    };
    const auto pinned = running_pods(before_.settled(), pins);
    for (const auto& [workload, pods] : running_pods(after_.settled(), pins)) {
      if (pinned.contains(workload) || after_.settled().pools.empty()) continue;
      add(ReviewRule::NodesPinned, workload,
          fmt::format(
              "The annotation karpenter.sh/do-not-disrupt on {} of {} would keep Karpenter from replacing their nodes.",
              many(pods, "pod"), workload),
          blame_.for_workload(workload));
    }
  }

  void judge_lost_pods() {
    const auto is_bare = [](const Pod& pod) { return pod.owner.kind == WorkloadKind::None; };
    const auto stay = running_pods(before_.settled(), is_bare);
    const auto are_left = running_pods(after_.settled(), is_bare);
    std::vector<std::string> lost;
    for (const auto& [pod, one] : running_pods(change_.after.snapshot, is_bare)) {
      if (stay.contains(pod) && !are_left.contains(pod)) lost.push_back(pod);
    }
    if (lost.empty()) return;
    add(ReviewRule::PodsLost, "the cluster",
        fmt::format("{} without a controller would be evicted, and nothing would create them again: {}.",
                    counted(lost.size(), "pod"), list_some(lost)),
        blame_.for_workload(lost.front()));
  }

  /// Whoever runs one replica expects it to be down now and then.
  void judge_outages() {
    std::vector<Replay::Outage> outages = filtered(after_.replay.outages, [&](const Replay::Outage& each) {
      return each.replicas > 1 &&
             std::ranges::count(before_.replay.outages, each.workload, &Replay::Outage::workload) == 0;
    });
    if (outages.empty()) return;
    std::ranges::stable_sort(outages, std::greater{}, &Replay::Outage::lasted);
    add(ReviewRule::Outage, "the cluster",
        fmt::format("All replicas of {} would be down at once, for {}{}. A PodDisruptionBudget would keep a drain from "
                    "taking them together.",
                    list_some(map_to_vector(outages, &Replay::Outage::workload)), outages.size() > 1 ? "up to " : "",
                    describe(outages.front().lasted)),
        blame_.for_workload(outages.front().workload));
  }

  /// It is partly chance which pods are in which zone. So only the worst zone counts, and only a rise of over a
  /// quarter.
  void judge_exposures(const std::vector<Review::Exposure>& exposures) {
    if (exposures.empty()) return;
    const auto report_if_worse = [&](ReviewRule rule, const std::string& what, std::size_t before, std::size_t after) {
      if (4 * after <= 5 * before) return;
      add(rule, "the cluster",
          fmt::format("The loss of {} would leave {} Pending, up from {}.", what, counted(after, "pod"), before),
          blame_.for_all());
    };
    const std::span zones = std::span(exposures).first(exposures.size() - 1);
    if (!zones.empty()) {
      const Review::Exposure worst = std::ranges::max(zones, {}, &Review::Exposure::after);
      report_if_worse(ReviewRule::ZoneLossWorse, "zone " + worst.fault.substr(2),
                      std::ranges::max(zones, {}, &Review::Exposure::before).before, worst.after);
    }
    report_if_worse(ReviewRule::SpotLossWorse, "all spot capacity", exposures.back().before, exposures.back().after);
  }

  void judge_kinds_of_node() {
    fixes::Standing::Traits usual;
    for (const auto& [pool, traits] : before_.standing->pools)
      usual = {usual.amd64 || traits.amd64, usual.arm64 || traits.arm64, usual.spot || traits.spot};
    for (const std::string& note : fixes::new_kinds_of_node(*before_.standing, *after_.standing, usual))
      add(ReviewRule::NewKindOfNode, note, capitalised(note) + ".", blame_.for_all());
    std::vector<std::string> strays;
    std::ranges::set_difference(after_.standing->strays_on_windows, before_.standing->strays_on_windows,
                                std::back_inserter(strays));
    if (strays.empty()) return;
    add(ReviewRule::PodsOnWindows, "the cluster",
        fmt::format("Pods of {} would get Windows nodes without selecting them, and a Linux image cannot start there. "
                    "Taint the Windows nodes, or select kubernetes.io/os.",
                    list_some(strays)),
        blame_.for_workload(strays.front()));
  }

  void judge_omissions() {
    const bool has_run = !before_.settled().nodes.empty() || !after_.settled().nodes.empty();
    if (!has_run && !after_.pending.empty() && !change_.objects.empty()) {
      add(ReviewRule::NotChecked, "the cluster",
          "No pod gets a node with the change or without it, so only the manifests were checked. Give a cluster, or "
          "its NodePools.",
          blame_.for_all())
          .is_certain = false;
    }
    for (const Omission& each : after_.replay.not_checked) {
      if (contains(before_.replay.not_checked, each)) continue;
      if (each.object == "the inputs") {
        add(ReviewRule::NothingLeft, "the cluster", "The change would leave no workload running.", blame_.for_all());
      } else {
        add(ReviewRule::NotChecked, each.object, fmt::format("{} was not checked: {}.", each.object, each.reason),
            blame_.for_object(each.object, blame_.for_all()));
      }
    }
  }

  const Change& change_;
  const ReviewTrial& trial_;
  const SideOutcome& before_ = trial_.before;
  const SideOutcome& after_ = trial_.after;
  Blame blame_;
  Judgement result_;
};

}  // namespace

Judgement judge(const Change& change, const ReviewTrial& trial, const std::vector<Review::Exposure>& exposures) {
  return Judge(change, trial).run(exposures);
}

}  // namespace sim::detail::reviewing
