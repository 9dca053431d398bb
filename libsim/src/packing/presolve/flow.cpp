#include "packing/presolve/flow.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/successive_shortest_path_nonnegative_weights.hpp>

#include "sim/base/algorithm.hpp"

namespace sim::detail {

std::vector<std::int64_t> FlowNetwork::cheapest_maximum_flow() const {
  using Edge = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;
  struct Pipe {
    std::int64_t capacity = 0;
    double cost = 0;  // as Boost adds to the distance of a vertex that is out of reach, which an integer cannot bear
    std::int64_t residual = 0;
    Edge reverse;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Pipe> graph(vertices_);
  const std::vector<Edge> edges = map_to_vector(arcs_, [&](const Arc& arc) {
    const auto cost = static_cast<double>(arc.cost);
    const Edge forward = add_edge(arc.from, arc.to, {arc.capacity, cost}, graph).first;
    graph[forward].reverse = add_edge(arc.to, arc.from, {0, -cost, 0, forward}, graph).first;
    return forward;
  });
  std::vector<Edge> predecessors(vertices_);
  std::vector<double> distances(vertices_);
  std::vector<double> potentials(vertices_);
  boost::successive_shortest_path_nonnegative_weights(graph, source, sink, get(&Pipe::capacity, graph),
                                                      get(&Pipe::residual, graph), get(&Pipe::cost, graph),
                                                      get(&Pipe::reverse, graph), get(boost::vertex_index, graph),
                                                      predecessors.data(), distances.data(), potentials.data());
  return map_to_vector(edges, [&](const Edge& edge) { return graph[edge].capacity - graph[edge].residual; });
}

}  // namespace sim::detail
