// The rules of Karpenter's CustomResourceDefinitions, and those by which Karpenter itself refuses a NodePool.

#include "sim/base/cron.hpp"
#include "sim/base/nearest.hpp"
#include "sim/detail/cloud/auto_mode.hpp"
#include "sim/detail/cloud/type_table.hpp"

#include "io/placeholders.hpp"
#include "io/validation/rules.hpp"

namespace sim::detail {
namespace {

const std::vector<std::string>& node_labels() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> keys = map_to_vector(market_labels, &Symbol::str);
    for (const Symbol key : {label::pool, label::region, label::tenancy, label::hostname}) keys.push_back(key.str());
    for (const TypeLabel& each : type_labels) keys.emplace_back(each.key);
    append(keys, std::array{"karpenter.k8s.aws/placement-group-id", "karpenter.k8s.aws/placement-group-partition",
                            "karpenter.k8s.aws/ec2nodeclass"});
    append(keys, map_to_vector(keys, auto_mode::own_label));
    return keys;
  }();
  return all;
}

/// The label that a key is likely a slip for: one that is two edits away, or has its name in Karpenter's other domain.
const std::string* meant_label(const std::string& key) {
  if (contains(node_labels(), key)) return nullptr;
  const std::size_t slash = key.find('/');
  const bool is_karpenters = slash != std::string::npos && key.find("karpenter") < slash;
  for (const std::size_t edits : {1U, 2U}) {
    if (const auto* near = find_if(
            node_labels(), [&](const std::string& each) { return edit_distance(key.substr(0, 100), each) == edits; }))
      return near;
  }
  return is_karpenters
             ? find_if(node_labels(), [&](const std::string& each) { return each.ends_with(key.substr(slash)); })
             : nullptr;
}

void check_pool_label(const Checked& where, const std::string& key, bool may_name_pool = false) {
  const std::string domain = key.substr(0, key.find('/'));
  const bool is_in_own_domain = domain.ends_with("karpenter.sh") || domain.ends_with("karpenter.k8s.aws");
  if (key == label::hostname.text() || (key == label::pool.text() && !may_name_pool))
    return where.report(fmt::format("may not be {}", key));
  if (!is_in_own_domain || contains(node_labels(), key)) return check_spelling(where, key);
  const std::string* meant = meant_label(key);
  where.report(fmt::format("is {}, which is not one of Karpenter's labels, and its domain is restricted{}", key,
                           meant != nullptr ? "; write " + *meant : ""));
}

void check_values(const Checked& requirement) {
  const std::string operation = requirement["operator"].word();
  const Checked values = requirement["values"];
  values.report_if(operation == "In" && values.value.empty(), "must have a value for the operator In");
  if (!operation.starts_with("Gt") && !operation.starts_with("Lt")) return;
  const std::string bound = values.value.size() == 1 ? word_at(values.value[0]) : "";
  values.report_if(parse_integer(bound).value_or(-1) < 0 && !find_placeholder(bound),
                   fmt::format("must be one whole number for the operator {}", operation));
}

void check_pool_requirement(const Checked& requirement) {
  const std::string key = requirement["key"].word();
  const Checked values = requirement["values"];
  const bool is_in = requirement["operator"].word() == "In";
  check_pool_label(requirement["key"], key);
  check_values(requirement);
  if (const Checked least = requirement["minValues"]; least && is_in)
    least.report_if(least.value > values.value.size(), "is more than the requirement has values");

  const auto not_ready = [](const Checked& where, const std::string& problem) {
    where.report(problem + ", so Karpenter would mark the pool as not Ready", ReviewRule::Misconfigured);
  };
  for (const Checked& each : values.items()) {
    if (find_placeholder(each.word())) return;
    if (!matches_pattern(each.word(), "LabelValue"))
      not_ready(each, fmt::format("is \"{}\", which no label can have", each.word()));
  }
  const std::string_view known = key == label::capacity_type.text() ? "spot on-demand reserved"
                                 : key == label::tenancy.text()     ? "default dedicated"
                                                                    : "";
  const auto is_known = [&](const Checked& each) { return contains(split(known, " "), each.word()); };
  if (is_in && !known.empty() && !values.value.empty() && std::ranges::none_of(values.items(), is_known))
    not_ready(values, fmt::format("has none of {}", fmt::join(split(known, " "), ", ")));
}

void check_overlay_requirement(const Checked& requirement) {
  check_pool_label(requirement["key"], requirement["key"].word(), true);
  check_values(requirement);
  requirement["values"].report_if(requirement["operator"].word() == "NotIn" && requirement["values"].value.empty(),
                                  "must have a value for the operator NotIn");
}

void check_pool_labels(const Checked& labels) {
  for (const Checked& each : labels.members()) check_pool_label(each, each.path.back());
}

void check_taints(const Checked& spec) {
  std::set<std::pair<std::string, std::string>> seen;
  for (const char* list : {"taints", "startupTaints"}) {
    for (const Checked& taint : spec[list].items()) {
      if (!seen.emplace(taint["key"].word(), taint["effect"].word()).second)
        taint.report("repeats the key and effect of another taint, so Karpenter would mark the pool as not Ready",
                     ReviewRule::Misconfigured);
    }
  }
}

void check_node_budget(const Checked& budget) {
  const Checked schedule = budget["schedule"];
  budget.report_if(static_cast<bool>(schedule) != static_cast<bool>(budget["duration"]),
                   "must have both a schedule and a duration, or neither");
  if (schedule && !Cron::parse(schedule.word()) && !find_placeholder(schedule.word()))
    schedule.report("is no schedule that Karpenter can read, which would block all disruption",
                    ReviewRule::Misconfigured);
}

void check_static_pool(const Checked& spec) {
  if (!spec["replicas"]) return;
  spec["weight"].report_if(static_cast<bool>(spec["weight"]), "may not be set beside replicas");
  for (const Checked& limit : spec["limits"].members())
    limit.report_if(limit.path.back() != "nodes", "may not be set beside replicas");
}

void check_overlay(const Checked& spec) {
  spec["price"].report_if(spec["price"] && spec["priceAdjustment"], "may not be set beside priceAdjustment");
  for (const char* resource : {"cpu", "memory", "ephemeral-storage", "pods"})
    spec["capacity"][resource].report_if(static_cast<bool>(spec["capacity"][resource]),
                                         "may not be changed by an overlay");
}

bool has_any(const Checked& object, std::string_view fields) {
  return std::ranges::any_of(split(fields, " "),
                             [&](std::string_view each) { return static_cast<bool>(object[std::string(each)]); });
}

/// Each term needs one of `fields`. The API server refuses `alone` beside one of `others` only if every term has that.
void check_selector_terms(const Checked& terms, std::string_view fields, const char* alone, std::string_view others) {
  const std::vector<Checked> all = terms.items();
  if (!terms) return;
  for (const Checked& term : all)
    term.report_if(!has_any(term, fields), fmt::format("must have one of {}", fmt::join(split(fields, " "), ", ")));
  if (all.empty()) return terms.report("is empty");
  terms.report_if(std::ranges::all_of(all, [&](const Checked& each) { return each[alone] && has_any(each, others); }),
                  fmt::format("may not have {} beside another field", alone));
}

void check_images(const Checked& spec) {
  const Checked terms = spec["amiSelectorTerms"];
  const Checked family = spec["amiFamily"];
  terms.report_if(terms.value.empty(), "is empty");
  std::string alias;
  for (const Checked& term : terms.items()) {
    term.report_if(!has_any(term, "alias id name tags ssmParameter"),
                   "must have one of alias, id, name, tags, ssmParameter");
    term.report_if(term["id"] && has_any(term, "alias name owner tags"), "may not have id beside another field");
    term.report_if(term["alias"] && (has_any(term, "name owner tags") || terms.value.size() > 1),
                   "has an alias, which must be the only term and field");
    if (term["alias"]) alias = term["alias"].word();
  }
  family.report_if(alias.empty() && !family, "is missing, and is needed where no alias selects the AMI");
  const bool agrees = !family || family.word() == "Custom" || alias.empty() ||
                      alias.starts_with(lower_case(family.word()) + "@") || find_placeholder(alias);
  family.report_if(!agrees, fmt::format("does not go with the alias {}", alias));
}

void check_network_interfaces(const Checked& list) {
  std::set<std::pair<Tree, Tree>> devices;
  std::set<Tree> cards_with_efa;
  bool has_primary = false;
  for (const Checked& each : list.items()) {
    const Tree& card = each["networkCardIndex"].value;
    const bool is_efa = each["interfaceType"].word() == "efa-only";
    each.report_if(
        !devices.emplace(card, each["deviceIndex"].value).second || (is_efa && !cards_with_efa.insert(card).second),
        "repeats a device, or is the second EFA of its card");
    has_primary |= card == 0 && each["deviceIndex"].value == 0 && !is_efa;
  }
  list.report_if(!list.value.empty() && !has_primary, "lacks an interface on card 0 and device 0");
}

void check_class(const Checked& spec) {
  spec.report_if(static_cast<bool>(spec["role"]) == static_cast<bool>(spec["instanceProfile"]),
                 "must have either a role or an instanceProfile");
  check_images(spec);
  check_selector_terms(spec["subnetSelectorTerms"], "id tags", "id", "tags");
  check_selector_terms(spec["securityGroupSelectorTerms"], "id name tags", "id", "name tags");
  if (const std::vector<Checked> groups = spec["securityGroupSelectorTerms"].items(); !groups.empty()) {
    spec["securityGroupSelectorTerms"].report_if(
        std::ranges::all_of(groups, [](const Checked& each) { return each["name"] && each["tags"] && !each["id"]; }),
        "may not have name beside another field");
  }
  check_selector_terms(spec["capacityReservationSelectorTerms"], "id tags instanceMatchCriteria", "id",
                       "tags ownerID instanceMatchCriteria");
  check_network_interfaces(spec["networkInterfaces"]);
  if (const Checked group = spec["placementGroupSelector"])
    group.report_if(group.value.size() != 1, "must have either a name or an id");
  if (const Checked tracking = spec["connectionTracking"])
    tracking.report_if(tracking.value.empty(), "must set a timeout");
  const auto is_root = [](const Checked& each) { return each["rootVolume"].value == true; };
  spec["blockDeviceMappings"].report_if(std::ranges::count_if(spec["blockDeviceMappings"].items(), is_root) > 1,
                                        "has more than one root volume");
  for (const Checked& tag : spec["tags"].members()) {
    constexpr std::array reserved{"", "eks:eks-cluster-name", "karpenter.sh/nodepool", "karpenter.sh/nodeclaim",
                                  "karpenter.k8s.aws/ec2nodeclass"};
    tag.report_if(contains(reserved, tag.path.back()) || tag.path.back().starts_with("kubernetes.io/cluster"),
                  "is a tag that only Karpenter may set");
  }
}

void check_ebs(const Checked& ebs) {
  ebs.report_if(!has_any(ebs, "volumeSize snapshotID"), "must have a volumeSize or a snapshotID");
  ebs["volumeInitializationRate"].report_if(ebs["volumeInitializationRate"] && ebs["snapshotID"].word().empty(),
                                            "needs a snapshotID");
  ebs["volumeSize"].report_if(parse_quantity(ebs["volumeSize"].word()) > 64'000'000'000'000, "is more than 64T");
}

void check_kubelet(const Checked& kubelet) {
  const Checked high = kubelet["imageGCHighThresholdPercent"];
  const Checked low = kubelet["imageGCLowThresholdPercent"];
  high.report_if(high && low && high.value <= low.value, "must be above imageGCLowThresholdPercent");
  for (const auto& [one, other] :
       {std::pair("evictionSoft", "evictionSoftGracePeriod"), std::pair("evictionSoftGracePeriod", "evictionSoft")}) {
    for (const Checked& signal : kubelet[one].members())
      signal.report_if(!kubelet[other][signal.path.back()], fmt::format("has no entry in {}", other));
  }
}

}  // namespace

void check_spelling(const Checked& where, const std::string& key) {
  if (const std::string* meant = meant_label(key))
    where.report(
        fmt::format("is {}, which to Kubernetes and Karpenter is a custom label; it likely means {}", key, *meant),
        ReviewRule::MisspeltLabel);
}

const NamedRules& karpenter_rules() {
  static const NamedRules rules{{"NodePoolSpec", check_static_pool},
                                {"PoolLabels", check_pool_labels},
                                {"NodeSpec", check_taints},
                                {"PoolRequirement", check_pool_requirement},
                                {"NodeBudget", check_node_budget},
                                {"OverlaySpec", check_overlay},
                                {"OverlayRequirement", check_overlay_requirement},
                                {"ClassSpec", check_class},
                                {"Ebs", check_ebs},
                                {"Kubelet", check_kubelet}};
  return rules;
}

}  // namespace sim::detail
