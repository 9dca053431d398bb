#pragma once

#include <vector>

#include "control/optimizer/sites.hpp"

namespace sim::detail::optimizer {

/// Pods of one shape whose volumes let them go to the same places, so that any of them may take another's seat.
struct Group {
  ShapeId shape;
  std::vector<PodId> pods;
};

/// An item in the making. Each copy is one pod, or a few that must share a node.
struct Party {
  std::vector<std::size_t> groups;  ///< One for each pod of a copy.
  packing::Count count = 0;
  Size size;
  BitSet sites;
};

struct Guests {
  const Shapes& shapes;
  std::vector<Group> groups;
  std::vector<Party> parties;

  [[nodiscard]] const Shape& shape_of(std::size_t group) const { return shapes[groups[group].shape]; }

  /// Calls `visit` once with each shape of a party.
  template <class Visit>
  void for_each_shape(const Party& party, Visit visit) const {
    for (std::size_t i = 0; i < party.groups.size(); ++i) {
      if (i == 0 || party.groups[i] != party.groups[i - 1]) visit(shape_of(party.groups[i]));
    }
  }
};

/// One party for each group, with the sites that its selectors, tolerations, ports and volumes allow.
Guests gather_guests(const Setting& setting, const Needs& needs, const Sites& sites, std::span<const PodId> pods);

}  // namespace sim::detail::optimizer
