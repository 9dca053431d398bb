#pragma once

#include "io/validation/validation.hpp"

// The rules that a schema cannot express. Each runs only on a value that has passed its schema.

namespace sim::detail {

/// One value of a manifest.
struct Checked {
  const Tree& value;
  FieldPath path;
  std::vector<Defect>& found;

  Checked operator[](const std::string& key) const { return below(value_at(value, {key}), key); }
  explicit operator bool() const { return !value.is_null(); }
  [[nodiscard]] std::string word() const { return word_at(value); }

  [[nodiscard]] Checked below(const Tree& child, const std::string& step) const {
    Checked inner{child, path, found};
    inner.path.push_back(step);
    return inner;
  }
  /// Of a list.
  [[nodiscard]] std::vector<Checked> items() const {
    std::vector<Checked> all;
    for (std::size_t i = 0; value.is_array() && i < value.size(); ++i)
      all.push_back(below(value[i], std::to_string(i)));
    return all;
  }
  /// Of a mapping. The key of each is the end of its path.
  [[nodiscard]] std::vector<Checked> members() const {
    std::vector<Checked> all;
    for (auto each = value.begin(); value.is_object() && each != value.end(); ++each)
      all.push_back(below(*each, each.key()));
    return all;
  }

  void report(std::string problem, ReviewRule rule = ReviewRule::Rejected) const {
    found.push_back({rule, path, std::move(problem)});
  }
  void report_if(bool is_wrong, std::string_view problem) const {
    if (is_wrong) report(std::string(problem));
  }
};

/// By the name of the type or pattern in the schemas.
using NamedRules = std::map<std::string_view, void (*)(const Checked&)>;

const NamedRules& karpenter_rules();
const NamedRules& workload_rules();

/// Reports a key that is nearly one of the labels that Kubernetes or Karpenter gives nodes.
void check_spelling(const Checked& where, const std::string& key);
/// Reports the edits that the API server refuses, and those that do more than they seem to.
void check_update(const Checked& manifest, const Tree* earlier);

/// Whether a whole text matches one of the schemas' `patterns`.
bool matches_pattern(const std::string& text, const std::string& pattern);

}  // namespace sim::detail
