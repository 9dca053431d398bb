#include "control/cluster_autoscaler/group_selection.hpp"

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"

namespace sim::detail::autoscaler {

bool is_named_after(std::string_view scaling_group, std::string_view name) {
  return scaling_group == name || scaling_group.starts_with(fmt::format("eks-{}-", name)) ||
         scaling_group.find(fmt::format("-nodegroup-{}-NodeGroup", name)) != std::string_view::npos;
}

std::string scaling_name(const NodeGroup& group) {
  if (!group.scaling_group.empty()) return group.scaling_group;
  if (group.managed) return fmt::format("eks-{}-id", group.name);
  return group.cluster.empty() ? group.name.str()
                               : fmt::format("eksctl-{}-nodegroup-{}-NodeGroup-id", group.cluster, group.name);
}

const ClusterAutoscalerSettings::Listed* listing_of(const NodeGroup& group, const ClusterAutoscalerSettings& settings) {
  return find_if(settings.listed, [&](const auto& each) {
    return each.name == group.scaling_group || is_named_after(each.name, group.name.text());
  });
}

bool goes_by_tags(const ClusterAutoscalerSettings& settings) {
  return !settings.discovery.empty() || settings.listed.empty();
}

Tags missing_discovery_tags(const NodeGroup& group, const ClusterAutoscalerSettings& settings) {
  std::vector<Tags> missing =
      settings.discovery.empty() ? std::vector{Tags{{std::string(enabled_tag), ""}}} : settings.discovery;
  for (Tags& tags : missing) {
    std::erase_if(tags, [&](const auto& wanted) {
      const auto found = group.tags.find(wanted.first);
      return found != group.tags.end() && (wanted.second.empty() || found->second == wanted.second);
    });
    for (auto& [key, value] : tags) value = !value.empty() ? value : key == enabled_tag ? "true" : "owned";
  }
  return std::ranges::min(missing, {}, &Tags::size);
}

bool is_found(const NodeGroup& group, const ClusterAutoscalerSettings& settings) {
  return listing_of(group, settings) != nullptr ||
         (!settings.discovery.empty() && missing_discovery_tags(group, settings).empty());
}

void rediscover(const Snapshot& snapshot, const NodeGroup& before, NodeGroup& after) {
  const ClusterAutoscalerSettings& settings = snapshot.cluster_autoscaler;
  const auto is_tagged = [&](const NodeGroup& group) { return missing_discovery_tags(group, settings).empty(); };
  if (listing_of(after, settings) != nullptr || !goes_by_tags(settings)) return;
  const bool runs = std::ranges::any_of(snapshot.node_groups, &NodeGroup::autoscaled);
  if (runs && is_tagged(before) != is_tagged(after)) after.autoscaled = is_tagged(after);
}

}  // namespace sim::detail::autoscaler
