#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/arguments.hpp"
#include "sim/model/scenario.hpp"

#include "io/enum_names.hpp"
#include "io/refuse.hpp"

namespace sim {
namespace {

using namespace detail;
using Listed = ClusterAutoscalerSettings::Listed;
using Total = ClusterAutoscalerSettings::Total;

/// Calls `visit(name, member)` for each of Cluster Autoscaler's flags that is modelled.
void for_each_flag(auto& settings, auto visit) {
  visit("node-group-auto-discovery", settings.discovery);
  visit("nodes", settings.listed);
  visit("expander", settings.expanders);
  visit("balance-similar-node-groups", settings.balance);
  visit("balancing-ignore-label", settings.balancing_ignores);
  visit("balancing-label", settings.balancing_labels);
  visit("memory-difference-ratio", settings.memory_difference);
  visit("max-allocatable-difference-ratio", settings.allocatable_difference);
  visit("max-free-difference-ratio", settings.free_difference);
  visit("max-nodes-total", settings.max_nodes_total);
  visit("max-nodes-per-scaleup", settings.max_nodes_per_scale_up);
  visit("cores-total", settings.cores);
  visit("memory-total", settings.memory);
  visit("gpu-total", settings.gpus);
  visit("enforce-node-group-min-size", settings.enforces_min_size);
  visit("scale-up-from-zero", settings.scales_up_from_zero);
  visit("force-ds", settings.forces_daemon_sets);
  visit("startup-taint", settings.startup_taints);
  visit("status-taint", settings.status_taints);
  visit("ok-total-unready-count", settings.ok_unready_count);
  visit("max-total-unready-percentage", settings.max_unready_percent);
  visit("expendable-pods-priority-cutoff", settings.expendable_below);
  visit("scale-down-enabled", settings.scale_down);
  visit("scale-down-utilization-threshold", settings.defaults.utilization_threshold);
  visit("scale-down-gpu-utilization-threshold", settings.defaults.gpu_utilization_threshold);
  visit("ignore-daemonsets-utilization", settings.defaults.ignore_daemon_sets);
  visit("scale-down-unneeded-time", settings.defaults.unneeded_time);
  visit("scale-down-unready-time", settings.defaults.unready_time);
  visit("scale-down-delay-after-add", settings.delay_after_add);
  visit("skip-nodes-with-local-storage", settings.skip_local_storage);
  visit("skip-nodes-with-system-pods", settings.skip_system_pods);
  visit("skip-nodes-with-custom-controller-pods", settings.skip_custom_controllers);
  visit("blocking-system-pod-distruption-timeout", settings.system_pod_timeout);  // spelt so upstream
  visit("min-replica-count", settings.min_replica_count);
  visit("scan-interval", settings.scan_interval);
  visit("new-pod-scale-up-delay", settings.new_pod_delay);
  visit("max-node-provision-time", settings.provision_time);
  visit("initial-node-group-backoff-duration", settings.initial_backoff);
  visit("max-node-group-backoff-duration", settings.max_backoff);
  visit("node-group-backoff-reset-timeout", settings.backoff_reset);
  visit("scale-down-delay-after-delete", settings.delay_after_delete);
  visit("unremovable-node-recheck-timeout", settings.unremovable_recheck);
  visit("node-delete-delay-after-taint", settings.delay_after_taint);
  visit("max-pod-eviction-time", settings.eviction_time);
  visit("max-graceful-termination-sec", settings.max_grace_seconds);
  visit("max-scale-down-parallelism", settings.max_deletions);
  visit("max-drain-parallelism", settings.max_drains);
}

/// Stores the text of one flag in a member of the settings. A flag that may repeat adds to its list.
struct FlagReader {
  std::string_view name;
  std::string_view text;

  void read(bool& member) const {
    const std::string word = lower_case(text);
    if (!contains(std::array{"true", "t", "1", "false", "f", "0"}, word)) reject("true or false");
    member = word.front() == 't' || word == "1";
  }

  void read(double& member) const {
    const double share = parse_double(text).value_or(-1);
    if (!(share >= 0) || share > 1) reject("a fraction from 0 to 1, such as 0.5");
    member = share;
  }

  void read(std::int64_t& member) const { member = whole(text); }
  void read(Duration& member) const {
    member = std::min(required(parse_duration(text), "a duration, such as 10m"), longest_replay);
  }
  void read(std::vector<std::string>& member) const { member.emplace_back(text); }

  void read(std::vector<Expander>& member) const {
    member = map_to_vector(split(text, ","), [&](std::string_view word) {
      const auto* found = std::ranges::find(expander_names, trim(word));
      if (found == expander_names.end()) reject(fmt::format("one or more of {}", fmt::join(expander_names, ", ")));
      return static_cast<Expander>(found - expander_names.begin());
    });
  }

  void read(std::vector<Listed>& member) const {
    const auto parts = split(text, ":");
    if (parts.size() != 3) reject("MIN:MAX:NAME");
    member.push_back({std::string(parts[2]), whole(parts[0]), whole(parts[1])});
  }

  void read(Total& member) const {
    const auto parts = split(text, ":");
    if (parts.size() != 2) reject("MIN:MAX");
    member = {"", whole(parts[0]), whole(parts[1])};
  }

  void read(std::vector<Total>& member) const {
    const auto parts = split(text, ":");
    if (parts.size() != 3) reject("TYPE:MIN:MAX");
    member.push_back({std::string(parts[0]), whole(parts[1]), whole(parts[2])});
  }

  void read(std::vector<Tags>& member) const {
    constexpr std::string_view start = "asg:tag=";
    if (!text.starts_with(start)) reject("asg:tag=KEY,KEY=VALUE");
    Tags& tags = member.emplace_back();
    for (const std::string_view each : split(text.substr(start.size()), ",")) {
      const std::size_t equals = std::min(each.find('='), each.size());
      tags.emplace(each.substr(0, equals), each.substr(std::min(equals + 1, each.size())));
    }
  }

  [[nodiscard]] std::int64_t whole(std::string_view digits) const {
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    return std::clamp(required(parse_integer(digits), "whole numbers"), -most - 1, most);
  }

  template <class Value>
  [[nodiscard]] Value required(std::optional<Value> value, std::string_view wanted) const {
    if (!value) reject(wanted);
    return *value;
  }

  [[noreturn]] void reject(std::string_view wanted) const { refuse("--{} is \"{}\"; write {}", name, text, wanted); }
};

/// Adds the arguments that give one member of the settings its value.
struct FlagWriter {
  std::string_view name;
  std::vector<std::string>& arguments;

  void write(const auto& value) const { arguments.push_back(fmt::format("--{}={}", name, value)); }
  void write(Duration length) const { write(duration_text(length)); }
  void write(const Listed& group) const { write(fmt::format("{}:{}:{}", group.min_size, group.max_size, group.name)); }

  void write(const Total& total) const {
    write(fmt::format("{}{}{}:{}", total.gpu_type, total.gpu_type.empty() ? "" : ":", total.min, total.max));
  }

  void write(const Tags& tags) const {
    const auto text_of = [](const auto& tag) { return tag.second.empty() ? tag.first : tag.first + "=" + tag.second; };
    write(fmt::format("asg:tag={}", fmt::join(map_to_vector(tags, text_of), ",")));
  }

  void write(const std::vector<Expander>& expanders) const {
    const auto text_of = [](Expander each) { return name_in(expander_names, each); };
    write(fmt::format("{}", fmt::join(map_to_vector(expanders, text_of), ",")));
  }

  template <class Value>
  void write(const std::vector<Value>& repeated) const {
    for (const Value& each : repeated) write(each);
  }
};

}  // namespace

bool set_cluster_autoscaler_flag(ClusterAutoscalerSettings& settings, std::string_view name, std::string_view value) {
  if (name == "ignore-taint") name = "startup-taint";  // its older name
  bool is_modelled = false;
  for_each_flag(settings, [&](std::string_view flag, auto& member) {
    if (flag == name) FlagReader{name, value}.read(member);
    is_modelled |= flag == name;
  });
  return is_modelled;
}

std::vector<std::string> detail::autoscaler_arguments(const ClusterAutoscalerSettings& settings) {
  std::vector<std::string> arguments;
  for_each_flag(settings, [&](std::string_view flag, const auto& member) {
    FlagWriter{flag, arguments}.write(member);
  });
  return arguments;
}

}  // namespace sim
