#include "packing/presolve/flow.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/edmonds_karp_max_flow.hpp>
#include <boost/graph/successive_shortest_path_nonnegative_weights.hpp>

#include "sim/base/algorithm.hpp"

namespace sim::detail {

struct FlowNetwork::Graph {
  using Edge = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;
  struct Pipe {
    std::int64_t capacity = 0;
    double cost = 0;  // not an integer, which would overflow when Boost adds it to an infinite distance
    std::int64_t residual = 0;
    Edge reverse;
  };

  explicit Graph(const FlowNetwork& network) : pipes(network.vertices_), predecessors(network.vertices_) {
    for (const Arc& arc : network.arcs_) {
      const auto cost = static_cast<double>(arc.cost);
      const Edge forward = edges.emplace_back(add_edge(arc.from, arc.to, {arc.capacity, cost}, pipes).first);
      pipes[forward].reverse = add_edge(arc.to, arc.from, {0, -cost, 0, forward}, pipes).first;
    }
  }

  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Pipe> pipes;
  std::vector<Edge> edges;  // parallel to the network's arcs
  std::vector<Edge> predecessors;
};

std::vector<std::int64_t> FlowNetwork::cheapest_maximum_flow() const {
  using Pipe = Graph::Pipe;
  Graph graph(*this);
  auto& pipes = graph.pipes;
  std::vector<double> distances(vertices_);
  std::vector<double> potentials(vertices_);
  boost::successive_shortest_path_nonnegative_weights(pipes, source, sink, get(&Pipe::capacity, pipes),
                                                      get(&Pipe::residual, pipes), get(&Pipe::cost, pipes),
                                                      get(&Pipe::reverse, pipes), get(boost::vertex_index, pipes),
                                                      graph.predecessors.data(), distances.data(), potentials.data());
  return map_to_vector(graph.edges,
                       [&](const Graph::Edge& edge) { return pipes[edge].capacity - pipes[edge].residual; });
}

std::vector<bool> FlowNetwork::minimum_cut() const {
  using Pipe = Graph::Pipe;
  Graph graph(*this);
  auto& pipes = graph.pipes;
  std::vector<boost::default_color_type> colors(vertices_);
  boost::edmonds_karp_max_flow(pipes, source, sink, get(&Pipe::capacity, pipes), get(&Pipe::residual, pipes),
                               get(&Pipe::reverse, pipes), colors.data(), graph.predecessors.data());
  return map_to_vector(colors, [](boost::default_color_type color) { return color != boost::white_color; });
}

}  // namespace sim::detail
