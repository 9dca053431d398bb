#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

namespace sim::detail {

template <class Range, class Value>
[[nodiscard]] constexpr bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// The first element that satisfies `test`, or null.
template <class Range, class Test>
[[nodiscard]] auto find_if(Range& range, Test test) -> decltype(&*std::begin(range)) {
  const auto found = std::find_if(std::begin(range), std::end(range), test);
  return found == std::end(range) ? nullptr : &*found;
}

/// The first element whose `name` member equals `name`, or null.
template <class Range, class Name>
[[nodiscard]] auto find_named(Range& range, const Name& name) {
  return find_if(range, [&](const auto& element) { return element.name == name; });
}

/// The map's value for `key`, or a value-initialised one if the key is missing.
template <class Map>
[[nodiscard]] const auto& entry_or_empty(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type empty{};
  const auto found = map.find(key);
  return found != map.end() ? found->second : empty;
}

template <class Value, class Less = std::less<>>
void sort_unique(std::vector<Value>& values, Less less = {}) {
  std::sort(values.begin(), values.end(), less);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

template <class Value, class Range>
void append(std::vector<Value>& values, const Range& more) {
  values.insert(values.end(), std::begin(more), std::end(more));
}

template <class Range, class Function>
[[nodiscard]] auto map_to_vector(const Range& range, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, decltype(*std::begin(range))>>> result;
  result.reserve(std::size(range));
  for (const auto& element : range) result.push_back(std::invoke(function, element));
  return result;
}

/// Copies of the elements that satisfy `test`, in their order.
template <class Range, class Test>
[[nodiscard]] auto filtered(const Range& range, Test test) {
  std::vector<std::decay_t<decltype(*std::begin(range))>> result;
  for (const auto& element : range) {
    if (std::invoke(test, element)) result.push_back(element);
  }
  return result;
}

template <class Range, class Function>
[[nodiscard]] auto sum_of(const Range& range, Function function) {
  std::decay_t<std::invoke_result_t<Function, decltype(*std::begin(range))>> total{};
  for (const auto& element : range) total += std::invoke(function, element);
  return total;
}

}  // namespace sim::detail
