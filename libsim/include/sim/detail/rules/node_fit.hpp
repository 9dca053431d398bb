#pragma once

#include <algorithm>
#include <set>
#include <span>

#include "sim/detail/cluster/cluster.hpp"
#include "sim/detail/rules/refusal.hpp"
#include "sim/detail/rules/taints.hpp"

// The rules that look at one pod and one node, and at nothing else.

namespace sim::detail {

inline bool matches(const NodeTerm& term, const Node& node) {
  if (term.labels.empty() && !term.name) return false;
  return term.labels.matches(node.labels) && (!term.name || term.name->allows(node.name));
}

/// `nodeSelector` and required node affinity.
inline bool selects(const PodSpec& spec, const Node& node) {
  for (const auto& [key, wanted] : spec.node_selector) {
    const Symbol* value = node.labels.find(key);
    if (value == nullptr || *value != wanted) return false;
  }
  return spec.required_nodes.empty() ||
         std::ranges::any_of(spec.required_nodes, [&](const NodeTerm& term) { return matches(term, node); });
}

/// The labels that `selects` looks at.
inline std::set<Symbol, ByText> node_keys_of(const PodSpec& spec) {
  std::set<Symbol, ByText> keys;
  for (const auto& entry : spec.node_selector) keys.insert(entry.first);
  for (const NodeTerm& term : spec.required_nodes) {
    for (const auto& entry : term.labels) keys.insert(entry.first);
  }
  return keys;
}

inline bool ports_clash(std::span<const HostPort> wanted, std::span<const HostPort> taken) {
  return std::ranges::any_of(wanted, [&](const HostPort& a) {
    return std::ranges::any_of(taken, [&](const HostPort& b) {
      return a.port == b.port && a.protocol == b.protocol &&
             (a.address == b.address || a.address.empty() || b.address.empty());
    });
  });
}

/// Calls `visit` with each resource of which the node has too little left. A resource that the pod does not ask for is
/// never short, even on an overcommitted node.
template <class Visit>
void for_each_shortfall(const Resources& wanted, const Resources& allocatable, const Resources& used, Visit visit) {
  const auto check = [&](Symbol name, std::int64_t amount, std::int64_t left) {
    if (amount > 0 && amount > left) visit(name);
  };
  check(resource::cpu, wanted.cpu, allocatable.cpu - used.cpu);
  check(resource::memory, wanted.memory, allocatable.memory - used.memory);
  check(resource::ephemeral_storage, wanted.ephemeral_storage, allocatable.ephemeral_storage - used.ephemeral_storage);
  check(resource::pods, wanted.pods, allocatable.pods - used.pods);
  for (const auto& [name, amount] : wanted.extended) check(name, amount, allocatable.get(name) - used.get(name));
}

/// The part of `check_node` that does not depend on the node's pods or size.
inline Refusal check_node_traits(const PodSpec& spec, const Node& node) {
  if (node.cordoned && !tolerates(spec.tolerations, {.key = value::unschedulable_taint})) return Rule::Cordoned;
  if (blocking_taint(spec.tolerations, node.taints) != nullptr) return Rule::Taint;
  return selects(spec, node) ? Refusal() : Refusal(Rule::NodeAffinity);
}

inline Refusal check_node(const Shape& shape, const Node& node, const NodeUsage& usage) {
  if (const Refusal refusal = check_node_traits(*shape.spec, node)) return refusal;
  if (ports_clash(shape.ports, usage.ports)) return Rule::HostPort;
  Refusal refusal;
  for_each_shortfall(shape.requests, node.allocatable, usage.requested, [&](Symbol) { refusal = Rule::Resources; });
  return refusal;
}

}  // namespace sim::detail
