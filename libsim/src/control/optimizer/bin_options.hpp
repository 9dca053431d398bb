#pragma once

#include "sim/detail/karpenter/node_claim_template.hpp"

#include "control/optimizer/planning_context.hpp"

namespace sim::detail::optimizer {

using Size = std::vector<packing::Amount>;

/// The properties of a node that matter to some pods. Nodes that agree on these are equivalent.
struct NodeFeatures {
  NodeFeatures(const PlanningContext& context, std::span<const PodId> pods);

  /// The dimensions are the resources, and then the volumes of each driver.
  [[nodiscard]] Size size_of(const Resources& amounts) const;
  [[nodiscard]] Size size_of(const Cluster& cluster, PodId pod) const;
  /// The capacity of a node that has `amounts` free, and no volume attached.
  [[nodiscard]] Size capacity_of(const Node& node, const Resources& amounts) const;
  [[nodiscard]] std::vector<std::string> dimension_names() const;

  std::vector<Symbol> resources;
  std::vector<Symbol> drivers;
  std::map<Symbol, std::set<Requirement>> labels;  ///< Each key that a rule reads, with the requirements on it.
  std::set<ClaimId> uncounted_claims;              ///< Those that add nothing to a pod's size.
  bool names = false;                              ///< Whether any pod selects nodes by name.
  double mean_cpu = 0;
  double mean_memory = 0;
};

/// Nodes that the pods' rules cannot tell apart, except by their free room and the pods on them.
struct NodeEquivalenceClass {
  Node node;  ///< A representative, with only the labels that the rules read.
  std::vector<std::size_t> bin_options;

  // For nodes that are yet to be launched.
  karpenter::NodeClaimTemplate* node_template = nullptr;
  Selector requirements;             ///< The pool's requirements, with a value for each label that it leaves open.
  std::vector<std::size_t> daemons;  ///< Indexes into `PlanningContext::daemons`.
  std::vector<HostPort> daemon_ports;
  Size daemon_size;
};

/// An existing node, or an offering that can be launched.
struct BinOption {
  std::size_t equivalence_class = 0;
  NodeId node;
  Offer offer;
};

/// Every bin option for some pods. `all` and `types` are parallel, and list existing nodes first.
struct BinOptions {
  BinOptions(const PlanningContext& context, const NodeFeatures& features);
  BinOptions(const BinOptions&) = delete;
  BinOptions& operator=(const BinOptions&) = delete;

  /// The first option in `among` with room for `size`. Existing nodes come first, then each pool's offerings by price.
  [[nodiscard]] std::optional<std::size_t> first_fit(const BitSet& among, const Size& size) const;
  /// The options with each value of a label, sorted by value. Options without the label are under the empty symbol.
  const std::map<Symbol, BitSet, ByText>& by_label(Symbol key);
  [[nodiscard]] BitSet without_label(Symbol key);
  /// Whether each value of a topology key that a node could have is one entry of `by_label`.
  [[nodiscard]] bool lists_domains_of(Symbol key) const { return key != label::hostname && !open_keys.contains(key); }
  [[nodiscard]] const NodeEquivalenceClass& class_of(std::size_t option) const {
    return equivalence_classes[all[option].equivalence_class];
  }

  std::vector<NodeEquivalenceClass> equivalence_classes;
  std::vector<BinOption> all;
  std::size_t first_offering = 0;
  std::vector<packing::BinType> types;
  std::vector<packing::Supply> supplies;
  std::set<Symbol> open_keys;  ///< The labels that can have values which `by_label` does not list.

  karpenter::RequirementSets sets;
  std::deque<karpenter::NodeClaimTemplate> node_templates;

 private:
  std::map<Symbol, std::map<Symbol, BitSet, ByText>> by_label_;
};

/// Keeps only the labels that the pods' rules read.
Labels relevant_labels(const Labels& labels, const NodeFeatures& features);

/// Adds what a pool in service can launch, and the supplies that its nodes draw on.
void add_offerings(const PlanningContext& context, const NodeFeatures& features, const NodePool& pool,
                   BinOptions& bin_options);

void add_group_offerings(const PlanningContext& context, const NodeFeatures& features, BinOptions& bin_options);

inline bool fits_in(const Size& size, const Size& room) { return std::ranges::equal(size, room, std::less_equal{}); }

}  // namespace sim::detail::optimizer
