#include <map>

#include "sim/packing/solution.hpp"

#include "packing/titles.hpp"

namespace sim::packing {
namespace {

using detail::item_title;
using detail::type_title;

class SolutionChecker {
 public:
  explicit SolutionChecker(const Problem& problem)
      : problem_(problem), rules_(problem.items.size()), placed_(problem.items.size()), bought_(problem.types.size()) {
    for (const TypeSet& set : problem.type_sets) {
      std::vector<bool>& has = members_.emplace_back(problem.types.size());
      for (const std::size_t type : set.types) has[type] = true;
    }
    for (std::size_t i = 0; i < problem.bin_limits.size(); ++i) {
      for (const std::size_t item : problem.bin_limits[i].items) rules_[item].limits.push_back(i);
    }
    for (std::size_t i = 0; i < problem.conflicts.size(); ++i) {
      for (const std::size_t item : problem.conflicts[i].items) rules_[item].conflicts.push_back(i);
      for (const std::size_t item : problem.conflicts[i].others) rules_[item].avoided_in.push_back(i);
    }
    for (std::size_t i = 0; i < problem.zone_quotas.size(); ++i) {
      in_zone_.emplace_back(problem.zone_quotas[i].zones.size());
      for (const std::size_t item : problem.zone_quotas[i].items) rules_[item].quotas.push_back(i);
    }
  }

  std::vector<std::string> check(const std::vector<Bin>& bins) && {
    for (std::size_t i = 0; i < bins.size(); ++i) check_bin(i, bins[i]);
    for (std::size_t i = 0; i < placed_.size(); ++i) {
      if (placed_[i] > problem_.items[i].count)
        report("{} is packed {} times, and its count is {}", item_title(problem_, i), placed_[i],
               problem_.items[i].count);
    }
    check_supplies();
    for (std::size_t i = 0; i < in_zone_.size(); ++i) check_quota(i);
    return std::move(found_);
  }

 private:
  struct Rules {
    std::vector<std::size_t> limits;
    std::vector<std::size_t> conflicts;
    std::vector<std::size_t> avoided_in;
    std::vector<std::size_t> quotas;
  };

  template <class... Values>
  void report(fmt::format_string<Values...> format, Values&&... values) {
    found_.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  void check_bin(std::size_t number, const Bin& bin) {
    if (bin.type >= problem_.types.size()) return report("bin {} has the unknown type {}", number, bin.type);
    if (const auto* stray = detail::find_if(bin.items, [&](std::size_t item) { return item >= placed_.size(); }))
      return report("bin {} holds the unknown item {}", number, *stray);
    ++bought_[bin.type];
    const std::vector<Amount>& capacity = problem_.types[bin.type].capacity;
    for (std::size_t d = 0; d < capacity.size(); ++d) {
      Amount room = capacity[d];
      if (std::ranges::any_of(bin.items, [&](std::size_t item) { return (room -= problem_.items[item].size[d]) < 0; }))
        report("bin {} holds more than its {} of {}", number, capacity[d], detail::dimension_title(problem_, d));
    }
    for (const std::size_t item : bin.items) {
      ++placed_[item];
      if (!admit(item, bin.type))
        report("bin {} holds {}, which may not go in {}", number, item_title(problem_, item),
               type_title(problem_, bin.type));
    }
    check_limits_and_conflicts(number, bin);
  }

  /// Counts the copy in its quotas' zones, and returns whether it may go in this type.
  bool admit(std::size_t item, std::size_t type) {
    for (const std::size_t quota : rules_[item].quotas) {
      const auto& zones = problem_.zone_quotas[quota].zones;
      const auto* zone =
          detail::find_if(zones, [&](const auto& each) -> bool { return members_[each.type_set][type]; });
      if (zone == nullptr) return false;
      ++in_zone_[quota][static_cast<std::size_t>(zone - zones.data())];
    }
    const std::optional<std::size_t>& set = problem_.items[item].type_set;
    return !set || members_[*set][type];
  }

  void check_limits_and_conflicts(std::size_t number, const Bin& bin) {
    std::map<std::size_t, Count> limited;
    std::map<std::size_t, Count> avoided;
    for (const std::size_t item : bin.items) {
      for (const std::size_t limit : rules_[item].limits) ++limited[limit];
      for (const std::size_t conflict : rules_[item].avoided_in) ++avoided[conflict];
    }
    for (const LimitUse& held : problem_.types[bin.type].holds) {
      if (limited.contains(held.limit)) limited[held.limit] += held.count;
    }
    for (const auto& [limit, copies] : limited) {
      if (copies > problem_.bin_limits[limit].most)
        report("bin {} holds {} copies under bin limit {}, which allows {}", number, copies, limit,
               problem_.bin_limits[limit].most);
    }
    for (const std::size_t item : bin.items) {
      for (const std::size_t conflict : rules_[item].conflicts) {
        if (avoided[conflict] > std::ranges::count(rules_[item].avoided_in, conflict))
          return report("bin {} holds {} beside an item that conflict {} keeps from it", number,
                        item_title(problem_, item), conflict);
      }
    }
  }

  void check_supplies() {
    std::vector<Amount> left = detail::map_to_vector(problem_.supplies, &Supply::amount);
    for (std::size_t t = 0; t < bought_.size(); ++t) {
      const BinType& type = problem_.types[t];
      if (type.available && bought_[t] > *type.available)
        report("{} is used {} times, and {} are available", type_title(problem_, t), bought_[t], *type.available);
      for (const SupplyUse& use : type.uses) {
        for (Count i = 0; i < bought_[t] && left[use.supply] >= 0; ++i) left[use.supply] -= use.amount;
      }
    }
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (left[i] < 0)
        report("the bins take more than the {} of {}", problem_.supplies[i].amount,
               detail::numbered_title("supply", i, problem_.supplies[i].name));
    }
  }

  void check_quota(std::size_t index) {
    const ZoneQuota& quota = problem_.zone_quotas[index];
    if (quota.one_zone && std::ranges::count_if(in_zone_[index], [](Count copies) { return copies > 0; }) > 1)
      report("zone quota {} has copies in several zones, and asks for one", index);
    Count left_out = 0;
    for (const std::size_t item : quota.items) left_out += problem_.items[item].count - placed_[item];
    for (std::size_t z = 0; z < quota.zones.size(); ++z) {
      const ZoneQuota::Zone& zone = quota.zones[z];
      const Count copies = in_zone_[index][z];
      if (copies > zone.most || (copies < zone.least && (left_out -= zone.least - copies) < 0))
        report("zone quota {} has {} copies in {}, and asks for {} to {}", index, copies,
               detail::numbered_title("type set", zone.type_set, problem_.type_sets[zone.type_set].name), zone.least,
               zone.most);
    }
  }

  const Problem& problem_;
  std::vector<std::vector<bool>> members_;  // whether each type set has each type
  std::vector<Rules> rules_;                // by item
  std::vector<Count> placed_;
  std::vector<Count> bought_;
  std::vector<std::vector<Count>> in_zone_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> violations(const Problem& problem, const std::vector<Bin>& bins) {
  return SolutionChecker(problem).check(bins);
}

}  // namespace sim::packing
