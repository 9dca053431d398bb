#include <map>

#include "sim/base/quantity.hpp"

#include "io/field.hpp"
#include "io/instances/formats.hpp"

namespace sim::detail {
namespace {

using packing::Amount;

Amount read_amount(const Field& field, std::optional<Amount> fallback = std::nullopt) {
  if (!field && fallback) return *fallback;
  const std::optional<Amount> exact = parse_integer(field.required().text());  // a double would round a large one
  return exact && *exact >= 0 ? *exact : field.integer(0, packing::max_amount).value_or(0);
}

std::vector<Amount> read_amounts(const Field& field) {
  return map_to_vector(field.required().items(), [](const Field& each) { return read_amount(each); });
}

/// A list of the problem, whose entries are referred to by number or by name.
class NamedList {
 public:
  NamedList(const Field& list, std::string_view noun) : entries_(list.items()), noun_(noun) {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const auto [entry, added] = by_name_.try_emplace(entries_[i]["name"].str(), i);
      if (!added) entry->second.reset();
    }
  }

  [[nodiscard]] std::size_t find(const Field& reference) const {
    if (!reference.required().is_text()) return static_cast<std::size_t>(read_amount(reference));
    const auto found = by_name_.find(reference.str());
    if (found == by_name_.end()) reference.reject(fmt::format("is the name of no {}", noun_));
    if (!found->second) reference.reject(fmt::format("is the name of more than one {}; write its number", noun_));
    return *found->second;
  }

  [[nodiscard]] std::vector<std::size_t> find_all(const Field& references) const {
    return map_to_vector(references.required().items(), [&](const Field& each) { return find(each); });
  }

  template <class Read>
  auto read(std::string_view fields, Read read_one) const {
    return map_to_vector(entries_, [&](const Field& entry) {
      entry.allow_only(fields);
      return read_one(entry);
    });
  }

 private:
  std::vector<Field> entries_;
  std::string_view noun_;
  std::map<std::string, std::optional<std::size_t>> by_name_;
};

packing::BinType read_bin_type(const Field& entry, const NamedList& supplies, const NamedList& limits) {
  const std::string_view cost = entry["cost"].text("1");
  // Past nine decimals a cost is the noise of some program's doubles.
  const auto billionths =
      parse_quantity(entry["cost"].number() ? fmt::format("{:.9f}", *entry["cost"].number()) : cost, 9);
  if (!billionths) entry["cost"].reject("should be a number from 0 to 4,000,000,000");
  packing::BinType type{entry["name"].str(), read_amounts(entry["capacity"]), *billionths};
  if (entry["available"]) type.available = read_amount(entry["available"]);
  type.uses = NamedList(entry["uses"], "use").read("supply amount", [&](const Field& use) {
    return packing::SupplyUse{supplies.find(use["supply"]), read_amount(use["amount"], 1)};
  });
  type.holds = NamedList(entry["holds"], "use").read("limit count", [&](const Field& use) {
    return packing::LimitUse{limits.find(use["limit"]), read_amount(use["count"], 1)};
  });
  return type;
}

packing::Problem read_problem(const Field& root) {
  root.allow_only(
      "apiVersion kind name metadata budget dimensions items binTypes typeSets supplies binLimits conflicts "
      "zoneQuotas");
  const NamedList items(root["items"].required(), "item");
  const NamedList types(root["binTypes"].required(), "bin type");
  const NamedList sets(root["typeSets"], "type set");
  const NamedList supplies(root["supplies"], "supply");
  const NamedList limits(root["binLimits"], "bin limit");
  packing::Problem problem{.dimensions = map_to_vector(root["dimensions"].items(), &Field::str), .cost_decimals = 9};
  problem.items = items.read("name size count typeSet", [&](const Field& entry) {
    return packing::Item{entry["name"].str(), read_amounts(entry["size"]), read_amount(entry["count"], 1),
                         entry["typeSet"] ? std::optional(sets.find(entry["typeSet"])) : std::nullopt};
  });
  const bool priced =
      std::ranges::any_of(root["binTypes"].items(), [](const Field& type) { return static_cast<bool>(type["cost"]); });
  problem.types = types.read("name capacity cost available uses holds", [&](const Field& entry) {
    if (priced && !entry["cost"]) entry["cost"].reject("is missing, though other types have one; add it");
    return read_bin_type(entry, supplies, limits);
  });
  problem.type_sets = sets.read("name types", [&](const Field& entry) {
    return packing::TypeSet{entry["name"].str(), types.find_all(entry["types"])};
  });
  problem.supplies = supplies.read("name amount", [](const Field& entry) {
    return packing::Supply{entry["name"].str(), read_amount(entry["amount"])};
  });
  problem.bin_limits = limits.read("name items most", [&](const Field& entry) {
    return packing::BinLimit{items.find_all(entry["items"]), read_amount(entry["most"], 1)};
  });
  problem.conflicts = NamedList(root["conflicts"], "conflict").read("name items others", [&](const Field& entry) {
    return packing::Conflict{items.find_all(entry["items"]), items.find_all(entry["others"])};
  });
  problem.zone_quotas =
      NamedList(root["zoneQuotas"], "zone quota").read("name items zones oneZone", [&](const Field& entry) {
        return packing::ZoneQuota{items.find_all(entry["items"]),
                                  NamedList(entry["zones"].required(), "zone")
                                      .read("typeSet least most",
                                            [&](const Field& zone) {
                                              return packing::ZoneQuota::Zone{
                                                  sets.find(zone["typeSet"]), read_amount(zone["least"], 0),
                                                  read_amount(zone["most"], packing::max_copies)};
                                            }),
                                  entry["oneZone"].flag()};
      });
  drop_unused_decimals(problem);
  return problem;
}

}  // namespace

packing::Problem read_json_problem(std::string text, const std::string& file, Warnings& warnings) {
  const JsonFile json(file, std::move(text), warnings);
  if (trim(json.text(), " \t\r\n").empty()) refuse("{}: it is empty", file);
  Document document;
  const auto lacks = [&](std::string_view word) { return json.text().find(word) == std::string_view::npos; };
  if (lacks("PackingProblem") && lacks("binTypes") && !lacks("\"kind\""))
    refuse("{}: it is not a PackingProblem; make one of a cluster with `provsim predict --export-problem FILE`", file);
  const Field root = document.parse(json, json.text());
  if (root["kind"].text("PackingProblem") != "PackingProblem") root["kind"].reject("should be PackingProblem");
  if (root["apiVersion"].text("provsim/v1") != "provsim/v1")
    root["apiVersion"].reject("is not one that this release reads; write provsim/v1");
  return read_problem(root);
}

void drop_unused_decimals(packing::Problem& problem) {
  const auto is_round = [](const packing::BinType& type) { return type.cost % 10 == 0; };
  for (; problem.cost_decimals > 0 && std::ranges::all_of(problem.types, is_round); --problem.cost_decimals) {
    for (packing::BinType& type : problem.types) type.cost /= 10;
  }
}

}  // namespace sim::detail
