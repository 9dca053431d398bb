#include <algorithm>
#include <array>

#include "sim/model/plan.hpp"

#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

void warn_of_old_version(Decoder& in, std::string_view version) {
  in.warn(fmt::format("{} objects are for an older Karpenter; they are read as v1, and planned as {} would", version,
                      modelled_karpenter));
}

/// Returns nullopt for `Never`.
std::optional<Duration> read_duration(const Field& field, std::optional<Duration> fallback) {
  if (!field) return fallback;
  if (field.text() == "Never") return std::nullopt;
  const auto duration = parse_duration(field.text());
  if (!duration) field.reject(R"(is not a duration; write it like "30s", "1h30m" or "Never")");
  return duration;
}

std::optional<Duration> read_ttl(const Field& field) {
  const auto seconds = field.integer();
  return seconds ? std::optional<Duration>(std::chrono::seconds(*seconds)) : std::nullopt;
}

void read_node_rules(Decoder& in, const Field& spec, NodePool& pool) {
  pool.requirements = in.expressions(spec["requirements"]);
  for (const Field& requirement : spec["requirements"].items()) {
    const Symbol key = in.label_key(requirement["key"].text());
    if (const auto count = requirement["minValues"].integer(1))
      pool.min_values[key] = std::max(pool.min_values[key], *count);
  }
  pool.taints = in.taints(spec["taints"]);
  pool.startup_taints = in.taints(spec["startupTaints"]);
}

void read_disruption(Decoder& in, const Field& disruption, bool beta, NodePool& pool) {
  disruption.expect_only("consolidationPolicy consolidateAfter budgets expireAfter", in.warnings);
  Names<4> policies{"WhenEmptyOrUnderutilized", "WhenUnderutilized", "WhenEmpty", "Balanced"};
  if (beta) std::swap(policies[0], policies[1]);  // a message lists the version's own name first
  const std::string_view policy = policies.at(disruption["consolidationPolicy"].choice(policies));
  if (policy == "WhenEmpty") pool.consolidation = ConsolidationPolicy::WhenEmpty;
  if (policy == "Balanced") pool.consolidation = ConsolidationPolicy::Balanced;
  pool.consolidate_after = read_duration(disruption["consolidateAfter"], pool.consolidate_after);
  pool.expire_after = read_duration(disruption["expireAfter"], pool.expire_after);
  if (!disruption["budgets"]) return;
  pool.budgets = map_to_vector(disruption["budgets"].items(), [](const Field& budget) {
    return NodeBudget{budget["nodes"] ? count_or_percent(budget["nodes"]) : NodeBudget{}.nodes,
                      map_to_vector(budget["reasons"].items(), &Field::str), budget["schedule"].str(),
                      read_duration(budget["duration"], std::nullopt)};
  });
}

/// Values are compared as read, since a manifest lacks the defaults that the API server has filled in.
void note_edits(Decoder& in, const Field& original, const Field& root, NodePool& pool) {
  const Field before = original["spec"]["template"];
  const Field after = root["spec"]["template"];
  const auto lasts = [](const Field& field) {
    return read_duration(field["spec"]["expireAfter"], NodePool{}.expire_after);
  };
  const auto grace = [](const Field& field) {
    return read_duration(field["spec"]["terminationGracePeriod"], std::nullopt);
  };
  const std::array<std::pair<const char*, bool>, 8> changes{
      {{"labels", in.labels(before["metadata"]["labels"]) != pool.labels},
       {"annotations", !original["status"]["provsim"]["recorded"].flag() &&
                           in.labels(before["metadata"]["annotations"]) != in.labels(after["metadata"]["annotations"])},
       {"taints", !std::ranges::is_permutation(in.taints(before["spec"]["taints"]), pool.taints)},
       {"startupTaints", !std::ranges::is_permutation(in.taints(before["spec"]["startupTaints"]), pool.startup_taints)},
       {"nodeClassRef", in.changed("/spec/template/spec/nodeClassRef/name")},
       {"kubelet", in.changed("/spec/template/spec/kubelet")},
       {"expireAfter", lasts(before) != lasts(after)},
       {"terminationGracePeriod", grace(before) != grace(after)}}};
  if (const auto* change = find_if(changes, [](const auto& each) { return each.second; }))
    pool.edited_field = change->first;
  pool.edited_requirements = in.expressions(before["spec"]["requirements"]) != pool.requirements;
  const auto wait = [](const Field& object) {
    return read_duration(object["spec"]["disruption"]["consolidateAfter"], Duration{});
  };
  pool.edited_wait = wait(original) != wait(root);
}

/// What the v1alpha5 webhook added to a Provisioner that did not say otherwise.
void add_provisioner_defaults(Decoder& in, Selector& requirements) {
  const auto by_default = [&](Symbol key, const Requirement& requirement) {
    if (requirements.find(key) == nullptr) requirements.require(key, requirement);
  };
  by_default(label::os, Requirement::in({in.symbol("linux")}));
  by_default(label::arch, Requirement::in({in.symbol("amd64")}));
  by_default(label::capacity_type, Requirement::in({value::on_demand}));
  const Symbol category = in.symbol("karpenter.k8s.aws/instance-category");
  const Symbol generation = in.symbol("karpenter.k8s.aws/instance-generation");
  for (const Symbol key :
       {label::instance_type, in.symbol("karpenter.k8s.aws/instance-family"), category, generation}) {
    if (requirements.find(key) != nullptr) return;
  }
  requirements.require(category, Requirement::in({in.symbol("c"), in.symbol("m"), in.symbol("r")}));
  requirements.require(generation, Requirement::at_least(3));
}

std::optional<UnmetCondition> first_unmet_stage(const Field& claim) {
  for (const std::string stage : {"Launched", "Registered", "Initialized"}) {
    if (auto unmet = unmet_condition(claim, claim["kind"].text() == "Machine" ? "Machine" + stage : stage)) {
      unmet->type = stage;
      return unmet;
    }
  }
  return std::nullopt;
}

void add_pool(Decoder& in, const Field& root, NodePool pool) {
  const Field run_state = root["status"]["provsim"];
  if (!pool.edited_field) pool.edited_field = run_state["editedField"].optional_str();
  pool.edited_requirements |= run_state["editedRequirements"].flag();
  pool.edited_wait |= run_state["editedWait"].flag();
  in.snapshot.pools.push_back(std::move(pool));
}

}  // namespace

void read_node_pool(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  const Field node = spec["template"].required()["spec"].required();
  const bool beta = root["apiVersion"].text().ends_with("v1beta1");
  if (beta) warn_of_old_version(in, "v1beta1");
  spec.expect_only("template disruption limits weight replicas", in.warnings);
  spec["template"].expect_only("metadata spec", in.warnings);
  node.expect_only(
      "nodeClassRef requirements taints startupTaints expireAfter terminationGracePeriod kubelet resources",
      in.warnings);
  if (node["nodeClassRef"]["kind"].text("EC2NodeClass") != "EC2NodeClass")
    in.warn("only pools of an EC2NodeClass are modelled, so these launch nothing");

  NodePool pool{.name = in.name(),
                .node_class = in.symbol(node["nodeClassRef"].required()["name"].required()),
                .weight = spec["weight"].int32(0),
                .labels = in.labels(spec["template"]["metadata"]["labels"]),
                .limits = in.bounds(spec["limits"]),
                .not_ready = why_not_ready(root),
                .is_static = static_cast<bool>(spec["replicas"]),
                .terminating = static_cast<bool>(root["metadata"]["deletionTimestamp"])};
  if (in.changed("/spec/template/spec/nodeClassRef/name"))
    pool.not_ready.reset();  // the status is about the previous class
  if (find_condition(root, "NodeRegistrationHealthy")["status"].text() == "False")
    pool.registration_failure = unmet_condition(root, "NodeRegistrationHealthy");
  read_node_rules(in, node, pool);
  if (node["kubelet"]) pool.kubelet = read_kubelet(in, node["kubelet"]);
  pool.expire_after = read_duration(node["expireAfter"], pool.expire_after);
  pool.grace_period = read_duration(node["terminationGracePeriod"], std::nullopt);
  read_disruption(in, spec["disruption"], beta, pool);
  if (const auto original = in.original()) note_edits(in, *original, root, pool);
  add_pool(in, root, std::move(pool));
}

void read_provisioner(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  warn_of_old_version(in, "v1alpha5");
  spec.expect_only(
      "requirements labels annotations taints startupTaints limits weight provider providerRef kubeletConfiguration "
      "consolidation ttlSecondsAfterEmpty ttlSecondsUntilExpired",
      in.warnings);
  NodePool pool{.name = in.name(),
                .node_class = in.symbol(spec["providerRef"]["name"]),
                .weight = spec["weight"].int32(0),
                .labels = in.labels(spec["labels"]),
                .limits = in.bounds(spec["limits"]["resources"]),
                .expire_after = read_ttl(spec["ttlSecondsUntilExpired"]),
                .terminating = static_cast<bool>(root["metadata"]["deletionTimestamp"]),
                .is_provisioner = true};
  read_node_rules(in, spec, pool);
  add_provisioner_defaults(in, pool.requirements);
  if (spec["kubeletConfiguration"]) pool.kubelet = read_kubelet(in, spec["kubeletConfiguration"]);
  if (!spec["consolidation"]["enabled"].flag()) {
    pool.consolidation = ConsolidationPolicy::WhenEmpty;
    pool.consolidate_after = read_ttl(spec["ttlSecondsAfterEmpty"]);
  }
  if (pool.node_class.empty()) {
    if (!spec["provider"]) spec["providerRef"].reject("is missing; name an AWSNodeTemplate");
    pool.node_class = in.symbol(fmt::format("{}-provider", pool.name));
    in.snapshot.node_classes.push_back(read_template_spec(in, pool.node_class, spec["provider"]));
  }
  add_pool(in, root, std::move(pool));
}

void read_node_claim(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  const Field status = root["status"];
  const Field drifted = find_condition(root, "Drifted");
  const bool has_drifted = drifted["status"].text() == "True";
  in.snapshot.node_claims.push_back(
      {.name = in.name(),
       .node_class = in.symbol(spec[spec["machineTemplateRef"] ? "machineTemplateRef" : "nodeClassRef"]["name"]),
       .provider_id = status["providerID"].str(),
       .image = in.symbol(status["imageID"]),
       .labels = in.labels(root["metadata"]["labels"]),
       .taints = in.taints(spec["taints"]),
       .startup_taints = in.taints(spec["startupTaints"]),
       .capacity = Resources::from(in.amounts(status["capacity"])),
       .allocatable = Resources::from(in.amounts(status["allocatable"])),
       .terminating = root["metadata"]["deletionTimestamp"] ||
                      find_condition(root, "InstanceTerminating")["status"].text() == "True",
       .consolidatable = find_condition(root, "Consolidatable")["status"].text() == "True",
       .has_grace_period = static_cast<bool>(spec["terminationGracePeriod"]),
       .last_pod_event = (status["lastPodEventTime"] ? status["lastPodEventTime"]
                                                     : find_condition(root, "Initialized")["lastTransitionTime"])
                             .time(),
       .drifted = has_drifted ? std::optional(std::string(drifted["reason"].text("Drifted"))) : std::nullopt,
       .drifted_at = has_drifted ? drifted["lastTransitionTime"].time() : std::nullopt,
       .created = root["metadata"]["creationTimestamp"].time().value_or(Time{}),
       .requested = Resources::from(in.amounts(spec["resources"]["requests"])),
       .stage = first_unmet_stage(root)});
}

}  // namespace sim::detail
