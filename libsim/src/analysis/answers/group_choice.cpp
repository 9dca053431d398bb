#include "analysis/answers/answers.hpp"
#include "analysis/diagnosis/obstacles.hpp"
#include "analysis/diagnosis/wording.hpp"
#include "analysis/explain/parts.hpp"
#include "control/cluster_autoscaler/group_selection.hpp"
#include "control/cluster_autoscaler/loop.hpp"

// Why Cluster Autoscaler grew one node group and not another.

namespace sim::detail {
namespace {

using autoscaler::ExpanderScore;

std::string template_source(const ExpanderScore& option) {
  return fmt::format("{} of memory, {}", describe(resource::memory, option.capacity.memory),
                     option.copy_of.empty() ? "the nominal size, as the group has no node"
                                            : fmt::format("copied from the real Node {}", option.copy_of));
}

std::string by_least_waste(const ExpanderScore& winner, const ExpanderScore& next, std::size_t turn) {
  const int decimals =
      std::clamp(static_cast<int>(std::ceil(-std::log10(100 * (next.scores[turn] - winner.scores[turn])))), 0, 6);
  std::string text = fmt::format(
      "least-waste adds up the unused shares of CPU and memory: {:.{}f}% for {}, and {:.{}f}% for {}.",
      100 * winner.scores[turn], decimals, winner.group->name, 100 * next.scores[turn], decimals, next.group->name);
  if (winner.copy_of.empty() != next.copy_of.empty() &&
      winner.group->instance_types.front() == next.group->instance_types.front()) {
    text += fmt::format(
        " Both launch {}, but the template of {} has {}, and that of {} has {}. A real node has less memory than the "
        "nominal size, so it seems to waste less.",
        winner.group->instance_types.front(), winner.group->name, template_source(winner), next.group->name,
        template_source(next));
  }
  return text;
}

std::string priority_in_words(const ExpanderScore& option, const ClusterAutoscalerSettings& settings) {
  const auto priority =
      settings.priorities ? autoscaler::priority_of(*option.group, *settings.priorities) : std::nullopt;
  return priority ? fmt::format("{} has the priority {}", option.group->name, *priority)
                  : fmt::format("no pattern matches {}, the name of the Auto Scaling group of {}",
                                autoscaler::scaling_name(*option.group), option.group->name);
}

std::string by_expander(const ExpanderScore& winner, const ExpanderScore& next, std::size_t turn,
                        const ClusterAutoscalerSettings& settings) {
  switch (settings.expanders[turn]) {
    case Expander::LeastWaste: return by_least_waste(winner, next, turn);
    case Expander::MostPods:
      return fmt::format("most-pods counts {} for {}, and {} for {}.", counted(winner.pods, "pod"), winner.group->name,
                         next.pods, next.group->name);
    case Expander::LeastNodes:
      return fmt::format("least-nodes counts {} for {}, and {} for {}.", counted(winner.nodes, "node"),
                         winner.group->name, next.nodes, next.group->name);
    default:
      return fmt::format("priority decides: {}, and {}.", priority_in_words(winner, settings),
                         priority_in_words(next, settings));
  }
}

/// How the expanders tell the chosen group, which is the first, from its closest rival.
std::string why_it_won(const std::vector<ExpanderScore>& options, const ClusterAutoscalerSettings& settings) {
  const ExpanderScore& winner = options.front();
  if (options.size() == 1)
    return fmt::format("Node group {} is the only one that could grow for the pods.", winner.group->name);
  const ExpanderScore& next = *std::ranges::min_element(options.begin() + 1, options.end(), {}, &ExpanderScore::scores);
  std::string text =
      fmt::format("Node groups {} could grow for the pods.",
                  list_some(map_to_vector(options, [](const ExpanderScore& each) { return each.group->name; }), 5));
  for (std::size_t turn = 0; turn < settings.expanders.size() && settings.expanders[turn] != Expander::Random; ++turn) {
    if (winner.scores[turn] != next.scores[turn])
      return fmt::format("{} The expander {}", text, by_expander(winner, next, turn, settings));
    if (settings.expanders[turn] != Expander::Priority) continue;
    text += settings.priorities ? fmt::format(
                                      " The patterns of ConfigMap kube-system/cluster-autoscaler-priority-expander do "
                                      "not tell them apart: {}, and {}.",
                                      priority_in_words(winner, settings), priority_in_words(next, settings))
                                : " The priority expander does nothing, as ConfigMap "
                                  "kube-system/cluster-autoscaler-priority-expander is missing or invalid.";
  }
  return fmt::format("{} No expander prefers {} to {}, so the real autoscaler picks at random.", text,
                     winner.group->name, next.group->name);
}

/// What the choice overlooks: a rival that would have cost less, or one that was not given a share of the nodes.
std::string remarks_on_rivals(const RunView& view, const std::vector<ExpanderScore>& options) {
  const ClusterAutoscalerSettings& settings = view.snapshot().cluster_autoscaler;
  const auto state = [&](const ExpanderScore& each) -> const auto& { return *view.groups().of(each.group->name); };
  const auto cost = [&](const ExpanderScore& each) {
    const std::vector<Offer> offers = view.groups().offers(state(each));
    return offers.empty()
               ? 0.0
               : offers.front().billed(view.groups().table(state(each))).usd() * static_cast<double>(each.nodes);
  };
  const Currency currency = view.catalog().price_source.currency;
  const ExpanderScore& winner = options.front();
  for (const ExpanderScore& rival : std::span(options).subspan(1)) {
    if (rival.pods >= winner.pods && cost(rival) > 0 && cost(rival) < 0.95 * cost(winner) &&
        !contains(settings.expanders, Expander::Priority))
      return fmt::format(
          " Node group {} would cost {}/h in place of {}/h, but no expander weighs price on AWS; rank the "
          "groups with --expander=priority.",
          rival.group->name, currency.cost(cost(rival)), currency.cost(cost(winner)));
    if (rival.group->instance_types != winner.group->instance_types || winner.nodes < 2) continue;
    if (!settings.balance) return " One group gets all the new nodes, as --balance-similar-node-groups is off.";
    if (const auto& difference = rival.difference)
      return fmt::format(
          " --balance-similar-node-groups does not share the nodes with {}, as their templates differ in {}{}.",
          rival.group->name, *difference,
          difference->starts_with("label") ? "; --balancing-ignore-label lifts that" : "");
  }
  return "";
}

}  // namespace

std::optional<Answer> why_this_group(const Inquiry& inquiry, NodeId node) {
  const RunView& view = inquiry.view;
  const Launch* launch = launch_of(view, node);
  if (launch == nullptr || !launch->by_group) return std::nullopt;
  Answer answer{Question::WhyThisGroup, "Node " + view.cluster()[node].node->name.str()};
  if (!launch->rivals || launch->planned.empty()) {
    answer.message =
        fmt::format("Node group {} is below its minimum, and --enforce-node-group-min-size is on.", launch->pool->name);
    return answer;
  }
  const std::vector<ExpanderScore>& options = *launch->rivals;
  answer.message = why_it_won(options, view.snapshot().cluster_autoscaler) + remarks_on_rivals(view, options);
  if (options.front().group->name != launch->pool->name)
    answer.message += fmt::format(
        " --balance-similar-node-groups then gave this node to the similar group {}, which was the smallest.",
        launch->pool->name);
  const PodId pod = launch->planned.front();
  autoscaler::Sandbox sandbox(cluster_at_turn(view, pod), view.symbols());
  Intent intent(view.cluster());
  std::size_t told = 0;
  for (const GroupFinding& each : find_group_obstacles(view, sandbox, pod, intent)) {
    const bool was_an_option = std::ranges::count(options, each.state->group, &ExpanderScore::group) > 0;
    if (!was_an_option && each.stage != GroupStage::None && told++ < 3)
      answer.message += fmt::format(" {}.", capitalised(each.cause.message));
  }
  return answer;
}

}  // namespace sim::detail
