#include "control/optimizer/translation.hpp"

#include "control/optimizer/affinity.hpp"

namespace sim::detail::optimizer {
namespace {

std::string name_of(const Gang& gang, const Items& items, const Cluster& cluster) {
  std::vector<std::string> names;
  for (const std::size_t group : gang.groups) {
    const Pod& pod = *cluster[items.groups[group].pods.front()].pod;
    names.push_back(cluster.shapes().owners().workload_name(pod));
  }
  return list_some(names);
}

}  // namespace

Translation::Translation(const PlanningContext& context, std::span<const PodId> pods)
    : needs(context, pods), bin_options(context, needs), items(make_items(context, needs, bin_options, pods)) {
  const auto drop_hopeless = [&] {
    std::erase_if(items.gangs, [&](const Gang& gang) {
      return gang.count == 0 || !bin_options.first_fit(gang.bin_options, gang.size);
    });
  };
  MockUp mock_up(context, bin_options);
  heed_running_foes(mock_up, items);
  if (context.plans()) {
    heed_standing_skew(mock_up, items);
    heed_affinity(mock_up, bin_options, items);
    drop_hopeless();
    defer_zonal_foes(items);
  }
  drop_hopeless();

  problem = {.types = bin_options.types,
             .supplies = bin_options.supplies,
             .dimensions = needs.dimension_names(),
             .cost_decimals = 9};
  for (const Gang& gang : items.gangs)
    problem.items.push_back({context.plans() ? name_of(gang, items, context.cluster) : "", gang.size, gang.count,
                             type_set(gang.bin_options)});
  add_separation(context, *this);
  if (context.plans()) add_spread(mock_up, *this);
}

std::size_t Translation::type_set(const BitSet& members) {
  const auto [entry, added] = type_sets_.try_emplace(members, problem.type_sets.size());
  if (added)
    members.for_each(
        [&types = problem.type_sets.emplace_back().types](std::size_t bin_option) { types.push_back(bin_option); });
  return entry->second;
}

}  // namespace sim::detail::optimizer
