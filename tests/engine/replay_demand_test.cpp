#include "support/timeline.hpp"

namespace test {
namespace {

const Objects big_node{node("big", "64", zone_key + ": us-east-1a", "", "256Gi")};

/// The most pods that are not stopping, and the fewest that run, at the end of any moment after the first minute.
std::pair<int, int> extremes_of(const sim::Replay& result) {
  std::map<std::uint32_t, bool> runs;
  std::pair<int, int> extremes{0, 1000};
  for (std::size_t i = 0; i < result.timeline.size(); ++i) {
    const sim::Replay::Event& event = result.timeline[i];
    if (event.kind == Happening::PodCreated || event.kind == Happening::PodRunning)
      runs[event.pod] = event.kind == Happening::PodRunning;
    if (event.kind == Happening::PodRemoved) runs.erase(event.pod);
    if (seconds_of(event.at) < 60 || (i + 1 < result.timeline.size() && result.timeline[i + 1].at == event.at))
      continue;
    extremes.first = std::max(extremes.first, static_cast<int>(runs.size()));
    extremes.second = std::min(
        extremes.second, static_cast<int>(std::ranges::count_if(runs, [](const auto& each) { return each.second; })));
  }
  return extremes;
}

sim::Replay restarted(const std::string& kind, const std::string& more) {
  return play(big_node + Objects{workload(kind, "web", more)}, "events: [{at: 1m, restart: default/web}]");
}

TEST(Rollouts, ADeploymentKeepsWithinItsSurgeAndUnavailability) {
  const sim::Replay usual = restarted("Deployment", "replicas: 10");
  EXPECT_EQ(extremes_of(usual), std::pair(13, 8));
  EXPECT_EQ(usual.figure("podStarts"), 20);
  EXPECT_EQ(
      extremes_of(restarted("Deployment", "replicas: 10, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")),
      std::pair(11, 10));
  EXPECT_EQ(
      extremes_of(restarted("Deployment", "replicas: 10, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 4}}")),
      std::pair(10, 6));
}

TEST(Rollouts, RecreateWaitsForTheOldPodsToStopAndMinReadySlowsEachStep) {
  EXPECT_EQ(times_of(restarted("Deployment", "replicas: 2, strategy: {type: Recreate}"), Happening::PodCreated),
            (Times{0, 0, 90, 90}));
  EXPECT_EQ(times_of(restarted("Deployment", "replicas: 2, minReadySeconds: 20"), Happening::PodRemoved),
            (Times{82, 104}));
}

TEST(Rollouts, AStatefulSetStartsInOrderAndIsReplacedFromItsLastPodToItsPartition) {
  const sim::Replay result = restarted("StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}");
  EXPECT_EQ(times_of(result, Happening::PodRunning, "web-0"), Times{2});
  EXPECT_EQ(times_of(result, Happening::PodRunning, "web-2"), (Times{6, 92}));
  EXPECT_EQ(times_of(result, Happening::PodRunning, "web-1"), (Times{4, 124}));
}

TEST(Rollouts, ANewTemplateThatFitsNowhereLeavesTheOldPodsRunning) {
  const sim::Replay result = play(big_node + Objects{deployment("web", 4)},
                                  "events: [{at: 1m, apply: " + deployment("web", 4, "cpu: 100") + "}]");
  EXPECT_EQ(result.figure("runningPods"), 3);
  EXPECT_THAT(blames_of(result), ElementsAre("TooLarge: ", "TooLarge: "));
}

TEST(Rollouts, ASurgeOnAnotherNodeWaitsForEverForTheOldPodsDisk) {
  const Objects objects = Objects{node("a", "1"), node("b", "1"), deployment("db", 1, "cpu: 1", mounts({"data"}))} +
                          disk("data", "us-east-1a");
  EXPECT_THAT(blames_of(play(objects, "events: [{at: 1m, restart: default/db}]")), ElementsAre("ClaimInUse: "));
}

TEST(Manifests, ADaemonSetComesIsChangedAndGoesOnEveryNode) {
  const auto until = [](const std::string& end) {
    const std::string events =
        fmt::format("{{at: 1m, apply: {}}}, {{at: 5m, apply: {}}}, {{at: 10m, delete: ds/default/agent}}",
                    workload("DaemonSet", "agent", ""), workload("DaemonSet", "agent", "", "cpu: 2"));
    return play({node("a"), node("b")}, fmt::format("duration: {}, events: [{}]", end, events)).figure("cpuRequested");
  };
  EXPECT_EQ((Times{until("30s"), until("2m"), until("5m31s"), until("9m"), until("12m")}), (Times{0, 2, 3, 4, 0}));
}

TEST(Manifests, APodThatAQuotaRefusesIsCreatedOnceThereIsRoom) {
  const Objects objects = big_node + Objects{object("ResourceQuota", "q", "spec: {hard: {pods: 1}}"),
                                             deployment("a", 1), deployment("b", 1)};
  const sim::Replay result = play(objects, "events: [{at: 1m, delete: deploy/default/a}]");
  EXPECT_EQ(times_of(result, Happening::PodScheduled, "b-"), Times{91});
  EXPECT_THAT(blames_of(result), ElementsAre("QuotaExceeded: "));
}

TEST(Manifests, APreemptorStartsWhenItsVictimHasStopped) {
  const Objects objects{node("a", "1"), priority_class("high", 9), deployment("low", 1),
                        deployment("top", 0, "cpu: 1", "priorityClassName: high")};
  const sim::Replay result = play(objects, "events: [" + scale_at("1m", "top", 1) + "]");
  EXPECT_EQ(times_of(result, Happening::PodRunning, "top"), Times{92});
  EXPECT_EQ(result.figure("pendingPods"), 1);
}

TEST(Jobs, RunTheirCompletionsAtTheirParallelismUntilTheDeadline) {
  const auto ends = [](const std::string& more) {
    return times_of(play(big_node + Objects{workload("Job", "work", "completions: 3, parallelism: 2," + more)},
                         "jobs: [{workload: default/work, duration: 1m}]"),
                    Happening::PodRemoved);
  };
  EXPECT_EQ(ends(""), (Times{62, 62, 124}));
  EXPECT_EQ(ends("activeDeadlineSeconds: 100"), (Times{62, 62, 100}));
}

sim::Replay cron_job(const std::string& more, const std::string& spec) {
  const std::string job =
      fmt::format("spec: {{jobTemplate: {{spec: {{template: {{spec: {}}}}}}}, {}}}", pod_spec("cpu: 1"), more);
  return play(big_node + Objects{object("CronJob", "tick", job)},
              "jobs: [{workload: default/tick, duration: 15m}], " + spec);
}

TEST(CronJobs, FollowTheirConcurrencyPolicy) {
  const auto created = [](const std::string& more) {
    return times_of(cron_job("schedule: '*/10 * * * *'," + more, "duration: 35m"), Happening::PodCreated);
  };
  EXPECT_EQ(created(""), (Times{600, 1200, 1800}));
  EXPECT_EQ(created("concurrencyPolicy: Forbid"), (Times{600, 1502}));
  EXPECT_EQ(created("concurrencyPolicy: Forbid, startingDeadlineSeconds: 60"), (Times{600, 1800}));
  EXPECT_EQ(times_of(cron_job("schedule: '*/10 * * * *', concurrencyPolicy: Replace", "duration: 35m"),
                     Happening::PodRemoved),
            (Times{1200, 1800}));
}

TEST(CronJobs, KeepTheirLocalTimeOverAChangeOfTheClocks) {
  const std::string spec = "start: '2026-03-28T00:00:00Z', duration: 2d";
  EXPECT_EQ(times_of(cron_job("schedule: '0 9 * * *', timeZone: Europe/Paris", spec), Happening::PodCreated),
            (Times{8 * 3600, 31 * 3600}));
  EXPECT_EQ(times_of(cron_job("schedule: '30 2 * * *', timeZone: Europe/Paris", spec), Happening::PodCreated),
            Times{1.5 * 3600});
  EXPECT_THAT(error_of([&] { cron_job("schedule: '@daily', timeZone: Europe/Pariss", spec); }),
              HasSubstr("not a time zone"));
}

TEST(Traces, ARowsPodIsReplacedWhenEvictedAndStillGoesAtItsTime) {
  sim::Scenario scenario{.snapshot = parse({node("a"), node("b"), pod("pattern")})};
  scenario.traces = {{scenario.snapshot.symbols.intern("trace"),
                      std::exchange(scenario.snapshot.pods, {}),
                      {{"p", 0, std::chrono::seconds(10), std::chrono::seconds(500)}}}};
  scenario.events = {{.at = std::chrono::seconds(100), .action = sim::ScenarioEvent::Delete{"Node", "", "a"}}};
  const sim::Replay result = sim::replay(scenario, catalog());
  EXPECT_EQ(times_of(result, Happening::PodCreated), (Times{10, 100}));
  EXPECT_EQ(times_of(result, Happening::PodRemoved, "p-r1"), Times{500});
}

/// One core a pod, and a target of half of it.
std::string scaled_by_cpu(int replicas, const std::string& cores, const std::string& more = "") {
  const std::string hpa =
      "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: "
      "{kind: "
      "Deployment, name: web}, maxReplicas: 30, metrics: [{type: Resource, resource: {name: cpu, target: {type: "
      "Utilization, averageUtilization: 50}}}], " +
      more + "}}";
  return scalings_of(play(big_node + Objects{deployment("web", replicas), hpa},
                          "metrics: [{workload: default/web, values: " + cores + "}]"));
}

TEST(Hpa, IgnoresAChangeWithinItsTolerance) {
  EXPECT_EQ(scaled_by_cpu(10, "{0s: 5, 1m: 5.5, 2m: 4.5}"), "");
  EXPECT_EQ(scaled_by_cpu(10, "{0s: 5, 1m: 5.6}"), "60s 12");
}

TEST(Hpa, AtMostDoublesAtATurnAndStopsAtItsMaximum) {
  EXPECT_EQ(scaled_by_cpu(1, "{0s: 0.5, 1m: 100}"), "60s 4, 75s 8, 90s 16, 105s 30");
}

TEST(Hpa, ScalesDownOnlyOnceItsWindowHasPassed) {
  EXPECT_EQ(scaled_by_cpu(10, "{0s: 5, 20m: 1}"), "1500s 2");
  EXPECT_EQ(scaled_by_cpu(10, "{0s: 5, 20m: 1, 24m: 5}"), "");
}

TEST(Hpa, FollowsItsBehavior) {
  EXPECT_EQ(scaled_by_cpu(4, "{0s: 2, 1m: 0.5}",
                          "behavior: {scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 1, "
                          "periodSeconds: 60}]}}"),
            "60s 3, 120s 2, 180s 1");
  EXPECT_EQ(scaled_by_cpu(4, "{0s: 2, 1m: 4}", "behavior: {scaleUp: {stabilizationWindowSeconds: 120}}"), "165s 8");
  EXPECT_EQ(scaled_by_cpu(4, "{0s: 2, 1m: 0.5}", "behavior: {scaleDown: {selectPolicy: Disabled}}"), "");
}

std::string scaled_by_keda(const std::string& more, const std::string& spec) {
  const std::string scaler =
      "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}, " +
      more + "}}";
  return scalings_of(play(big_node + Objects{deployment("web", 0), scaler}, spec));
}

TEST(Keda, WakesAWorkloadAboveItsActivationAndReturnsToZeroAfterTheCooldown) {
  const std::string trigger =
      "cooldownPeriod: 120, triggers: [{type: prometheus, metadata: {threshold: '10', activationThreshold: '5'}}]";
  EXPECT_EQ(scaled_by_keda(trigger, "metrics: [{workload: default/web, values: {0s: 5, 100s: 30, 20m: 0}}]"),
            "120s 1, 135s 3, 1320s 0");
}

TEST(Keda, ACronTriggerHoldsItsReplicasFromStartToEnd) {
  const std::string trigger =
      "triggers: [{type: cron, metadata: {timezone: Asia/Seoul, start: 0 10 * * *, end: 0 11 * * *, desiredReplicas: "
      "'3'}}]";
  EXPECT_EQ(scaled_by_keda(trigger, "duration: 3h"), "3600s 1, 3615s 3, 7500s 0");
}

}  // namespace
}  // namespace test
