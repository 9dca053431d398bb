#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/text.hpp"
#include "sim/detail/rules/refusal.hpp"
#include "sim/model/names.hpp"

namespace sim::detail::scheduler {

inline constexpr std::string_view gated_message = "Scheduling is blocked due to non-empty scheduling gates";

/// Why no node took a pod.
struct Rejection {
  std::size_t nodes = 0;
  std::optional<std::string> problem;  ///< A PreFilter failure, in which case no node was checked.
  FlatMap<Rule, std::size_t> by_rule;
  FlatMap<Symbol, std::size_t> by_resource;  ///< For `Rule::Resources`.
};

/// kube-scheduler's words, which users search for.
constexpr std::string_view phrase(Rule rule) {
  switch (rule) {
    case Rule::NotNamed: return "node(s) didn't satisfy plugin(s) [NodeAffinity]";
    case Rule::Cordoned: return "node(s) were unschedulable";
    case Rule::Taint: return "node(s) had untolerated taint(s)";
    case Rule::EnforcedAffinity: return "node(s) didn't match scheduler-enforced node affinity";
    case Rule::Plugin: return "node(s) didn't satisfy a filter plugin";
    case Rule::NodeAffinity: return "node(s) didn't match Pod's node affinity/selector";
    case Rule::HostPort: return "node(s) didn't have free ports for the requested pod ports";
    case Rule::ClaimInUse:
      return "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
             "another pod";
    case Rule::AttachLimit: return "node(s) exceed max volume count";
    case Rule::VolumeAffinity: return "node(s) didn't match PersistentVolume's node affinity";
    case Rule::NoVolumeToBind: return "node(s) didn't find available persistent volumes to bind";
    case Rule::VolumeZone: return "node(s) had no available volume zone";
    case Rule::SpreadKeyMissing: return "node(s) didn't match pod topology spread constraints (missing required label)";
    case Rule::Spread: return "node(s) didn't match pod topology spread constraints";
    case Rule::PodAffinity: return "node(s) didn't match pod affinity rules";
    case Rule::PodAntiAffinity: return "node(s) didn't match pod anti-affinity rules";
    case Rule::RepelledByPods: return "node(s) didn't satisfy existing pods anti-affinity rules";
    case Rule::Resources: break;  // worded for each resource
  }
  return {};
}

inline std::string to_message(const Rejection& rejection) {
  if (rejection.nodes == 0) return "no nodes available to schedule pods";
  std::vector<std::string> parts;
  if (rejection.problem) parts.push_back(*rejection.problem);
  for (const auto& [rule, count] : rejection.by_rule) {
    if (rule != Rule::Resources) parts.push_back(fmt::format("{} {}", count, phrase(rule)));
  }
  for (const auto& [name, count] : rejection.by_resource) {
    parts.push_back(name == resource::pods ? fmt::format("{} Too many pods", count)
                                           : fmt::format("{} Insufficient {}", count, name));
  }
  std::ranges::sort(parts);
  return fmt::format("0/{} nodes are available: {}.", rejection.nodes, fmt::join(parts, ", "));
}

}  // namespace sim::detail::scheduler
