#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/detail/workloads/admission.hpp"
#include "sim/detail/workloads/quotas.hpp"
#include "sim/detail/workloads/scaling.hpp"
#include "sim/detail/workloads/templates.hpp"

namespace sim::detail::workloads {

/// What the workload controllers leave for the rest of the run to know.
struct Population {
  std::map<PodId, Cause> refused;                 ///< Pods that the API server never creates.
  std::map<PodId, std::vector<PodId>> waits_for;  ///< Pods that are created only once those others run.
  std::vector<Pod> daemons;                       ///< One admitted pod for each DaemonSet.
  Quotas quotas;  ///< With every pod booked, except those that DaemonSets are yet to make.
};

/// Plays the workload controllers and the API server: it deletes the pods that are surplus or out of date, admits those
/// that came as manifests, and creates those that workloads lack.
class Reconciler {
 public:
  Reconciler(Snapshot& snapshot, Warnings& warnings)
      : snapshot_(snapshot),
        warnings_(warnings),
        owners_(snapshot),
        admission_(snapshot, warnings),
        clock_(snapshot.now),
        population_{.quotas = Quotas(snapshot)} {}

  Population run() && {
    delete_pods();
    admit_manifests();
    Members members = find_members();
    refuse_oversized_run(members);
    for (const Workload& workload : snapshot_.workloads) {
      if (workload.terminating || workload.absent) continue;
      if (workload.kind == WorkloadKind::DaemonSet) {
        prepare_daemon(workload);
      } else if (sets_replicas(workload, owners_)) {
        create_pods(workload, members[&workload]);
      }
    }
    return std::move(population_);
  }

 private:
  using Members = std::map<const Workload*, std::vector<PodId>>;

  [[nodiscard]] const Pod& pod(PodId id) const { return snapshot_.pods[id.index()]; }

  [[nodiscard]] const Pod* newest_of(const std::vector<PodId>& pods) const {
    return pods.empty() ? nullptr : &pod(std::ranges::max(pods, {}, [&](PodId id) { return pod(id).created; }));
  }

  static std::string name_of(const Workload& workload) {
    return fmt::format("{} {}/{}", to_string(workload.kind), workload.ns, workload.name);
  }

  static std::int64_t wanted(const Workload& workload) {
    return std::min(workload.replicas, workload.completions_left.value_or(workload.replicas));
  }

  /// A StatefulSet waits for a terminating pod's name to come free; the others replace such a pod at once.
  [[nodiscard]] Members find_members() const {
    Members members;
    if (snapshot_.workloads.empty()) return members;
    for (const PodId id : IdRange<PodId>{snapshot_.pods.size()}) {
      const Workload* workload = pod(id).finished ? nullptr : owners_.top_of(pod(id));
      if (workload != nullptr && (!pod(id).terminating || workload->kind == WorkloadKind::StatefulSet))
        members[workload].push_back(id);
    }
    return members;
  }

  /// Pods that have no node go first, then those that are not ready, then the youngest.
  [[nodiscard]] std::vector<PodId> surplus(const Workload& workload, std::vector<PodId> pods) const {
    if (workload.kind == WorkloadKind::StatefulSet) {
      std::erase_if(pods, [&](PodId id) {
        const std::int64_t place = ordinal_of(pod(id)) - workload.first_ordinal;
        return !(workload.outdated_spec && place >= workload.partition) &&
               !(workload.resized && place >= workload.replicas);
      });
      return pods;
    }
    if (workload.outdated_spec) return pods;
    if (!workload.resized) return {};
    std::ranges::stable_sort(
        pods, {}, [&](PodId id) { return std::tuple(!pod(id).node.empty(), pod(id).ready, Time{} - pod(id).created); });
    pods.resize(static_cast<std::size_t>(std::max<std::int64_t>(std::ssize(pods) - wanted(workload), 0)));
    return pods;
  }

  void delete_pods() {
    std::vector<bool> doomed(snapshot_.pods.size());
    for (const auto& [workload, pods] : find_members()) {
      injections_[workload] = find_injection(*workload, *newest_of(pods));
      if (workload->outdated_spec) {
        warnings_.add(
            "a pod template changed: all its pods are replaced at once, without the surge of a rolling update",
            name_of(*workload));
      }
      for (const PodId id : surplus(*workload, pods)) {
        doomed[id.index()] = true;
        population_.quotas.release(pod(id));
      }
    }
    std::erase_if(snapshot_.pods,
                  [&](const Pod& each) { return doomed[static_cast<std::size_t>(&each - snapshot_.pods.data())]; });
  }

  void refuse_oversized_run(Members& members) const {
    std::int64_t total = std::ssize(snapshot_.pods);
    for (const Workload& workload : snapshot_.workloads) {
      if (sets_replicas(workload, owners_) && !workload.absent)
        total += std::max<std::int64_t>(wanted(workload) - std::ssize(members[&workload]), 0);
    }
    if (total > max_pods)
      throw InputError(
          fmt::format("the workloads come to {} pods, and the limit is {}; lower their replicas", total, max_pods));
  }

  void admit_manifests() {
    std::vector<Claim> claims = std::exchange(snapshot_.claims, {});
    for (Claim& claim : claims) {
      const std::string name = fmt::format("PersistentVolumeClaim {}/{}", claim.ns, claim.name);
      if (const auto refusal = create(std::move(claim))) warnings_.add(fmt::format("{}: {}", name, refusal->message));
    }
    for (const PodId id : IdRange<PodId>{snapshot_.pods.size()}) {
      if (!pod(id).admitted) admit(id, std::nullopt);
      if (pod(id).name.find("-new-") != std::string::npos) made_up_names_.emplace(pod(id).ns, pod(id).name);
    }
  }

  /// Does nothing if a claim of that name exists.
  std::optional<Cause> create(Claim claim) {
    if (claims_.contains({claim.ns, claim.name})) return std::nullopt;
    if (!claim.admitted) {
      if (auto refusal = admission_.admit(claim)) return refusal;
      if (auto refusal = population_.quotas.charge(claim)) return refusal;
    }
    claims_.insert({claim.ns, claim.name});
    snapshot_.claims.push_back(std::move(claim));
    return std::nullopt;
  }

  void admit(PodId id, std::optional<Cause> refusal) {
    Pod& applicant = snapshot_.pods[id.index()];
    if (auto denial = admission_.admit(applicant); !refusal) refusal = std::move(denial);
    if (!refusal) refusal = population_.quotas.charge(applicant);
    if (!refusal) return;
    applicant.node = {};
    population_.refused[id] = std::move(*refusal);
  }

  void prepare_daemon(const Workload& workload) {
    Pod daemon = stamp(workload, nullptr, injections_[&workload], snapshot_.symbols);
    daemon.name = workload.name.str();
    add_daemon_tolerations(daemon, snapshot_.symbols);
    if (const auto refusal = admission_.admit(daemon)) {
      warnings_.add(fmt::format("the pod of DaemonSet {}: {}", daemon.full_name(), refusal->message));
    } else {
      population_.daemons.push_back(std::move(daemon));
    }
  }

  void create_pods(const Workload& workload, const std::vector<PodId>& members) {
    if (std::ssize(members) >= wanted(workload)) return;
    const Injection& injection = injections_[&workload];
    if (!injection.containers.empty())
      warnings_.add("new pods get the containers that the running ones have beyond their template", name_of(workload));
    const Pod prototype =
        stamp(workload, workload.outdated_spec ? nullptr : newest_of(members), injection, snapshot_.symbols);
    if (workload.kind == WorkloadKind::StatefulSet) return fill_ordinals(workload, prototype, members);

    for (std::int64_t have = std::ssize(members), serial = 1; have < wanted(workload); ++serial) {
      std::string name = fmt::format("{}-new-{}", workload.name, serial);
      if (!made_up_names_.emplace(workload.ns, name).second) continue;
      create(workload, prototype, std::move(name));
      ++have;
    }
  }

  void fill_ordinals(const Workload& workload, const Pod& prototype, const std::vector<PodId>& members) {
    std::map<std::int64_t, PodId> by_ordinal;
    for (const PodId id : members) by_ordinal[ordinal_of(pod(id))] = id;
    std::vector<PodId> not_running;
    std::int64_t lacking = workload.replicas - std::ssize(members);
    for (std::int64_t ordinal = workload.first_ordinal; ordinal < workload.first_ordinal + workload.replicas;
         ++ordinal) {
      if (const auto found = by_ordinal.find(ordinal); found != by_ordinal.end()) {
        const Pod& existing = pod(found->second);
        if (existing.node.empty()) not_running.push_back(found->second);
        if (workload.ordered && lacking > 0 && existing.started && !existing.ready) {
          warnings_.add("a StatefulSet gets no further pod until this one is Ready, which is taken to happen",
                        "Pod " + existing.full_name());
        }
        continue;
      }
      if (lacking-- <= 0) break;  // pods beyond the last ordinal stand in, as they do until the controller catches up
      Pod member = prototype;
      const std::string name = member.name = fmt::format("{}-{}", workload.name, ordinal);
      label_ordinal(member, snapshot_.symbols);
      const PodId id = create(workload, std::move(member), name);
      if (workload.ordered && !not_running.empty()) population_.waits_for[id] = not_running;
      not_running = {id};
    }
  }

  PodId create(const Workload& workload, Pod member, std::string name) {
    std::optional<Cause> refusal;
    const auto add_claim = [&](Claim claim, const std::string& claim_name) {
      claim.name = member.claims.emplace_back(snapshot_.symbols.intern(claim_name));
      claim.ns = workload.ns;
      claim.admitted = false;
      if (!refusal) refusal = create(std::move(claim));
    };
    for (const Claim& each : workload.claim_templates) add_claim(each, fmt::format("{}-{}", each.name, name));
    for (const Claim& each : workload.ephemeral_claims) add_claim(each, fmt::format("{}-{}", name, each.name));
    member.name = std::move(name);
    member.created = clock_ += Duration(1);
    snapshot_.pods.push_back(std::move(member));
    const PodId id(snapshot_.pods.size() - 1);
    admit(id, std::move(refusal));
    return id;
  }

  Snapshot& snapshot_;
  Warnings& warnings_;
  Owners owners_;
  Admission admission_;

  Time clock_;
  std::map<const Workload*, Injection> injections_;
  std::set<std::pair<Symbol, Symbol>> claims_;
  std::set<std::pair<Symbol, std::string>> made_up_names_;
  Population population_;
};

inline Population reconcile(Snapshot& snapshot, std::span<const Scale> scales, Warnings& warnings) {
  apply_scales(snapshot, scales, warnings);
  return Reconciler(snapshot, warnings).run();
}

}  // namespace sim::detail::workloads
