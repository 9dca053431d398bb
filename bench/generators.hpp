#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string_view>

#include "sim/packing/problem.hpp"

// Seeded instances of the public benchmark families, and of a priced one. docs/performance.md credits them.

namespace bench {

using sim::packing::Amount;
using sim::packing::Problem;

/// The standard's distributions differ between libraries, and its generator does not.
class Draw {
 public:
  explicit Draw(std::uint64_t seed) : generator_(seed) {}
  Amount operator()(Amount low, Amount high) {
    return low + static_cast<Amount>(generator_() % static_cast<std::uint64_t>(high - low + 1));
  }

  template <class List>
  auto one_of(const List& list) {
    return list.at(static_cast<std::size_t>((*this)(0, std::ssize(list) - 1)));
  }

 private:
  std::mt19937_64 generator_;
};

/// Every size is drawn on its own, from one range.
template <std::size_t dimensions, Amount capacity, Amount low, Amount high>
Problem uniform(Amount items, Draw draw) {
  Problem problem{.types = {{.capacity = std::vector<Amount>(dimensions, capacity)}}};
  while (std::ssize(problem.items) < items) {
    for (Amount& size : problem.items.emplace_back(sim::packing::Item{.size = std::vector<Amount>(dimensions)}).size)
      size = draw(low, high);
  }
  return problem;
}

/// Each second dimension follows the one before it, or goes against it.
template <bool against>
Problem correlated(Amount items, Draw draw) {
  Problem problem = uniform<4, 150, 20, 100>(items, Draw(static_cast<std::uint64_t>(draw(0, 1'000'000))));
  for (sim::packing::Item& item : problem.items) {
    for (const std::size_t d : {0U, 2U})
      item.size[d + 1] = (against ? 120 - item.size[d] : item.size[d]) + draw(-10, 10);
  }
  return problem;
}

/// Each item is large in one dimension, and small in the others.
inline Problem one_large_side(Amount items, Draw draw) {
  Problem problem = uniform<5, 100, 0, 25>(items, Draw(static_cast<std::uint64_t>(draw(0, 1'000'000))));
  for (std::size_t i = 0; i < problem.items.size(); ++i) problem.items[i].size[i % 5] = draw(50, 100);
  return problem;
}

/// One size in ten is near 80 and the rest near 20, on bell curves with a deviation of 10.
inline Problem bimodal(Amount items, Draw draw) {
  Problem problem = uniform<5, 100, 0, 0>(items, draw);
  for (sim::packing::Item& item : problem.items) {
    for (Amount& size : item.size) {
      size = draw(1, 10) == 1 ? 80 : 20;
      for (int i = 0; i < 10; ++i) size += draw(-5, 5);
      size = std::clamp<Amount>(size, 0, 100);
    }
  }
  return problem;
}

/// Full bins, each cut in three and the pieces shuffled. The optimum is a third of the items.
template <std::size_t dimensions, Amount capacity>
Problem triplets(Amount items, Draw draw) {
  Problem problem{.types = {{.capacity = std::vector<Amount>(dimensions, capacity)}}};
  while (std::ssize(problem.items) < items) {
    std::array<sim::packing::Item, 3> pieces;
    for (std::size_t d = 0; d < dimensions; ++d) {
      const Amount first = draw(capacity * 38 / 100, capacity * 49 / 100);
      const Amount second = draw(capacity / 4, (capacity - first) / 2);
      pieces[0].size.push_back(first);
      pieces[1].size.push_back(second);
      pieces[2].size.push_back(capacity - first - second);
    }
    for (const sim::packing::Item& piece : pieces)
      problem.items.insert(problem.items.begin() + draw(0, std::ssize(problem.items)), piece);
  }
  return problem;
}

/// Replicas of common pod sizes, on three families of seven sizes that each lose some room to the system. One
/// workload in ten keeps its replicas apart. The prices are invented.
inline Problem cloud(Amount pods, Draw draw) {
  Problem problem{.dimensions = {"cpu", "memory", "pods"}};
  for (const auto& [mebibytes_a_core, price_a_core] : {std::pair(2048, 34), std::pair(4096, 39), std::pair(8192, 50)}) {
    for (Amount cores = 1; cores <= 64; cores *= 2)
      problem.types.push_back(
          {.capacity = {cores * 995 - 300, cores * mebibytes_a_core * 9 / 10 - 700, std::min<Amount>(14 * cores, 234)},
           .cost = cores * price_a_core});
  }
  for (Amount left = pods; left > 0; left -= problem.items.back().count) {
    const bool apart = draw(1, 10) == 1;
    if (apart) problem.bin_limits.push_back({{problem.items.size()}, 1});
    problem.items.push_back({.size = {draw.one_of(std::array{50, 100, 250, 500, 1000, 2000, 4000}),
                                      draw.one_of(std::array{128, 256, 512, 1024, 2048, 4096, 8192}), 1},
                             .count = std::min(left, apart ? draw(2, 6) : 200 / draw(1, 50))});
  }
  return problem;
}

struct Family {
  std::string_view name;
  Problem (*make)(Amount items, Draw draw);
  std::array<Amount, 3> ladder{120, 480, 1920};
};

inline constexpr std::array families{Family{"panigrahy-1", uniform<3, 1000, 100, 400>},
                                     Family{"panigrahy-2", uniform<5, 1000, 1, 1000>},
                                     Family{"panigrahy-4", uniform<10, 1000, 50, 200>},
                                     Family{"panigrahy-7", correlated<false>},
                                     Family{"panigrahy-8", correlated<true>},
                                     Family{"mommessin-1", one_large_side},
                                     Family{"mommessin-5", bimodal},
                                     Family{"triplets-3d", triplets<3, 100>},
                                     Family{"falkenauer-u", uniform<1, 150, 20, 100>},
                                     Family{"falkenauer-t", triplets<1, 1000>},
                                     Family{"cloud", cloud, {1000, 10'000, 100'000}}};

}  // namespace bench
