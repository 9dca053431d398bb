#include "analysis/review/settings.hpp"

#include "sim/detail/cluster/owners.hpp"
#include "sim/detail/workloads/templates.hpp"

namespace sim::detail::reviewing {
namespace {

void judge_node_lives(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  for (const NodePool& pool : change.after.snapshot.pools) {
    const NodePool* earlier = find_if(change.before.snapshot.pools,
                                      [&](const NodePool& each) { return each.name.text() == pool.name.text(); });
    const Duration life = pool.expire_after.value_or(Duration::max());
    if (life >= std::chrono::hours(24) ||
        (earlier != nullptr && earlier->expire_after.value_or(Duration::max()) <= life))
      continue;
    findings.push_back({ReviewRule::ShortNodeLife, pool.name.str(),
                        fmt::format("Each node of NodePool {} would be drained after {}, whatever its budgets say.",
                                    pool.name, describe(life)),
                        blame.for_pool(pool.name.str())});
  }
}

/// A key that some pool has already is taken to have its agent.
void judge_startup_taints(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  std::set<std::string> known;
  for (const NodePool& pool : change.before.snapshot.pools) {
    for (const Taint& taint : pool.startup_taints) known.insert(taint.key.str());
  }
  for (const NodePool& pool : change.after.snapshot.pools) {
    for (const Taint& taint : pool.startup_taints) {
      if (!known.insert(taint.key.str()).second) continue;
      findings.push_back({ReviewRule::NewStartupTaint, pool.name.str(),
                          fmt::format("The review assumes that an agent removes the startup taint {} from the nodes of "
                                      "NodePool {}. If none does, its new nodes never take a pod.",
                                      taint.key, pool.name),
                          blame.for_pool(pool.name.str())});
    }
  }
}

/// The kind and the name of a PriorityClass, a RuntimeClass or a StorageClass.
using ClassName = std::pair<std::string_view, std::string>;

/// The classes that a template names and the snapshot lacks, each with the workloads that name it.
std::map<ClassName, std::set<std::string>> missing_classes(const Snapshot& snapshot) {
  std::map<ClassName, std::set<std::string>> missing;
  const auto look_at = [&](const Workload& workload) {
    const auto need = [&](std::string_view kind, Symbol name, const auto& classes) {
      if (!name.empty() && find_named(classes, name) == nullptr) missing[{kind, name.str()}].insert(key_of(workload));
    };
    if (const Symbol name = workload.pod.spec->priority_class; !name.text().starts_with("system-"))
      need("PriorityClass", name, snapshot.priority_classes);
    need("RuntimeClass", workload.pod.spec->runtime_class, snapshot.runtime_classes);
    for (const auto* claims : {&workload.claim_templates, &workload.ephemeral_claims}) {
      for (const Claim& claim : *claims)
        need("StorageClass", claim.storage_class.value_or(Symbol{}), snapshot.storage_classes);
    }
  };
  for (const Workload& each : snapshot.workloads) {
    const bool has_an_owners_template = each.kind == WorkloadKind::ReplicaSet && each.owner.kind != WorkloadKind::None;
    if (!has_an_owners_template && each.completions_left != 0) look_at(each);
  }
  for (const CronJob& each : snapshot.cron_jobs) look_at(each.job);
  return missing;
}

bool is_deleted(const Change& change, const std::string& title) {
  return std::ranges::any_of(change.objects, [&](const ChangedObject& each) {
    return each.how == ChangedObject::How::Deleted && each.title() == title;
  });
}

/// A class that the inputs only lack may exist in the cluster, and a StorageClass matters only once a claim is new.
void judge_classes(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  const auto missing_before = missing_classes(change.before.snapshot);
  for (const auto& [name, workloads] : missing_classes(change.after.snapshot)) {
    const std::string title = fmt::format("{} {}", name.first, name.second);
    const bool is_pruned = is_deleted(change, title);
    const bool is_storage = name.first == "StorageClass";
    if (!is_pruned && (is_storage || missing_before.contains(name))) continue;
    findings.push_back({ReviewRule::ClassMissing, title,
                        fmt::format("{} is named by {}, and {}. Without it, {}.", title, list_some(workloads),
                                    is_pruned ? "the change deletes it" : "is not in the inputs",
                                    is_storage ? "a new replica gets no volume"
                                               : "the API server refuses every new pod that names it"),
                        blame.for_object(title, blame.for_workload(*workloads.begin())), is_pruned && !is_storage});
  }
}

const Workload* namesake_in(const Snapshot& snapshot, const Workload& workload) {
  return find_if(snapshot.workloads,
                 [&](const Workload& each) { return each.kind == workload.kind && key_of(each) == key_of(workload); });
}

/// Whether the change adds a workload that runs the same image, as a rename does.
bool has_successor(const Workload& deleted, const Change& change) {
  const auto image_of = [](const Workload& each) {
    const std::vector<Container>& containers = each.pod.spec->containers;
    return containers.empty() ? std::string_view() : containers.back().image.text();
  };
  return std::ranges::any_of(change.after.snapshot.workloads, [&](const Workload& each) {
    return image_of(each) == image_of(deleted) && namesake_in(change.before.snapshot, each) == nullptr;
  });
}

/// How many nodes a DaemonSet belongs on without the change, and not with it. Each side has symbols of its own.
std::size_t nodes_left_by(const Workload& earlier, const Workload& later, const Change& change) {
  const auto hosts = [](const Workload& workload, const Snapshot& snapshot) {
    return std::ranges::count_if(snapshot.nodes,
                                 [&](const Node& node) { return workloads::daemon_belongs_on(workload.pod, node); });
  };
  return static_cast<std::size_t>(
      std::max<std::ptrdiff_t>(hosts(earlier, change.before.snapshot) - hosts(later, change.after.snapshot), 0));
}

/// The CNI, DNS and CSI drivers have the built-in priorities.
void judge_add_ons(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  for (const Workload& each : change.before.snapshot.workloads) {
    const Symbol priority = each.pod.spec->priority_class;
    if (!priority.text().starts_with("system-")) continue;
    const std::string title = fmt::format("{} {}", kind_name(each.id()), key_of(each));
    const Workload* later = namesake_in(change.after.snapshot, each);
    const std::size_t left = each.kind == WorkloadKind::DaemonSet && later != nullptr && later->outdated_spec
                                 ? nodes_left_by(each, *later, change)
                                 : 0;
    const bool is_idled = each.kind != WorkloadKind::DaemonSet && each.replicas > 0 && later != nullptr &&
                          later->replicas == 0 && later->resized;
    const bool is_gone = is_deleted(change, title) && !has_successor(each, change);
    if (!is_gone && !is_idled && left == 0) continue;
    const std::string what = is_gone    ? "deletes " + title
                             : is_idled ? "takes all the replicas of " + title
                                        : fmt::format("leaves {} without {}", counted(left, "node"), title);
    findings.push_back(
        {ReviewRule::AddOnRemoved, title,
         fmt::format("The change {}, which is {}. The review assumes that nodes and pods work without it.", what,
                     priority),
         blame.for_object(title, blame.for_all())});
  }
}

void judge_volumes(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  for (const Workload& each : change.before.snapshot.workloads) {
    if (each.kind != WorkloadKind::StatefulSet || each.claim_templates.empty() || each.replicas == 0) continue;
    const std::string title = "StatefulSet " + key_of(each);
    if (!is_deleted(change, title)) continue;
    findings.push_back({ReviewRule::VolumesLeft, title,
                        fmt::format("The change deletes {}, which has volumes. A StatefulSet of another name does not "
                                    "take them over, and starts on empty ones.",
                                    title),
                        blame.for_object(title, {})});
  }
}

/// The scalers whose workload the snapshot lacks, each with that workload's name.
std::map<std::string, std::string> orphaned_scalers(const Snapshot& snapshot) {
  const Owners owners(snapshot);
  std::map<std::string, std::string> orphans;
  for (const Scaler& each : snapshot.scalers) {
    if (owners.find(each.ns, each.target) == nullptr)
      orphans[fmt::format("{} {}/{}", each.kind(), each.ns, each.name)] = each.target.name.str();
  }
  return orphans;
}

void judge_scalers(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  const auto orphaned_before = orphaned_scalers(change.before.snapshot);
  for (const auto& [title, target] : orphaned_scalers(change.after.snapshot)) {
    if (orphaned_before.contains(title)) continue;
    findings.push_back({ReviewRule::ScalerOrphaned, title,
                        fmt::format("{} would scale nothing, as there is no workload {}.", title, target),
                        blame.for_object(title, blame.for_all())});
  }
}

/// Only a cluster's own list has kube-system.
void judge_namespaces(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  std::set<std::string_view> known{"default"};
  for (const Namespace& each : change.after.snapshot.namespaces) known.insert(each.name.text());
  if (!change.has_cluster || !known.contains("kube-system")) return;
  for (const Workload& each : change.before.snapshot.workloads) known.insert(each.ns.text());
  for (const Workload& each : change.after.snapshot.workloads) {
    if (!known.insert(each.ns.text()).second) continue;
    findings.push_back({ReviewRule::NamespaceMissing, each.ns.str(),
                        fmt::format("Neither the cluster nor the change has the Namespace of {}. Unless the tool that "
                                    "applies it creates one, the API server refuses it.",
                                    key_of(each)),
                        blame.for_workload(key_of(each))});
  }
}

void judge_subnets(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  for (const NodeClass& each : change.after.snapshot.node_classes) {
    if (!each.has_stale_subnets) continue;
    const std::string title = class_title(each.name);
    findings.push_back(
        {ReviewRule::NotChecked, title,
         fmt::format("The new subnetSelectorTerms of {} select no subnet that the inputs show, so it was "
                     "tried with its present ones. Add the output of `aws ec2 describe-subnets`.",
                     title),
         blame.for_object(title, blame.for_all()), false});
  }
}

}  // namespace

std::vector<ReviewFinding> judge_settings(const Change& change, const Blame& blame) {
  std::vector<ReviewFinding> findings;
  judge_node_lives(change, blame, findings);
  judge_startup_taints(change, blame, findings);
  judge_classes(change, blame, findings);
  judge_add_ons(change, blame, findings);
  judge_volumes(change, blame, findings);
  judge_scalers(change, blame, findings);
  judge_namespaces(change, blame, findings);
  judge_subnets(change, blame, findings);
  return findings;
}

}  // namespace sim::detail::reviewing
