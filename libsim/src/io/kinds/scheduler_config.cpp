#include "sim/base/nearest.hpp"

#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

using Strategy = SchedulerProfile::Strategy;

/// kube-scheduler's default plugins that do not score nodes.
constexpr std::array unscored_plugins{"SchedulingGates", "PrioritySort",       "NodeUnschedulable", "NodeName",
                                      "NodePorts",       "VolumeRestrictions", "NodeVolumeLimits",  "VolumeBinding",
                                      "VolumeZone",      "DynamicResources",   "DefaultPreemption", "DefaultBinder"};

std::vector<std::string_view> default_plugins() {
  std::vector<std::string_view> names = map_to_vector(scoring_plugins, &ScoringPlugin::name);
  append(names, unscored_plugins);
  return names;
}

/// The plugins that one extension point turns off and on.
struct PluginSet {
  Field field;

  [[nodiscard]] bool disables(std::string_view name) const { return entry("disabled", name) || entry("disabled", "*"); }
  [[nodiscard]] Field enabled(std::string_view name) const { return entry("enabled", name); }
  [[nodiscard]] bool removes(std::string_view name) const { return disables(name) && !enabled(name); }

  [[nodiscard]] Field entry(std::string_view list, std::string_view name) const {
    for (const Field& each : field[list].items()) {
      if (each["name"].required().text() == name) return each;
    }
    return field.absent();
  }
};

/// `score` overrules `multiPoint`. A plugin that is listed without a weight has 1, whatever its default.
void read_weights(const Field& plugins, SchedulerProfile::Weights& weights) {
  constexpr std::int32_t heaviest = 1'000'000;
  for (const ScoringPlugin& plugin : scoring_plugins) {
    for (const PluginSet& set : {PluginSet{plugins["multiPoint"]}, PluginSet{plugins["score"]}}) {
      if (set.disables(plugin.name)) weights.*plugin.weight = 0;
      if (const Field entry = set.enabled(plugin.name))
        weights.*plugin.weight = std::max(entry["weight"].int32(1, 0, heaviest), 1);
    }
  }
}

void warn_of_plugins(Decoder& in, const Field& plugins) {
  const std::vector<std::string_view> known = default_plugins();
  for (const auto& [point, set] : plugins.members()) {
    set.expect_only("enabled disabled");
    for (const char* list : {"enabled", "disabled"}) {
      for (const Field& each : set[list].items()) {
        if (const std::string_view name = each["name"].required().text(); name != "*" && !contains(known, name))
          in.warn(fmt::format("the scheduler plugin {} is not modelled; {}", name, name_nearest(name, known)));
      }
    }
    if (point == "score" || point == "preScore" || point == "postFilter") continue;
    std::vector<std::string_view> removed = known;
    std::erase_if(removed, [&, listed = PluginSet{set}](std::string_view name) {
      constexpr std::array without_filter{"NodeResourcesBalancedAllocation", "ImageLocality", "DefaultPreemption"};
      return !listed.removes(name) || contains(without_filter, name);
    });
    if (!removed.empty())
      in.warn(
          fmt::format("plugins.{} disables {}, but every default filter is taken to run", point, list_some(removed)));
  }
}

void read_fit_args(Decoder& in, const Field& args, SchedulerProfile& profile) {
  args.expect_only("apiVersion kind scoringStrategy ignoredResources ignoredResourceGroups");
  for (const char* key : {"ignoredResources", "ignoredResourceGroups"})
    args[key].warn_unmodelled("every request must fit");
  const Field strategy = args["scoringStrategy"];
  strategy.expect_only("type resources requestedToCapacityRatio");
  profile.strategy = static_cast<Strategy>(strategy["type"].choice(scoring_strategy_names));
  for (const Field& each : strategy["resources"].items())
    profile.scored_resources.emplace_back(in.symbol(each["name"].required()),
                                          std::max(each["weight"].int32(1, 0, 100), 1));
  if (profile.strategy != Strategy::RequestedToCapacityRatio) return;
  const Field shape = strategy["requestedToCapacityRatio"]["shape"].required();
  for (const Field& each : shape.items()) {
    const SchedulerProfile::Point point{each["utilization"].int32(0, 0, 100), each["score"].int32(0, 0, 10)};
    if (!profile.curve.empty() && point.utilization <= profile.curve.back().utilization)
      each["utilization"].reject("is not above the one before; list the points in rising order");
    profile.curve.push_back(point);
  }
  if (profile.curve.empty()) shape.reject("is empty; give at least one point");
}

void read_spread_args(Decoder& in, const Field& args, SchedulerProfile& profile) {
  args.expect_only("apiVersion kind defaultingType defaultConstraints");
  const std::vector<Field> constraints = args["defaultConstraints"].items();
  if (args["defaultingType"].chooses("List", "System")) {
    profile.default_spread = map_to_vector(constraints, [&](const Field& each) {
      if (each["labelSelector"])
        each["labelSelector"].reject("is not allowed in a default constraint, which selects a pod's siblings");
      each["matchLabelKeys"].warn_unmodelled("all of a pod's siblings count");
      return read_spread(in, each);
    });
  } else if (!constraints.empty()) {
    args["defaultingType"].reject("should be List, as there are defaultConstraints");
  }
}

void read_plugin_args(Decoder& in, std::string_view name, const Field& args, SchedulerProfile& profile) {
  if (name == "NodeResourcesFit") return read_fit_args(in, args, profile);
  if (name == "PodTopologySpread") return read_spread_args(in, args, profile);
  if (name == "NodeResourcesBalancedAllocation") {
    args.expect_only("apiVersion kind resources");
    for (const Field& each : args["resources"].items())
      profile.balanced_resources.push_back(in.symbol(each["name"].required()));
  } else if (name == "InterPodAffinity") {
    args.expect_only("apiVersion kind hardPodAffinityWeight ignorePreferredTermsOfExistingPods");
    profile.hard_pod_affinity_weight = args["hardPodAffinityWeight"].int32(1, 0, 100);
    profile.ignores_terms_of_running_pods = args["ignorePreferredTermsOfExistingPods"].flag();
  } else if (name == "NodeAffinity") {
    args.expect_only("apiVersion kind addedAffinity");
    read_node_affinity(in, args["addedAffinity"], profile.required_nodes, profile.preferred_nodes);
  } else if (args) {
    in.warn(fmt::format("the arguments of the scheduler plugin {} are not modelled", name));
  }
}

SchedulerProfile read_profile(Decoder& in, const Field& field, std::int32_t percent_of_nodes) {
  field.expect_only("schedulerName percentageOfNodesToScore plugins pluginConfig");
  const std::string_view name = field["schedulerName"].text();
  SchedulerProfile profile{.name = name == "default-scheduler" ? Symbol{} : in.symbol(name),
                           .percent_of_nodes = field["percentageOfNodesToScore"].int32(percent_of_nodes, 0, 100)};
  const Field plugins = field["plugins"];
  plugins.expect_only(
      "multiPoint preEnqueue queueSort preFilter filter postFilter preScore score reserve permit preBind bind "
      "postBind");
  read_weights(plugins, profile.weights);
  warn_of_plugins(in, plugins);
  for (const PluginSet& set : {PluginSet{plugins["multiPoint"]}, PluginSet{plugins["postFilter"]}})
    profile.preempts = set.enabled("DefaultPreemption") || (profile.preempts && !set.disables("DefaultPreemption"));
  for (const Field& each : field["pluginConfig"].items())
    read_plugin_args(in, each["name"].required().text(), each["args"], profile);
  return profile;
}

Json plugins_json(const SchedulerProfile& profile) {
  const Json all = Json::array({{{"name", "*"}}});
  Json json;
  json["score"]["disabled"] = all;
  for (const auto& [name, weight] : scoring_plugins) {
    if (profile.weights.*weight > 0)
      json["score"]["enabled"].push_back({{"name", name}, {"weight", profile.weights.*weight}});
  }
  if (!profile.preempts) json["postFilter"]["disabled"] = all;
  return json;
}

Json strategy_json(const SchedulerProfile& profile) {
  Json json{{"type", name_in(scoring_strategy_names, profile.strategy)}};
  for (const auto& [name, weight] : profile.scored_resources)
    json["resources"].push_back({{"name", name.text()}, {"weight", weight}});
  for (const auto& [utilization, score] : profile.curve)
    json["requestedToCapacityRatio"]["shape"].push_back({{"utilization", utilization}, {"score", score}});
  return json;
}

Json plugin_config_json(const SchedulerProfile& profile) {
  Json json;
  const auto args_of = [&](const char* name) -> Json& { return json.emplace_back(Json{{"name", name}})["args"]; };
  args_of("NodeResourcesFit")["scoringStrategy"] = strategy_json(profile);
  args_of("InterPodAffinity") = {{"hardPodAffinityWeight", profile.hard_pod_affinity_weight},
                                 {"ignorePreferredTermsOfExistingPods", profile.ignores_terms_of_running_pods}};
  if (!profile.balanced_resources.empty()) {
    args_of("NodeResourcesBalancedAllocation")["resources"] =
        map_to_vector(profile.balanced_resources, [](Symbol name) {
          return Json{{"name", name.text()}};
        });
  }
  Json placement = placement_json({.required_nodes = profile.required_nodes,
                                   .preferred_nodes = profile.preferred_nodes,
                                   .spread = profile.default_spread.value_or(std::vector<SpreadConstraint>{})});
  if (placement.contains("affinity")) args_of("NodeAffinity")["addedAffinity"] = placement["affinity"]["nodeAffinity"];
  if (profile.default_spread)
    args_of("PodTopologySpread") = {{"defaultingType", "List"},
                                    {"defaultConstraints", placement["topologySpreadConstraints"]}};
  return json;
}

}  // namespace

void read_scheduler_config(Decoder& in, const Field& root) {
  root.expect_only(
      "apiVersion kind metadata profiles percentageOfNodesToScore extenders parallelism leaderElection "
      "clientConnection enableProfiling enableContentionProfiling podInitialBackoffSeconds podMaxBackoffSeconds "
      "delayCacheUntilActive");
  root["extenders"].warn_unmodelled("they are taken to accept every node");
  const std::int32_t percent_of_nodes = root["percentageOfNodesToScore"].int32(0, 0, 100);
  const std::vector<Field> listed = root["profiles"].items();
  std::vector<SchedulerProfile>& profiles = in.snapshot.scheduler.profiles;
  for (const Field& field : listed.empty() ? std::vector{root.absent()} : listed) {
    if (listed.size() > 1 && !field["schedulerName"])
      field["schedulerName"].reject("is missing; name each of several profiles");
    SchedulerProfile profile = read_profile(in, field, percent_of_nodes);
    std::erase_if(profiles, [&](const SchedulerProfile& earlier) { return earlier.name == profile.name; });
    profiles.push_back(std::move(profile));
  }
}

void write_scheduler_config(const Snapshot& snapshot, List& list) {
  Json json{{"apiVersion", "kubescheduler.config.k8s.io/v1"}, {"kind", "KubeSchedulerConfiguration"}};
  for (const SchedulerProfile& profile : snapshot.scheduler.profiles) {
    json["profiles"].push_back({{"schedulerName", profile.name.empty() ? "default-scheduler" : profile.name.text()},
                                {"percentageOfNodesToScore", profile.percent_of_nodes},
                                {"plugins", plugins_json(profile)},
                                {"pluginConfig", plugin_config_json(profile)}});
  }
  if (json.contains("profiles")) list.add(json);
}

}  // namespace sim::detail
