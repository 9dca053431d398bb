#pragma once

#include <deque>
#include <map>
#include <vector>

#include "sim/detail/karpenter/node_claim_template.hpp"

#include "control/optimizer/needs.hpp"

namespace sim::detail::optimizer {

/// All that the pods' rules can see of some nodes, their room and their pods aside.
struct NodeEquivalenceClass {
  Node node;  ///< With only the labels that are read.
  std::vector<std::size_t> bin_options;

  // For nodes that are yet to be launched.
  karpenter::NodeClaimTemplate* node_template = nullptr;
  Selector requirements;             ///< The pool's, with a value for each label that it leaves open.
  std::vector<std::size_t> daemons;  ///< Places in `PlanningContext::daemons`.
  std::vector<HostPort> daemon_ports;
  Size daemon_size;
};

/// A place for pods: a node that exists, or one way to buy one.
struct BinOption {
  std::size_t equivalence_class = 0;
  NodeId node;
  Offer offer;
};

/// Every place for some pods, each beside the bin type that stands for it.
struct BinOptions {
  BinOptions(const PlanningContext& context, const Needs& needs);
  BinOptions(const BinOptions&) = delete;
  BinOptions& operator=(const BinOptions&) = delete;
  ~BinOptions() = default;

  /// The first of some sites with room for a size, if any has. Those that exist come first, then each pool's by price.
  [[nodiscard]] std::optional<std::size_t> first_fit(const BitSet& among, const Size& size) const;
  /// The sites with each value of a label, in the order of the values. Those without it are under the empty symbol.
  const std::map<Symbol, BitSet, ByText>& by_label(Symbol key);

  std::vector<NodeEquivalenceClass> equivalence_classes;
  std::vector<BinOption> all;
  std::size_t first_for_sale = 0;
  std::vector<packing::BinType> types;
  std::vector<packing::Supply> supplies;

  karpenter::RequirementSets sets;
  std::deque<karpenter::NodeClaimTemplate> node_templates;

 private:
  std::map<Symbol, std::map<Symbol, BitSet, ByText>> by_label_;
};

/// Keeps the labels that are read.
Labels project(const Labels& labels, const Needs& needs);

/// Adds what a pool in service can launch, and the supplies that its nodes draw on.
void add_offerings(const PlanningContext& context, const Needs& needs, const NodePool& pool, BinOptions& bin_options);

void add_group_offerings(const PlanningContext& context, const Needs& needs, BinOptions& bin_options);

inline bool fits_in(const Size& size, const Size& room) { return std::ranges::equal(size, room, std::less_equal{}); }

}  // namespace sim::detail::optimizer
