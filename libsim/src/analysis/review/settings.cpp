#include "analysis/review/settings.hpp"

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

/// The CNI, DNS and CSI drivers have the built-in priorities.
void judge_add_ons(const Change& change, const Blame& blame, std::vector<ReviewFinding>& findings) {
  for (const Workload& each : change.before.snapshot.workloads) {
    const Symbol priority = each.pod.spec->priority_class;
    if (!priority.text().starts_with("system-")) continue;
    const std::string title = fmt::format("{} {}", kind_name(each.id()), key_of(each));
    if (!is_deleted(change, title)) continue;
    findings.push_back({ReviewRule::AddOnRemoved, title,
                        fmt::format("The change deletes {}, which is {}. The review assumes that nodes and pods work "
                                    "without it.",
                                    title, priority),
                        blame.for_object(title, {})});
  }
}

}  // namespace

std::vector<ReviewFinding> judge_settings(const Change& change, const Blame& blame) {
  std::vector<ReviewFinding> findings;
  judge_node_lives(change, blame, findings);
  judge_startup_taints(change, blame, findings);
  judge_classes(change, blame, findings);
  judge_add_ons(change, blame, findings);
  return findings;
}

}  // namespace sim::detail::reviewing
