#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "sim/base/text.hpp"
#include "sim/io/write.hpp"

#include "io/write/controls.hpp"

namespace sim::detail {

using Json = nlohmann::ordered_json;

/// The fields that every JSON result starts with.
inline Json envelope(const char* kind, const std::vector<std::string>& warnings, const std::string& price_source) {
  return {{"apiVersion", "provsim/v1"},
          {"kind", kind},
          {"warnings", warnings},
          {"modelledVersions",
           {{"kube-scheduler", modelled_kubernetes},
            {"karpenter", modelled_karpenter},
            {"cluster-autoscaler", modelled_cluster_autoscaler}}},
          {"priceSource", price_source}};
}

inline void add_timing(Json& json, const std::optional<Timing>& timing) {
  if (!timing) return;
  json["timing"] = {{"readSeconds", timing->read_seconds},
                    {"solveSeconds", timing->solve_seconds},
                    {"analysisSeconds", timing->analysis_seconds}};
}

/// Bytes of a name that are not UTF-8 are replaced, and control characters are escaped.
inline std::string dump(const Json& json, int indent = -1) {
  return without_controls(json.dump(indent, ' ', false, Json::error_handler_t::replace), 0,
                          [](unsigned code) { return fmt::format("\\u{:04x}", code); });
}

inline std::string finish(Json& json, const std::optional<Timing>& timing) {
  add_timing(json, timing);
  return dump(json, 2) + "\n";
}

inline Json quantities(const Amounts& amounts) {
  Json json = Json::object();
  for (const auto& [name, amount] : amounts) json[name] = format_amount(name, amount);
  return json;
}

/// Who a node is and what it costs, followed by `more`.
template <class Node>
Json priced_node_json(const Node& node, const Json& more) {
  Json json = {{"name", node.name},
               {"pool", node.pool},
               {"instanceType", node.instance_type},
               {"zone", node.zone},
               {"capacityType", node.capacity_type},
               {"hourlyPrice", node.price.usd()}};
  json.update(more);
  return json;
}

inline Json pending_json(const PendingPod& pending) {
  return {{"pod", pending.pod.name},
          {"workload", pending.pod.workload},
          {"reason", to_string(pending.cause.reason)},
          {"message", pending.cause.message},
          {"schedulerMessage", pending.scheduler_message}};
}

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace sim::detail
