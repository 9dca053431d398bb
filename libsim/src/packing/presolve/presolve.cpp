#include "packing/presolve/presolve.hpp"

#include <map>
#include <thread>

#include "packing/presolve/zones.hpp"

namespace sim::detail::solver {
namespace {

/// For a model whose items have not been merged or split.
Fleet to_fleet(const Model& model, const std::vector<packing::Bin>& bins) {
  std::map<std::size_t, Index> types;
  std::map<std::size_t, Index> items;
  for (Index t = 0; t < model.type_count(); ++t) types[model.types[t].source] = t;
  for (Index i = 0; i < model.item_count(); ++i) items[model.items[i].sources.front().item] = i;
  Fleet fleet(model);
  for (const packing::Bin& bin : bins) {
    Load& load = fleet.open(model, types.at(bin.type));
    for (const std::size_t item : bin.items) fleet.put(model, load, items.at(item), 1);
  }
  return fleet;
}

}  // namespace

Job start_job(const packing::Problem& problem, packing::Budget budget) {
  if (!budget.effort && !budget.seconds) budget.effort = packing::Budget::default_effort + problem.copies() / 50;
  return {Meter(budget), budget.threads != 0 ? budget.threads : std::max(std::thread::hardware_concurrency(), 1U),
          budget.seed};
}

std::vector<packing::Bin> to_bins(const Model& model, const Fleet& fleet) {
  std::vector<Portion> handed_out(model.items.size());  // per item: the current source, and its copies used so far
  std::vector<packing::Bin> bins;
  for (const Load& load : fleet.loads) {
    packing::Bin& bin = bins.emplace_back(packing::Bin{.type = model.types[load.type].source});
    for (const auto& [item, count] : load.portions) {
      Portion& next = handed_out[item];
      for (Count copy = 0; copy < count; ++copy) {
        const Portion& source = model.items[item].sources[next.item];
        bin.items.push_back(source.item);
        if (++next.count == source.count) next = {next.item + 1, 0};
      }
    }
    std::ranges::sort(bin.items);
  }
  return bins;
}

packing::Solution solve(const packing::Problem& problem, Job job, const Algorithm& algorithm, ItemOrder order) {
  const Model whole = drop_dominated_types(compile(problem));
  Model settled = assign_zones(whole);
  if (order == ItemOrder::Free) settled = merge_like_items(std::move(settled));
  std::vector<Model> parts = split_into_components(std::move(settled));
  // The largest component goes last, so that it gets the budget that the others did not use.
  std::ranges::stable_sort(parts, {}, &Model::copies);
  Count waiting = sum_of(parts, &Model::copies);

  packing::Solution solution;
  Count unplaced = whole.copies();
  job.meter.set_aside(100 * static_cast<double>(unplaced));  // for converting the answer
  for (const Model& part : parts) {
    const Count copies = part.copies();
    Job share{job.meter.part(static_cast<double>(copies) / static_cast<double>(waiting)), job.threads, job.seed};
    const Fleet fleet = algorithm(part, share);
    append(solution.bins, to_bins(part, fleet));
    // With quotas the bound holds only for the chosen zones, and another choice may be cheaper.
    if (whole.quotas.empty() && fleet.unplaced == 0) solution.lower_bound += fleet.lower_bound;
    unplaced -= copies - fleet.unplaced;
    waiting -= copies;
  }
  if (unplaced > 0 && !whole.quotas.empty()) {
    Fleet fleet = to_fleet(whole, solution.bins);
    place_leftovers(whole, fleet);
    solution.bins = to_bins(whole, fleet);
  }
  return solution;
}

}  // namespace sim::detail::solver
