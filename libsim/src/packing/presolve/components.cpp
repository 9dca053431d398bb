#include <map>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>

#include "packing/presolve/reduce.hpp"

namespace sim::detail::solver {

std::vector<Model> split_into_components(Model model) {
  // The vertices are the types, then the sets, the supplies and the quotas. An item belongs to its set's component.
  const std::size_t first_set = model.types.size();
  const std::size_t first_supply = first_set + model.sets.size();
  const std::size_t first_quota = first_supply + model.supplies.size();
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> graph(first_quota + model.quotas.size());
  std::vector<bool> linked(model.sets.size());
  for (const Model::Item& item : model.items) {
    const Index set = item.rules.set;
    if (!linked[set]) model.sets[set].for_each([&](std::size_t type) { add_edge(first_set + set, type, graph); });
    linked[set] = true;
    for (const Index quota : item.rules.quotas) add_edge(first_set + set, first_quota + quota, graph);
  }
  for (Index type = 0; type < model.type_count(); ++type) {
    for (const packing::SupplyUse& use : model.types[type].uses) add_edge(type, first_supply + use.supply, graph);
  }
  std::vector<std::size_t> component(num_vertices(graph));
  boost::connected_components(graph, component.data());

  struct Members {
    std::vector<Index> items;
    std::vector<Index> types;
  };
  std::map<std::size_t, Members> members;
  for (Index i = 0; i < model.item_count(); ++i)
    members[component[first_set + model.items[i].rules.set]].items.push_back(i);
  for (Index type = 0; type < model.type_count(); ++type) members[component[type]].types.push_back(type);
  std::vector<Model> parts;
  for (const auto& [id, each] : members) {
    if (each.items.empty() || each.types.empty()) continue;
    Model& part = parts.emplace_back(with_types(model, each.types));
    for (const Index item : each.items) part.add(std::move(model.items[item]), model.size(item));
  }
  return parts;
}

}  // namespace sim::detail::solver
