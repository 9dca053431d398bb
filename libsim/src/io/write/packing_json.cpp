#include <cmath>

#include "sim/base/algorithm.hpp"
#include "sim/io/packing.hpp"

#include "io/files.hpp"
#include "io/instances/formats.hpp"
#include "io/write/envelope.hpp"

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
  return {{"items", quota.items},
          {"zones", map_to_vector(quota.zones, [](const packing::ZoneQuota::Zone& zone) {
             return Json{{"typeSet", zone.type_set}, {"least", zone.least}, {"most", zone.most}};
           })}};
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
  Json json = envelope("Packing", report.warnings, "the instances' own costs");
  json["results"] = map_to_vector(report.runs, [&](const PackingRun& run) {
    return run_json(report.instances[run.instance], run, timing.has_value());
  });
  add_timing(json, timing);
  return dump_by_entry(json);
}

}  // namespace sim
