#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "sim/base/text.hpp"
#include "sim/io/write.hpp"

namespace sim::detail {

using Json = nlohmann::ordered_json;

/// The fields that every JSON result starts with.
Json envelope(const char* kind, const std::vector<std::string>& warnings, const PriceSource& price_source,
              const std::vector<Omission>& not_checked = {}, const std::optional<Scope>& simulated = {});
Json omissions_json(const std::vector<Omission>& omissions);

void add_timing(Json& json, const std::optional<Timing>& timing);

/// Bytes of a name that are not UTF-8 are replaced, and control characters are escaped.
std::string dump(const Json& json, int indent = -1);

/// Gives a discarded value for text that is not JSON. Calling `Json::parse` would compile its parser again.
Json parse_json(std::string_view text, const Json::parser_callback_t& keep = nullptr);

std::string finish(Json& json, const std::optional<Timing>& timing);

Json quantities(const Amounts& amounts);

/// A node's name, pool, offering and price, followed by the members of `more`.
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

Json new_node_json(const NewNode& node);
Json pending_json(const PendingPod& pending);

Json text_or_null(const std::string& text);

/// A whole number has no `.0`.
Json plain_number(double value);
Json seconds_json(Duration duration);
Json summary_json(const std::vector<Replay::Figure>& summary);
Json ranges_json(const std::vector<Replay::Range>& ranges);
Json patches_json(const std::vector<Patch>& patches);
Json series_json(const std::vector<Replay::Sample>& series);
Json roll_json(const Replay::Roll& roll);
Json checks_json(const std::vector<Replay::Check>& checks);

/// A YAML stream with one document for each object. Members that are empty lists or maps are left out.
std::string yaml_documents(const std::vector<Json>& objects);

}  // namespace sim::detail
