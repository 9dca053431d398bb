#include <thread>

#include "sim/base/stopwatch.hpp"
#include "sim/base/warnings.hpp"
#include "sim/io/dump.hpp"
#include "sim/io/record.hpp"

#include "io/kinds/writers.hpp"

namespace sim {
namespace {

using namespace detail;

/// Objects as a recording has them, by `KIND/[NAMESPACE/]NAME`.
using ObjectsByKey = std::map<std::string, Json>;

/// Whether a replay creates an object with this owner by itself.
bool is_created_by_replay(const Owner& owner) {
  return owner.kind != WorkloadKind::None && owner.kind != WorkloadKind::Other;
}

/// The objects that users and their tools create, without those that controllers derive from them.
ObjectsByKey desired_state_of(Snapshot snapshot) {
  std::erase_if(snapshot.pods,
                [](const Pod& pod) { return !pod.active() || pod.fargate || is_created_by_replay(pod.owner); });
  for (Pod& pod : snapshot.pods) pod.node = {};
  std::erase_if(snapshot.workloads, [](const Workload& each) {
    return each.terminating || each.completions_left == 0 || is_created_by_replay(each.owner);
  });
  snapshot.nodes.clear();
  const auto followed = split(
      "Deployment StatefulSet DaemonSet ReplicaSet Job Pod NodePool EC2NodeClass PodDisruptionBudget "
      "PersistentVolumeClaim PersistentVolume StorageClass PriorityClass RuntimeClass Service",
      " ");
  ObjectsByKey objects;
  Json list = parse_json(to_json(snapshot));
  for (Json& item : list["items"]) {
    const auto kind = item["kind"].get<std::string>();
    if (!contains(followed, kind)) continue;
    Json& metadata = item["metadata"];
    for (const char* key : {"uid", "ownerReferences", "creationTimestamp"}) metadata.erase(key);
    if (kind == "Pod" || kind == "PodDisruptionBudget") item.erase("status");
    const std::string ns = metadata.value("namespace", "");
    const std::string key =
        fmt::format("{}/{}{}{}", lower_case(kind), ns, ns.empty() ? "" : "/", metadata["name"].get<std::string>());
    objects[key] = std::move(item);
  }
  return objects;
}

/// Compares each reading of the cluster with the previous one, and records the difference as Scenario events.
class ChangeRecorder {
 public:
  explicit ChangeRecorder(ObjectsByKey first) : known_(std::move(first)) {}

  void note(ObjectsByKey now, Duration at) {
    const auto add = [&](const char* action, Json what) {
      events.push_back({{"at", duration_text(at)}, {action, std::move(what)}});
    };
    Json applied = Json::array();
    for (auto& [key, object] : now) {
      const auto earlier = known_.find(key);
      if (earlier == known_.end() || (is_tracked_for_changes(key) && has_changed(earlier->second, object))) {
        applied.push_back(object);
      } else if (const Json replicas = size_of(object); replicas != size_of(earlier->second)) {
        add("scale", {{"workload", key}, {"replicas", replicas}});
      }
    }
    if (!applied.empty()) add("apply", std::move(applied));
    for (auto& [key, object] : known_) {
      if (now.contains(key)) continue;
      if (is_tracked_for_changes(key) || key.starts_with("job/") || key.starts_with("pod/")) {
        add("delete", key);
      } else {
        now[key] = std::move(object);
      }
    }
    known_ = std::move(now);
  }

  Json events = Json::array();

 private:
  /// For other kinds, a replay applies only the first version of an object.
  static bool is_tracked_for_changes(std::string_view key) {
    constexpr std::array kinds{"deployment", "statefulset",  "daemonset",          "replicaset",
                               "nodepool",   "ec2nodeclass", "poddisruptionbudget"};
    return contains(kinds, key.substr(0, key.find('/')));
  }

  static Json size_of(const Json& object) {
    const Json spec = object.value("spec", Json::object());
    return spec.contains("selector") ? spec.value("replicas", spec.value("parallelism", Json())) : Json();
  }

  static bool has_changed(Json before, Json after) {
    for (Json* each : {&before, &after}) (*each)["spec"].erase("replicas");
    return before["spec"] != after["spec"];
  }

  ObjectsByKey known_;
};

/// The warnings about kinds that kubectl could not read. Without this check, their objects would seem deleted.
std::vector<std::string> unreadable_kinds(const Snapshot& snapshot) {
  std::vector<std::string> refusals = snapshot.warnings;
  std::erase_if(refusals, [](const std::string& each) {
    return !each.starts_with("reading ") && !each.starts_with("the cluster has no kind");
  });
  return refusals;
}

}  // namespace

Timeline record_timeline(const std::function<Snapshot()>& look, const WatchOptions& options) {
  const Stopwatch clock;
  const auto elapsed = [&] { return Duration(std::llround(1000 * clock.seconds())); };
  const auto is_stopped = [&] { return options.stop != nullptr && options.stop->load(); };
  Snapshot first = look();
  // The effects of autoscalers and CronJobs are recorded as events, so a replay must not run them too.
  first.scalers.clear();
  first.replica_bounds.clear();
  first.cron_jobs.clear();

  ChangeRecorder recorder(desired_state_of(first));
  Warnings missed;
  Duration at{};
  while (at < options.length && !is_stopped()) {
    if (options.progress) options.progress(at, recorder.events.size());
    const Duration next = std::min(at + options.interval, options.length);
    while (elapsed() < next && !is_stopped()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    at = std::chrono::floor<std::chrono::milliseconds>(std::min(elapsed(), options.length));
    if (is_stopped()) break;
    try {
      Snapshot now = look();
      if (unreadable_kinds(now) != unreadable_kinds(first)) throw InputError("other kinds could be read than at first");
      recorder.note(desired_state_of(std::move(now)), std::chrono::floor<std::chrono::seconds>(at));
    } catch (const InputError& error) {
      if (!is_stopped())
        missed.add(
            fmt::format("the cluster could not be read at times, so changes count from later: {}", error.what()));
    }
  }
  missed.append_to(first.warnings);

  Json scenario = new_object("provsim/v1", "Scenario", "recording");
  scenario["spec"] = {{"duration", duration_text(std::chrono::ceil<std::chrono::seconds>(at))},
                      {"events", std::move(recorder.events)}};
  std::string text = to_json(first);
  return {std::move(text.insert(text.rfind("\n]"), ",\n" + dump(scenario))), std::move(first.warnings)};
}

}  // namespace sim
