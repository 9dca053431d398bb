#pragma once

#include <string_view>

namespace sim::detail {

class Decoder;
class Field;

using Reader = void (*)(Decoder&, const Field& root);

/// A kind of Kubernetes object that is read.
struct Kind {
  std::string_view group;
  std::string_view name;
  bool namespaced;
  std::string_view short_name;  ///< As kubectl has it.
  Reader read;                  ///< Adds the object to the snapshot. Null for a kind that holds only settings.
  /// Reads what another object may override: a controller's flags, a scheduler profile, a node group or a subnet.
  Reader read_settings = nullptr;
};

/// Null for a kind that is not read, or that only shares its name with one. `api_version` may be empty.
const Kind* find_kind(std::string_view api_version, std::string_view name);
/// By any name that kubectl takes: `Deployment`, `deployments`, `deploy`.
const Kind* find_kind_by_alias(std::string_view alias);

/// The place of a kind in the order of decoding.
std::size_t rank_of(const Kind& kind);

/// Warns of an object of a kind that is not read, unless that kind has no bearing on scheduling.
void skip_object(Decoder& decoder, const Field& root);

}  // namespace sim::detail
