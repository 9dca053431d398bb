#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/model/node_group.hpp"

namespace sim::detail {

/// One version of a launch template, or a launch configuration.
struct LaunchTemplate {
  std::string id;
  std::string name;
  std::int64_t version = 1;
  bool is_default = true;
  Symbol instance_type;
  bool spot = false;
  std::optional<std::int64_t> disk_bytes;
  std::string user_data;
};

/// A group as one input has it. Others may hold its launch template, or the rest of it.
struct GroupDraft {
  NodeGroup group;
  std::string template_id;
  std::string template_name;
  std::string template_version;  ///< A number, `$Latest` or `$Default`.
  Symbol fallback_type;          ///< If neither it nor its template names one.
  bool from_eks = false;         ///< It describes a managed group, and not the Auto Scaling group behind one.
};

struct GroupDrafts {
  std::vector<GroupDraft> groups;
  std::vector<LaunchTemplate> templates;
};

}  // namespace sim::detail
