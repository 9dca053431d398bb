#include "support/run.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;
using Event = sim::ScenarioEvent;

std::string scenario_with(const std::string& spec) {
  return "{apiVersion: provsim/v1, kind: Scenario, spec: {" + spec + "}}\n";
}

std::string shop_web(const std::string& cpu, const std::string& replicas = "") {
  return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {" +
         (replicas.empty() ? "" : "replicas: " + replicas + ", ") +
         "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, resources: {requests: {cpu: " + cpu +
         "}}}]}}}}\n";
}

sim::Scenario scenario_of(const std::string& spec) {
  return sim::parse_scenario({shop_web("1", "2"), scenario_with(spec)});
}

/// With files beside it.
sim::Scenario scenario_of(const std::string& spec, const std::map<std::string, std::string>& files) {
  Folder folder;
  for (const auto& [name, text] : files) folder.write(name, text);
  folder.write("scenario.yaml", scenario_with(spec));
  return sim::read_scenario({folder.path()});
}

const sim::Workload& applied_in(const sim::Scenario& scenario, std::size_t event) {
  return std::get<Event::Apply>(scenario.events.at(event).action).objects->workloads.at(0);
}

/// "0=2 600=8.5", in seconds.
std::string points_of(const sim::Series& series) {
  std::string text;
  for (const auto& [at, value] : series.points) text += fmt::format("{}{}={}", text.empty() ? "" : " ", at / 1s, value);
  return text;
}

std::string metric_in(const std::string& file, const std::string& more = "", const std::string& start = "") {
  const std::string name = file.starts_with('{') ? "m.json" : "m.csv";
  return points_of(scenario_of(start + "metrics: [{workload: shop/web, file: " + name + more + "}]", {{name, file}})
                       .metrics.at(0)
                       .series);
}

TEST(ScenarioFile, InputsWithoutOneAreAnEmptyScenarioOnTheDefaultClock) {
  const sim::Scenario scenario = sim::parse_scenario({shop_web("1")});
  EXPECT_THAT(scenario.events, IsEmpty());
  EXPECT_THAT(scenario.snapshot.workloads, SizeIs(1));
  EXPECT_EQ(scenario.snapshot.now, sim::default_start);
}

TEST(ScenarioFile, TheCallersClockAndDurationWinOverItsOwn) {
  const std::string text = scenario_with("start: '2026-01-02T00:00:00Z', duration: 1d12h");
  EXPECT_EQ(sim::parse_scenario({text}).snapshot.now, sim::default_start + 24h);
  EXPECT_EQ(sim::parse_scenario({text}).duration, 36h);
  const sim::Scenario scenario = sim::parse_scenario({text}, {.now = sim::default_start + 1h, .duration = 5min});
  EXPECT_EQ(scenario.snapshot.now, sim::default_start + 1h);
  EXPECT_EQ(scenario.duration, 5min);
}

TEST(ScenarioFile, ItsInputsAreReadWhereItStands) {
  Folder folder;
  folder.write("web.yaml", shop_web("1", "5"));
  const auto replicas = [&](const std::string& text) {
    return sim::read_snapshot({folder.write("s.yaml", text)}).workloads.at(0).replicas;
  };
  EXPECT_EQ(replicas(shop_web("1", "2") + "---\n" + scenario_with("inputs: [web.yaml]")), 5);
  EXPECT_EQ(replicas(scenario_with("inputs: [web.yaml]") + "---\n" + shop_web("1", "2")), 2);
}

TEST(ScenarioFile, FilesThatItNamesAreNotInputsOfTheirFolder) {
  for (const std::string inputs : {"", "inputs: [.], ", "inputs: [web.yaml], "}) {
    const sim::Scenario scenario =
        scenario_of(inputs +
                        "events: [{at: 1m, apply: z.yaml}], metrics: [{workload: shop/web, file: m.csv}], "
                        "spot: {pools: [{offerings: spot/*, trace: t.json}]}",
                    {{"web.yaml", shop_web("1", "2")},
                     {"z.yaml", shop_web("1", "9")},
                     {"m.csv", "time,value\n0,1\n"},
                     {"t.json", R"({"metadata": {"gap_seconds": 60}, "data": [1]})"}});
    EXPECT_EQ(scenario.snapshot.workloads.at(0).replicas, 2);
    EXPECT_FALSE(scenario.snapshot.edited);
    EXPECT_THAT(scenario.snapshot.warnings, IsEmpty());
  }
}

TEST(ScenarioFile, TwoScenariosAndCyclesAreRefused) {
  EXPECT_THAT(error_of([] {
                sim::parse_scenario({scenario_with(""), scenario_with("")});
              }),
              HasSubstr("two Scenarios"));
  Folder folder;
  const auto self = folder.write("a.yaml", scenario_with("inputs: [a.yaml]"));
  EXPECT_THAT(error_of([&] { sim::read_scenario({self}); }), HasSubstr("a cycle"));
  const auto outer = folder.write("b.yaml", scenario_with("inputs: [a.yaml]"));
  EXPECT_THAT(error_of([&] { sim::read_scenario({outer}); }), HasSubstr("a.yaml is a second Scenario"));
}

TEST(ScenarioFile, ASnapshotSaysThatItLeavesTheEventsOut) {
  EXPECT_THAT(sim::parse_snapshot({scenario_with("events: [{at: 0, restart: shop/web}]")}).warnings,
              ElementsAre(HasSubstr("only a replay reads a Scenario's events")));
}

TEST(ScenarioFile, EventsAreSortedByTimeAndKeepTheirPlaces) {
  const sim::Scenario scenario = scenario_of(
      "duration: 1h, events: [{at: 2h, for: 5m, denyLaunches: true}, {at: 1m, failJoins: 'gpu-*'}, "
      "{at: 60s, scale: {workload: deploy/shop/*, replicas: 3x}}, {at: 0, interrupt: {offerings: spot/*, count: 2}}]");
  ASSERT_THAT(scenario.events, SizeIs(4));
  EXPECT_EQ(std::get<Event::Interrupt>(scenario.events[0].action).count, 2);
  EXPECT_EQ(std::get<Event::FailJoins>(scenario.events[1].action).pools, "gpu-*");
  const auto& scale = std::get<sim::Scale>(scenario.events[2].action);
  EXPECT_TRUE(scale.kind == "deployment" && scale.name == "*" && scale.multiply && scale.amount == 3);
  EXPECT_EQ(scenario.events[3].lasts, 5min);
  EXPECT_EQ(scenario.events[3].origin, "input 2: spec.events[0]");
  EXPECT_THAT(scenario.snapshot.warnings, ElementsAre(AllOf(HasSubstr("after the end"), HasSubstr("spec.events[0]"))));
}

TEST(ScenarioFile, AManifestIsComparedWithTheVersionJustBeforeIt) {
  const sim::Scenario scenario =
      scenario_of(fmt::format("events: [{{at: 3m, apply: {}}}, {{at: 2m, apply: {}}}, {{at: 1m, apply: {}}}, {{at: 4m, "
                              "delete: deploy/shop/web}},"
                              "{{at: 5m, apply: {}}}]",
                              shop_web("3"), shop_web("2", "2"), shop_web("2"), shop_web("4")));
  EXPECT_EQ(applied_in(scenario, 0).outdated_spec, scenario.snapshot.workloads.at(0).pod.spec);
  EXPECT_EQ(applied_in(scenario, 0).replicas, 2);
  EXPECT_FALSE(applied_in(scenario, 0).resized);
  EXPECT_EQ(applied_in(scenario, 1).outdated_spec, nullptr);
  EXPECT_TRUE(applied_in(scenario, 1).resized);
  EXPECT_EQ(applied_in(scenario, 2).outdated_spec, applied_in(scenario, 1).pod.spec);
  EXPECT_EQ(applied_in(scenario, 4).outdated_spec, nullptr);
  EXPECT_EQ(applied_in(scenario, 4).replicas, 1);
}

TEST(ScenarioFile, AppliedObjectsHaveTheSymbolsOfTheScenario) {
  const sim::Scenario scenario =
      sim::parse_scenario({scenario_with("events: [{at: 1m, apply: " + shop_web("1") + "}]")});
  EXPECT_THAT(scenario.snapshot.workloads, IsEmpty());
  EXPECT_EQ(scenario.snapshot.symbols.find("shop"), applied_in(scenario, 0).ns);
}

TEST(ScenarioFile, EachDeletedObjectIsAnEventAndTakesWhatItOwns) {
  const sim::Scenario scenario = scenario_of("events: [{at: 0, delete: [po/bare, " + shop_web("1") + "]}]");
  const auto names = sim::detail::map_to_vector(scenario.events, [](const Event& event) {
    const auto& [kind, ns, name] = std::get<Event::Delete>(event.action);
    return fmt::format("{}/{}/{}", kind, ns, name);
  });
  EXPECT_THAT(names, ElementsAre("Pod/default/bare", "Deployment/shop/web"));
  EXPECT_EQ(
      applied_in(scenario_of("events: [{at: 0, delete: ns/shop}, {at: 1s, apply: " + shop_web("1") + "}]"), 1).replicas,
      1);
}

TEST(ScenarioFile, ASeriesMayBeWrittenInAnyOfItsForms) {
  for (const std::string values : {"{1h: 500m, 0s: 2Ki}", "[[0, 2048], [1h, 0.5]]", "[2048, 0.5], step: 1h",
                                   "[{at: 0s, value: 2048}, {at: 60m, value: 500m}]"}) {
    EXPECT_EQ(points_of(scenario_of("metrics: [{workload: shop/web, values: " + values + "}]").metrics.at(0).series),
              "0=2048 3600=0.5");
  }
  for (const char* table : {"time,value\n0,2\n90,8.5\n", "Traffic\r\n\r\nAt;Value\r\n1m30s;8,5\r\n0s;2\r\n",
                            "timestamp,value\n1772409600,2\n1772409630,\n1772409690,8.5\n",
                            "\"Time\",\"sum(rate(requests[2m])) by (a,b)\"\n0,2\n90,8.5\n",
                            "time,value\n1772409600000,2\n1772409690000,8.5\n",
                            "time,value\n2026-03-02 00:00:00,2\n2026-03-02T01:01:30+01:00,8.5\n"}) {
    EXPECT_EQ(metric_in(table), "0=2 90=8.5") << table;
  }
}

TEST(ScenarioFile, DatesCountFromTheStartIfThereIsOne) {
  const std::string table = "time,value\n2026-03-02T00:00:00Z,2\n2026-03-02T00:02:00Z,8\n";
  EXPECT_EQ(metric_in(table, "", "start: '2026-03-02T00:01:00Z', "), "0=2 60=8");
  EXPECT_EQ(metric_in(table, ", linear: true", "start: '2026-03-02T00:01:00Z', "), "0=5 60=8");
}

TEST(ScenarioFile, SeveralPrometheusSeriesAreSummedOnlyOnRequest) {
  const std::string answer = R"({"status": "success", "data": {"resultType": "matrix", "result": [
      {"values": [[1772409600, "1"], [1772409660, "NaN"]]}, {"values": [[1772409600, "2"], [1772409660, "4"]]}]}})";
  EXPECT_EQ(metric_in(answer, ", sum: true"), "0=3 60=4");
  EXPECT_THAT(error_of([&] { metric_in(answer); }), HasSubstr("has 2 series; add `sum: true`"));
}

TEST(ScenarioFile, AnAmbiguousCellIsRefusedWithItsLine) {
  EXPECT_THAT(error_of([] { metric_in("time;value\n0;1,500\n"); }), HasSubstr("line 2: value: \"1,500\""));
  EXPECT_THAT(error_of([] { metric_in("time;value\n0;1.500\n9;8,5\n"); }), HasSubstr("line 2: value: \"1.500\""));
  EXPECT_THAT(error_of([] { metric_in("time,value\n0,1\n0,2\n"); }), HasSubstr("line 3: value: \"2\" is a second"));
  EXPECT_THAT(error_of([] { metric_in("time,value\n0,1\n1772409600,2\n"); }), HasSubstr("line 3: time"));
}

TEST(ScenarioFile, APointThatMayMarkThousandsIsWarnedOf) {
  const auto warnings = [](const std::string& table) {
    return scenario_of("metrics: [{workload: shop/web, file: m.csv}]", {{"m.csv", table}}).snapshot.warnings;
  };
  EXPECT_THAT(warnings("time;value\n0;500\n9;1.100\n"), ElementsAre(HasSubstr("line 3: the point in 1.100")));
  EXPECT_THAT(warnings("time;value\n0;8.5\n9;1.100\n"), IsEmpty());
  EXPECT_THAT(warnings("time,value\n0,500\n9,1.100\n"), IsEmpty());
}

TEST(ScenarioFile, ColumnsAndTimesThatMayBeMeantOtherwiseAreNamed) {
  EXPECT_THAT(error_of([] { metric_in("time,web,api\n0,1,2\n"); }), HasSubstr("name the one to use `value`"));
  const auto warnings = [](const std::string& spec, const std::string& table) {
    return scenario_of("duration: 5h, " + spec, {{"t.csv", table}}).snapshot.warnings;
  };
  const std::string metric = "metrics: [{workload: shop/web, file: t.csv}]";
  EXPECT_THAT(warnings(metric, "time,value\n46083,1\n46083.5,2\n"), ElementsAre(HasSubstr("a spreadsheet's dates")));
  EXPECT_THAT(warnings(metric, "time,value\n6h,1\n"), ElementsAre(HasSubstr("after the end of the replay")));
  EXPECT_THAT(warnings("traces: [t.csv]", "cpu_milli,memory_mib,creation_time,end_time,qos\n1,1,0,9,LS\n"),
              ElementsAre(AllOf(HasSubstr("columns end_time are not read"), HasSubstr("deletion_time"))));
}

TEST(ScenarioFile, ATraceHasOneTemplateForEachShape) {
  const sim::Scenario scenario = scenario_of(
      "traces: [{file: pods.csv, namespace: ml, template: {labels: {a: b}, tolerations: [{operator: Exists}]}}]",
      {{"pods.csv",
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time\n"
        "late,500,64,0,0,,90,\nshared,2000,1024,1,460,T4,10,70\nearly,500,64,0,0,,0,5\n"}});
  const sim::PodTrace& trace = scenario.traces.at(0);
  EXPECT_THAT(sim::detail::map_to_vector(trace.rows, &sim::PodTrace::Row::name),
              ElementsAre("early", "shared", "late"));
  EXPECT_THAT(trace.templates, SizeIs(2));
  EXPECT_EQ(trace.rows[1].deleted, 70s);
  EXPECT_EQ(trace.rows[2].deleted, std::nullopt);
  const sim::Pod& pod = trace.templates.at(trace.rows[1].pod);
  EXPECT_TRUE(pod.ns.text() == "ml" && !pod.admitted && pod.grace_period == 0s && pod.labels.size() == 1);
  EXPECT_THAT(pod.spec->tolerations, SizeIs(1));
  EXPECT_EQ(pod.spec->containers.at(0).requests.get(*scenario.snapshot.symbols.find("nvidia.com/gpu")), 1);
  EXPECT_THAT(scenario.snapshot.warnings, ElementsAre(HasSubstr("shares a GPU"), HasSubstr("gpu_spec")));
}

TEST(ScenarioFile, ASpotTraceKeepsItsChangesFromTheOffsetOn) {
  const std::map<std::string, std::string> files{
      {"t.json", R"({"metadata": {"gap_seconds": 60}, "data": [0, 1, 1, 1, 0], "prices": [1, 1, 1, 2, 2]})"}};
  const sim::Scenario traced = scenario_of(
      "spot: {pools: [{offerings: spot/us-east-1a/p3.2xlarge, trace: t.json, scale: 10, offset: 90s}]}", files);
  EXPECT_EQ(points_of(traced.spot.pools.at(0).instances), "0=10 150=0");
  EXPECT_THAT(sim::detail::map_to_vector(traced.spot.prices, &sim::SpotMarket::Price::at), ElementsAre(0s, 90s));
  EXPECT_THAT(scenario_of("spot: {pools: [{offerings: spot/*, trace: t.json}]}", files).snapshot.warnings,
              ElementsAre(HasSubstr("prices are used only if")));
}

TEST(ScenarioFile, PricesCountFromTheClockIfTheirHistoryHasIt) {
  const std::map<std::string, std::string> files{{"h.yaml", R"(SpotPriceHistory:
- {AvailabilityZone: a, InstanceType: t, SpotPrice: '0.2', Timestamp: '2026-03-02T02:00:00Z'}
- {AvailabilityZone: a, InstanceType: t, SpotPrice: '0.9', Timestamp: '2026-03-02T01:00:00Z', ProductDescription: Windows}
- {AvailabilityZone: a, InstanceType: t, SpotPrice: '0.1', Timestamp: '2026-03-02T00:00:00Z'})"}};
  const auto times = [&](const std::string& start, std::size_t warnings) {
    const sim::Scenario scenario = scenario_of(start + "spot: {prices: [h.yaml]}", files);
    EXPECT_THAT(scenario.snapshot.warnings, SizeIs(warnings));
    return sim::detail::map_to_vector(scenario.spot.prices, &sim::SpotMarket::Price::at);
  };
  EXPECT_THAT(times("start: '2026-03-02T01:00:00Z', ", 0), ElementsAre(-1h, 1h));
  EXPECT_THAT(times("", 0), ElementsAre(0h, 2h));
  EXPECT_THAT(times("start: '2027-01-01T00:00:00Z', ", 1), ElementsAre(0h, 2h));
}

TEST(ScenarioFile, TheAdvisorsRangesCountAsTheirMiddlesAndScaleAsRates) {
  const auto rates =
      scenario_of("spot: {interruptions: {file: a.json, scale: 2}}",
                  {{"a.json", R"({"spot_advisor": {"eu-west-1": {"Linux": {"m5.large": {"r": 2}}, "Windows": {}}}})"}})
          .spot.interruptions;
  ASSERT_THAT(rates, SizeIs(1));
  EXPECT_TRUE(rates[0].region == "eu-west-1" && rates[0].instance_type == "m5.large" && rates[0].monthly == 0.125 &&
              rates[0].scale == 2);
}

TEST(ScenarioFile, DelaysAndExpectationsTakeTheirShortAndLongForms) {
  const sim::Scenario scenario = scenario_of(
      "delays: {launch: 5s, ready: {median: 11s, p95: 20s}, podStart: {oneOf: [1s, 5s]}, scan: 1m}, "
      "expect: {nodes: 1, launchedByType: {t3.medium: {min: 2}}}");
  EXPECT_THAT(scenario.delays.launch.values, ElementsAre(5s));
  EXPECT_EQ(scenario.delays.ready->law, sim::Delay::Law::LogNormal);
  EXPECT_THAT(scenario.delays.pod_start.values, ElementsAre(1s, 5s));
  EXPECT_EQ(scenario.delays.scan, 1min);
  ASSERT_THAT(scenario.expectations, SizeIs(2));
  EXPECT_TRUE(scenario.expectations[0].min == 1 && scenario.expectations[0].max == 1);
  EXPECT_TRUE(scenario.expectations[1].key == "t3.medium" && !scenario.expectations[1].max);
}

TEST(ScenarioFile, AMistakeIsRefusedWithItsPlaceAndRemedy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"evnets: []", "input 2: spec.evnets is not a known field; the nearest is events"},
      {"events: [{at: 0, scael: x}]", "spec.events[0].scael is not a known field; the nearest is scale"},
      {"events: [{at: 90, restart: a/b}]", "spec.events[0].at: 90 lacks a unit; write it like 90s"},
      {"events: [{restart: a/b}]", "spec.events[0].at is missing"},
      {"events: [{at: 0}]", "has no action"},
      {"events: [{at: 0, restart: a/b, failJoins: true}]", "has both restart and failJoins"},
      {"events: [{at: 0, for: 1m, restart: a/b}]", "has no meaning for restart"},
      {"events: [{at: 0, restart: web}]", "write [KIND/]NAMESPACE/NAME"},
      {"events: [{at: 0, scale: {workload: a/b, replicas: -1}}]", "replicas: -1 is not a number of replicas"},
      {"events: [{at: 0, interrupt: on-demand/*}]", "only spot is"},
      {"events: [{at: 0, denyLaunches: false}]", "does nothing"},
      {"events: [{at: 0, delete: deploy/shop/wbe}]", "the nearest is shop/web"},
      {"events: [{at: 0, apply: no-such.yaml}]", "\"no-such.yaml\" is not a file"},
      {"duration: 2 hours", "is not a duration"},
      {"duration: 9999d", "above the limit of 1830d"},
      {"command: perdict", "the nearest is predict"},
      {"args: [--packer, 'exec:true']", "run a program"},
      {"delays: {scan: 0s}", "at least 1s"},
      {"delays: {launch: {min: 9s, max: 1s}}", "launch.max: \"1s\" is less than min"},
      {"delays: {registraton: 1s}", "the nearest is registration"},
      {"metrics: [{workload: a/b, values: [1, 2]}]", "add a `step`"},
      {"spot: {pools: [{offerings: spot/*}]}", "either `instances` or `trace`"},
      {"expect: {pendingPod: 0}", "the nearest is pendingPods"},
      {"expect: {launchedByType: {min: 1}}", "under each of its keys"}};
  for (const auto& each : cases) EXPECT_THAT(error_of([&] { scenario_of(each.first); }), HasSubstr(each.second));
  EXPECT_THAT(error_of([] { sim::parse_scenario({"{apiVersion: provsim/v1, kind: Senario}"}); }),
              HasSubstr("write Scenario"));
}

}  // namespace
}  // namespace test
