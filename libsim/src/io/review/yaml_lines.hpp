#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/validation/tree.hpp"

struct yaml_document_s;

namespace sim::detail {

/// Where the objects of a YAML or JSON text and their fields are written. What follows a syntax error is not found.
class YamlLines {
 public:
  explicit YamlLines(std::string_view text);

  struct Mark {
    std::size_t line = 1;
    std::size_t depth = 0;  ///< How many steps of the path are there.
    bool is_plain = false;  ///< The value is a scalar without quotes.
  };

  /// The field, or the nearest that holds it. Kustomize may have added to both ends of `name`.
  [[nodiscard]] std::optional<Mark> find(std::string_view kind, std::string_view ns, std::string_view name,
                                         const FieldPath& path) const;

 private:
  std::vector<std::shared_ptr<yaml_document_s>> documents_;
};

}  // namespace sim::detail
