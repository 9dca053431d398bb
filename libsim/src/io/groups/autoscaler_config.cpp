#include <re2/re2.h>

#include "sim/io/arguments.hpp"

#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

/// A document that a ConfigMap holds as text.
ParsedFile parse_embedded(Decoder& in, const Field& text) {
  return {fmt::format("{}: ConfigMap {}", in.object().file->name(), in.object().name), text.str(), in.warnings};
}

/// Cluster Autoscaler ignores the whole ConfigMap if any part of it is invalid.
void read_priorities(Decoder& in, const Field& text) {
  std::multimap<std::int64_t, std::string> priorities;
  try {
    const ParsedFile embedded = parse_embedded(in, text);
    for (const auto& [number, patterns] : embedded.root.members()) {
      for (const Field& pattern : patterns.items()) {
        if (!parse_integer(number)) refuse("{} is not a number", number);
        if (const RE2 expression(pattern.str(), RE2::Quiet); !expression.ok())
          refuse("a pattern is not a Go regular expression: {}", expression.error());
        priorities.emplace(parse_integer(number).value_or(0), pattern.str());
      }
    }
    in.snapshot.cluster_autoscaler.priorities = std::move(priorities);
  } catch (const InputError& error) {
    in.warn(fmt::format("the priority expander's priorities cannot be read, so it prefers no group: {}", error.what()));
  }
}

/// Reads the plain-text status that Cluster Autoscaler wrote before release 1.30.
void read_plain_status(Decoder& in, std::string_view text) {
  const auto sections = split(text, "Name:");
  for (const std::string_view section : std::span(sections).subspan(1)) {
    const auto number = [&](std::string_view key) {
      const std::string_view rest = split(section, key).back();
      return parse_integer(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0);
    };
    GroupStatus& status = in.snapshot.group_statuses.emplace_back(
        GroupStatus{std::string(trim(split_lines(section).front())), number("minSize="), number("maxSize="),
                    number("cloudProviderTarget=")});
    if (section.find(" Backoff (") != std::string_view::npos) status.backoff = "it gives no error";
  }
}

void read_autoscaler_status(Decoder& in, const Field& text) {
  in.snapshot.cluster_autoscaler.present = true;
  if (trim(text.text()).empty() || text.text().find("Cluster-autoscaler status at") != std::string_view::npos)
    return read_plain_status(in, text.text());
  const ParsedFile embedded = parse_embedded(in, text);
  for (const Field& group : embedded.root["nodeGroups"].items()) {
    const Field health = group["health"];
    const Field error = group["scaleUp"]["backoffInfo"];
    GroupStatus& status = in.snapshot.group_statuses.emplace_back(
        GroupStatus{group["name"].required().str(), health["minSize"].int32(0), health["maxSize"].int32(0),
                    health["cloudProviderTarget"].int32(0, 0, 100'000)});
    if (group["scaleUp"]["status"].text() == "Backoff")
      status.backoff = fmt::format("{}: {}", error["errorCode"].text(), error["errorMessage"].text());
  }
}

}  // namespace

void read_autoscaler_flags(Decoder& in, const Field& container) {
  constexpr std::array<std::string_view, 6> unmodelled{"drain-priority-config",       "frequent-loops-enabled",
                                                       "scale-down-delay-type-local", "scale-down-unready-enabled",
                                                       "scheduler-config-file",       "enable-proactive-scaleup"};
  ClusterAutoscalerSettings& settings = in.snapshot.cluster_autoscaler;
  settings.present = true;
  std::vector<Field> words = container["command"].items();
  append(words, container["args"].items());
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].text().starts_with('-')) continue;
    const std::string_view word =
        words[i].text().substr(std::min(words[i].text().find_first_not_of('-'), words[i].text().size()));
    const std::string_view name = word.substr(0, word.find('='));
    const bool has_next = i + 1 < words.size() && !words[i + 1].text().starts_with('-');
    const std::string_view value = name != word ? word.substr(name.size() + 1)
                                   : has_next   ? words[i + 1].text()
                                                : "true";
    if (contains(unmodelled, name))
      in.warn(fmt::format("Cluster Autoscaler's --{} is not modelled, so it is taken to have its default", name));
    try {
      set_cluster_autoscaler_flag(settings, name, value);
    } catch (const InputError& error) {
      // The real program knows two more expanders, and gets a variable's value.
      const bool may_be_valid = std::ranges::any_of(std::array{"$", "price", "grpc"}, [&](const char* part) {
        return value.find(part) != std::string_view::npos;
      });
      if (in.is_strict && !may_be_valid) words[i].reject(fmt::format("cannot be used: {}", error.what()));
      in.warn(fmt::format("one of Cluster Autoscaler's flags keeps its default: {}", error.what()));
    }
  }
}

void read_config_map(Decoder& in, const Field& root) {
  if (in.object().name == "cluster-autoscaler-priority-expander") read_priorities(in, root["data"]["priorities"]);
  if (in.object().name == "cluster-autoscaler-status") read_autoscaler_status(in, root["data"]["status"]);
  for (const auto& [key, text] : root["data"].members()) {
    if (!text.is_text() || text.text().find("kubescheduler.config.k8s.io/") == std::string_view::npos) continue;
    try {
      const ParsedFile embedded = parse_embedded(in, text);
      if (embedded.root["kind"].text() == "KubeSchedulerConfiguration") read_scheduler_config(in, embedded.root);
    } catch (const InputError& error) {
      in.warn(fmt::format("a scheduler's configuration cannot be read, and is left out: {}", error.what()));
    }
  }
}

void read_group_patch(Decoder& in, const Field& root) {
  root.allow_only("minSize maxSize tags instanceTypes");
  in.snapshot.group_patches.push_back({in.object().name, root["minSize"].integer(), root["maxSize"].integer(),
                                       root["tags"].str_map(),
                                       map_to_vector(root["instanceTypes"].items(), &Field::str)});
  in.snapshot.edited = true;
}

}  // namespace sim::detail
