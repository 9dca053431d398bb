#include <array>
#include <deque>

#include "sim/base/parallel.hpp"

#include "packing/search/fit.hpp"
#include "packing/search/searches.hpp"

namespace sim::detail::solver {
namespace {

/// With an effort limit the number of lanes is fixed, so that the answer does not depend on the thread count.
constexpr std::size_t counted_lanes = 4;

/// Runs `lane(number, fleet, meter)` on copies of the best fleet, each for a share of the budget, and keeps the best.
template <class Lane>
void race(Fleet& best, Job& job, double share, const Lane& lane) {
  if (best.is_optimal() || job.meter.spent()) return;
  const std::size_t lanes = job.meter.counted() ? counted_lanes : std::max(job.threads, 2U);
  std::vector<Fleet> fleets(lanes, best);
  std::deque<std::atomic<bool>> cancelled(lanes);
  Meter stage = job.meter.part(share);
  parallel_runs(lanes, 1, job.threads, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      Meter meter = stage.fork(1 / static_cast<double>(end - i), &cancelled[i]);
      if (!meter.spent()) lane(i, fleets[i], meter);
      // Ties go to the earliest lane, so in a reproducible run an optimum may cancel only the later lanes.
      for (std::size_t other = stage.counted() ? i : 0; other < lanes && fleets[i].is_optimal(); ++other)
        cancelled[other] = true;
    }
  });
  if (stage.counted()) stage.charge(stage.left());
  for (Fleet& fleet : fleets) {
    if (!best.is_optimal()) best.keep_better(std::move(fleet));
  }
}

/// In one dimension pricing is fast and exact, so branch and price goes first, and leaves a dive only the problems
/// whose linear program it cannot solve in time. In more dimensions the dive goes first, and shows whether branching
/// can pay.
void generate_columns(const Model& model, const ItemValues& values, Fleet& fleet, std::uint64_t seed, Meter& meter) {
  if (model.dimensions == 1) {
    Meter share = meter.part(0.8);
    fleet = branch_and_price(model, std::move(fleet), {}, seed, share);
    if (!fleet.is_optimal()) fleet = dive(model, values, std::move(fleet), meter);
    return;
  }
  std::vector<Load> patterns;
  fleet = dive(model, values, std::move(fleet), meter, &patterns);
  Meter share = meter.part(0.8);
  if (!patterns.empty()) fleet = branch_and_price(model, std::move(fleet), patterns, seed, share);
}

}  // namespace

Fleet run_portfolio(const Model& model, Job& job) {
  const ItemValues values(model, job.meter);
  Fleet best = priced_greedy(model, values, 1, job.meter);
  if (!best.is_optimal() && !job.meter.spent()) best.keep_better(fill_bins(model, {}, job.meter));
  if (best.unplaced > 0) {  // the supplies ran out; packing small items first places the most
    std::vector<Index> order = decreasing(model, Norm::Largest);
    std::reverse(order.begin(), order.end());
    Fleet fleet(model);
    fit_items(model, fleet, order, Fit::First, job.meter);
    fleet.shrink(model);
    best.keep_better(std::move(fleet));
  }
  if (model.types.size() > 1) {
    race(best, job, 0.5, [&](std::size_t lane, Fleet& fleet, Meter& meter) {
      constexpr std::array evenness{0.5F, 0.3F, 0.7F, 0.1F, 0.6F, 0.4F, 0.8F, 0.2F};
      fleet.keep_better(priced_greedy(model, values, 40, meter, evenness.at(lane % evenness.size())));
    });
  }
  race(best, job, 0.8, [&](std::size_t lane, Fleet& fleet, Meter& meter) {
    if (lane == 0) generate_columns(model, values, fleet, job.seed, meter);
    search_locally(model, values, fleet, job.seed * 1024 + lane, meter);
  });
  race(best, job, 1, [&](std::size_t lane, Fleet& fleet, Meter& meter) {
    search_locally(model, values, fleet, job.seed * 1024 + 512 + lane, meter);
  });
  return best;
}

}  // namespace sim::detail::solver
