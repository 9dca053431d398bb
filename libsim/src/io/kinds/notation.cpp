#include <map>

#include "io/kinds/writers.hpp"

namespace sim::detail {

void put(Json& object, std::string_view key, Json value) {
  const bool blank = value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
  if (!blank && value != false) object[key] = std::move(value);
}

void put_time(Json& object, std::string_view key, std::optional<Time> time) {
  if (time && std::chrono::floor<std::chrono::seconds>(*time) != Time{}) object[key] = time_text(*time);
}

void put_seconds(Json& object, std::string_view key, std::optional<Duration> length) {
  if (length) object[key] = std::chrono::ceil<std::chrono::seconds>(*length).count();
}

Json new_object(std::string_view api_version, std::string_view kind, std::string_view name, Symbol ns) {
  Json json;
  json["apiVersion"] = api_version;
  json["kind"] = kind;
  json["metadata"]["name"] = name;
  put(json["metadata"], "namespace", ns);
  return json;
}

void put_labels(Json& object, const Labels& labels) {
  if (!labels.empty()) object["metadata"]["labels"] = label_map(labels);
}

void annotate(Json& object, std::string_view key, std::string_view value) {
  object["metadata"]["annotations"][key] = value;
}

void mark_deleted(Json& object, Time now) { object["metadata"]["deletionTimestamp"] = time_text(now); }

Json& add_condition(Json& object, std::string_view type, bool holds) {
  Json& condition = object["status"]["conditions"].emplace_back();
  condition["type"] = type;
  condition["status"] = holds ? "True" : "False";
  return condition;
}

void put_run_state(Json& object, std::string_view key, Json value) {
  Json note;
  put(note, key, std::move(value));
  if (!note.is_null()) object["status"]["provsim"].update(note);
}

Json count_json(CountOrPercent count) {
  return count.percent ? Json(fmt::format("{}%", count.value)) : Json(count.value);
}

Json texts(const std::vector<Symbol>& symbols) { return map_to_vector(symbols, &Symbol::text); }

Json label_map(const Labels& labels) {
  const std::map<Symbol, Symbol, ByText> sorted(labels.begin(), labels.end());
  Json json = Json::object();
  for (const auto& [key, value] : sorted) json[key.text()] = value.text();
  return json;
}

Json amounts_json(const ResourceList& amounts) {
  const std::map<Symbol, std::int64_t, ByText> sorted(amounts.begin(), amounts.end());
  Json json = Json::object();
  for (const auto& [name, amount] : sorted) {
    std::string_view unit = name.text();
    for (const std::string_view of_quota : {"requests.", "limits."}) {
      if (unit.starts_with(of_quota)) unit.remove_prefix(of_quota.size());
    }
    json[name.text()] = format_amount(unit, amount);
  }
  return json;
}

Json amounts_json(const Resources& amounts) {
  ResourceList list;
  amounts.for_each([&](Symbol name, std::int64_t amount) {
    if (amount > 0) list[name] = amount;
  });
  return amounts_json(list);
}

Json taints_json(const std::vector<Taint>& taints) {
  return map_to_vector(taints, [](const Taint& taint) {
    Json json{{"key", taint.key.text()}};
    put(json, "value", taint.value);
    json["effect"] = to_string(taint.effect);
    return json;
  });
}

void add_unmet(Json& object, const UnmetCondition& unmet) {
  Json& condition = add_condition(object, unmet.type, false);
  put(condition, "reason", unmet.reason);
  put(condition, "message", unmet.message);
  put_time(condition, "lastTransitionTime", unmet.since);
}

}  // namespace sim::detail
