#pragma once

#include <functional>
#include <set>

#include "sim/model/review.hpp"

#include "io/validation/tree.hpp"

namespace sim::detail {

/// Something for which the API server rejects a manifest, or for which it will not do what it says.
struct Defect {
  ReviewRule rule = ReviewRule::Rejected;
  FieldPath path;
  std::string problem;  ///< The rest of a sentence that starts with the field.

  /// Whether it is the same fault, though its place in a list may have moved.
  [[nodiscard]] bool is_like(const Defect& other) const;
  [[nodiscard]] std::string sentence(const std::string& object) const;
};

/// Checks manifests against libsim/data/schemas.yaml, and against the repository's own CustomResourceDefinitions.
class Validator {
 public:
  /// Whether a value is written without quotes. kubectl then takes `1.10` for a number and `no` for a boolean.
  using IsPlain = std::function<bool(const FieldPath&)>;

  Validator(const std::vector<const Tree*>& head, const std::vector<const Tree*>& base);

  /// `earlier` is the manifest that was applied before, or null for a new object.
  [[nodiscard]] std::vector<Defect> check(const Tree& manifest, const Tree* earlier, const IsPlain& is_plain) const;

 private:
  std::map<std::string, Tree> own_schemas_;  // by `apiVersion kind`
  std::set<std::string> in_use_;             // the base's kinds, which the cluster therefore serves
};

}  // namespace sim::detail
