#pragma once

#include <string>
#include <vector>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/base/time.hpp"
#include "sim/model/options.hpp"
#include "sim/model/requirement.hpp"
#include "sim/model/resources.hpp"
#include "sim/model/taint.hpp"

// Model values in the words of a message.

namespace sim::detail {

/// "a, b", "not a", "at least 5", "absent".
std::string describe(const Requirement& requirement);
std::string describe(const Selector& selector);
std::string describe(const Taint& taint);
/// Like `format_amount`, but odd byte counts are cut to whole mebibytes.
std::string describe(Symbol name, std::int64_t amount);
/// "45s", "12m", "3h".
std::string describe(Duration duration);
/// "spot", "on-demand m5.*", "capacity".
std::string capacity_of(const OfferingPattern& pattern);
std::string place_of(const OfferingPattern& pattern);
/// To follow the first of so many names.
std::string and_more(std::size_t names);

/// The distinct values of `project` over a range, in alphabetical order.
template <class Range, class Project>
std::vector<Symbol> distinct(const Range& range, Project project) {
  std::vector<Symbol> values = map_to_vector(range, project);
  sort_unique(values, ByText{});
  return values;
}

}  // namespace sim::detail
