#pragma once

#include <memory>
#include <vector>

#include "sim/rules/domains.hpp"

#include "control/optimizer/sites.hpp"

namespace sim::detail::optimizer {

/// Adds a node to a copy of the cluster, with the DaemonSet pods that it would run.
inline NodeId add_with_daemons(Cluster& cluster, const Setting& setting, const Look& look, Node node) {
  node.name = node.labels[label::hostname] = setting.symbols.intern(fmt::format("(node {})", cluster.nodes().count));
  const NodeId id = cluster.add_node(std::make_shared<const Node>(std::move(node)));
  for (const std::size_t daemon : look.daemons)
    cluster.bind(cluster.add_pod(setting.daemons[daemon], cluster.shapes().of_template(daemon)), id);
  return id;
}

/// The cluster with a stand-in node for each look that can be bought. kube-scheduler's own counts of spread and
/// affinity can then be asked about every site.
struct MockUp {
  struct Place {
    NodeId node;
    std::vector<std::size_t> sites;
  };

  MockUp(const Setting& setting, const Sites& sites) : cluster(setting.cluster), domains(cluster) {
    for (std::size_t site = 0; site < sites.first_for_sale; ++site) places.push_back({sites.all[site].node, {site}});
    for (const Look& look : sites.looks) {
      if (look.blueprint != nullptr && !look.sites.empty())
        places.push_back({add_with_daemons(cluster, setting, look, look.node), look.sites});
    }
  }
  MockUp(const MockUp&) = delete;
  MockUp& operator=(const MockUp&) = delete;
  ~MockUp() = default;

  template <class Test>
  void rule_out(BitSet& sites, Test refuses) const {
    for (const Place& place : places) {
      if (!refuses(place.node)) continue;
      for (const std::size_t site : place.sites) sites.erase(site);
    }
  }

  Cluster cluster;
  Domains domains;
  std::vector<Place> places;
};

}  // namespace sim::detail::optimizer
