#include <map>

#include "sim/base/quantity.hpp"

#include "io/csv.hpp"
#include "io/instances/formats.hpp"

namespace sim::detail {
namespace {

/// Returns the GPU model of each type.
std::vector<std::string> read_node_shapes(const NamedText& file, bool count_nodes, packing::Problem& problem) {
  std::map<std::pair<std::string, packing::Cost>, std::size_t> known;
  std::vector<std::string> models;
  for (const CsvRow& row :
       trace_rows(file.text, file.name, {"cpu_milli", "memory_mib", "gpu"}, {"model", "price", "sn"})) {
    const std::vector capacity{trace_number(file.name, row, 0, "cpu_milli"),
                               trace_number(file.name, row, 1, "memory_mib"),
                               trace_number(file.name, row, 2, "gpu", 0) * whole_gpu};
    const std::string& model = row.cells[3];
    const auto price = row.cells[4].empty() ? HourlyPrice{HourlyPrice::per_dollar} : parse_price(row.cells[4]);
    if (!price)
      refuse("{}: line {}: price: \"{}\" is not a price; write it like 0.096", file.name, row.line, row.cells[4]);
    const std::string name = fmt::format("{}/{}/{}/{}", model.empty() ? "none" : model, format_millis(capacity[0]),
                                         format_bytes(capacity[1] * mebibyte), capacity[2] / whole_gpu);
    const auto [entry, added] = known.try_emplace({name, price->nano_usd}, problem.types.size());
    if (added) {
      problem.types.push_back({name, capacity, price->nano_usd});
      models.push_back(lower_case(model));
    }
    std::optional<packing::Count>& available = problem.types[entry->second].available;
    if (count_nodes) available = available.value_or(0) + 1;
  }
  return models;
}

}  // namespace

bool is_node_list(std::string_view text) { return has_columns(text, {"cpu_milli", "gpu"}); }
bool is_pod_list(std::string_view text) { return has_columns(text, {"cpu_milli"}) && !is_node_list(text); }

packing::Problem read_trace(const NamedText& pods, const NamedText& nodes, bool count_nodes) {
  packing::Problem problem{.dimensions = {"cpu_milli", "memory_mib", "gpu_milli"}, .cost_decimals = 9};
  const std::vector<std::string> models = read_node_shapes(nodes, count_nodes, problem);
  drop_unused_decimals(problem);
  std::map<std::string, std::size_t> set_of;
  const auto accepting = [&](const std::string& spec) {
    const auto [entry, added] = set_of.try_emplace(spec, problem.type_sets.size());
    if (!added) return entry->second;
    const auto accepted = map_to_vector(split(spec, "|"), [](std::string_view each) { return lower_case(trim(each)); });
    packing::TypeSet& set = problem.type_sets.emplace_back(packing::TypeSet{spec});
    for (std::size_t type = 0; type < models.size(); ++type) {
      if (contains(accepted, models[type])) set.types.push_back(type);
    }
    return entry->second;
  };
  for (const CsvRow& row :
       trace_rows(pods.text, pods.name, {"cpu_milli", "memory_mib", "num_gpu", "gpu_milli"}, {"gpu_spec", "name"})) {
    const packing::Amount gpu =
        trace_number(pods.name, row, 2, "num_gpu", 0) * trace_number(pods.name, row, 3, "gpu_milli", whole_gpu);
    problem.items.push_back(
        {fmt::format("{}{}line {}", row.cells[5], row.cells[5].empty() ? "" : ", ", row.line),
         {trace_number(pods.name, row, 0, "cpu_milli"), trace_number(pods.name, row, 1, "memory_mib"), gpu},
         1,
         row.cells[4].empty() ? std::nullopt : std::optional(accepting(row.cells[4]))});
  }
  return problem;
}

}  // namespace sim::detail
