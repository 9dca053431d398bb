#include <algorithm>
#include <array>

#include "sim/detail/cloud/auto_mode.hpp"
#include "sim/detail/cluster/limits.hpp"
#include "sim/model/plan.hpp"

#include "io/kinds/fingerprints.hpp"
#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

void warn_of_old_version(Decoder& in, std::string_view version) {
  in.warn(fmt::format("{} objects are for an older Karpenter; they are read as v1, and planned as {} would", version,
                      modelled_karpenter));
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

void read_class_kind(Decoder& in, const Field& reference, NodePool& pool) {
  const std::string_view kind = reference["kind"].text("EC2NodeClass");
  if (kind == "NodeClass" && reference["group"].text("eks.amazonaws.com") == "eks.amazonaws.com") {
    make_auto_pool(in, pool.node_class, pool);
  } else if (kind != "EC2NodeClass") {
    in.warn("only pools of an EC2NodeClass or of EKS Auto Mode are modelled, so these launch nothing", Effect::Likely);
    pool.not_ready = fmt::format("its class is a {}, which is not modelled", kind);
  }
}

/// To Karpenter on its own these are custom labels, whose values say nothing of the instance type.
void drop_labels_of_auto_mode(Decoder& in, NodePool& pool) {
  for (const auto& [key, requirement] : Selector(pool.requirements)) {
    if (!auto_mode::is_type_label(key.text())) continue;
    in.warn(fmt::format("{} is a label of EKS Auto Mode, and narrows no instance type here; write {}{}", key,
                        auto_mode::karpenter_domain, key.text().substr(auto_mode::own_domain.size())),
            Effect::Likely);
    pool.requirements.erase(key);
    pool.min_values.erase(key);
  }
}

void read_disruption(const Field& disruption, bool beta, NodePool& pool) {
  disruption.expect_only("consolidationPolicy consolidateAfter budgets expireAfter");
  Names<4> policies{"WhenEmptyOrUnderutilized", "WhenUnderutilized", "WhenEmpty", "Balanced"};
  if (beta) std::swap(policies[0], policies[1]);  // a message lists the version's own name first
  const std::string_view policy = policies.at(disruption["consolidationPolicy"].choice(policies));
  if (policy == "WhenEmpty") pool.consolidation = ConsolidationPolicy::WhenEmpty;
  if (policy == "Balanced") pool.consolidation = ConsolidationPolicy::Balanced;
  pool.consolidate_after = read_duration_or_never(disruption["consolidateAfter"], pool.consolidate_after);
  pool.expire_after = read_duration_or_never(disruption["expireAfter"], pool.expire_after);
  if (!disruption["budgets"]) return;
  pool.budgets = map_to_vector(disruption["budgets"].items(), [](const Field& budget) {
    return NodeBudget{budget["nodes"] ? count_or_percent(budget["nodes"]) : NodeBudget{}.nodes,
                      map_to_vector(budget["reasons"].items(), &Field::str), budget["schedule"].str(),
                      read_duration_or_never(budget["duration"], std::nullopt)};
  });
}

/// Values are compared as read, since a manifest lacks the defaults that the API server has filled in.
void note_edits(Decoder& in, const Field& original, const Field& root, NodePool& pool) {
  const Field before = original["spec"]["template"];
  const Field after = root["spec"]["template"];
  NodePool usual;
  if (pool.is_auto()) make_auto_pool(in, pool.auto_class, usual);
  const auto lasts = [&](const Field& field) {
    return read_duration_or_never(field["spec"]["expireAfter"], usual.expire_after);
  };
  const auto grace = [&](const Field& field) {
    return read_duration_or_never(field["spec"]["terminationGracePeriod"], usual.grace_period);
  };
  const std::array<std::pair<const char*, bool>, 8> changes{
      {{"labels", in.labels(before["metadata"]["labels"]) != pool.labels},
       {"annotations", setting_changes(original, root, "annotations").value_or(false)},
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
    return read_duration_or_never(object["spec"]["disruption"]["consolidateAfter"], Duration{});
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

void add_pool(Decoder& in, const Field& root, NodePool pool) {
  const Field run_state = root["status"]["provsim"];
  if (!pool.edited_field) pool.edited_field = run_state["editedField"].optional_str();
  pool.edited_requirements |= run_state["editedRequirements"].flag();
  pool.edited_wait |= run_state["editedWait"].flag();
  pool.unseen_usage = in.bounds(root["status"]["resources"]);
  in.snapshot.pools.push_back(std::move(pool));
}

std::string duration_or_never(std::optional<Duration> length) { return length ? duration_text(*length) : "Never"; }

Json pool_spec(const NodePool& pool) {
  Json spec = manifest_of(pool)["spec"];
  spec["limits"] = amounts_json(pool.limits);
  spec["disruption"] = disruption_json(pool);
  Json& node = spec["template"]["spec"];
  if (pool.kubelet) node["kubelet"] = kubelet_json(*pool.kubelet);
  node["expireAfter"] = duration_or_never(pool.expire_after);
  if (pool.grace_period) node["terminationGracePeriod"] = duration_text(*pool.grace_period);
  return spec;
}

Json provisioner_spec(const NodePool& pool) {
  Json spec = editable_part(pool)["spec"];
  spec["limits"]["resources"] = amounts_json(pool.limits);
  spec["providerRef"]["name"] = pool.node_class.text();

  if (pool.kubelet) spec["kubeletConfiguration"] = kubelet_json(*pool.kubelet);
  put_seconds(spec, "ttlSecondsUntilExpired", pool.expire_after);
  if (pool.consolidation == ConsolidationPolicy::WhenEmpty) {
    put_seconds(spec, "ttlSecondsAfterEmpty", pool.consolidate_after);
  } else {
    spec["consolidation"]["enabled"] = true;
  }
  return spec;
}

Json pool_json(const NodePool& pool, const Snapshot& snapshot) {
  const bool old = pool.is_provisioner;
  Json json =
      new_object(old ? "karpenter.sh/v1alpha5" : "karpenter.sh/v1", old ? "Provisioner" : "NodePool", pool.name.text());
  if (pool.terminating) mark_deleted(json, snapshot.now);
  if (pool.fingerprints) annotate(json, fingerprint_annotation, fingerprints_text(*pool.fingerprints));
  json["spec"] = old ? provisioner_spec(pool) : pool_spec(pool);
  if (pool.weight != 0) json["spec"]["weight"] = pool.weight;
  put(json["spec"], "replicas", pool.replicas);
  if (pool.not_ready) add_condition(json, "Ready", false)["message"] = *pool.not_ready;
  if (pool.registration_failure) add_unmet(json, *pool.registration_failure);
  if (!pool.unseen_usage.empty()) json["status"]["resources"] = amounts_json(pool.unseen_usage);
  put_run_state(json, "recorded", true);
  put_run_state(json, "editedField", pool.edited_field.value_or(""));
  put_run_state(json, "editedRequirements", pool.edited_requirements);
  put_run_state(json, "editedWait", pool.edited_wait);
  return json;
}

}  // namespace

std::optional<Duration> read_duration_or_never(const Field& field, std::optional<Duration> fallback) {
  if (!field) return fallback;
  if (field.text() == "Never") return std::nullopt;
  const auto duration = parse_duration(field.text());
  if (!duration) field.reject(R"(is not a duration; write it like "30s", "1h30m" or "Never")");
  return duration;
}

void read_node_pool(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  const Field node = spec["template"].required()["spec"].required();
  const bool beta = root["apiVersion"].text().ends_with("v1beta1");
  if (beta) warn_of_old_version(in, "v1beta1");
  spec.expect_only("template disruption limits weight replicas");
  spec["template"].expect_only("metadata spec");
  node.expect_only(
      "nodeClassRef requirements taints startupTaints expireAfter terminationGracePeriod kubelet resources");

  NodePool pool{.name = in.name(),
                .node_class = in.symbol(node["nodeClassRef"].required()["name"].required()),
                .weight = spec["weight"].int32(0),
                .labels = in.labels(spec["template"]["metadata"]["labels"]),
                .limits = in.bounds(spec["limits"]),
                .not_ready = why_not_ready(root),
                .replicas = spec["replicas"].integer(0, max_nodes),
                .terminating = static_cast<bool>(root["metadata"]["deletionTimestamp"])};
  read_class_kind(in, node["nodeClassRef"], pool);
  if (in.changed("/spec/template/spec/nodeClassRef/name"))
    pool.not_ready.reset();  // the status is about the previous class
  if (find_condition(root, "NodeRegistrationHealthy")["status"].text() == "False")
    pool.registration_failure = unmet_condition(root, "NodeRegistrationHealthy");
  read_node_rules(in, node, pool);
  if (node["kubelet"]) pool.kubelet = read_kubelet(in, node["kubelet"]);
  pool.expire_after = read_duration_or_never(node["expireAfter"], pool.expire_after);
  pool.grace_period = read_duration_or_never(node["terminationGracePeriod"], pool.grace_period);
  read_disruption(spec["disruption"], beta, pool);
  pool.is_auto() ? limit_node_life(in, pool) : drop_labels_of_auto_mode(in, pool);
  const std::optional<Field> original = in.original();
  pool.fingerprints = fingerprints_of(root, original);
  if (original) note_edits(in, *original, root, pool);
  add_pool(in, root, std::move(pool));
}

void read_provisioner(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  warn_of_old_version(in, "v1alpha5");
  spec.expect_only(
      "requirements labels annotations taints startupTaints limits weight provider providerRef kubeletConfiguration "
      "consolidation ttlSecondsAfterEmpty ttlSecondsUntilExpired");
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

Json disruption_json(const NodePool& pool) {
  constexpr std::array policies{"WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"};
  Json budgets = Json::array();
  for (const NodeBudget& each : pool.budgets) {
    Json budget{{"nodes", fmt::format("{}{}", each.nodes.value, each.nodes.percent ? "%" : "")}};
    put(budget, "reasons", each.reasons);
    put(budget, "schedule", each.schedule);
    if (each.duration) budget["duration"] = duration_text(*each.duration);
    budgets.push_back(std::move(budget));
  }
  return {{"consolidationPolicy", policies.at(static_cast<std::size_t>(pool.consolidation))},
          {"consolidateAfter", duration_or_never(pool.consolidate_after)},
          {"budgets", std::move(budgets)}};
}

void write_node_pools(const Snapshot& snapshot, List& list) {
  for (const NodePool& pool : snapshot.pools) list.add(pool_json(pool, snapshot));
}

}  // namespace sim::detail
