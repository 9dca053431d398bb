#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/io/dump.hpp"

#include "support/timeline.hpp"

namespace test {
namespace {

std::string any_of_these(const std::vector<std::string>& options) { return *rc::gen::elementOf(options); }

const std::map<std::string, std::int64_t> millicores{{"red", 300}, {"green", 900}, {"blue", 1500}};

struct Story {
  Objects objects;
  std::string events;
  sim::Options options;
};

Story random_story() {
  const bool has_groups = *rc::gen::arbitrary<bool>();
  Story story{.objects = has_groups ? asg({.zones = "us-east-1a,us-east-1b", .nodes = 1}) +
                                          asg({.name = "big", .type = "m5.xlarge"})
                                    : karpenter(m5_only, any_of_these({"", "limits: {cpu: 16}"})),
              .options = {.autoscaler = has_groups ? sim::Autoscaler::ClusterAutoscaler : sim::Autoscaler::Karpenter,
                          .seed = *rc::gen::inRange(0, 100)}};
  story.objects =
      story.objects +
      Objects{storage_class(), priority_class("high", 10), workload("DaemonSet", "agent", "", "cpu: 100m"),
              object("PodDisruptionBudget", "red", "spec: {maxUnavailable: 1, selector: {matchLabels: {app: red}}}")};
  for (const auto& [app, cpu] : millicores) {
    const std::string rule =
        any_of_these({"", spread(app), affinity("podAntiAffinity", app, host_key), "priorityClassName: high"});
    const bool stateful = *rc::gen::inRange(0, 3) == 0;
    story.objects.push_back(
        workload(stateful ? "StatefulSet" : "Deployment", app,
                 stateful ? "replicas: 2, volumeClaimTemplates: [{metadata: {name: d}}]" : "replicas: 2",
                 fmt::format("cpu: {}m", cpu), rule));
  }
  for (int i = 0; i < 8; ++i) {
    const std::string app = "default/" + any_of_these({"red", "green", "blue"});
    const std::string scale = fmt::format("scale: {{workload: {}, replicas: {}}}", app, *rc::gen::inRange(0, 7));
    story.events += fmt::format("{{at: {}s, {}}},", *rc::gen::inRange(0, 100) * 11,
                                any_of_these({scale, scale, scale, "restart: " + app, "interrupt: spot/*",
                                              "for: 5m, unavailable: '*/us-east-1a'", "for: 3m, denyLaunches: true",
                                              "for: 2m, failJoins: true", "for: 5m, loseZone: us-east-1a"}));
  }
  return story;
}

/// Follows a timeline by itself, and fails at the first step that could not have happened.
class Auditor {
 public:
  explicit Auditor(const sim::Replay& result) : result_(result) {
    for (const sim::Replay::Node& node : result.nodes) {
      if (!node.launched) room_[node.name] = node.allocatable.at("cpu");
    }
    for (const sim::Replay::Event& event : result.timeline) follow(event);
  }

  /// The pods of an app that are not stopping.
  [[nodiscard]] std::int64_t count(const std::string& app) const {
    return std::ranges::count_if(homes_, [&](const auto& each) { return each.first.starts_with("default/" + app); });
  }
  [[nodiscard]] double unbound() const {
    return static_cast<double>(std::ranges::count_if(homes_, [](const auto& each) { return each.second.empty(); }));
  }

 private:
  void follow(const sim::Replay::Event& event) {
    RC_ASSERT(event.at >= std::exchange(now_, event.at));
    const std::string& pod = result_.texts[event.pod];
    const std::string& node = result_.texts[event.node];
    const std::int64_t cpu = pod.empty() ? 0 : millicores.at(result_.texts[event.workload].substr(8));
    if (event.kind == Happening::NodeLaunched)
      room_[node] = sim::detail::find_named(result_.nodes, node)->allocatable.at("cpu");
    if (event.kind == Happening::PodCreated) RC_ASSERT(homes_.emplace(pod, "").second);
    if (event.kind == Happening::PodRunning) RC_ASSERT(homes_.at(pod) == node);
    if (event.kind == Happening::PodScheduled) {
      RC_ASSERT(std::exchange(homes_.at(pod), node).empty());
      room_.at(node) -= cpu;
      RC_ASSERT(room_.at(node) >= 0);
    }
    if (event.kind == Happening::PodEvicted || event.kind == Happening::PodRemoved) {
      RC_ASSERT(homes_.at(pod) == node);
      if (!node.empty()) room_.at(node) += cpu;
      homes_.erase(pod);
    }
    if (event.kind == Happening::NodeRemoved) {
      RC_ASSERT(room_.erase(node) == 1U);
      RC_ASSERT(std::ranges::none_of(homes_, [&](const auto& each) { return each.second == node; }));
    }
  }

  const sim::Replay& result_;
  sim::Duration now_{};
  std::map<std::string, std::string> homes_;
  std::map<std::string, std::int64_t> room_;
};

double cost_by_lifetimes(const sim::Replay& result) {
  double cost = 0;
  for (const sim::Replay::Node& node : result.nodes) {
    const double seconds = std::floor(seconds_of(node.removed.value_or(result.duration))) -
                           std::floor(seconds_of(node.launched.value_or(sim::Duration{})));
    const bool is_waived = node.removed_for == "Interrupted" && seconds < 3600 && node.cost == 0;
    cost += is_waived ? 0 : node.price.usd() * seconds / 3600;
  }
  return cost;
}

/// With the pods that are stopping, and those of DaemonSets.
void assert_none_overfull(const sim::Snapshot& snapshot) {
  std::map<sim::Symbol, std::int64_t> room;
  for (const sim::Node& node : snapshot.nodes) room[node.name] = node.allocatable.cpu;
  for (const sim::Pod& pod : snapshot.pods) {
    if (pod.node.empty()) continue;
    room.at(pod.node) -= pod.spec->containers[0].requests.get(sim::detail::resource::cpu);
    RC_ASSERT(room.at(pod.node) >= 0);
  }
}

RC_GTEST_PROP(RandomReplay, AtEveryStepNoPodIsDoubledNoNodeIsOverfullAndTheBillAddsUp, ()) {
  const Story story = random_story();
  const sim::Replay result =
      play(story.objects, fmt::format("duration: {}s, events: [{}]", 1 + *rc::gen::inRange(0, 100) * 17, story.events),
           story.options);
  const Auditor audit(result);
  RC_ASSERT(audit.unbound() <= result.figure("pendingPods"));
  RC_ASSERT(std::ssize(result.pending) == std::llround(result.figure("pendingPods")));
  RC_ASSERT(std::abs(result.figure("cost") - cost_by_lifetimes(result)) < 1e-8);
  RC_ASSERT(std::abs(result.figure("cost") - result.series.back().cost) < 1e-8);
  RC_ASSERT(std::ranges::max(result.series, {}, &sim::Replay::Sample::nodes).nodes ==
            std::llround(result.figure("peakNodes")));
  assert_none_overfull(*result.final_snapshot);
}

RC_GTEST_PROP(RandomReplay, NoPodIsLostAndTheSameSeedGivesTheSameBytes, ()) {
  const Story story = random_story();
  const std::string spec = fmt::format("duration: 2h, events: [{}]", story.events);
  const sim::Replay result = play(story.objects, spec, story.options);
  const Auditor audit(result);
  RC_ASSERT(sim::to_json(result) == sim::to_json(play(story.objects, spec, story.options)));
  for (const sim::Workload& each : result.final_snapshot->workloads) {
    if (each.kind == sim::WorkloadKind::DaemonSet) continue;
    // A pod that stays Pending holds up a rollout, or the later pods of its StatefulSet, and a loop is never at rest.
    if (result.pending.empty() && seconds_of(result.duration - result.timeline.back().at) > 60) {
      RC_ASSERT(audit.count(each.name.str()) == each.replicas);
    } else if (each.kind == sim::WorkloadKind::Deployment) {
      RC_ASSERT(audit.count(each.name.str()) >= each.replicas);
    }
  }
}

RC_GTEST_PROP(RandomReplay, AnEventThatChangesNothingChangesNoFigure, ()) {
  const Story story = random_story();
  const Objects objects = story.objects + Objects{deployment("idle", 0)};
  const std::string events = *rc::gen::arbitrary<bool>() ? story.events : "";
  const std::string empty_event = scale_at(fmt::format("{}s", *rc::gen::element(0, 1, 30, 38, 500)), "idle", 0);
  const sim::Replay calm = play(objects, fmt::format("duration: 1h, events: [{}]", events), story.options);
  const sim::Replay disturbed =
      play(objects, fmt::format("duration: 1h, events: [{}, {}]", empty_event, events), story.options);
  RC_ASSERT(calm.timeline.size() == disturbed.timeline.size());
  for (const sim::Replay::Figure& each : calm.summary)
    RC_ASSERT(std::abs(disturbed.figure(each.name, each.key) - each.value) < 1e-5);
}

RC_GTEST_PROP(RandomReplay, AtRestItLeavesConsolidateNothingToDo, ()) {
  Objects objects = karpenter(m5_on_demand, any_of_these({"", unlimited, "disruption: {consolidateAfter: 2h}"}));
  for (int i = 0; i < 5; ++i) {
    const std::string name = fmt::format("n{}", i);
    objects = objects + owned(name, *rc::gen::element(4, 8), any_of_these({"a", "b"}));
    for (int j = *rc::gen::inRange(0, 4); j > 0; --j)
      objects.push_back(running(fmt::format("web-{}{}", i, j), name,
                                any_of_these({"cpu: 200m", "cpu: 1", "cpu: 500m, memory: 3Gi"})));
  }
  const sim::Replay result = play(objects, "duration: 24h");
  RC_PRE(result.figure("loops") == 0);
  RC_ASSERT(shrink(*result.final_snapshot, {.advise = sim::Advise::Never}).actions.empty());
}

TEST(FinalSnapshot, IsReadBackAsTheClusterThatTheReplayLeft) {
  const Objects objects =
      karpenter() +
      Objects{storage_class(), workload("DaemonSet", "agent", "", "cpu: 100m"), deployment("web", 1),
              workload("StatefulSet", "db", "replicas: 2, volumeClaimTemplates: [{metadata: {name: d}}]")};
  const sim::Replay result =
      play(objects, "events: [" + scale_at("5m", "web", 5) + ", {at: 9m, restart: default/web}]");
  const sim::Snapshot left = sim::parse_snapshot({sim::to_json(*result.final_snapshot)});
  EXPECT_THAT(left.volumes, SizeIs(2));
  EXPECT_THAT(nodes_of(run(left)), IsEmpty());
  EXPECT_THAT(nodes_of(run(left, scaled("default/web=6"))), SizeIs(1));
  const sim::Consolidation next = shrink(left);
  EXPECT_THAT(next.actions, IsEmpty());
  EXPECT_EQ(next.cost_before.usd(), result.figure("hourlyCost"));
}

}  // namespace
}  // namespace test
