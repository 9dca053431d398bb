#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sim::detail {

/// A network with capacities and costs on its arcs. It keeps Boost.Graph to one translation unit.
class FlowNetwork {
 public:
  static constexpr std::size_t source = 0;
  static constexpr std::size_t sink = 1;

  std::size_t add_vertex() { return vertices_++; }
  /// The cost may not be negative.
  std::size_t add_arc(std::size_t from, std::size_t to, std::int64_t capacity, std::int64_t cost = 0) {
    arcs_.push_back({from, to, capacity, cost});
    return arcs_.size() - 1;
  }

  /// The flow on each arc in a minimum-cost maximum flow.
  [[nodiscard]] std::vector<std::int64_t> cheapest_maximum_flow() const;

  /// For each vertex, whether it is on the source's side of the minimum cut that is nearest to the source.
  [[nodiscard]] std::vector<bool> minimum_cut() const;

 private:
  struct Arc {
    std::size_t from;
    std::size_t to;
    std::int64_t capacity;
    std::int64_t cost;
  };

  struct Graph;

  std::size_t vertices_ = 2;
  std::vector<Arc> arcs_;
};

}  // namespace sim::detail
