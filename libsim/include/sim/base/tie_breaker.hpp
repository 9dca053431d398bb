#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>

namespace sim::detail {

/// Settles the choices that the real controllers make at random. Without a seed it always takes the first option.
class TieBreaker {
 public:
  explicit TieBreaker(std::optional<std::uint64_t> seed = std::nullopt) {
    if (seed) generator_.emplace(*seed);
  }

  [[nodiscard]] bool seeded() const { return generator_.has_value(); }

  /// One of `count` options. The standard fixes this generator's output but not its distributions, hence the modulo.
  std::size_t pick(std::size_t count) { return generator_ && count > 1 ? (*generator_)() % count : 0; }

  /// Whether the `nth` of several tied options, met one by one, displaces the choice so far.
  bool prefers_newcomer(std::size_t nth) { return pick(nth) + 1 == nth; }

 private:
  std::optional<std::mt19937_64> generator_;
};

}  // namespace sim::detail
