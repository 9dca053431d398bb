#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

namespace sim::detail::solver {

/// The standard fixes the generator's output but not that of its distributions, hence these two.
class Random {
 public:
  explicit Random(std::uint64_t seed) : generator_(seed) {}

  std::size_t below(std::size_t bound) { return generator_() % bound; }
  /// From zero to below one.
  double share() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }

 private:
  std::mt19937_64 generator_;
};

}  // namespace sim::detail::solver
