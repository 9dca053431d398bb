// The API server's own rules for workloads, pods and the policies over them.

#include "sim/base/cron.hpp"

#include "io/placeholders.hpp"
#include "io/validation/rules.hpp"

namespace sim::detail {
namespace {

/// In thousandths.
std::optional<std::int64_t> amount_at(const Checked& field) {
  return field ? parse_quantity(field.value.is_string() ? field.word() : field.value.dump(), 3) : std::nullopt;
}

bool is_zero(const Checked& count) { return count.value == 0 || count.value == "0%"; }

void check_label_keys(const Checked& labels) {
  for (const Checked& each : labels.members()) {
    const std::string& key = each.path.back();
    each.report_if(!matches_pattern(key, "LabelKey") && !find_placeholder(key),
                   "is no key of a label; write one like example.com/team");
  }
}

void check_node_label(const Checked& key) { check_spelling(key, key.word()); }

void check_node_selector(const Checked& labels) {
  check_label_keys(labels);
  for (const Checked& each : labels.members()) check_spelling(each, each.path.back());
}

void check_expression(const Checked& expression) {
  const std::string operation = expression["operator"].word();
  const std::size_t count = expression["values"].value.size();
  const bool is_right = operation.ends_with("In")                               ? count > 0
                        : operation.ends_with("Exist") || operation == "Exists" ? count == 0
                                                                                : count == 1;
  expression["values"].report_if(
      !is_right, fmt::format("has {}, which the operator {} does not take", counted(count, "value"), operation));
}

void check_resources(const Checked& resources) {
  for (const Checked& request : resources["requests"].members()) {
    const std::string& name = request.path.back();
    const auto limit = amount_at(resources["limits"][name]);
    const bool is_extended =
        (name.find('/') != std::string::npos && name.find("kubernetes.io/") == std::string::npos) ||
        name.starts_with("hugepages-");
    if (limit && amount_at(request) > limit) {
      request.report("is above its limit");
    } else if (is_extended && amount_at(request) != limit) {
      request.report("must have a limit of the same amount");
    }
  }
  for (const char* side : {"requests", "limits"}) {
    for (const Checked& each : resources[side].members()) {
      const std::string& name = each.path.back();
      const bool is_known = name.find('/') != std::string::npos || name.starts_with("hugepages-") ||
                            contains(std::array{"cpu", "memory", "ephemeral-storage"}, name);
      each.report_if(!is_known,
                     "is no resource of a container; write cpu, memory, ephemeral-storage or a name with a domain");
    }
  }
}

void check_toleration(const Checked& toleration) {
  const bool exists = toleration["operator"].word() == "Exists";
  toleration["value"].report_if(exists && !toleration["value"].word().empty(), "must be empty for the operator Exists");
  toleration.report_if(!exists && toleration["key"].word().empty(), "has no key, so its operator must be Exists");
  toleration["tolerationSeconds"].report_if(
      toleration["tolerationSeconds"] && toleration["effect"].word() != "NoExecute", "needs the effect NoExecute");
}

void check_spread(const Checked& spread) {
  spread["minDomains"].report_if(spread["minDomains"] && spread["whenUnsatisfiable"].word() != "DoNotSchedule",
                                 "needs whenUnsatisfiable: DoNotSchedule");
  spread["matchLabelKeys"].report_if(!spread["matchLabelKeys"].value.empty() && !spread["labelSelector"],
                                     "needs a labelSelector");
}

void check_pod(const Checked& spec) {
  spec["containers"].report_if(spec["containers"].value.empty(), "is empty");
  std::set<std::string> names;
  for (const char* list : {"initContainers", "containers"}) {
    for (const Checked& each : spec[list].items())
      each["name"].report_if(!names.insert(each["name"].word()).second, "is that of another container");
  }
  std::set<std::pair<std::string, std::string>> spreads;
  for (const Checked& each : spec["topologySpreadConstraints"].items())
    each.report_if(!spreads.emplace(each["topologyKey"].word(), each["whenUnsatisfiable"].word()).second,
                   "repeats the topologyKey and whenUnsatisfiable of another");
}

void check_mounts(const Checked& spec) {
  const Checked pod = spec["template"]["spec"];
  auto volumes = map_to_vector(pod["volumes"].items(), [](const Checked& each) { return each["name"].word(); });
  for (const Checked& each : spec["volumeClaimTemplates"].items()) volumes.push_back(each["metadata"]["name"].word());
  for (const char* list : {"initContainers", "containers"}) {
    for (const Checked& container : pod[list].items()) {
      container["image"].report_if(container["image"].word().empty(), "is missing");
      for (const Checked& mount : container["volumeMounts"].items())
        mount["name"].report_if(!contains(volumes, mount["name"].word()),
                                fmt::format("is {}, and the pod has no such volume", mount["name"].word()));
    }
  }
}

void check_replicated(const Checked& spec) {
  const Checked policy = spec["template"]["spec"]["restartPolicy"];
  policy.report_if(!policy.word().empty() && policy.word() != "Always", "must be Always");
  spec["selector"].report_if(
      spec["selector"]["matchLabels"].value.empty() && spec["selector"]["matchExpressions"].value.empty(), "is empty");
  check_mounts(spec);
}

void check_job(const Checked& spec) {
  const Checked policy = spec["template"]["spec"]["restartPolicy"];
  policy.report_if(policy.word() != "OnFailure" && policy.word() != "Never", "must be OnFailure or Never");
  check_mounts(spec);
}

void check_cron_job(const Checked& spec) {
  const std::string schedule = spec["schedule"].word();
  const bool is_read = Cron::parse(schedule) || Cron::period_of(schedule) || find_placeholder(schedule);
  spec["schedule"].report_if(!is_read, schedule.find("TZ=") != std::string::npos
                                           ? "may not name a time zone; use spec.timeZone"
                                           : "is no cron schedule");
}

void check_strategy(const Checked& strategy) {
  const Checked pace = strategy["rollingUpdate"];
  pace.report_if(pace && strategy["type"].word() == "Recreate", "may not be set for the type Recreate");
  pace["maxUnavailable"].report_if(is_zero(pace["maxSurge"]) && is_zero(pace["maxUnavailable"]),
                                   "may not be 0 while maxSurge is 0");
}

void check_disruption_budget(const Checked& spec) {
  spec["maxUnavailable"].report_if(spec["minAvailable"] && spec["maxUnavailable"],
                                   "may not be set beside minAvailable");
}

void check_claim(const Checked& spec) {
  spec["accessModes"].report_if(spec["accessModes"].value.empty(), "is empty");
  const Checked size = spec["resources"]["requests"]["storage"];
  size.report_if(!size, "is missing");
}

void check_claim_template(const Checked& claim) {
  const Checked name = claim["metadata"]["name"];
  name.report_if(!matches_pattern(name.word(), "ShortName") && !find_placeholder(name.word()),
                 "must be a name of lower-case letters, digits and dashes");
}

void check_metric(const Checked& metric) {
  std::string source = metric["type"].word();
  source.replace(0, 1, lower_case(source.substr(0, 1)));
  const Checked target = metric[source]["target"];
  metric[source].report_if(!metric[source], "is missing");
  target.report_if(target && target.value.size() < 2, "has no value");
}

void check_scaling_rules(const Checked& rules) {
  rules["policies"].report_if(rules["policies"] && rules["policies"].value.empty(), "is empty");
}

void check_scaler(const Checked& spec) {
  const Checked version = spec["scaleTargetRef"]["apiVersion"];
  const bool has_group = version.word().find('/') != std::string::npos || find_placeholder(version.word());
  version.report_if(!has_group && spec["scaleTargetRef"]["kind"].word() != "ReplicationController",
                    "must have the API group, as in apps/v1");
  spec["maxReplicas"].report_if(spec["minReplicas"] && spec["maxReplicas"].value < spec["minReplicas"].value,
                                "is below minReplicas");
}

}  // namespace

const NamedRules& workload_rules() {
  static const NamedRules rules{{"Labels", check_label_keys},
                                {"NodeSelector", check_node_selector},
                                {"NodeLabel", check_node_label},
                                {"SpreadKey", check_node_label},
                                {"ClaimSpec", check_claim},
                                {"ClaimTemplate", check_claim_template},
                                {"Metric", check_metric},
                                {"ScalingRules", check_scaling_rules},
                                {"Expression", check_expression},
                                {"NodeExpression", check_expression},
                                {"Resources", check_resources},
                                {"Toleration", check_toleration},
                                {"Spread", check_spread},
                                {"PodSpec", check_pod},
                                {"DeploymentSpec", check_replicated},
                                {"DaemonSetSpec", check_replicated},
                                {"StatefulSetSpec", check_replicated},
                                {"JobSpec", check_job},
                                {"CronJobSpec", check_cron_job},
                                {"Strategy", check_strategy},
                                {"BudgetSpec", check_disruption_budget},
                                {"ScalerSpec", check_scaler}};
  return rules;
}

}  // namespace sim::detail
