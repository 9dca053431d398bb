// A dump has the workloads and pods that an operator has made. A role must count those, and not make them again.

#include "sim/detail/cluster/owners.hpp"
#include "sim/detail/workloads/scaling.hpp"
#include "sim/detail/workloads/stateful_set.hpp"

#include "io/snapshot_reader.hpp"

namespace sim::detail {
namespace {

/// A custom workload is the same whatever kind it acts like.
auto role_key(const Workload& each) {
  return std::tuple(each.ns, each.name, each.custom_kind, each.id().is_custom() ? WorkloadKind::Other : each.kind);
}

/// Whether a template seems to ask for other pods than those that run. An operator adds much to its pods that no role
/// knows of, so only the main container and the rules of placement are compared.
bool asks_for_other_pods(const PodSpec& wanted, const PodSpec& running) {
  const Container* main = find_if(wanted.containers, [](const auto& each) { return each.role == ContainerRole::Main; });
  const Container* twin = main != nullptr ? find_named(running.containers, main->name) : nullptr;
  const auto differs = [&](const auto& request) { return twin->requests.get(request.first) != request.second; };
  const bool names_image = main != nullptr && !main->image.text().starts_with(':');
  if (twin != nullptr && (std::ranges::any_of(main->requests, differs) || (names_image && main->image != twin->image)))
    return true;
  const auto hard_rules = [](const PodSpec& spec) {
    return std::pair(std::ranges::count_if(spec.affinity, &AffinityTerm::required),
                     std::ranges::count_if(spec.spread, &SpreadConstraint::required));
  };
  return wanted.node_selector != running.node_selector || wanted.required_nodes != running.required_nodes ||
         hard_rules(wanted) > hard_rules(running);
}

/// A partial template changes only the requests that it states, and is otherwise like the pods that run.
void complete_template(Workload& role, const PodSpec& running) {
  PodSpec spec = running;
  for (Container& container : spec.containers) {
    const Container* stated = find_named(role.pod.spec->containers, container.name);
    if (stated != nullptr && !stated->requests.empty())
      std::tie(container.requests, container.limits) = std::tie(stated->requests, stated->limits);
  }
  role.pod.spec = std::make_shared<const PodSpec>(std::move(spec));
}

/// Makes the change that a draft describes to a workload that exists.
void merge_role(RoleDraft draft, Workload& existing) {
  Workload& role = draft.workload;
  existing.pods_per_replica = role.pods_per_replica;
  if (draft.is_as_dumped) return;
  const bool keeps_more = draft.is_elastic && !role.resized && existing.replicas > role.replicas;
  if (draft.states_replicas && !keeps_more) {
    existing.resized |= existing.replicas != role.replicas;
    existing.replicas = role.replicas;
  }
  if (draft.is_partial) complete_template(role, *existing.pod.spec);
  bool is_outdated = role.outdated_spec != nullptr;
  if (!draft.is_compared) {  // the template of a custom workload was made by the same reader
    is_outdated = existing.id().is_custom() ? *role.pod.spec != *existing.pod.spec
                                            : asks_for_other_pods(*role.pod.spec, *existing.pod.spec);
  }
  if (!is_outdated) return;
  if (role.rolls_out) role.outdated_spec = existing.outdated_spec ? existing.outdated_spec : existing.pod.spec;
  role.pod.labels.fill_from(existing.pod.labels);
  role.kind = existing.kind;
  role.replicas = existing.replicas;
  role.resized = existing.resized;
  role.first_ordinal = existing.first_ordinal;
  existing = std::move(role);
}

/// Operators number their pods as they see fit. Numbers with gaps cannot be kept up, so such a role then acts like a
/// ReplicaSet, whose pods still keep their volumes.
void follow_numbering(Workload& role, const std::vector<const Pod*>& pods) {
  const auto ordinals = map_to_vector(pods, [](const Pod* each) { return workloads::ordinal_of(*each); });
  const auto [first, last] = std::ranges::minmax(ordinals);
  if (first >= role.first_ordinal &&
      last < role.first_ordinal + std::max<std::int64_t>(role.replicas, std::ssize(pods)))
    return;
  if (first >= 0 && last - first < std::ssize(pods)) {
    role.first_ordinal = first;
  } else {
    role.kind = WorkloadKind::ReplicaSet;
  }
}

/// For a role of which the inputs have only the pods.
void fit_to_pods(const RoleDraft& draft, Workload& role, const std::vector<const Pod*>& pods) {
  if (pods.empty()) return;
  if (draft.is_elastic && !role.resized) role.replicas = std::max<std::int64_t>(role.replicas, std::ssize(pods));
  if (!draft.is_as_dumped && !draft.is_compared) {
    const Pod& newest = *std::ranges::max(pods, {}, &Pod::created);
    if (draft.is_partial) complete_template(role, *newest.spec);
    if (role.rolls_out && asks_for_other_pods(*role.pod.spec, *newest.spec)) role.outdated_spec = newest.spec;
    if (!draft.states_replicas && role.kind == WorkloadKind::Deployment) role.replicas = std::ssize(pods);
  }
  if (!draft.is_as_dumped) role.resized |= role.replicas != std::ssize(pods);
  if (role.kind == WorkloadKind::StatefulSet && role.id().is_custom()) follow_numbering(role, pods);
}

using Members = std::map<const Workload*, std::vector<const Pod*>>;

Members members_of(const Snapshot& snapshot) {
  const Owners owners(snapshot);
  Members members;
  for (const Pod& pod : snapshot.pods) {
    if (pod.active()) members[owners.top_of(pod)].push_back(&pod);
  }
  return members;
}

/// Whether a manifest describes the workload's resource anew, and no longer asks for these pods.
bool is_dropped(const Decoder& in, const std::vector<RoleDraft>& drafts, const Workload& workload) {
  const Owner resource = workloads::follows_owner(workload) ? workload.owner : workload.id();
  return in.redrafted.contains({workload.ns, {WorkloadKind::Other, resource.name, resource.custom_kind}}) &&
         std::ranges::none_of(drafts,
                              [&](const RoleDraft& each) { return role_key(each.workload) == role_key(workload); });
}

/// Gives a Rollout the template of the workload that its `workloadRef` names, if that is among `lenders` and differs.
bool follow_lender(Workload& rollout, const std::vector<Workload>& lenders) {
  if (rollout.template_source.name.empty()) return false;
  const Workload* lender = find_if(
      lenders, [&](const Workload& each) { return each.id() == rollout.template_source && each.ns == rollout.ns; });
  if (lender == nullptr || *lender->pod.spec == *rollout.pod.spec) return false;
  rollout.outdated_spec = std::exchange(rollout.pod, lender->pod).spec;
  return true;
}

/// Without its resource, nothing says which of a multi-role kind's workloads a scale is for.
void exempt_lone_roles(Snapshot& snapshot) {
  std::set<std::pair<Symbol, Owner>> described;
  for (const Workload& each : snapshot.workloads) {
    if (each.id().is_custom() || each.pods_per_replica != 1) described.emplace(each.ns, each.owner);
  }
  for (Workload& each : snapshot.workloads) {
    if (workloads::has_several_roles(each.owner) && !described.contains({each.ns, each.owner}))
      each.pods_per_replica = 0;
  }
}

/// Adds the roles that a scenario's start has pods of, though no workload. They start as those pods are.
void add_running_roles(Snapshot& start, const std::vector<RoleDraft>& drafts) {
  const std::size_t first = start.workloads.size();
  for (const RoleDraft& draft : drafts) {
    const auto is_it = [&](const Workload& each) { return role_key(each) == role_key(draft.workload); };
    if (std::ranges::none_of(start.workloads, is_it)) start.workloads.push_back(draft.workload);
  }
  if (start.workloads.size() == first) return;
  adopt_by_labels(start);
  Members members = members_of(start);
  std::vector<Workload> running;
  for (Workload& role : std::span(start.workloads).subspan(first)) {
    const std::vector<const Pod*>& pods = members[&role];
    if (pods.empty()) continue;
    role.replicas = std::ssize(pods);
    const auto is_its = [&](const RoleDraft& each) { return role_key(each.workload) == role_key(role); };
    fit_to_pods({.is_partial = find_if(drafts, is_its)->is_partial}, role, pods);
    if (role.outdated_spec) role.pod.spec = std::exchange(role.outdated_spec, {});
    running.push_back(role);
  }
  start.workloads.resize(first);
  append(start.workloads, running);
  adopt_by_labels(start);
}

}  // namespace

void settle_roles(Decoder& in) {
  std::vector<Workload>& workloads = in.snapshot.workloads;
  const std::vector<RoleDraft> drafts = std::exchange(in.role_drafts, {});
  std::map<decltype(role_key(Workload{})), std::size_t> places;
  for (std::size_t i = 0; !drafts.empty() && i < workloads.size(); ++i) places[role_key(workloads[i])] = i;
  std::map<std::size_t, const RoleDraft*> added;
  for (const RoleDraft& draft : drafts) {
    const auto [place, is_new] = places.try_emplace(role_key(draft.workload), workloads.size());
    if (is_new) {
      added[place->second] = &draft;
      workloads.push_back(draft.workload);
    } else {
      merge_role(draft, workloads[place->second]);
    }
  }
  for (Workload& each : workloads) {
    if (!in.redrafted.empty() && is_dropped(in, drafts, each))
      std::tie(each.replicas, each.resized) = std::pair(0, true);
    follow_lender(each, workloads);
  }
  in.redrafted.clear();
  adopt_by_labels(in.snapshot);
  exempt_lone_roles(in.snapshot);
  if (added.empty()) return;
  Members members = members_of(in.snapshot);
  for (const auto& [place, draft] : added) fit_to_pods(*draft, workloads[place], members[&workloads[place]]);
  adopt_by_labels(in.snapshot);  // a role may now act like another kind
}

void settle_applied_roles(Decoder& in) {
  const std::vector<RoleDraft> drafts = std::exchange(in.role_drafts, {});
  add_running_roles(*in.start, drafts);
  std::map<decltype(role_key(Workload{})), Workload> latest;
  for (const std::vector<Workload>* versions : {&in.start->workloads, &in.applied_roles}) {
    for (const Workload& each : *versions) {
      if (each.id().is_custom() || each.owner.is_custom()) latest.insert_or_assign(role_key(each), each);
    }
  }
  std::vector<Workload> versions;
  for (auto& [key, workload] : latest) {
    workload.outdated_spec.reset();
    workload.resized = is_dropped(in, drafts, workload);
    if (workload.resized) workload.replicas = 0;
    const bool is_drafted =
        std::ranges::any_of(drafts, [&, own = key](const RoleDraft& each) { return role_key(each.workload) == own; });
    if (workload.resized || (!is_drafted && follow_lender(workload, in.snapshot.workloads)))
      versions.push_back(workload);
  }
  for (const RoleDraft& draft : drafts) {
    const auto [known, is_new] = latest.try_emplace(role_key(draft.workload), draft.workload);
    Workload& version = known->second;
    if (!is_new) merge_role(draft, version);
    // The run may have scaled it since, and `kubectl apply` undoes that.
    version.resized |= draft.states_replicas && !draft.is_elastic;
    versions.push_back(version);
  }
  in.redrafted.clear();
  append(in.applied_roles, versions);
  append(in.snapshot.workloads, versions);
}

}  // namespace sim::detail
