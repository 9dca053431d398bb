#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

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

}  // namespace sim::detail::recording
