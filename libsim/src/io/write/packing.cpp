#include "sim/io/packing.hpp"

#include <cmath>

#include "io/instances/formats.hpp"
#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;
using packing::Problem;

Json cost_json(const Problem& problem, packing::Cost cost) {
  return problem.cost_decimals == 0 ? Json(cost)
                                    : Json(static_cast<double>(cost) / std::pow(10.0, problem.cost_decimals));
}

/// Each entry of a list goes on a line of its own, which suits both a reader and a diff.
std::string dump_by_entry(const Json& object) {
  std::string text = "{";
  for (const auto& [key, value] : object.items()) {
    text += (text.size() > 1 ? ",\n  " : "\n  ") + dump(key) + ": ";
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      text += dump(value);
      continue;
    }
    for (const Json& entry : value) text += (&entry == &value.front() ? "[\n    " : ",\n    ") + dump(entry);
    text += "\n  ]";
  }
  return text + "\n}\n";
}

Json named(const std::string& name) { return name.empty() ? Json::object() : Json{{"name", name}}; }

Json type_json(const Problem& problem, const packing::BinType& type) {
  Json json = named(type.name);
  json["capacity"] = type.capacity;
  json["cost"] = cost_json(problem, type.cost);
  if (type.available) json["available"] = *type.available;
  for (const auto& [supply, amount] : type.uses) json["uses"].push_back({{"supply", supply}, {"amount", amount}});
  for (const auto& [limit, count] : type.holds) json["holds"].push_back({{"limit", limit}, {"count", count}});
  return json;
}

Json item_json(const packing::Item& item) {
  Json json = named(item.name);
  json["size"] = item.size;
  json["count"] = item.count;
  if (item.type_set) json["typeSet"] = *item.type_set;
  return json;
}

Json quota_json(const packing::ZoneQuota& quota) {
  Json json{{"items", quota.items},
            {"zones", map_to_vector(quota.zones, [](const packing::ZoneQuota::Zone& zone) {
               return Json{{"typeSet", zone.type_set}, {"least", zone.least}, {"most", zone.most}};
             })}};
  if (quota.one_zone) json["oneZone"] = true;
  return json;
}

Json problem_json(const Problem& problem) {
  Json json{{"apiVersion", "provsim/v1"}, {"kind", "PackingProblem"}, {"dimensions", problem.dimensions}};
  json["items"] = map_to_vector(problem.items, item_json);
  json["binTypes"] =
      map_to_vector(problem.types, [&](const packing::BinType& type) { return type_json(problem, type); });
  json["typeSets"] = map_to_vector(problem.type_sets, [](const packing::TypeSet& set) {
    return Json{{"name", set.name}, {"types", set.types}};
  });
  json["supplies"] = map_to_vector(problem.supplies, [](const packing::Supply& supply) {
    return Json{{"name", supply.name}, {"amount", supply.amount}};
  });
  json["binLimits"] = map_to_vector(problem.bin_limits, [](const packing::BinLimit& limit) {
    return Json{{"items", limit.items}, {"most", limit.most}};
  });
  json["conflicts"] = map_to_vector(problem.conflicts, [](const packing::Conflict& conflict) {
    return Json{{"items", conflict.items}, {"others", conflict.others}};
  });
  json["zoneQuotas"] = map_to_vector(problem.zone_quotas, quota_json);
  return json;
}

bool is_complete(const PackingRun& run) { return !run.error && run.solution.unplaced.empty(); }

bool is_proven_optimal(const PackingRun& run) {
  return is_complete(run) && run.solution.cost <= run.solution.lower_bound;
}

Json run_json(const PackingInstance& instance, const PackingRun& run, bool timed) {
  const Problem& problem = instance.problem;
  std::vector<packing::Count> next_copy{0};
  for (const packing::Item& item : problem.items) next_copy.push_back(next_copy.back() + item.count);
  const auto copies = [&](const std::vector<std::size_t>& items) {
    return map_to_vector(items, [&](std::size_t item) { return next_copy[item]++; });
  };
  Json json{{"instance", instance.name},
            {"packer", run.packer},
            {"cost", run.error ? Json() : cost_json(problem, run.solution.cost)},
            {"lowerBound", cost_json(problem, run.solution.lower_bound)},
            {"optimal", is_proven_optimal(run)},
            {"bestKnown", instance.best_known ? cost_json(problem, *instance.best_known) : Json()},
            {"error", run.error ? Json(*run.error) : Json()}};
  if (timed) json["seconds"] = run.seconds;
  json["bins"] = map_to_vector(run.solution.bins, [&](const packing::Bin& bin) {
    Json entry{{"type", bin.type}};
    if (!problem.types[bin.type].name.empty()) entry["typeName"] = problem.types[bin.type].name;
    entry["items"] = copies(bin.items);
    return entry;
  });
  json["unplaced"] = copies(run.solution.unplaced);
  return json;
}

/// One run, or the sum of several, in the units that the user wrote.
struct PackingTotals {
  std::size_t bins = 0;
  double cost = 0;
  double bound = 0;
  double best_known = 0;
  double seconds = 0;
  std::size_t incomplete = 0;  // runs that failed or left copies out
  std::size_t unproven = 0;    // runs that are not proven optimal

  void add(const PackingTotals& other) {
    bins += other.bins;
    cost += other.cost;
    bound += other.bound;
    best_known += other.best_known;
    seconds += other.seconds;
    incomplete += other.incomplete;
    unproven += other.unproven;
  }
};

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
      amount(std::floor(totals.bound * 1e4 + 1e-6) / 1e4),
      totals.unproven == 0 ? "optimal"
      : totals.bound > 0   ? gap_text(totals.cost, totals.bound, 2)
                           : "-",
      totals.incomplete > 0 ? "-" : percent_over(totals.cost, totals.best_known),
      totals.seconds < 1 ? fmt::format("{:.1f} ms", totals.seconds * 1000) : fmt::format("{:.2f} s", totals.seconds)};
}

/// `sums` has the totals of each packer. One that fails or leaves copies out is cheap for the wrong reason.
std::string packing_headline(const PackingReport& report, const std::vector<PackingTotals>& sums, bool priced) {
  std::vector<Contender> complete;
  std::string others;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::string& name = report.runs[i].packer;
    if (sums[i].incomplete == 0)
      complete.push_back({name, fmt::format("{:.{}f}", sums[i].cost, priced ? 4 : 0), sums[i].cost});
    if (sums[i].incomplete > 0)
      others += fmt::format("\"{}\" fails or leaves copies out in {}, so it is not ranked.\n", printable(name),
                            counted(sums[i].incomplete, "instance"));
  }
  return (complete.empty() ? "No packer packs every instance whole.\n" : cheapest_text(complete)) + others;
}

}  // namespace

std::string to_json(const Problem& problem) { return dump_by_entry(problem_json(problem)); }

void save_problem(const Problem& problem, const std::filesystem::path& file) { write_file(file, to_json(problem)); }

std::string detail::packing_request(const Problem& problem, const packing::Budget& budget) {
  Json json = problem_json(problem);
  json["budget"] = {{"effort", budget.effort ? Json(*budget.effort) : Json()},
                    {"seconds", budget.seconds ? Json(*budget.seconds) : Json()},
                    {"threads", budget.threads},
                    {"seed", budget.seed}};
  return dump(json) + "\n";
}

std::string to_json(const PackingReport& report, const std::optional<Timing>& timing) {
  Json json = envelope("Packing", report.warnings, {"the instances' own costs"});
  json["results"] = map_to_vector(report.runs, [&](const PackingRun& run) {
    return run_json(report.instances[run.instance], run, timing.has_value());
  });
  add_timing(json, timing);
  return dump_by_entry(json);
}

Words detail::words_of(const PackingReport& report) {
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
                               is_complete(run) ? 0U : 1U,
                               is_proven_optimal(run) ? 0U : 1U};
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
    notes += printable(fmt::format("{}: {} of {} proven optimal.", report.runs[p].packer,
                                   report.instances.size() - sums[p].unproven, report.instances.size())) +
             "\n";
  }
  if (!all_known) notes += "Where no best known cost is given, the best is that of these runs.\n";
  return {packing_headline(report, sums, priced), table, notes.empty() ? "" : "\n" + notes};
}

std::string to_text(const PackingReport& report) { return words_of(report).text(); }

}  // namespace sim
