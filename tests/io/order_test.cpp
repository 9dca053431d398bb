#include <random>

#include <nlohmann/json.hpp>

#include "sim/analysis/consolidate.hpp"
#include "sim/analysis/predict.hpp"
#include "sim/analysis/replay.hpp"
#include "sim/io/dump.hpp"
#include "sim/io/write.hpp"

#include "support/groups.hpp"

namespace test {
namespace {

std::string all_answers(const Objects& objects) {
  const std::vector<std::string> file{fmt::format("{}", fmt::join(objects, "\n---\n"))};
  const sim::Snapshot snapshot = sim::parse_snapshot(file);
  const sim::Options options{.advise = sim::Advise::Never};
  const sim::Scenario scenario = sim::parse_scenario(file, {.duration = std::chrono::minutes(15)});
  return sim::to_json(snapshot) + sim::to_json(sim::predict(snapshot, catalog(), options)) +
         sim::to_json(sim::consolidate(snapshot, catalog(), options)) +
         sim::to_json(sim::replay(scenario, catalog(), options));
}

void expect_order_does_not_matter(Objects objects, std::mt19937& random) {
  const std::string expected = all_answers(objects);
  std::shuffle(objects.begin(), objects.end(), random);
  EXPECT_EQ(all_answers(objects), expected);
}

/// Few distinct sizes, so that most decisions are ties.
Objects tied_cluster(std::mt19937& random) {
  const auto requests = [&] { return fmt::format("cpu: {}m", 400 * (1 + random() % 3)); };
  Objects objects = asg({.name = "east", .nodes = 3}) + asg({.name = "west", .zones = "us-east-1b", .nodes = 2}) +
                    asg({.name = "large", .type = "m5.xlarge", .max = 1}) + autoscaler_with("--expander=most-pods");
  for (int i = 0; i < 8; ++i) {
    const std::string host = fmt::format("{}-{}", i % 2 == 0 ? "east" : "west", 1 + random() % 2);
    objects.push_back(running(fmt::format("old{}-{}", i % 3, i), host, "cpu: 200m"));
    objects.push_back(pod(fmt::format("new-{}", i), requests(), i % 2 == 0 ? spread("new") : ""));
  }
  for (const char* name : {"cart", "web"}) objects.push_back(deployment(name, 3, requests()));
  return objects;
}

TEST(InputOrder, NeverChangesTheAnswersForGeneratedClusters) {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    expect_order_does_not_matter(tied_cluster(random), random);
  }
}

TEST(InputOrder, NeverChangesTheAnswersForScenarios) {
  std::mt19937 random(1);
  for (const char* name : {"stranded-volumes", "half-empty-nodes", "preemption"}) {
    SCOPED_TRACE(name);
    const auto list = nlohmann::json::parse(sim::to_json(sim::read_snapshot({source_dir() / "scenarios" / name})));
    Objects objects;
    for (const auto& item : list["items"]) objects.push_back(item.dump());
    expect_order_does_not_matter(objects, random);
  }
}

TEST(InputOrder, PodsAreListedAsTheApiServerListsThem) {
  const auto pod_in = [](const std::string& name) { return object("Pod", name, "spec: " + pod_spec("")); };
  const sim::Snapshot snapshot =
      parse({pod_in("b, namespace: shop"), pod_in("a, namespace: shop"), pod_in("z, namespace: shop-test")});
  EXPECT_THAT(sim::detail::map_to_vector(snapshot.pods, &sim::Pod::full_name),
              ElementsAre("shop-test/z", "shop/a", "shop/b"));
}

TEST(InputOrder, DoesNotChangeGeneratedNames) {
  const auto nameless = [](const std::string& requests) {
    return "{kind: Pod, metadata: {generateName: job-}, spec: " + pod_spec(requests) + "}";
  };
  const sim::Snapshot snapshot = parse({nameless("cpu: 2"), node("n"), nameless("cpu: 1")});
  EXPECT_THAT(sim::detail::map_to_vector(snapshot.pods, &sim::Pod::name), ElementsAre("job-1", "job-2"));
  EXPECT_EQ(sim::to_json(snapshot), sim::to_json(parse({nameless("cpu: 1"), nameless("cpu: 2"), node("n")})));
}

TEST(InputOrder, SettingsOfALaterInputWinAndWithinOneInputTheControllersOwn) {
  const std::string controller = autoscaler_with("--max-nodes-total=7").front();
  const std::string settings = object("ClusterAutoscalerSettings", "default", "spec: {args: [--max-nodes-total=9]}");
  const auto most_nodes = [](const Objects& inputs) { return parse(inputs).cluster_autoscaler.max_nodes_total; };
  EXPECT_EQ(most_nodes({controller, settings}), 9);
  EXPECT_EQ(most_nodes({settings, controller}), 7);
  EXPECT_EQ(most_nodes({controller + "\n---\n" + settings}), 7);
  EXPECT_EQ(most_nodes({settings + "\n---\n" + controller}), 7);
}

}  // namespace
}  // namespace test
