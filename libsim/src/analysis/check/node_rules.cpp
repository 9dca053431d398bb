#include "sim/model/requests.hpp"

#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

bool is_tolerated(const Taint& taint, const PodSpec& spec) {
  return std::ranges::any_of(spec.tolerations, [&](const Toleration& toleration) {
    if (!toleration.key.empty() && toleration.key != taint.key) return false;
    if (toleration.effect != TaintEffect::Any && toleration.effect != taint.effect) return false;
    return toleration.any_value || toleration.value == taint.value;
  });
}

std::vector<HostPort> open_ports(const PodSpec& spec) {
  std::vector<HostPort> ports;
  for (const Container& container : spec.containers) {
    if (container.role != ContainerRole::Init) append(ports, container.host_ports);
  }
  return ports;
}

void check_ports(ClusterModel& model, const PodInfo& info) {
  for (const HostPort& port : open_ports(*info.pod->spec)) {
    for (const PodInfo* other : info.host->pods) {
      for (const HostPort& taken : open_ports(*other->pod->spec)) {
        const bool apart = !port.address.empty() && !taken.address.empty() && port.address != taken.address;
        if (other == &info || apart || port.port != taken.port || port.protocol != taken.protocol) continue;
        model.reject("HostPort", info, fmt::format("{} has port {} there too", other->pod->full_name(), port.port));
      }
    }
  }
}

/// A node may be overcommitted already. The plan answers only for the resources that it adds to.
void check_resources(ClusterModel& model, const NodeInfo& host) {
  Resources total;
  Resources added;
  for (const PodInfo* info : host.pods) {
    total += requests_of(*info->pod->spec);
    if (info->planned) added += requests_of(*info->pod->spec);
  }
  added.for_each([&](Symbol name, std::int64_t amount) {
    if (amount == 0 || total.get(name) <= host.node.allocatable.get(name)) return;
    const std::string message =
        fmt::format("its pods request {} of {}, and it has {}", format_amount(name, total.get(name)), name,
                    format_amount(name, host.node.allocatable.get(name)));
    if (total.get(name) > host.best_case.get(name)) {
      model.reject("Resources", "", host.node.name.str(), message);
    } else {
      model.report.warnings.push_back(fmt::format(
          "{} holds its pods by Karpenter's estimate, but not if it is like the running nodes of its type: {}",
          host.node.name, message));
    }
  });
}

}  // namespace

bool node_suits(const PodSpec& spec, const Node& node) {
  bool some_term = spec.required_nodes.empty();
  for (const NodeTerm& term : spec.required_nodes) {
    const bool says_something = term.name || !term.labels.empty();
    some_term |=
        says_something && term.labels.matches(node.labels) && term.name.value_or(Requirement{}).allows(node.name);
  }
  return some_term && std::ranges::includes(node.labels, spec.node_selector);
}

const Taint* untolerated(const PodSpec& spec, const Node& node) {
  return find_if(node.taints, [&](const Taint& taint) {
    return taint.effect != TaintEffect::PreferNoSchedule && !is_tolerated(taint, spec);
  });
}

void check_nodes(ClusterModel& model) {
  for (const NodeInfo* host : model.changes.nodes_of_arrivals()) check_resources(model, *host);
  for (const PodInfo* arrival : model.changes.arrivals) {
    const PodInfo& info = *arrival;
    const PodSpec& spec = *info.pod->spec;
    const Node& node = info.host->node;
    if (!node_suits(spec, node))
      model.reject("NodeAffinity", info, "the node does not match its nodeSelector or node affinity");
    if (const Taint* taint = untolerated(spec, node))
      model.reject("Taint", info, fmt::format("it does not tolerate the taint {}", taint->key));
    if (node.cordoned && !is_tolerated({.key = value::unschedulable_taint}, spec))
      model.reject("Cordon", info, "the node is cordoned");
    check_ports(model, info);
  }
}

}  // namespace sim::detail::checker
