#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/packing/solution.hpp"

namespace sim::packing {

/// How long a search may run. If both limits are set, it stops at the first one reached. If neither is, the effort is
/// `default_effort` plus one for every 50 copies.
struct Budget {
  /// Units of counted work, roughly a millisecond each. The answer is the same on every run and thread count.
  std::optional<std::int64_t> effort;
  std::optional<double> seconds;
  unsigned threads = 0;  ///< Zero for all cores.
  std::uint64_t seed = 0;
  const std::atomic<bool>* stop = nullptr;  ///< Once true, the search returns its best solution so far.

  static constexpr std::int64_t default_effort = 250;
};

/// A packing algorithm. It is given only valid problems, and its answer is checked.
template <class Algorithm>
concept Packer = std::is_invocable_r_v<Solution, const Algorithm&, const Problem&, const Budget&>;

struct NamedPacker {
  std::string name;
  std::string summary;
  std::function<Solution(const Problem&, const Budget&)> run;
};

/// Packers by name.
class Registry {
 public:
  /// The library's own packers. Copy the registry to add yours.
  static const Registry& built_in();

  /// Replaces any packer of that name.
  void add(std::string name, std::string summary, Packer auto packer) {
    std::erase_if(packers_, [&](const NamedPacker& each) { return each.name == name; });
    packers_.push_back({std::move(name), std::move(summary), std::move(packer)});
  }

  /// For an unknown name, throws an `InputError` that lists the known ones.
  [[nodiscard]] const NamedPacker& operator[](std::string_view name) const;
  [[nodiscard]] const std::vector<NamedPacker>& all() const { return packers_; }

 private:
  std::vector<NamedPacker> packers_;
};

/// A packer gave no answer, or one that breaks the problem's rules.
class PackerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Validates the problem, runs the packer, checks its answer and completes it.
Solution pack(const Problem& problem, const NamedPacker& packer, const Budget& budget = {});

inline Solution pack(const Problem& problem, std::string_view packer = "best", const Budget& budget = {}) {
  return pack(problem, Registry::built_in()[packer], budget);
}

}  // namespace sim::packing
