#include "engine/timed/future_objects.hpp"

#include "sim/detail/workloads/admission.hpp"
#include "sim/detail/workloads/scaling.hpp"
#include "sim/detail/workloads/templates.hpp"
#include "sim/detail/workloads/unknown_owners.hpp"

namespace sim::detail::timed {
namespace {

/// Adds the objects that are new, after `deactivate` has had them.
template <class Object, class Disarm>
void add_new(std::vector<Object>& list, const std::vector<Object>& coming, Disarm deactivate) {
  for (const Object& object : coming) {
    if (find_namesake(list, object) == nullptr) deactivate(list.emplace_back(object));
  }
}

void add_applied(Snapshot& snapshot, const Snapshot& coming, const std::string& origin, Warnings& warnings) {
  const auto hide = [](Workload& workload) { workload.absent = true; };
  add_new(snapshot.workloads, coming.workloads, hide);
  add_new(snapshot.workloads, map_to_vector(coming.cron_jobs, &CronJob::job), hide);
  add_new(snapshot.pools, coming.pools, [](NodePool& pool) { pool.terminating = true; });
  add_new(snapshot.node_classes, coming.node_classes, [](NodeClass&) {});
  add_new(snapshot.disruption_budgets, coming.disruption_budgets,
          [](DisruptionBudget& budget) { budget.selector.reset(); });

  for (NodeGroup group : coming.node_groups) {
    group.min_size = group.max_size = group.desired_size = 0;
    group.edited_field.reset();
    if (find_group(snapshot.node_groups, group.name.text()) == nullptr)
      snapshot.node_groups.push_back(std::move(group));
  }

  // Objects that do nothing until a pod names them lose nothing by coming early. The others are warned of.
  const auto add_early = [&](auto list, std::string_view kind, bool is_harmless) {
    const std::size_t before = (snapshot.*list).size();
    add_new(snapshot.*list, coming.*list, [](auto&) {});
    const std::size_t added = (snapshot.*list).size() - before;
    if (added < (coming.*list).size())
      warnings.add(fmt::format("{}: a {} that exists already stays as it was", origin, kind));
    if (added > 0 && !is_harmless)
      warnings.add(fmt::format("{}: a new {} is in force from the start of the replay", origin, kind));
  };
  add_early(&Snapshot::services, "Service", true);
  add_early(&Snapshot::namespaces, "Namespace", true);
  add_early(&Snapshot::storage_classes, "StorageClass", true);
  add_early(&Snapshot::volumes, "PersistentVolume", true);
  add_early(&Snapshot::claims, "PersistentVolumeClaim", true);
  add_early(&Snapshot::priority_classes, "PriorityClass", true);
  add_early(&Snapshot::runtime_classes, "RuntimeClass", true);
  add_early(&Snapshot::limit_ranges, "LimitRange", false);
  add_early(&Snapshot::quotas, "ResourceQuota", false);
  if (!coming.overlays.empty() || !coming.scheduler.profiles.empty())
    warnings.add(
        fmt::format("{}: NodeOverlays and scheduler profiles count only among the inputs, and are left out", origin));
  if (!coming.node_claims.empty() || !coming.group_patches.empty())
    warnings.add(fmt::format(
        "{}: NodeClaims and patches of node groups cannot be applied in a replay, and are left out", origin));
}

}  // namespace

Snapshot FutureObjects::add_to(Snapshot snapshot) {
  Warnings warnings;
  if (snapshot.now == Time{}) snapshot.now = default_start;
  add_new(snapshot.workloads, map_to_vector(snapshot.cron_jobs, &CronJob::job),
          [](Workload& job) { job.absent = true; });
  for (const PodTrace& trace : scenario_.traces) {
    if (trace.templates.empty()) continue;
    add_new(snapshot.workloads,
            {{.kind = WorkloadKind::Job,
              .name = trace.name,
              .ns = trace.templates.front().ns,
              .pod = trace.templates.front()}},
            [](Workload& job) { job.absent = true; });
  }
  std::set<std::array<std::string_view, 3>> scaled;
  for (const ScenarioEvent& event : scenario_.events) {
    if (const auto* apply = std::get_if<ScenarioEvent::Apply>(&event.action))
      add_applied(snapshot, *apply->objects, event.origin, warnings);
    const auto* scale = std::get_if<Scale>(&event.action);
    if (scale != nullptr && scaled.insert({scale->kind, scale->ns, scale->name}).second)
      workloads::copy_unknown_owners(snapshot, *scale, warnings);
    const auto* creation = std::get_if<ScenarioEvent::CreateGroup>(&event.action);
    NodeGroup* group =
        creation != nullptr ? find_named(snapshot.node_groups, snapshot.symbols.intern(creation->name)) : nullptr;
    if (group != nullptr && planned_groups_.try_emplace(group->name, *group).second)
      group->min_size = group->max_size = group->desired_size = 0;
  }
  warnings.append_to(snapshot.warnings);
  return snapshot;
}

/// Follows each workload's template through the scenario.
class FutureObjects::TemplateBuilder {
 public:
  TemplateBuilder(FutureObjects& future, Snapshot& snapshot, Warnings& warnings)
      : future_(future), snapshot_(snapshot), warnings_(warnings), owners_(snapshot), admission_(snapshot, warnings) {}

  void add_first_templates() {
    std::map<const Workload*, const Pod*> newest;
    for (const Pod& pod : snapshot_.pods) {
      const Pod*& known = newest[pod.active() ? owners_.top_of(pod) : nullptr];
      if (known == nullptr || pod.created > known->created) known = &pod;
    }
    for (const Workload& workload : snapshot_.workloads) {
      if (workload.absent || owners_.find(workload.ns, workload.owner) != nullptr) continue;
      const Pod* sibling = newest[&workload];
      if (sibling != nullptr) histories_[&workload].injection = workloads::find_injection(workload, *sibling);
      if (!histories_[&workload].injection.containers.empty())
        warnings_.add("new pods get the containers that the running ones have beyond their template",
                      workload_title(workload));
      add_template(workload, workload, nullptr, workload.outdated_spec ? nullptr : sibling);
    }
    for (const CronJob& cron : snapshot_.cron_jobs) revise(cron.job, nullptr);
  }

  void follow(const ScenarioEvent& event) {
    if (const auto* apply = std::get_if<ScenarioEvent::Apply>(&event.action)) {
      for (const Workload& workload : apply->objects->workloads) revise(workload, &event);
      for (const CronJob& cron : apply->objects->cron_jobs) revise(cron.job, &event);
      for (const Pod& pod : apply->objects->pods) add_single(pod, pod.owner);
    } else if (const auto* restart = std::get_if<ScenarioEvent::Restart>(&event.action)) {
      for (const Workload& workload : snapshot_.workloads) {
        const std::shared_ptr<const Workload> latest = histories_[&workload].latest;
        if (latest && workload.kind != WorkloadKind::Job && workloads::matches(restart->workloads, workload))
          add_revision(workload, *latest, &event);
      }
    }
  }

  void add_single(const Pod& pod, Owner owner) {
    PodTemplate& pod_template = future_.templates_.emplace_back(PodTemplate{pod});
    pod_template.pod.owner = owner;
    if (!pod.node.empty()) {
      PodSpec spec = *pod.spec;
      workloads::turn_node_name_into_affinity(pod_template.pod, spec);
      pod_template.pod.spec = std::make_shared<const PodSpec>(std::move(spec));
    }
    admit(pod_template);
    future_.of_pods_[&pod] = &pod_template;
  }

 private:
  struct History {
    std::shared_ptr<const Workload> latest;
    workloads::Injection injection;
    int revision = 1;
  };

  void revise(const Workload& version, const ScenarioEvent* event) {
    const Workload& workload = *owners_.find(version.ns, version.id());
    const Workload* latest = histories_[&workload].latest.get();
    if (latest == nullptr) return add_template(workload, version, event, nullptr);
    const bool same = *latest->pod.spec == *version.pod.spec && latest->pod.labels == version.pod.labels &&
                      latest->pod.claims == version.pod.claims &&
                      latest->pod.do_not_disrupt == version.pod.do_not_disrupt;
    const bool paused = version.kind == WorkloadKind::Deployment && !version.rolls_out;
    if ((!same || version.outdated_spec) && !paused) add_revision(workload, version, event);
  }

  void add_revision(const Workload& workload, const Workload& version, const ScenarioEvent* event) {
    const Symbol hash = snapshot_.symbols.intern(fmt::format("rev{}", ++histories_[&workload].revision));
    const Pod marked{.labels = {{workload.revision_label(), hash}}};
    add_template(workload, version, event, &marked);
  }

  void add_template(const Workload& workload, const Workload& version, const ScenarioEvent* event, const Pod* sibling) {
    History& history = histories_[&workload];
    history.latest = std::make_shared<const Workload>(version);
    PodTemplate& pod_template = future_.templates_.emplace_back(
        PodTemplate{.pod = workloads::pod_from_template(version, sibling, history.injection, snapshot_.symbols),
                    .source = history.latest});
    pod_template.pod.name = workload.name.str();
    admit(pod_template);
    future_.of_workloads_[{&workload, event}] = &pod_template;
  }

  void admit(PodTemplate& pod_template) {
    pod_template.refusal = admission_.admit(pod_template.pod);
    if (const Symbol scheduler = pod_template.pod.spec->scheduler;
        !pod_template.pod.fargate && !snapshot_.scheduler.serves(*pod_template.pod.spec)) {
      warnings_.add(fmt::format("the scheduler {} is taken to act like the default one", scheduler),
                    "Pod " + pod_template.pod.full_name());
    }
  }

  FutureObjects& future_;
  Snapshot& snapshot_;
  Warnings& warnings_;
  Owners owners_;
  workloads::Admission admission_;
  std::map<const Workload*, History> histories_;
};

std::vector<const Pod*> FutureObjects::admit_templates(Snapshot& snapshot, Warnings& warnings) {
  TemplateBuilder builder(*this, snapshot, warnings);
  builder.add_first_templates();
  for (const ScenarioEvent& event : scenario_.events) builder.follow(event);
  for (const PodTrace& trace : scenario_.traces) {
    for (const Pod& pod : trace.templates) builder.add_single(pod, {WorkloadKind::Job, trace.name});
  }
  return map_to_vector(templates_, [](const PodTemplate& each) { return &each.pod; });
}

std::vector<const Workload*> matching(const Scale& globs, const Snapshot& snapshot) {
  const std::optional<Symbol> name =
      is_literal_glob(globs.name) ? std::optional(snapshot.symbols.find(globs.name).value_or(Symbol{})) : std::nullopt;
  std::vector<const Workload*> found;
  for (const Workload& workload : snapshot.workloads) {
    if ((!name || *name == workload.name || *name == workload.owner.name) && workloads::matches(globs, workload))
      found.push_back(&workload);
  }
  return found;
}

const PodTemplate* FutureObjects::template_of(const Workload& workload, const ScenarioEvent* event) const {
  return entry_or_empty(of_workloads_, {&workload, event});
}

}  // namespace sim::detail::timed
