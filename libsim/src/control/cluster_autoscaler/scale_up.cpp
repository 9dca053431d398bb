#include <mutex>

#include <re2/re2.h>

#include "sim/detail/cluster/limits.hpp"

#include "control/cluster_autoscaler/group_selection.hpp"
#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail::autoscaler {
namespace {

/// Pods with one controller, and the same labels and spec.
using PodClass = std::vector<PodId>;

std::vector<PodClass> classify(const Cluster& cluster, std::span<const PodId> pods) {
  std::vector<PodClass> classes;
  std::map<std::tuple<ShapeId, const Labels&, const std::vector<ClaimId>&>, std::size_t> known;
  for (const PodId id : pods) {
    const PodState& pod = cluster[id];
    const std::size_t index =
        has_controller(*pod.pod)
            ? known.try_emplace({pod.shape, pod.pod->labels, pod.claims}, classes.size()).first->second
            : classes.size();
    if (index == classes.size()) classes.emplace_back();
    classes[index].push_back(id);
  }
  return classes;
}

/// What growing one group would do.
struct Option {
  GroupState* group_state = nullptr;
  const Template* model = nullptr;
  std::vector<const PodClass*> classes;  // those that fit a fresh node, in their first order
  std::vector<GroupState*> similar;
  std::vector<std::vector<PodId>> nodes;
  std::size_t pods = 0;
  Resources requested;
};

/// The binpacking estimator. Each class, the largest first, is dealt out over the nodes so far, and then fills new
/// ones.
class Estimator {
 public:
  Estimator(Sandbox& sandbox, Option& option, std::int64_t most_nodes)
      : sandbox_(sandbox), option_(option), most_nodes_(most_nodes) {}

  void run() {
    const Resources& room = option_.model->node.allocatable;
    const auto share = [](std::int64_t part, std::int64_t whole) {
      return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
    };
    std::vector<const PodClass*> classes = option_.classes;
    std::ranges::stable_sort(classes, std::greater{}, [&](const PodClass* each) {
      const Resources& requests = sandbox_.cluster().shape_of(each->front()).requests;
      return share(requests.cpu, room.cpu) + share(requests.memory, room.memory);
    });
    std::size_t turn = 0;
    bool may_open = true;
    for (const PodClass* pods : classes) {
      auto pod = pods->begin();
      for (NodeId node; pod != pods->end() && (node = sandbox_.schedule_round_robin(*pod, opened_, turn)); ++pod)
        note(*pod, node);
      may_open = may_open && fill({pod, pods->end()});
    }
    std::erase_if(option_.nodes, [](const auto& each) { return each.empty(); });
    sandbox_.discard();
  }

 private:
  void note(PodId pod, NodeId node) {
    option_.nodes[node.index() - opened_.front().index()].push_back(pod);
    option_.requested += sandbox_.cluster().shape_of(pod).requests;
    ++option_.pods;
  }

  /// Returns false once it may open no more nodes.
  bool fill(std::span<const PodId> pods) {
    for (const PodId pod : pods) {
      if (opened_.empty() || sandbox_.check(pod, opened_.back())) {
        if (!opened_.empty() && option_.nodes.back().empty()) return true;
        if (std::ssize(opened_) == most_nodes_) return false;
        opened_.push_back(sandbox_.open(*option_.model));
        option_.nodes.emplace_back();
        if (sandbox_.check(pod, opened_.back())) return true;
      }
      sandbox_.bind(pod, opened_.back());
      note(pod, opened_.back());
    }
    return true;
  }

  Sandbox& sandbox_;
  Option& option_;
  std::int64_t most_nodes_;
  std::vector<NodeId> opened_;
};

/// Lower is better.
double score_of(const Option& option, Expander expander, const ClusterAutoscalerSettings& settings) {
  const auto nodes = static_cast<std::int64_t>(option.nodes.size());
  const auto unused = [&](std::int64_t Resources::*resource) {
    const std::int64_t available = option.model->node.capacity.*resource * nodes;
    return static_cast<double>(available - option.requested.*resource) /
           static_cast<double>(std::max<std::int64_t>(available, 1));
  };
  switch (expander) {
    case Expander::LeastWaste: return unused(&Resources::cpu) + unused(&Resources::memory);
    case Expander::MostPods: return -static_cast<double>(option.pods);
    case Expander::LeastNodes: return static_cast<double>(nodes);
    case Expander::Priority: {
      // The priority expander ignores priorities below -1.
      const auto priority =
          settings.priorities ? priority_of(*option.group_state->group, *settings.priorities) : std::nullopt;
      return -static_cast<double>(std::max<std::int64_t>(priority.value_or(-2), -2));
    }
    case Expander::Random: break;
  }
  return 0;
}

ExpanderScore scores_of(const Option& option, const ClusterAutoscalerSettings& settings) {
  return {option.group_state->group,
          option.model->copy_of,
          option.model->node.capacity,
          option.nodes.size(),
          option.pods,
          map_to_vector(settings.expanders, [&](Expander each) { return score_of(option, each, settings); })};
}

Option& expand(std::vector<Option*> options, const ClusterAutoscalerSettings& settings, TieBreaker& tie_breaker) {
  for (const Expander expander : settings.expanders) {
    if (expander == Expander::Random) break;
    std::map<double, std::vector<Option*>> by_score;
    for (Option* each : options) by_score[score_of(*each, expander, settings)].push_back(each);
    options = by_score.begin()->second;
  }
  return *options[tie_breaker.pick(options.size())];
}

/// Each node goes to the smallest of the similar groups that is below its maximum.
std::vector<Increase> share_out(Option& chosen) {
  std::vector<std::pair<GroupState*, std::int64_t>> sizes{{chosen.group_state, chosen.group_state->target}};
  for (GroupState* each : chosen.similar) sizes.emplace_back(each, each->target);
  std::ranges::stable_sort(sizes, {}, [](const auto& each) { return each.second; });
  std::vector<Increase> increases;
  for (std::vector<PodId>& pods : chosen.nodes) {
    std::erase_if(sizes, [](const auto& each) { return each.second >= each.first->group->max_size; });
    auto& [group_state, size] = *std::ranges::min_element(sizes, {}, [](const auto& each) { return each.second; });
    ++size;
    increases.push_back({group_state, std::move(pods)});
  }
  return increases;
}

/// RE2 has the syntax of Go's regular expressions. Each pattern is compiled once in a process.
const RE2& compiled(const std::string& pattern) {
  static std::mutex mutex;
  static std::map<std::string, RE2> patterns;
  const std::scoped_lock lock(mutex);
  return patterns.try_emplace(pattern, pattern, RE2::Quiet).first->second;
}

}  // namespace

std::optional<std::int64_t> priority_of(const NodeGroup& group,
                                        const std::multimap<std::int64_t, std::string>& priorities) {
  std::optional<std::int64_t> highest;
  for (const auto& [priority, pattern] : priorities) {
    if (RE2::PartialMatch(scaling_name(group), compiled(pattern))) highest = priority;
  }
  return highest;
}

bool is_below_minimum(const GroupState& group_state, const ClusterAutoscalerSettings& settings) {
  return settings.enforces_min_size && group_state.can_scale() && group_state.target < group_state.group->min_size;
}

bool Loop::may_grow(const GroupState& group_state) const {
  if (halted_ || !group_state.can_scale() || group_state.backoff || group_state.headroom() == 0) return false;
  return health_.unready <= settings_.ok_unready_count ||
         Health::of(cluster_, group_state.group->name).is_good(settings_);
}

std::vector<Increase> Loop::scale_up() {
  std::vector<Increase> increases = grow_for_pods();
  return increases.empty() ? grow_to_minimum() : increases;
}

std::vector<Increase> Loop::grow_to_minimum() const {
  std::vector<Increase> increases;
  for (GroupState& each : groups_.all()) {
    if (!is_below_minimum(each, settings_) || !may_grow(each)) continue;
    std::int64_t nodes = std::min(std::min(each.group->min_size - each.target, each.headroom()),
                                  Totals(sandbox_.cluster()).room_for(templates_[each].node).nodes);
    if (settings_.max_nodes_total > 0) nodes = std::min(nodes, settings_.max_nodes_total - node_count_);
    check_node_limit(node_count_ + nodes, max_nodes);
    for (; nodes > 0; --nodes) increases.push_back({&each});
    if (!increases.empty()) break;
  }
  return increases;
}

std::vector<Increase> Loop::grow_for_pods() {
  const std::int64_t at_once = settings_.max_nodes_per_scale_up > 0 ? settings_.max_nodes_per_scale_up : max_nodes;
  const std::int64_t allowed =
      settings_.max_nodes_total > 0 ? std::min(settings_.max_nodes_total - node_count_, at_once) : at_once;
  if (unplaced_.empty() || allowed <= 0) return {};
  const std::vector<PodClass> classes = classify(cluster_, unplaced_);
  const Totals totals(sandbox_.cluster());
  std::vector<Option> options;
  for (GroupState& group_state : groups_.all()) {
    if (!may_grow(group_state) || totals.room_for(templates_[group_state].node).nodes == 0) continue;
    Option& option = options.emplace_back(Option{&group_state, &templates_[group_state]});
    const NodeId fresh = sandbox_.open(*option.model);
    for (const PodClass& each : classes) {
      if (!sandbox_.check(each.front(), fresh)) option.classes.push_back(&each);
    }
    sandbox_.discard();
  }

  std::vector<Option*> helpful;
  for (Option& option : options) {
    std::int64_t headroom = option.group_state->headroom();
    for (const Option& other : settings_.balance ? std::span<const Option>(options) : std::span<const Option>{}) {
      if (&other == &option || !std::ranges::includes(other.classes, option.classes) ||
          difference_between(*option.model, *other.model, cluster_))
        continue;
      option.similar.push_back(other.group_state);
      headroom += other.group_state->headroom();
    }
    Estimator(sandbox_, option, std::min(headroom, allowed)).run();
    if (option.pods > 0) helpful.push_back(&option);
  }
  if (helpful.empty()) return {};
  Option& chosen = expand(helpful, settings_, tie_breaker_);
  std::stable_partition(helpful.begin(), helpful.end(), [&](const Option* each) { return each == &chosen; });
  const auto rivals =
      std::make_shared<const std::vector<ExpanderScore>>(map_to_vector(helpful, [&](const Option* each) {
        ExpanderScore score = scores_of(*each, settings_);
        if (settings_.balance) score.difference = difference_between(*chosen.model, *each->model, cluster_);
        return score;
      }));
  chosen.nodes.resize(std::min<std::size_t>(chosen.nodes.size(), totals.room_for(chosen.model->node).nodes));
  std::vector<Increase> increases = share_out(chosen);
  for (Increase& each : increases) each.rivals = rivals;
  return increases;
}

}  // namespace sim::detail::autoscaler
