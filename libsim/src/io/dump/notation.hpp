#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/io/arguments.hpp"

#include "io/enum_names.hpp"
#include "io/write/envelope.hpp"

// The notations that recur in Kubernetes objects. Maps are written in the order of their keys' text, since the order of
// symbols depends on the order of the inputs.

namespace sim::detail::recording {

/// Leaves out null, false, and an empty text, list or map.
void put(Json& object, std::string_view key, Json value);
inline void put(Json& object, std::string_view key, Symbol value) { put(object, key, Json(value.text())); }
template <class Value>
void put(Json& object, std::string_view key, const std::optional<Value>& value) {
  if (value) object[key] = *value;
}
/// Leaves out the epoch, which stands for a time that is not known.
void put_time(Json& object, std::string_view key, std::optional<Time> time);
void put_seconds(Json& object, std::string_view key, std::optional<Duration> length);

Json new_object(std::string_view api_version, std::string_view kind, std::string_view name, Symbol ns = {});
void put_labels(Json& object, const Labels& labels);
void annotate(Json& object, std::string_view key, std::string_view value);
/// Sets `deletionTimestamp` to `now`, since the model does not keep the real time.
void mark_deleted(Json& object, Time now);
Json& add_condition(Json& object, std::string_view type, bool holds);
/// Writes under `status.provsim` a field that a run or a what-if has set, and that Kubernetes does not have.
void put_run_state(Json& object, std::string_view key, Json value);

Json count_json(CountOrPercent count);
Json texts(const std::vector<Symbol>& symbols);
Json label_map(const Labels& labels);
Json amounts_json(const ResourceList& amounts);
Json amounts_json(const Resources& amounts);
Json taints_json(const std::vector<Taint>& taints);

// placement.cpp
/// A pod's node selector, affinity, spread constraints and tolerations.
Json placement_json(const PodSpec& spec);
/// The part of `placement_json` that a fix may change. Its maps are there even when empty, so that a merge patch never
/// removes a map that has other members.
Json editable_placement(const PodSpec& spec);
Json expressions_json(const Selector& selector);
Json selector_json(Selector selector);

}  // namespace sim::detail::recording
