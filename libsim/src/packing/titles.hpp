#pragma once

#include "sim/base/text.hpp"
#include "sim/packing/problem.hpp"

// What messages call the parts of a problem.

namespace sim::detail {

inline std::string numbered_title(std::string_view noun, std::size_t index, const std::string& name) {
  return name.empty() ? fmt::format("{} {}", noun, index) : fmt::format("{} {} ({})", noun, index, name);
}

inline std::string item_title(const packing::Problem& problem, std::size_t item) {
  return numbered_title("item", item, problem.items[item].name);
}

inline std::string type_title(const packing::Problem& problem, std::size_t type) {
  return numbered_title("bin type", type, problem.types[type].name);
}

inline std::string dimension_title(const packing::Problem& problem, std::size_t dimension) {
  return problem.dimensions.empty() ? fmt::format("dimension {}", dimension) : problem.dimensions[dimension];
}

}  // namespace sim::detail
