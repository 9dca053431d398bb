#include <cmath>
#include <numeric>

#include "sim/base/error.hpp"

#include "packing/titles.hpp"

namespace sim::packing {
namespace {

/// Checks the fields of one part of a problem. `where` names that part, and is called only on an error.
template <class Where>
class FieldChecker {
 public:
  explicit FieldChecker(Where where) : where_(std::move(where)) {}

  [[noreturn]] void fail(std::string_view why) const { throw InputError(fmt::format("{}: {}", where_(), why)); }

  void range(std::string_view field, std::int64_t value, std::int64_t least, std::int64_t most) const {
    if (value < least || value > most)
      fail(fmt::format("{} is {}; it must be from {} to {}", field, value, least, most));
  }

  void amounts(std::string_view field, const std::vector<Amount>& values, std::size_t dimensions) const {
    if (values.size() != dimensions)
      fail(fmt::format("its {} has {}, and the problem has {}", field, detail::counted(values.size(), "dimension"),
                       dimensions));
    for (const Amount value : values) range(field, value, 0, max_amount);
  }

  void index(std::string_view noun, std::size_t value, std::size_t count) const {
    if (value >= count) fail(fmt::format("there is no {} {}; they count from 0, and there are {}", noun, value, count));
  }

  void indices(std::string_view noun, std::vector<std::size_t> values, std::size_t count) const {
    std::ranges::sort(values);
    if (!values.empty()) index(noun, values.back(), count);
    if (const auto twice = std::ranges::adjacent_find(values); twice != values.end())
      fail(fmt::format("it lists {} {} twice", noun, *twice));
  }

 private:
  Where where_;
};

auto entry_checker(std::string_view noun, std::size_t index) {
  return FieldChecker([=] { return fmt::format("{} {}", noun, index); });
}

void validate_types(const Problem& problem, std::size_t dimensions, Count copies) {
  const Cost most = max_amount / std::max<Count>(copies, 1);
  const auto shown = [&](Cost cost) { return static_cast<double>(cost) / std::pow(10.0, problem.cost_decimals); };
  for (std::size_t t = 0; t < problem.types.size(); ++t) {
    const BinType& type = problem.types[t];
    const FieldChecker check([&] { return detail::type_title(problem, t); });
    check.amounts("capacity", type.capacity, dimensions);
    if (type.cost < 0 || type.cost > most)
      check.fail(
          fmt::format("cost is {}; for {} copies it must be from 0 to {}", shown(type.cost), copies, shown(most)));
    check.range("available", type.available.value_or(0), 0, max_amount);
    check.indices("supply", detail::map_to_vector(type.uses, &SupplyUse::supply), problem.supplies.size());
    for (const SupplyUse& use : type.uses) check.range("its use of a supply", use.amount, 0, max_amount);
    check.indices("bin limit", detail::map_to_vector(type.holds, &LimitUse::limit), problem.bin_limits.size());
    for (const LimitUse& use : type.holds) check.range("its use of a bin limit", use.count, 0, max_copies);
  }
}

void validate_quota(const Problem& problem, std::size_t index) {
  const ZoneQuota& quota = problem.zone_quotas[index];
  const auto check = entry_checker("zone quota", index);
  check.indices("item", quota.items, problem.items.size());
  Count spare = detail::sum_of(quota.items, [&](std::size_t item) { return problem.items[item].count; });
  std::vector<bool> taken(problem.types.size());
  for (const ZoneQuota::Zone& zone : quota.zones) {
    check.index("type set", zone.type_set, problem.type_sets.size());
    check.range("most", zone.most, 0, max_amount);
    check.range("least", zone.least, 0, zone.most);
    if ((spare -= zone.least) < 0) check.fail("its zones ask for more copies than its items have");
    for (const std::size_t type : problem.type_sets[zone.type_set].types) {
      if (taken[type]) check.fail(fmt::format("{} is in two of its zones", detail::type_title(problem, type)));
      taken[type] = true;
    }
  }
}

void validate_rules(const Problem& problem) {
  const std::size_t items = problem.items.size();
  for (std::size_t i = 0; i < problem.type_sets.size(); ++i)
    entry_checker("type set", i).indices("bin type", problem.type_sets[i].types, problem.types.size());
  for (std::size_t i = 0; i < problem.supplies.size(); ++i)
    entry_checker("supply", i).range("amount", problem.supplies[i].amount, 0, max_amount);
  for (std::size_t i = 0; i < problem.bin_limits.size(); ++i) {
    entry_checker("bin limit", i).indices("item", problem.bin_limits[i].items, items);
    entry_checker("bin limit", i).range("most", problem.bin_limits[i].most, 1, max_copies);
  }
  for (std::size_t i = 0; i < problem.conflicts.size(); ++i) {
    entry_checker("conflict", i).indices("item", problem.conflicts[i].items, items);
    entry_checker("conflict", i).indices("item", problem.conflicts[i].others, items);
  }
  for (std::size_t i = 0; i < problem.zone_quotas.size(); ++i) validate_quota(problem, i);
}

std::string why_unplaceable(const Problem& problem, const Item& item, const std::vector<std::size_t>& allowed) {
  if (allowed.empty()) return "no bin type may hold it";
  for (std::size_t d = 0; d < item.size.size(); ++d) {
    Amount most = 0;
    for (const std::size_t type : allowed) most = std::max(most, problem.types[type].capacity[d]);
    if (item.size[d] > most) {
      return fmt::format("it fits no bin: it needs {} of {}, and no type that may hold it has more than {}",
                         item.size[d], detail::dimension_title(problem, d), most);
    }
  }
  return fmt::format("it fits no bin: no type that may hold it has all of ({})", fmt::join(item.size, ", "));
}

void validate_fit(const Problem& problem) {
  std::vector<std::size_t> all(problem.types.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::size_t> latest(problem.type_sets.size() + 1);  // per type set: the last type that fitted
  for (std::size_t i = 0; i < problem.items.size(); ++i) {
    const Item& item = problem.items[i];
    const std::vector<std::size_t>& allowed = item.type_set ? problem.type_sets[*item.type_set].types : all;
    const auto fits = [&](std::size_t type) {
      return std::ranges::equal(item.size, problem.types[type].capacity, std::less_equal{});
    };
    std::size_t& at = latest[item.type_set.value_or(problem.type_sets.size())];
    if (item.count == 0 || (at < allowed.size() && fits(allowed[at]))) continue;
    at = static_cast<std::size_t>(std::ranges::find_if(allowed, fits) - allowed.begin());
    if (at == allowed.size())
      throw InputError(fmt::format("{}: {}", detail::item_title(problem, i), why_unplaceable(problem, item, allowed)));
  }
}

}  // namespace

void validate(const Problem& problem) {
  const FieldChecker whole([] { return "the problem"; });
  if (problem.types.empty() && problem.items.empty()) return;
  if (problem.types.empty()) whole.fail("it has items, but no bin type");
  const std::size_t dimensions =
      problem.dimensions.empty() ? problem.types.front().capacity.size() : problem.dimensions.size();
  whole.range("the number of dimensions", static_cast<Count>(dimensions), 1, max_dimensions);
  whole.range("cost_decimals", problem.cost_decimals, 0, 9);
  Count copies = 0;
  for (std::size_t i = 0; i < problem.items.size(); ++i) {
    const Item& item = problem.items[i];
    const FieldChecker check([&] { return detail::item_title(problem, i); });
    check.amounts("size", item.size, dimensions);
    check.range("count", item.count, 0, max_copies);
    if (item.type_set) check.index("type set", *item.type_set, problem.type_sets.size());
    if ((copies += item.count) > max_copies)
      check.fail(fmt::format("it takes the problem past the limit of {} copies", max_copies));
  }
  validate_types(problem, dimensions, copies);
  validate_rules(problem);
  validate_fit(problem);
}

}  // namespace sim::packing
