#pragma once

#include <cstdint>
#include <random>

#include "sim/packing/bounds.hpp"

namespace test {

namespace packing = sim::packing;

/// Draws valid problems with every kind of rule.
class ProblemMaker {
 public:
  explicit ProblemMaker(std::uint64_t seed) : generator_(seed) {}

  packing::Problem make(std::int64_t items, std::int64_t most_copies, std::int64_t types) {
    packing::Problem problem{.supplies = {{"cores", between(2, 4 * items * most_copies)}}};
    const auto dimensions = static_cast<std::size_t>(between(1, 3));
    problem.types.push_back({.capacity = std::vector<packing::Amount>(dimensions, 12), .cost = between(8, 20)});
    while (std::ssize(problem.types) < types)
      problem.types.push_back({.capacity = vector(dimensions, 3, 12), .cost = between(1, 12)});
    problem.type_sets.resize(3);  // two zones, and a set that cuts across them
    for (std::size_t t = 0; t < problem.types.size(); ++t) {
      problem.type_sets[t % 2].types.push_back(t);
      if (t == 0 || one_in(2)) problem.type_sets[2].types.push_back(t);
      if (one_in(4)) problem.types[t].uses = {{0, between(1, 3)}};
      if (one_in(4)) problem.types[t].available = between(0, 2);
      if (t > 0 && one_in(6)) problem.types[t] = packing::open_bin("", problem.types[t].capacity);
    }
    while (std::ssize(problem.items) < items) {
      problem.items.push_back({.size = vector(dimensions, 0, 8), .count = between(1, most_copies)});
      if (one_in(4)) problem.items.back().type_set = 2;
    }
    add_rules(problem);
    return problem;
  }

 private:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(generator_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(std::int64_t count) { return between(1, count) == 1; }

  std::vector<packing::Amount> vector(std::size_t size, std::int64_t low, std::int64_t high) {
    std::vector<packing::Amount> amounts(size);
    for (packing::Amount& amount : amounts) amount = between(low, high);
    return amounts;
  }

  std::vector<std::size_t> some_items(const packing::Problem& problem) {
    std::vector<std::size_t> items;
    for (std::size_t i = 0; i < problem.items.size(); ++i) {
      if (one_in(2)) items.push_back(i);
    }
    return items;
  }

  void add_rules(packing::Problem& problem) {
    if (one_in(2)) {
      problem.bin_limits.push_back({some_items(problem), between(1, 2)});
      if (one_in(3)) problem.types.back().holds = {{0, 1}};
    }
    if (one_in(3)) problem.conflicts.push_back({some_items(problem), some_items(problem)});
    while (problem.zone_quotas.size() < 2 && one_in(3)) {
      packing::ZoneQuota quota{some_items(problem)};
      packing::Count copies = 0;
      for (const std::size_t item : quota.items) copies += problem.items[item].count;
      for (const std::size_t zone : {0U, 1U})
        quota.zones.push_back({zone, between(0, copies / 2), between(copies / 2, copies)});
      if (one_in(4)) quota = {quota.items, {{0, 0, copies}, {1, 0, copies}}, true};
      problem.zone_quotas.push_back(quota);
    }
  }

  std::mt19937_64 generator_;
};

/// The copies left out, and then the cost.
inline std::pair<std::size_t, packing::Cost> score_of(const packing::Solution& solution) {
  return {solution.unplaced.size(), solution.cost};
}

}  // namespace test
