#include "analysis/replay/validation.hpp"

#include "sim/base/nearest.hpp"
#include "sim/detail/workloads/scaling.hpp"

#include "engine/timed/scalers.hpp"

namespace sim::detail {
namespace {

using Names = std::set<std::string>;

class Validator {
 public:
  Validator(const Scenario& scenario, const Snapshot& snapshot, const Catalog& catalog) : snapshot_(snapshot) {
    for (const Zone& zone : catalog.zones) zones_.insert(zone.name);
    for (const Node& node : snapshot.nodes) zones_.insert(node.labels.get(label::zone).str());
    for (const NodeClass& each : snapshot.node_classes) {
      for (const NodeClass::Subnet& subnet : each.subnets) zones_.insert(subnet.zone.str());
    }
    zones_.erase("");
    for (const InstanceType& type : catalog.types) types_.insert(type.name);
    for (const NodeGroup& group : snapshot.node_groups) {
      groups_.insert(group.name.str());
      objects_["NodeGroup"].insert({group.name.str(), group.label_name.str(), group.scaling_group});
    }
    objects_["NodeGroup"].erase("");
    pools_ = groups_;
    for (const NodePool& pool : snapshot.pools) pools_.insert(pool.name.str());
    take_in(snapshot);
    for (const ScenarioEvent& event : scenario.events) {
      if (const auto* apply = std::get_if<ScenarioEvent::Apply>(&event.action)) take_in(*apply->objects);
    }
  }

  void check(const ScenarioEvent& event) {
    origin_ = event.origin;
    std::visit([&](const auto& action) { check_action(action); }, event.action);
  }

  void check(const MetricSeries& series) {
    origin_ = series.origin;
    require_workload(series.workloads);
    Names metrics;
    for (const Scaler* scaler : scalers_) {
      for (const ScalingMetric& metric : scaler->metrics) {
        if (timed::feeds(series, *scaler, metric)) return;
        if (timed::feeds({series.workloads, metric.name}, *scaler, metric)) metrics.insert(metric.name);
      }
    }
    const std::string workload = series.workloads.ns + "/" + series.workloads.name;
    if (metrics.empty())
      refuse(fmt::format("no HorizontalPodAutoscaler or ScaledObject follows a metric for {}; add one to the inputs",
                         workload));
    if (series.name.empty())
      refuse(fmt::format("{} scales by several metrics; give `name`, one of {}", workload, fmt::join(metrics, ", ")));
    refuse(fmt::format("{} does not scale by \"{}\"; {}", workload, series.name, name_nearest(series.name, metrics)));
  }

  void check(const JobDuration& job) {
    origin_ = job.origin;
    require("Job or CronJob", job.workloads.ns + "/" + job.workloads.name, objects_["Job"]);
  }

  void check(const SpotMarket::Pool& pool) {
    origin_ = pool.origin;
    check_pattern(pool.offerings);
  }

  void check(const Expectation& expected) {
    origin_ = expected.origin;
    const auto names_in = [](std::string_view list) {
      return map_to_vector(split(list, " "), [](std::string_view each) { return std::string(each); });
    };
    const std::vector<std::string> figures = names_in(replay_figures);
    const std::vector<std::string> mappings = names_in(replay_mappings);
    if (expected.key.empty() && contains(mappings, expected.figure))
      refuse(fmt::format("{} is a mapping; name one of its keys", expected.figure));
    const std::vector<std::string>& known = expected.key.empty() ? figures : mappings;
    if (!contains(known, expected.figure))
      refuse(fmt::format("the summary has no {} \"{}\"; {}", expected.key.empty() ? "figure" : "mapping",
                         expected.figure, name_nearest(expected.figure, known)));
    if (expected.figure == "launchedByType") require("instance type", expected.key, types_);
    if (expected.figure == "removedByReason") {
      Names reasons;
      for (int i = 0; i <= static_cast<int>(Removal::Deleted); ++i) reasons.emplace(to_string(static_cast<Removal>(i)));
      require("reason", expected.key, reasons);
    }
    if (expected.figure != "waitsByReason") return;
    Names reasons;
    for (int i = 0; i <= static_cast<int>(PendingReason::NodesUnhealthy); ++i)
      reasons.emplace(to_string(static_cast<PendingReason>(i)));
    require("reason", expected.key, reasons);
  }

 private:
  void take_in(const Snapshot& objects) {
    const auto enter = [&](std::string_view kind, Symbol ns, std::string_view name) {
      objects_[std::string(kind)].insert(fmt::format("{}{}{}", ns, ns.empty() ? "" : "/", name));
      if (!ns.empty()) objects_["Namespace"].insert(ns.str());
    };
    for (const Workload& each : objects.workloads) enter(kind_name(each.id()), each.ns, each.name.text());
    for (const DisruptionBudget& each : objects.disruption_budgets)
      enter("PodDisruptionBudget", each.ns, each.name.text());
    for (const NodePool& each : objects.pools) enter("NodePool", {}, each.name.text());
    for (const Namespace& each : objects.namespaces) enter("Namespace", {}, each.name.text());
    for (const CronJob& each : objects.cron_jobs) {
      enter("CronJob", each.job.ns, each.job.name.text());
      if (!Cron::period_of(each.schedule))
        check_schedule(each.schedule, each.time_zone, fmt::format("CronJob {}/{}", each.job.ns, each.job.name));
    }
    for (const Scaler& each : objects.scalers) {
      enter(each.kind(), each.ns, each.name.text());
      scalers_.push_back(&each);
      for (const ScalingMetric& metric : each.metrics) {
        if (metric.kind != ScalingMetric::Target::Schedule) continue;
        for (const std::string& text : {metric.start, metric.end})
          check_schedule(text, metric.time_zone, fmt::format("ScaledObject {}/{}", each.ns, each.name));
      }
    }
  }

  static void check_schedule(const std::string& text, const std::string& time_zone, const std::string& owner) {
    std::ignore = scaling::Schedule(text, time_zone, owner);
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw InputError(fmt::format("{}: {}", origin_, problem));
  }

  void require(std::string_view what, const std::string& glob, const Names& names) const {
    if (!names.contains(glob) &&
        std::ranges::none_of(names, [&](const std::string& name) { return glob_matches(glob, name); }))
      refuse(fmt::format("there is no {} \"{}\"; {}", what, glob, name_nearest(glob, names)));
  }

  void check_pattern(const OfferingPattern& pattern) const {
    require("zone", pattern.zone, zones_);
    require("instance type", pattern.instance_type, types_);
  }

  void check_action(const Scale& scale) const {
    require_workload(scale);
    const auto is_scaled = [&](const Workload* each) { return workloads::is_scaled_by(scale, *each); };
    if (std::ranges::none_of(timed::matching(scale, snapshot_), is_scaled))
      refuse(
          fmt::format("{}/{} names only pods that are not scaled, such as a head or a driver", scale.ns, scale.name));
  }
  void require_workload(const Scale& globs) const {
    if (!timed::matching(globs, snapshot_).empty()) return;
    const auto names = map_to_vector(snapshot_.workloads, [&](const Workload& each) {
      return fmt::format("{}{}/{}", globs.kind == "*" ? "" : lower_case(kind_name(each.id())) + "/", each.ns,
                         each.name);
    });
    const std::string typed = fmt::format("{}{}/{}", globs.kind == "*" ? "" : globs.kind + "/", globs.ns, globs.name);
    refuse(fmt::format("there is no workload \"{}\"; {}", typed, name_nearest(typed, names)));
  }
  void check_action(const ScenarioEvent::Restart& restart) const { require_workload(restart.workloads); }
  void check_action(const ScenarioEvent::Unavailable& outage) const { check_pattern(outage.offerings); }
  void check_action(const ScenarioEvent::Interrupt& notice) const { check_pattern(notice.offerings); }
  void check_action(const ScenarioEvent::DenyLaunches& denial) const {
    require("NodePool or node group", denial.pools, pools_);
  }
  void check_action(const ScenarioEvent::FailJoins& failure) const {
    require("NodePool or node group", failure.pools, pools_);
  }
  void check_action(const ScenarioEvent::LoseZone& loss) const { require("zone", loss.zone, zones_); }
  void check_action(const ScenarioEvent::CreateGroup& group) const {
    if (!groups_.contains(group.name))
      refuse(
          fmt::format("the inputs describe no node group \"{}\"; {}", group.name, name_nearest(group.name, groups_)));
  }
  void check_action(const ScenarioEvent::Upgrade& upgrade) const {
    if (find_group(snapshot_.node_groups, upgrade.pools) == nullptr)
      require("NodePool or node group", upgrade.pools, pools_);
  }
  static void check_action(const ScenarioEvent::Apply& /*apply*/) {}

  /// Pods and nodes get their names as the replay runs.
  void check_action(const ScenarioEvent::Delete& target) {
    constexpr std::string_view kinds =
        "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job CronJob HorizontalPodAutoscaler "
        "ScaledObject PodDisruptionBudget NodePool NodeGroup Namespace";
    if (contains(split(kinds, " "), target.kind))
      require(target.kind, target.ns.empty() ? target.name : target.ns + "/" + target.name, objects_[target.kind]);
  }

  const Snapshot& snapshot_;
  std::string origin_;
  Names zones_;
  Names types_;
  Names groups_;
  Names pools_;
  std::map<std::string, Names> objects_;  // by kind
  std::vector<const Scaler*> scalers_;
};

/// Follows the scale events, so that a scenario that must pass the limit on pods is refused before it is played. Pods
/// that may not all come to exist are left out: those of Jobs, of ordered StatefulSets, and of workloads with a scaler.
void check_scale_events(const Scenario& scenario, const Snapshot& snapshot) {
  const Owners owners(snapshot);
  std::map<const Workload*, std::int64_t> replicas;
  for (const Workload& each : snapshot.workloads) {
    if (workloads::sets_replicas(each, owners) && !each.absent && !each.ordered && each.kind != WorkloadKind::Job)
      replicas[&each] = each.replicas;
  }
  for (const Scaler& scaler : snapshot.scalers) replicas.erase(owners.find(scaler.ns, scaler.target));
  std::int64_t total = 0;
  for (const auto& [workload, count] : replicas) total += count;
  for (auto event = scenario.events.begin(); event != scenario.events.end(); ++event) {
    if (event->at > scenario.duration.value_or(event->at) ||
        std::holds_alternative<ScenarioEvent::Apply>(event->action) ||
        std::holds_alternative<ScenarioEvent::Delete>(event->action))
      return;
    const auto* scale = std::get_if<Scale>(&event->action);
    for (const Workload* each : scale != nullptr ? timed::matching(*scale, snapshot) : std::vector<const Workload*>{}) {
      const auto known = replicas.find(each);
      if (known == replicas.end() || !workloads::is_scaled_by(*scale, *each)) continue;
      const std::int64_t wanted = workloads::scaled_replicas(*each, known->second, *scale);
      total += wanted - known->second;
      known->second = wanted;
    }
    if (event + 1 == scenario.events.end() || (event + 1)->at > event->at) check_pod_limit(total);
  }
}

}  // namespace

void validate(const Scenario& scenario, const Snapshot& snapshot, const Catalog& catalog) {
  Validator validator(scenario, snapshot, catalog);
  for (const ScenarioEvent& each : scenario.events) validator.check(each);
  for (const MetricSeries& each : scenario.metrics) validator.check(each);
  for (const JobDuration& each : scenario.jobs) validator.check(each);
  for (const SpotMarket::Pool& each : scenario.spot.pools) validator.check(each);
  for (const Expectation& each : scenario.expectations) validator.check(each);
  check_scale_events(scenario, snapshot);
}

}  // namespace sim::detail
