#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "sim/base/quantity.hpp"

namespace sim::detail {

/// A JSON value whose members have no order.
using Tree = nlohmann::json;

/// The steps from an object's root to one of its values: the keys of mappings, and the places in lists.
using FieldPath = std::vector<std::string>;

/// `spec.taints[0].key`.
inline std::string path_text(const FieldPath& path) {
  std::string text;
  for (const std::string& step : path)
    text += parse_integer(step) ? "[" + step + "]" : (text.empty() ? "" : ".") + step;
  return text;
}

/// The value below some keys. Null if there is none.
inline const Tree& value_at(const Tree& tree, const FieldPath& keys) {
  static const Tree null;
  const Tree* value = &tree;
  for (const std::string& key : keys) {
    const auto found = value->find(key);
    if (found == value->end()) return null;
    value = &*found;
  }
  return *value;
}

/// Empty if that value is no text.
inline std::string word_at(const Tree& tree, const FieldPath& keys = {}) {
  const Tree& value = value_at(tree, keys);
  return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace sim::detail
