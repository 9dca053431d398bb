#include "sim/io/arguments.hpp"

#include "io/groups/readers.hpp"

namespace sim::detail {
namespace {

/// What to write in place of an autoscaling option's value. Empty if the value is valid.
std::string_view advice_on_option(std::string_view name, std::string_view value) {
  if (name.ends_with("threshold")) return parse_double(value) ? "" : "a fraction, such as 0.5";
  return name.ends_with("time") && !parse_duration(value) ? "a duration, such as 10m" : "";
}

/// What to write in place of a tag. Empty if the tag is valid. `rest` is its key after `node-template/`.
std::string_view advice_on_tag(std::string_view rest, std::string_view value) {
  const std::string_view part = rest.substr(0, rest.find('/'));
  const std::string_view name = rest.substr(std::min(part.size() + 1, rest.size()));
  if (!name.empty()) {
    const auto words = split(value, ":");
    if (part == "label") return "";
    if (part == "taint")
      return words.size() > 1 && taint_effect_named(words[1]) ? "" : "VALUE:EFFECT, such as true:NoSchedule";
    if (part == "resources") return parse_quantity(value) ? "" : "a quantity, such as 4 or 100Gi";
    if (part == "autoscaling-options") return advice_on_option(name, value);
  }
  return "label/, taint/, resources/ or autoscaling-options/ and a name after node-template/";
}

}  // namespace

void check_template_tags(Decoder& in, std::string_view group, const Tags& tags) {
  for (const auto& [key, value] : tags) {
    if (!key.starts_with(template_tags)) continue;
    const std::string_view advice = advice_on_tag(std::string_view(key).substr(template_tags.size()), value);
    if (advice.empty()) continue;
    in.warnings.add(
        fmt::format(R"(the tag {} with the value "{}" is malformed, and has no effect; write {})", key, value, advice),
        fmt::format("node group {}", group));
  }
}

}  // namespace sim::detail
