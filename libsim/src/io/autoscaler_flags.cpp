#include <charconv>
#include <functional>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/arguments.hpp"

namespace sim {
namespace {

using namespace detail;

/// One flag's text, read as whichever kind of value it should be.
class FlagValue {
 public:
  FlagValue(std::string_view name, std::string_view text) : name_(name), text_(text) {}

  [[nodiscard]] bool boolean() const {
    const std::string word = lower_case(text_);
    if (!contains(std::array{"true", "t", "1", "false", "f", "0"}, word)) reject("true or false");
    return word.front() == 't' || word == "1";
  }

  [[nodiscard]] double share() const {
    double number = -1;
    const char* end = text_.data() + text_.size();
    if (std::from_chars(text_.data(), end, number).ptr != end || !(number >= 0) || number > 1)
      reject("a fraction from 0 to 1, such as 0.5");
    return number;
  }

  [[nodiscard]] std::int64_t whole(std::string_view digits) const {
    const auto number = parse_integer(digits);
    if (!number) reject("whole numbers");
    return *number;
  }

  [[nodiscard]] Duration duration() const {
    const auto length = parse_duration(text_);
    if (!length) reject("a duration, such as 10m");
    return *length;
  }

  [[nodiscard]] std::vector<Expander> expanders() const {
    constexpr std::array<std::string_view, 5> names{"least-waste", "most-pods", "least-nodes", "priority", "random"};
    return map_to_vector(split(text_, ","), [&](std::string_view word) {
      const auto* found = std::ranges::find(names, trim(word));
      if (found == names.end()) reject(fmt::format("one or more of {}", fmt::join(names, ", ")));
      return static_cast<Expander>(found - names.begin());
    });
  }

  [[nodiscard]] ClusterAutoscalerSettings::Listed listed() const {
    const auto parts = split(text_, ":");
    if (parts.size() != 3) reject("MIN:MAX:NAME");
    return {std::string(parts[2]), whole(parts[0]), whole(parts[1])};
  }

  [[nodiscard]] Tags discovery() const {
    constexpr std::string_view start = "asg:tag=";
    if (!text_.starts_with(start)) reject("asg:tag=KEY,KEY=VALUE");
    Tags tags;
    for (const std::string_view each : split(text_.substr(start.size()), ",")) {
      const std::size_t equals = std::min(each.find('='), each.size());
      tags.emplace(each.substr(0, equals), each.substr(std::min(equals + 1, each.size())));
    }
    return tags;
  }

 private:
  [[noreturn]] void reject(std::string_view wanted) const {
    throw InputError(fmt::format("--{} is \"{}\"; write {}", name_, text_, wanted));
  }

  std::string_view name_;
  std::string_view text_;
};

}  // namespace

bool set_cluster_autoscaler_flag(ClusterAutoscalerSettings& settings, std::string_view name, std::string_view value) {
  const FlagValue given(name, value);
  ScaleDownSettings& down = settings.defaults;
  const std::map<std::string_view, std::function<void()>> setters{
      {"expander", [&] { settings.expanders = given.expanders(); }},
      {"balance-similar-node-groups", [&] { settings.balance = given.boolean(); }},
      {"balancing-ignore-label", [&] { settings.balancing_ignores.emplace_back(value); }},
      {"nodes", [&] { settings.listed.push_back(given.listed()); }},
      {"node-group-auto-discovery", [&] { settings.discovery.push_back(given.discovery()); }},
      {"max-nodes-total", [&] { settings.max_nodes_total = given.whole(value); }},
      {"expendable-pods-priority-cutoff", [&] { settings.expendable_below = given.whole(value); }},
      {"scale-down-enabled", [&] { settings.scale_down = given.boolean(); }},
      {"scale-down-utilization-threshold", [&] { down.utilization_threshold = given.share(); }},
      {"scale-down-gpu-utilization-threshold", [&] { down.gpu_utilization_threshold = given.share(); }},
      {"ignore-daemonsets-utilization", [&] { down.ignore_daemon_sets = given.boolean(); }},
      {"scale-down-unneeded-time", [&] { down.unneeded_time = given.duration(); }},
      {"scale-down-unready-time", [&] { down.unready_time = given.duration(); }},
      {"scale-down-delay-after-add", [&] { settings.delay_after_add = given.duration(); }},
      {"skip-nodes-with-local-storage", [&] { settings.skip_local_storage = given.boolean(); }},
      {"skip-nodes-with-system-pods", [&] { settings.skip_system_pods = given.boolean(); }},
      {"skip-nodes-with-custom-controller-pods", [&] { settings.skip_custom_controllers = given.boolean(); }}};
  const auto found = setters.find(name);
  if (found != setters.end()) found->second();
  return found != setters.end();
}

}  // namespace sim
