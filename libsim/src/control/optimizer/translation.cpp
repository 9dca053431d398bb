#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

std::string name_of(const Gang& gang, const Items& items, const Cluster& cluster) {
  return list_some(map_to_vector(gang.groups, [&](std::size_t group) {
    return cluster.shapes().owners().workload_name(*cluster[items.groups[group].pods.front()].pod);
  }));
}

}  // namespace

Translation::Translation(const PlanningContext& context, std::span<const PodId> pods)
    : features(context, pods), bin_options(context, features), items(make_items(context, features, bin_options, pods)) {
  const auto drop_unplaceable = [&] {
    std::erase_if(items.gangs, [&](const Gang& gang) {
      return gang.count == 0 || !bin_options.first_fit(gang.bin_options, gang.size);
    });
  };
  SimulatedCluster simulated(context, bin_options);
  apply_running_anti_affinity(simulated, items);
  if (context.plans()) {
    apply_existing_skew(simulated, items);
    apply_affinity(simulated, bin_options, items);
    drop_unplaceable();
    defer_zonal_anti_affinity(bin_options, items);
  } else if (context.history != nullptr) {
    require_spread_keys(bin_options, items);
    bound_affinity(context, bin_options, items);
  }
  drop_unplaceable();

  problem = {.types = bin_options.types,
             .supplies = bin_options.supplies,
             .dimensions = features.dimension_names(),
             .cost_decimals = 9};
  for (const Gang& gang : items.gangs)
    problem.items.push_back({context.plans() ? name_of(gang, items, context.cluster) : "", gang.size, gang.count,
                             type_set(gang.bin_options)});
  add_shared_domains(*this);
  add_separation(context, *this);
  if (context.plans()) {
    add_spread(simulated, *this);
  } else if (context.history != nullptr) {
    bound_spread(context, *this);
  }
}

std::size_t Translation::type_set(const BitSet& members) {
  const auto [entry, added] = type_sets_.try_emplace(members, problem.type_sets.size());
  if (!added) return entry->second;
  std::vector<std::size_t>& types = problem.type_sets.emplace_back().types;
  members.for_each([&](std::size_t option) { types.push_back(option); });
  return entry->second;
}

}  // namespace sim::detail::optimizer
