#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

void for_each_node_time(auto& node, auto visit) {
  visit("seenTime", node.seen);
  visit("requestTime", node.requested);
  visit("launchTime", node.launched);
  visit("registrationTime", node.registered);
  visit("readyTime", node.ready);
  visit("removalTime", node.removed);
}

void for_each_pod_time(auto& pod, auto visit) {
  visit("seenTime", pod.seen);
  visit("creationTime", pod.created);
  visit("scheduledTime", pod.scheduled);
  visit("readyTime", pod.ready);
  visit("stopTime", pod.stopped);
  visit("removalTime", pod.removed);
}

}  // namespace

void read_observations(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  spec.expect_only("intervalSeconds nodes pods");
  const auto time_in = [](const Field& item) {
    return [&item](const char* key, Time& time) { time = item[key].time().value_or(Time{}); };
  };
  Observations& read =
      in.observations.emplace(Observations{read_seconds(spec["intervalSeconds"]).value_or(Duration{})});
  for (const Field& item : spec["nodes"].items())
    for_each_node_time(read.nodes.emplace_back(Observations::Node{item["name"].str(), in.labels(item["labels"])}),
                       time_in(item));
  for (const Field& item : spec["pods"].items()) {
    read.pods.push_back({.ran_before = item["ranBefore"].flag(),
                         .has_volumes = item["hasVolumes"].flag(),
                         .evicted = item["evicted"].flag()});
    for_each_pod_time(read.pods.back(), time_in(item));
  }
}

Json observations_json(const Observations& observations) {
  const auto time_to = [](Json& item) { return [&item](const char* key, Time time) { put_time(item, key, time); }; };
  Json json = new_object("provsim/v1", "Observations", "recording");
  put_seconds(json["spec"], "intervalSeconds", observations.interval);
  json["spec"]["nodes"] = map_to_vector(observations.nodes, [&](const Observations::Node& node) {
    Json item{{"name", node.name}, {"labels", label_map(node.labels)}};
    for_each_node_time(node, time_to(item));
    return item;
  });
  json["spec"]["pods"] = map_to_vector(observations.pods, [&](const Observations::Pod& pod) {
    Json item = Json::object();
    for_each_pod_time(pod, time_to(item));
    put(item, "ranBefore", pod.ran_before);
    put(item, "hasVolumes", pod.has_volumes);
    put(item, "evicted", pod.evicted);
    return item;
  });
  return json;
}

}  // namespace sim::detail
