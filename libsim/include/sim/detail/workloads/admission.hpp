#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "sim/base/warnings.hpp"
#include "sim/detail/rules/taints.hpp"
#include "sim/detail/workloads/limit_ranges.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail::workloads {

/// The API server's built-in admission plugins, quotas aside: they complete a new object, or turn it away.
class Admission {
 public:
  Admission(const Snapshot& snapshot, Warnings& warnings) : snapshot_(snapshot), warnings_(warnings) {}

  std::optional<Cause> admit(Pod& pod) {
    const auto [entry, added] = verdicts_.try_emplace({pod.spec, pod.ns});
    Verdict& verdict = entry->second;
    if (added) {
      PodSpec spec = *pod.spec;
      verdict.refusal = complete(spec, pod.ns);
      verdict.spec = std::make_shared<const PodSpec>(std::move(spec));
    }
    pod.spec = verdict.spec;
    return denial(verdict.refusal);
  }

  std::optional<Cause> admit(Claim& claim) const {
    const StorageClass* by_default = nullptr;
    for (const StorageClass& each : snapshot_.storage_classes) {
      const bool wins = by_default == nullptr || std::pair(by_default->created, each.name.text()) <
                                                     std::pair(each.created, by_default->name.text());
      if (each.is_default && wins) by_default = &each;
    }
    if (!claim.storage_class && by_default != nullptr) claim.storage_class = by_default->name;
    const Resources size = Resources::from({{resource::storage, claim.bytes}});
    for (const LimitRange& range : snapshot_.limit_ranges) {
      if (const auto breach = range.ns == claim.ns ? find_breach(range.claim, size, size) : std::nullopt) {
        return denial(fmt::format("LimitRange {}/{} wants each claim to have {}", range.ns, range.name, *breach));
      }
    }
    return std::nullopt;
  }

 private:
  struct Verdict {
    std::shared_ptr<const PodSpec> spec;
    std::optional<std::string> refusal;
  };

  static std::optional<Cause> denial(const std::optional<std::string>& why) {
    return why ? std::optional(Cause{PendingReason::AdmissionDenied, "it is never created: " + *why}) : std::nullopt;
  }

  std::optional<std::string> complete(PodSpec& spec, Symbol ns) {
    if (auto unknown = set_priority(spec)) return unknown;
    for (const Symbol key : {value::not_ready_taint, value::unreachable_taint}) {
      if (!tolerates(spec.tolerations, {key, {}, TaintEffect::NoExecute}))
        spec.tolerations.push_back({key, {}, true, TaintEffect::NoExecute, 300});
    }
    for (const LimitRange& range : snapshot_.limit_ranges) {
      if (range.ns == ns) apply_defaults(range, spec);
    }
    if (auto conflict = apply_runtime_class(spec)) return conflict;
    for (const Container& container : spec.containers) {
      for (const auto& [name, limit] : container.limits) {
        if (container.requests.get(name) <= limit) continue;
        return fmt::format("a container's {} request, {}, is above its limit, {}", name,
                           format_amount(name, container.requests.get(name)), format_amount(name, limit));
      }
    }
    for (const LimitRange& range : snapshot_.limit_ranges) {
      if (auto breach = range.ns == ns ? find_breach(range, spec) : std::nullopt) return breach;
    }
    return std::nullopt;
  }

  std::optional<std::string> set_priority(PodSpec& spec) {
    const PriorityClass* chosen = find_named(snapshot_.priority_classes, spec.priority_class);
    if (spec.priority_class.empty()) {
      for (const PriorityClass& each : snapshot_.priority_classes) {
        if (each.is_default && (chosen == nullptr || each.value < chosen->value)) chosen = &each;
      }
    }
    if (chosen != nullptr) {
      spec.priority_class = chosen->name;
      spec.priority = chosen->value;
      spec.may_preempt = chosen->may_preempt;
    } else if (spec.priority_class.text() == "system-cluster-critical") {
      spec.priority = 2'000'000'000;
    } else if (spec.priority_class.text() == "system-node-critical") {
      spec.priority = node_critical_priority;
    } else if (!spec.priority_class.empty()) {
      if (knows_every_priority_class()) return fmt::format("there is no PriorityClass {}", spec.priority_class);
      copy_from_running_pod(spec);
    }
    return std::nullopt;
  }

  /// Only a cluster's own list has the built-in classes.
  [[nodiscard]] bool knows_every_priority_class() const {
    return std::ranges::count_if(snapshot_.priority_classes, [](const PriorityClass& each) {
             return each.name.text().starts_with("system-");
           }) >= 2;
  }

  void copy_from_running_pod(PodSpec& spec) {
    const Pod* peer = find_if(snapshot_.pods, [&](const Pod& pod) {
      return pod.admitted && pod.spec->priority_class == spec.priority_class;
    });
    if (peer != nullptr) {
      spec.priority = peer->spec->priority;
      spec.may_preempt = peer->spec->may_preempt;
    } else {
      warnings_.add(fmt::format("PriorityClass {} is not in the inputs, so new pods that name it keep priority {}",
                                spec.priority_class, spec.priority));
    }
  }

  std::optional<std::string> apply_runtime_class(PodSpec& spec) {
    if (spec.runtime_class.empty()) return std::nullopt;
    const RuntimeClass* runtime = find_named(snapshot_.runtime_classes, spec.runtime_class);
    if (runtime == nullptr) {
      warnings_.add(fmt::format("RuntimeClass {} is not in the inputs, so new pods lack its overhead and node selector",
                                spec.runtime_class));
      return std::nullopt;
    }
    spec.overhead = runtime->overhead;
    append(spec.tolerations, runtime->tolerations);
    for (const auto& [key, value] : runtime->node_selector) {
      if (spec.node_selector.try_emplace(key, value) == value) continue;
      return fmt::format("its nodeSelector and RuntimeClass {} disagree on {}", runtime->name, key);
    }
    return std::nullopt;
  }

  const Snapshot& snapshot_;
  Warnings& warnings_;
  std::map<std::pair<std::shared_ptr<const PodSpec>, Symbol>, Verdict> verdicts_;
};

}  // namespace sim::detail::workloads
