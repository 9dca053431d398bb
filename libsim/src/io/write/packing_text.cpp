#include <cmath>

#include "sim/io/packing.hpp"

#include "io/write/table.hpp"

namespace sim {
namespace {

using namespace detail;

/// One run, or the sum of several, in the units that the user wrote.
struct PackingTotals {
  std::size_t bins = 0;
  double cost = 0;
  double bound = 0;
  double best_known = 0;
  double seconds = 0;
  std::size_t incomplete = 0;  // runs that failed or left copies out

  void add(const PackingTotals& other) {
    bins += other.bins;
    cost += other.cost;
    bound += other.bound;
    best_known += other.best_known;
    seconds += other.seconds;
    incomplete += other.incomplete;
  }
};

bool is_complete(const PackingRun& run) { return !run.error && run.solution.unplaced.empty(); }

std::string percent_over(double cost, double base) {
  if (base <= 0) return cost > 0 ? "-" : "0.00%";
  return fmt::format("{:.2f}%", 100 * (cost / base - 1));
}

std::vector<std::string> packing_row(const std::string& instance, const std::string& packer,
                                     const PackingTotals& totals, bool priced) {
  const auto amount = [&](double cost) { return fmt::format("{:.{}f}", cost, priced ? 4 : 0); };
  return {
      instance,
      packer,
      std::to_string(totals.bins),
      amount(totals.cost),
      amount(totals.bound),
      percent_over(totals.cost, totals.bound),
      totals.incomplete > 0 ? "-" : percent_over(totals.cost, totals.best_known),
      totals.seconds < 1 ? fmt::format("{:.1f} ms", totals.seconds * 1000) : fmt::format("{:.2f} s", totals.seconds)};
}

}  // namespace

std::string to_text(const PackingReport& report) {
  const bool priced =
      std::ranges::any_of(report.instances, [](const PackingInstance& each) { return each.problem.cost_decimals > 0; });
  std::vector<std::optional<packing::Cost>> best = map_to_vector(report.instances, &PackingInstance::best_known);
  const bool all_known = !contains(best, std::nullopt);
  for (const PackingRun& run : report.runs) {
    if (is_complete(run) && !report.instances[run.instance].best_known)
      best[run.instance] = std::min(run.solution.cost, best[run.instance].value_or(run.solution.cost));
  }

  Table table({"INSTANCE", "PACKER", ">BINS", ">COST", ">BOUND", ">OVER BOUND", ">OVER BEST", ">TIME"});
  const std::size_t packers = report.runs.size() / std::max<std::size_t>(report.instances.size(), 1);
  std::vector<PackingTotals> sums(packers);
  std::string notes;
  for (std::size_t i = 0; i < report.runs.size(); ++i) {
    const PackingRun& run = report.runs[i];
    const PackingInstance& instance = report.instances[run.instance];
    const auto scaled = [&](packing::Cost cost) {
      return static_cast<double>(cost) / std::pow(10.0, instance.problem.cost_decimals);
    };
    const PackingTotals totals{run.solution.bins.size(),
                               scaled(run.solution.cost),
                               run.error ? 0 : scaled(run.solution.lower_bound),
                               scaled(best[run.instance].value_or(0)),
                               run.seconds,
                               is_complete(run) ? 0U : 1U};
    sums[i % packers].add(totals);
    table.add(run.error ? std::vector<std::string>{instance.name, run.packer, "-", "failed"}
                        : packing_row(instance.name, run.packer, totals, priced));
    if (is_complete(run)) continue;
    const std::string why = run.error.value_or(fmt::format("{} finds no place for {} of the {} copies", run.packer,
                                                           run.solution.unplaced.size(), instance.problem.copies()));
    notes += printable(fmt::format("{}: {}.", instance.name, why)) + "\n";
  }
  for (std::size_t p = 0; p < packers && report.instances.size() > 1; ++p) {
    const std::string title = sums[p].incomplete == 0
                                  ? fmt::format("all {}", report.instances.size())
                                  : fmt::format("all {}, {} incomplete", report.instances.size(), sums[p].incomplete);
    table.add(packing_row(title, report.runs[p].packer, sums[p], priced));
  }
  if (!all_known) notes += "Where no best known cost is given, the best is that of these runs.\n";
  return table.render("") + (notes.empty() ? "" : "\n" + notes);
}

}  // namespace sim
