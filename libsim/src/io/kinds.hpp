#pragma once

#include <string_view>

namespace sim::detail {

class Decoder;
class Field;

/// A kind of Kubernetes object that is read.
struct Kind {
  std::string_view group;
  std::string_view name;
  bool namespaced;
  std::string_view short_name;  ///< As kubectl has it.
  void (*read)(Decoder&, const Field& root);
};

/// Null for a kind that is not read, or that only shares its name with one. `api_version` may be empty.
const Kind* find_kind(std::string_view api_version, std::string_view name);
/// By any name that kubectl takes: `Deployment`, `deployments`, `deploy`.
const Kind* find_kind_by_alias(std::string_view alias);

/// Warns of an object of a kind that is not read, unless that kind has no bearing on scheduling.
void skip_object(Decoder& decoder, const Field& root);

}  // namespace sim::detail
