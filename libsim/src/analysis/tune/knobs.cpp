#include "analysis/tune/knobs.hpp"

#include "sim/base/nearest.hpp"

#include "analysis/diagnosis/launch_evidence.hpp"

namespace sim::detail::tuning {
namespace {

using namespace std::chrono_literals;

std::vector<Knob> autoscaler_knobs(const Today& today) {
  const auto groups = std::ranges::count_if(today.replay.final_snapshot->node_groups, &NodeGroup::autoscaled);
  if (groups == 0) return {};
  const ClusterAutoscalerSettings& settings = today.start.cluster_autoscaler;
  std::vector<Knob> knobs;
  const auto add = [&](std::string_view name, const std::string& value, bool is_todays) {
    if (knobs.empty() || knobs.back().name != name) knobs.push_back({name});
    const std::string flag = fmt::format("--{}={}", name, value);
    if (!is_todays)
      knobs.back().values.push_back(
          {"in Cluster Autoscaler, set " + flag, [flag](Edits& edits) { edits.autoscaler_flags.push_back(flag); }});
  };
  // Priorities are somebody's decision, and stay.
  if (groups > 1 && !contains(settings.expanders, Expander::Priority)) {
    for (const auto& [expander, name] : {std::pair(Expander::LeastWaste, "least-waste"),
                                         {Expander::MostPods, "most-pods"},
                                         {Expander::LeastNodes, "least-nodes"}})
      add("expander", name, settings.expanders == std::vector{expander});
  }
  for (const double share : {0.3, 0.5, 0.65, 0.8})
    add("scale-down-utilization-threshold", fmt::to_string(share), share == settings.defaults.utilization_threshold);
  for (const Duration time : {2min, 5min, 10min, 30min})
    add("scale-down-unneeded-time", describe(time), time == settings.defaults.unneeded_time);
  for (const Duration time : {2min, 10min, 30min})
    add("scale-down-delay-after-add", describe(time), time == settings.delay_after_add);
  return knobs;
}

/// Its pods are like those of the workload that requests the most CPU, and go where those go.
Knob spare_room_knob(const Today& today) {
  const auto weight = [](const Workload& each) {
    return each.kind == WorkloadKind::Deployment
               ? requests_of(*each.pod.spec).cpu * std::max<std::int64_t>(each.replicas, 1)
               : 0;
  };
  const auto is_spare_room = [](const Workload& each) { return each.name.text() == "spare-room"; };
  const std::vector<Workload>& workloads = today.replay.final_snapshot->workloads;
  Knob knob{"spareRoom"};
  if (sum_of(workloads, weight) == 0 || std::ranges::any_of(workloads, is_spare_room) ||
      today.replay.figure("nodesLaunched") == 0)
    return knob;
  const PodSpec& model = *std::ranges::max_element(workloads, {}, weight)->pod.spec;
  SpareRoom room{.requests = requests_of(model), .placement = model};
  room.placement.affinity.clear();
  room.placement.spread.clear();
  const double cores =
      sum_of(today.replay.series, &Replay::Sample::cpu_requested) / static_cast<double>(today.replay.series.size());
  for (const double share : {0.1, 0.25}) {
    const auto replicas =
        static_cast<std::int64_t>(std::ceil(share * cores * 1000 / static_cast<double>(room.requests.cpu)));
    if (std::exchange(room.replicas, replicas) == replicas) continue;
    knob.values.push_back({fmt::format("keep spare room for {}", counted(replicas, "pod")),
                           [room](Edits& edits) { edits.spare_room = room; }});
  }
  return knob;
}

Knob target_knob(const Today& today) {
  constexpr double lowest = 30;
  constexpr double highest = 85;
  Knob knob{"utilizationTarget"};
  if (!today.options.allows_workloads) return knob;
  for (const double points : {-10, 10, 20}) {
    std::vector<Revision<Scaler>> revisions;
    for (const Scaler& scaler : today.start.scalers) {
      // A patch restates all metrics, and the model has all of only these.
      const auto is_movable = [&](const ScalingMetric& each) {
        return each.kind == ScalingMetric::Target::Utilization && each.target + points >= lowest &&
               each.target + points <= highest;
      };
      if (scaler.keda || scaler.metrics.empty() || !std::ranges::all_of(scaler.metrics, is_movable)) continue;
      for (ScalingMetric& each : revisions.emplace_back(Revision<Scaler>{scaler, scaler}).after.metrics)
        each.target += points;
    }
    if (revisions.empty()) continue;
    knob.values.push_back({fmt::format("{} the utilization target of {} by {} points", points > 0 ? "raise" : "lower",
                                       counted(revisions.size(), "HorizontalPodAutoscaler"), std::abs(points)),
                           [revisions](Edits& edits) { edits.scalers = revisions; },
                           points > 0 ? "each pod then carries more load, and provsim does not model latency" : ""});
  }
  return knob;
}

/// "in NodePool a, do this and do that; in NodePool b, do so".
std::string join_descriptions(const std::vector<std::string>& parts) {
  std::string text;
  std::string_view place;
  for (const std::string& part : parts) {
    const std::string_view own = std::string_view(part).substr(0, part.starts_with("in ") ? part.find(", ") + 2 : 0);
    const bool goes_on = !own.empty() && own == place;
    text += (text.empty() ? "" : "; ") + part.substr(goes_on ? own.size() : 0);
    place = own;
  }
  return text;
}

}  // namespace

std::vector<Knob> find_knobs(const Today& today) {
  const std::vector<std::string_view> names = split(tunable_settings, " ");
  for (const std::string& name : today.options.keep) {
    if (!contains(names, name))
      throw InputError(fmt::format("{} is no setting that is searched; {}", name, name_nearest(name, names)));
  }
  std::vector<Knob> knobs = find_pool_knobs(today);
  append(knobs, autoscaler_knobs(today));
  knobs.push_back(target_knob(today));
  if (std::ranges::any_of(knobs, [](const Knob& each) { return !each.values.empty(); }))
    knobs.push_back(spare_room_knob(today));
  std::erase_if(knobs,
                [&](const Knob& each) { return each.values.empty() || contains(today.options.keep, each.name); });
  return knobs;
}

Settings settings_of(const Choice& choice, const std::vector<Knob>& knobs, const Today& today) {
  const Snapshot& start = today.start;
  Settings settings;
  Edits edits{today.replay.final_snapshot->symbols};
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    if (choice[i] == 0) continue;
    const Knob::Value& value = knobs[i].values[choice[i] - 1];
    value.apply(edits);
    parts.push_back(value.description);
    if (!value.note.empty() && !contains(settings.notes, value.note)) settings.notes.push_back(value.note);
  }
  if (parts.empty()) return settings;
  if (const std::size_t drifted = fixes::drifted_nodes(start, edits).size(); drifted > 0)
    settings.notes.push_back(
        fmt::format("Karpenter then replaces {}, which the figures include", counted(drifted, "running node")));
  const auto scales_groups = [](const Workload& each) { return is_cluster_autoscaler(*each.pod.spec); };
  if (const Workload* deployment = find_if(start.workloads, scales_groups)) edits.autoscaler = *deployment;
  settings.description = join_descriptions(parts);
  settings.edits = std::make_shared<const Edits>(std::move(edits));
  return settings;
}

}  // namespace sim::detail::tuning
