#pragma once

#include <memory>
#include <vector>

#include "sim/detail/rules/domains.hpp"

#include "control/optimizer/bin_options.hpp"

namespace sim::detail::optimizer {

/// Adds a node to a copy of the cluster, with the DaemonSet pods that it would run.
inline NodeId add_with_daemons(Cluster& cluster, const PlanningContext& context,
                               const NodeEquivalenceClass& equivalence_class, Node node) {
  node.name = node.labels[label::hostname] = context.symbols.intern(fmt::format("(node {})", cluster.nodes().count));
  const NodeId id = cluster.add_node(std::make_shared<const Node>(std::move(node)));
  for (const std::size_t daemon : equivalence_class.daemons)
    cluster.bind(cluster.add_pod(context.daemons[daemon], cluster.shapes().of_template(daemon)), id);
  return id;
}

/// The cluster with a stand-in node for each look that can be bought. kube-scheduler's own counts of spread and
/// affinity can then be asked about every site.
struct MockUp {
  struct Place {
    NodeId node;
    std::vector<std::size_t> bin_options;
  };

  MockUp(const PlanningContext& context, const BinOptions& bin_options) : cluster(context.cluster), domains(cluster) {
    for (std::size_t bin_option = 0; bin_option < bin_options.first_for_sale; ++bin_option)
      places.push_back({bin_options.all[bin_option].node, {bin_option}});
    for (const NodeEquivalenceClass& equivalence_class : bin_options.equivalence_classes) {
      if (equivalence_class.node_template != nullptr && !equivalence_class.bin_options.empty())
        places.push_back({add_with_daemons(cluster, context, equivalence_class, equivalence_class.node),
                          equivalence_class.bin_options});
    }
  }
  MockUp(const MockUp&) = delete;
  MockUp& operator=(const MockUp&) = delete;
  ~MockUp() = default;

  template <class Test>
  void rule_out(BitSet& bin_options, Test refuses) const {
    for (const Place& place : places) {
      if (!refuses(place.node)) continue;
      for (const std::size_t bin_option : place.bin_options) bin_options.erase(bin_option);
    }
  }

  Cluster cluster;
  Domains domains;
  std::vector<Place> places;
};

}  // namespace sim::detail::optimizer
