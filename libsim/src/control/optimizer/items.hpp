#pragma once

#include "control/optimizer/bin_options.hpp"

namespace sim::detail::optimizer {

/// Interchangeable pods: they have one shape, and their volumes allow the same nodes.
struct Group {
  ShapeId shape;
  std::vector<PodId> pods;
};

/// An item of the packing problem. Each copy is one pod, or a few pods that must share a node.
struct Gang {
  std::vector<std::size_t> groups;  ///< The group of each pod in a copy.
  packing::Count count = 0;
  Size size;
  BitSet bin_options;
  /// An affinity and its topology key. All the gangs that list one go to the same domain, which the packer chooses.
  std::set<std::pair<QueryId, Symbol>> shared_domains;
};

struct Items {
  const Shapes& shapes;
  std::vector<Group> groups;
  std::vector<Gang> gangs;

  [[nodiscard]] const Shape& shape_of(std::size_t group) const { return shapes[groups[group].shape]; }

  /// Calls `visit` once with each shape in a gang.
  template <class Visit>
  void for_each_shape(const Gang& gang, Visit visit) const {
    for (std::size_t i = 0; i < gang.groups.size(); ++i) {
      if (i == 0 || gang.groups[i] != gang.groups[i - 1]) visit(shape_of(gang.groups[i]));
    }
  }
};

/// How many of a gang's copies fit the bins of one option, or of several, if nothing else is placed there.
packing::Count room_on(const Gang& gang, std::size_t option, const BinOptions& bin_options);
packing::Count room_in(const Gang& gang, const BitSet& options, const BinOptions& bin_options);

/// The topology keys of a shape's required pod affinity.
std::vector<Symbol> affinity_keys(const Shape& shape);

/// Makes one gang for each group, with the bin options that its selectors, tolerations, ports and volumes allow.
Items make_items(const PlanningContext& context, const NodeFeatures& features, const BinOptions& bin_options,
                 std::span<const PodId> pods);

}  // namespace sim::detail::optimizer
