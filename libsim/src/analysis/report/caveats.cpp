#include "analysis/report/caveats.hpp"

#include "sim/base/nearest.hpp"
#include "sim/detail/karpenter/eligibility.hpp"
#include "sim/detail/karpenter/instance_type_provider.hpp"

#include "analysis/diagnosis/launch_evidence.hpp"
#include "analysis/diagnosis/run_queries.hpp"

namespace sim::detail {
namespace {

std::string foreign_zone(std::string_view zone, const Catalog& catalog) {
  return fmt::format(
      "the catalog of {} has no zone {}, so nothing is launched there; correct it, or pass --region or --catalog",
      catalog.region, zone);
}

std::vector<Symbol> named_by(const NodePool& pool, Symbol key) {
  const Requirement* wanted = pool.requirements.find(key);
  return wanted == nullptr || wanted->is_complement() ? std::vector<Symbol>{} : wanted->values();
}

void check_names(const NodePool& pool, const NodeClass* node_class, const Catalog& catalog, Warnings& warnings) {
  const std::string object = fmt::format("NodePool {}", pool.name);
  const std::vector<Symbol> zones = filtered(named_by(pool, label::zone), [&](Symbol zone) {
    const bool has_subnet =
        node_class != nullptr && std::ranges::count(node_class->subnets, zone, &NodeClass::Subnet::zone) > 0;
    return !has_subnet && find_named(catalog.zones, zone.text()) == nullptr;
  });
  if (!zones.empty()) warnings.add(foreign_zone(list_some(zones), catalog), object, Effect::Likely);
  const std::vector<Symbol> types = filtered(named_by(pool, label::instance_type),
                                             [&](Symbol type) { return find_type(catalog, type.text()) == nullptr; });
  if (types.empty()) return;
  warnings.add(
      fmt::format("the catalog has no instance type {}, so none is launched; {}, and --catalog gives newer ones",
                  list_some(types),
                  name_nearest(types.front().text(), map_to_vector(catalog.types, &InstanceType::name))),
      object);
}

void check_class(const NodeClass& node_class, const Snapshot& snapshot, const Catalog& catalog, Warnings& warnings) {
  const std::string object = class_title(node_class.name);
  for (const NodeClass::Subnet& subnet : node_class.subnets) {
    if (find_named(catalog.zones, subnet.zone.text()) != nullptr) continue;
    if (catalog.generic_zone_names && std::ranges::count(catalog.zones, subnet.zone_id.text(), &Zone::id) > 0) continue;
    warnings.add(foreign_zone(subnet.zone.text(), catalog), object, Effect::Likely);
  }
  const auto is_picked = [&](const Subnet& subnet) { return picks(node_class.subnet_terms, subnet.id, subnet.tags); };
  if (node_class.subnets.empty() && std::ranges::none_of(snapshot.account.subnets, is_picked)) {
    warnings.add("a node class without status.subnets is taken to have a subnet in " +
                     (node_class.likely_zones.empty() ? "every zone of " + catalog.region
                                                      : list_some(node_class.likely_zones, 6)),
                 object, Effect::Unlikely);
  }
  const auto is_known = [&](Symbol id) {
    return std::ranges::count(snapshot.account.reservations, id, &CapacityReservation::id) > 0;
  };
  if (!std::ranges::all_of(node_class.reservations, is_known) ||
      (!node_class.reservation_terms.empty() && snapshot.account.reservations.empty())) {
    warnings.add(
        "capacity reservations are taken to be full; add the output of `aws ec2 describe-capacity-reservations`",
        object);
  }
}

void check_pool(const NodePool& pool, const Snapshot& snapshot, const Catalog& catalog, Warnings& warnings) {
  const std::string object = fmt::format("NodePool {}", pool.name);
  const NodeClass* node_class = find_named(snapshot.node_classes, pool.node_class);
  check_names(pool, node_class, catalog, warnings);
  if (node_class != nullptr) {
    check_class(*node_class, snapshot, catalog, warnings);
  } else if (!pool.not_ready) {
    warnings.add(fmt::format("{} is not in the inputs, so its pools launch nothing; add the output of `kubectl get {} "
                             "-o json`",
                             class_title(pool.node_class), pool.is_auto() ? "nodeclasses" : "ec2nodeclasses"),
                 object, Effect::Likely);
  }
  if (pool.replicas && !pool.is_auto() && !snapshot.karpenter.static_capacity)
    warnings.add("Karpenter's feature gate StaticCapacity is off, so a static pool keeps the nodes that it has",
                 object);
  for (const auto& [key, requirement] : pool.requirements) {
    if (pool.is_auto() && find_type_label(key) != nullptr && key.text().starts_with(auto_mode::karpenter_domain))
      warnings.add(fmt::format("Auto Mode's nodes lack the label {}; write {}", key, auto_mode::own_label(key.text())),
                   object, Effect::Likely);
    if (karpenter::is_restricted(key))
      warnings.add(
          fmt::format("{} is not a label that Karpenter knows, so it narrows no instance type; is it misspelt?", key),
          object, Effect::Likely);
  }
  for (const auto& [name, limit] : pool.limits) {
    const bool known = contains(
        std::array{resource::cpu, resource::memory, resource::ephemeral_storage, resource::pods, resource::nodes},
        name);
    if (known || is_huge_pages(name) || name.text().find('/') != std::string_view::npos) continue;
    warnings.add(fmt::format("no node has a resource named {}, so a limit on it limits nothing", name), object);
  }
}

void check_overlays(const RunView& view, Warnings& warnings) {
  const Snapshot& snapshot = view.snapshot();
  const auto add = [&](const char* message, Symbol name) { warnings.add(message, "NodeOverlay " + name.str()); };
  for (const NodeOverlay& overlay : snapshot.overlays) {
    if (overlays_of(snapshot).empty()) {
      add("Karpenter's feature gate NodeOverlay is off, so overlays have no effect", overlay.name);
    } else if (overlay.price) {
      add("instances are at the prices that overlays tell Karpenter; only the whole bill is at AWS's", overlay.name);
    }
  }
  if (snapshot.overlays.empty()) return;
  Symbols symbols = snapshot.symbols;
  karpenter::InstanceTypeProvider instance_types(view.cluster(), TypeCache::of(view.options(), view.catalog()),
                                                 symbols);
  for (const NodePool& pool : snapshot.pools) {
    const TypeTable* table = instance_types.table_for(pool);
    for (const Symbol name : table != nullptr ? table->overlays().dropped() : std::vector<Symbol>{})
      add("an overlay that changes what another of the same weight does has no effect; give each its own weight", name);
  }
}

bool has_preferred_affinity(const PodSpec& spec) {
  return !spec.preferred_nodes.empty() || !std::ranges::all_of(spec.affinity, &AffinityTerm::required);
}

/// Warns of settings that Karpenter would honour and a packer does not.
void check_packed_run(const RunView& view, Warnings& warnings) {
  const RunLog& log = view.log();
  const std::vector<NodePool>& pools = view.snapshot().pools;
  if (log.rounds == 0) return;
  if (const SchedulerSettings& scheduler = view.snapshot().scheduler;
      !scheduler.profiles.empty() || !scheduler.plugins.filters.empty() || !scheduler.plugins.scores.empty())
    warnings.add("a packer binds pods itself, without the scheduler's profiles and plugins");
  for (const NodePool& pool : pools) {
    const std::string object = fmt::format("NodePool {}", pool.name);
    if (pool.weight > std::ranges::min_element(pools, {}, &NodePool::weight)->weight)
      warnings.add("a packer goes by price, and not by a pool's weight", object);
    if (!pool.min_values.empty())
      warnings.add("a packer picks one instance type for each node, whatever minValues asks", object);
    if (std::ranges::count(pool.taints, TaintEffect::PreferNoSchedule, &Taint::effect) > 0)
      warnings.add("a packer does not avoid PreferNoSchedule taints", object);
  }
  for (const PodId id : view.cluster().pods()) {
    const Pod& pod = *view.cluster()[id].pod;
    if (view.record(id).phase == PodPhase::Bound && pod.owner.kind != WorkloadKind::DaemonSet &&
        has_preferred_affinity(*pod.spec) && !view.snapshot().karpenter.ignore_preferences)
      warnings.add("a packer does not follow preferred node affinity or preferred pod affinity",
                   "Pod " + pod.full_name());
  }
  for (const Launch& launch : log.launches) {
    if (launch.round > log.packed_rounds && !launch.pool->replicas)
      warnings.add("Karpenter plans for the pods that the packer found no place for",
                   fmt::format("Node {}", view.cluster()[launch.node].node->name));
  }
}

}  // namespace

void warn_of_pattern(const OfferingPattern& pattern, const Snapshot& snapshot, const Catalog& catalog,
                     Warnings& warnings) {
  const auto names_zone = [&](const Zone& zone) { return glob_matches(pattern.zone, zone.name); };
  const auto names_subnet = [&](const NodeClass& node_class) {
    return std::ranges::any_of(node_class.subnets, [&](const NodeClass::Subnet& each) {
      return glob_matches(pattern.zone, each.zone.text());
    });
  };
  const auto names_type = [&](const InstanceType& type) { return glob_matches(pattern.instance_type, type.name); };
  if (std::ranges::none_of(catalog.zones, names_zone) && std::ranges::none_of(snapshot.node_classes, names_subnet)) {
    warnings.add(fmt::format("the unavailable zone {} is none of {}", pattern.zone,
                             fmt::join(map_to_vector(catalog.zones, &Zone::name), ", ")));
  }
  if (std::ranges::none_of(catalog.types, names_type)) {
    warnings.add(fmt::format("the unavailable instance type {} is not in the catalog; for a family, write it like c5.*",
                             pattern.instance_type));
  }
}

std::vector<std::string> ranked_warnings(const Snapshot& snapshot, const Warnings& of_run) {
  std::map<Effect, std::vector<std::string>> by_effect;
  for (const std::string& line : snapshot.warnings) {
    const auto known = snapshot.warning_effects.find(line);
    by_effect[known != snapshot.warning_effects.end() ? known->second : Effect::Possible].push_back(line);
  }
  of_run.for_each([&](std::string line, Effect effect) { by_effect[effect].push_back(std::move(line)); });
  std::vector<std::string> lines;
  for (const auto& [effect, part] : by_effect) append(lines, part);
  return lines;
}

std::vector<std::string> unchecked_ceilings(const RunView& view) {
  const Snapshot& snapshot = view.snapshot();
  const VcpuQuotas quotas(snapshot.account);
  std::set<std::string_view> unknown_quotas;
  bool unknown_subnet = snapshot.account.subnets.empty();
  for (const Launch& launch : view.log().launches) {
    const Market& market = launch.table->markets()[launch.offer.market];
    const std::string_view code = vcpu_quota_code(launch.table->type(launch.offer.type).name, market.capacity_type);
    if (market.reservation == nullptr && !code.empty() && !quotas.knows(code)) unknown_quotas.insert(code);
    unknown_subnet |= view.ec2().addresses().subnet_of(launch.node).empty();
  }
  std::vector<std::string> ceilings;
  if (snapshot.quotas.empty()) ceilings.emplace_back("ResourceQuotas");
  if (view.autoscales() && snapshot.account.quotas.empty()) {
    ceilings.emplace_back("EC2 vCPU quotas");
  } else if (!unknown_quotas.empty()) {
    ceilings.push_back(fmt::format("EC2 vCPU quotas {}", fmt::join(unknown_quotas, " and ")));
  }
  if (unknown_subnet)
    ceilings.emplace_back(snapshot.account.subnets.empty() ? "free subnet addresses"
                                                           : "free addresses of the subnets that the new nodes are in");
  return ceilings;
}

void warn_of_drift(const Snapshot& snapshot, std::vector<std::string>& lines) {
  if (snapshot.node_claims.empty()) return;
  const std::string message = "the change applies to new nodes; `provsim consolidate` shows those that it makes drift";
  Warnings warnings;
  for (const NodePool& pool : snapshot.pools) {
    const auto is_its = [&](const NodeClaim& each) {
      return !each.terminating && each.labels.get(label::pool) == pool.name;
    };
    if (pool.replicas && std::ranges::count_if(snapshot.node_claims, is_its) > *pool.replicas)
      warnings.add("a static pool has more nodes than replicas; `provsim consolidate` shows which go",
                   "NodePool " + pool.name.str());
    if (pool.edited_field || pool.edited_requirements) warnings.add(message, "NodePool " + pool.name.str());
  }
  for (const NodeClass& each : snapshot.node_classes) {
    if (each.edited_field || each.edited_images || !each.left_zones.empty())
      warnings.add(message, class_title(each.name));
  }
  warnings.append_to(lines);
}

void warn_of_timed_objects(const Snapshot& snapshot, std::vector<std::string>& lines) {
  Warnings warnings;
  for (const CronJob& cron : snapshot.cron_jobs) {
    if (cron.suspended) continue;
    warnings.add("only `provsim replay` runs a CronJob, so here it starts no Jobs",
                 fmt::format("CronJob {}/{}", cron.job.ns, cron.job.name));
  }
  for (const Scaler& scaler : snapshot.scalers) {
    if (!scaler.keda) continue;
    warnings.add("only `provsim replay` follows the triggers of a ScaledObject, so here just its bounds count",
                 fmt::format("ScaledObject {}/{}", scaler.ns, scaler.name));
  }
  warnings.append_to(lines);
}

void warn_of_launch_failures(const Snapshot& snapshot, Warnings& warnings) {
  const LaunchEvidence evidence(snapshot);
  if (evidence.outage && !evidence.outage_may_end) {
    warnings.add(evidence.outage->cause.message +
                 ", but the autoscaler is taken to run; pass --autoscaler none if it does not");
  }
  for (const Symptom& symptom : evidence.failures)
    warnings.add("the inputs show launches that fail, but new ones are taken to succeed; see `provsim explain`",
                 symptom.object);
}

void warn_of_unpriced_nodes(const RunView& view, Warnings& warnings) {
  for (const Node& node : view.snapshot().nodes) {
    const std::string_view type = node.labels.get(label::instance_type).text();
    if (node.fargate || find_type(view.catalog(), type) != nullptr) continue;
    warnings.add(type.empty() ? "nodes without the label node.kubernetes.io/instance-type count as free"
                              : "nodes of types that the catalog lacks are priced by their size and family",
                 "Node " + node.name.str());
  }
}

void warn_of_mismatches(const RunView& view, const Options& options, Warnings& warnings) {
  const Snapshot& snapshot = view.snapshot();
  if (!view.autoscales()) {
    if (!options.unavailable.empty()) warnings.add("unavailable capacity changes nothing, as no autoscaler runs");
    if (options.packer) warnings.add("a packer changes nothing, as no autoscaler runs");
    return;
  }
  for (const OfferingPattern& pattern : options.unavailable)
    warn_of_pattern(pattern, snapshot, view.catalog(), warnings);
  if (options.packer && view.scales_groups())
    warnings.add(
        "a packer buys only from NodePools, and leaves node groups to Cluster Autoscaler; `provsim compare` derives "
        "pools from them");
  if (!view.runs_karpenter()) return;
  check_overlays(view, warnings);
  if (options.packer) check_packed_run(view, warnings);
  for (const NodePool& pool : snapshot.pools) check_pool(pool, snapshot, view.catalog(), warnings);
  for (const NodeClaim& claim : snapshot.node_claims) {
    if (claim.provider_id.empty())
      warnings.add("NodeClaims that have not been launched are planned afresh",
                   fmt::format("NodeClaim {}", claim.name));
  }
}

}  // namespace sim::detail
