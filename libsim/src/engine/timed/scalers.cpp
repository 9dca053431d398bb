#include "sim/detail/workloads/scaling.hpp"

#include "engine/timed/series.hpp"
#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

using Target = ScalingMetric::Target;

std::string title_of(const Scaler& scaler) { return fmt::format("{} {}/{}", scaler.kind(), scaler.ns, scaler.name); }

/// In cores or bytes. Zero if a container that counts has none, and then the metric cannot be worked out.
double request_for(const ScalingMetric& metric, const PodSpec& spec) {
  const Symbol resource = metric.name == "cpu" ? resource::cpu : resource::memory;
  std::int64_t total = metric.container.empty() ? spec.pod_requests.get(resource) : 0;
  for (const Container& container : total > 0 ? std::span<const Container>{} : spec.containers) {
    if (container.role == ContainerRole::Init || (!metric.container.empty() && container.name != metric.container))
      continue;
    if (!container.requests.contains(resource)) return 0;
    total += container.requests.get(resource);
  }
  return static_cast<double>(total) / (resource == resource::cpu ? 1000 : 1);
}

}  // namespace

bool feeds(const MetricSeries& series, const Scaler& scaler, const ScalingMetric& metric) {
  const auto is_measured = [](const ScalingMetric& each) { return each.kind != Target::Schedule; };
  return is_measured(metric) && workloads::matches(series.workloads, scaler.ns, scaler.target) &&
         (series.name.empty() ? std::ranges::count_if(scaler.metrics, is_measured) == 1 : series.name == metric.name);
}

Scalers::Entry::Entry(Scalers& parent, const Scaler& settings, WorkloadState* target)
    : scaler(&settings),
      owner(target),
      hpa(settings),
      created(parent.now() + parent.jitter(parent.delays_.scaler_period)),
      turn(parent.events_, [&parent, this] { parent.run_hpa(*this); }),
      poll(parent.events_, [&parent, this] { parent.run_keda(*this); }) {
  if (settings.keda) activator.emplace(*settings.keda, settings.min, parent.now());
}

void Scalers::begin() {
  for (const Scaler& scaler : snapshot_.scalers) apply(scaler);
}

void Scalers::apply(const Scaler& scaler) {
  remove(scaler.ns, scaler.name, scaler.keda.has_value());
  const Workload* workload = cluster_.shapes().owners().find(scaler.ns, scaler.target);
  Entry& entry = entries_.emplace_back(*this, scaler, workload != nullptr ? run_.controllers.of(*workload) : nullptr);
  by_name_[{scaler.ns, scaler.name, scaler.keda.has_value()}] = &entry;
  if (entry.owner == nullptr)
    return world_.warnings().add("scalers whose workload is not in the inputs do nothing", title_of(scaler));
  by_workload_.emplace(entry.owner, &entry);
  find_sources(entry);
  entry.poll.set(entry.created);
  entry.turn.set(entry.created);
}

/// Two scalers are rivals if the selector of one's workload matches the pods of the other's.
void Scalers::find_rivals() {
  std::map<std::tuple<Symbol, Symbol, Symbol>, std::vector<Entry*>> by_label;  // the empty label stands for all
  std::vector<std::pair<Entry*, const Entry*>> before;
  for (Entry& entry : entries_) {
    if (entry.scaler == nullptr || entry.owner == nullptr) continue;
    before.emplace_back(&entry, std::exchange(entry.rival, nullptr));
    by_label[{entry.scaler->ns, {}, {}}].push_back(&entry);
    for (const auto& [key, value] : entry.owner->workload->pod.labels)
      by_label[{entry.scaler->ns, key, value}].push_back(&entry);
  }
  for (const auto& [entry, former_rival] : before) {
    const Selector& selector = entry->owner->workload->selector;
    const std::vector<Entry*>* others = &by_label[{entry->scaler->ns, {}, {}}];
    for (const auto& [key, wanted] : selector) {
      const auto* fewer =
          wanted.only_value() != nullptr ? &by_label[{entry->scaler->ns, key, *wanted.only_value()}] : others;
      if (fewer->size() < others->size()) others = fewer;
    }
    for (Entry* other : *others) {
      const bool overlaps =
          other->owner == entry->owner || (!selector.empty() && selector.matches(other->owner->workload->pod.labels));
      if (other != entry && overlaps) std::tie(entry->rival, other->rival) = std::pair(other, entry);
    }
  }
  for (const auto& [entry, former_rival] : before) {
    if (entry->rival == nullptr && former_rival != nullptr) wake(*entry->owner);
  }
}

void Scalers::find_sources(Entry& entry) {
  const Scaler& scaler = *entry.scaler;
  for (const ScalingMetric& metric : scaler.metrics) {
    const MetricSeries* given =
        find_if(run_.scenario.metrics, [&](const MetricSeries& each) { return feeds(each, scaler, metric); });
    if (metric.kind == Target::Schedule) {
      entry.sources.push_back({.metric = &metric,
                               .window = {{{metric.start, metric.time_zone, title_of(scaler)},
                                           {metric.end, metric.time_zone, title_of(scaler)}}}});
    } else if (given != nullptr) {
      entry.sources.push_back({&metric, &given->series});
    } else {
      world_.warnings().add(fmt::format("the metric {} has no series under `metrics`, and is left out", metric.name),
                            title_of(scaler));
    }
  }
}

bool Scalers::remove(Symbol ns, Symbol name, bool is_keda) {
  rivals_.set(now());
  const auto found = by_name_.extract({ns, name, is_keda});
  if (found) found.mapped()->scaler = nullptr;
  return !found.empty();
}

std::vector<Scaler> Scalers::all() const {
  std::vector<Scaler> scalers;
  for (const Entry& entry : entries_) {
    if (entry.scaler != nullptr) scalers.push_back(*entry.scaler);
  }
  return scalers;
}

void Scalers::wake_at(Timer& timer, Duration time, Duration period, Duration origin) const {
  if (time != Duration::max()) timer.set(tick_from(std::max(time, now() + Duration(1)), period, origin));
}

void Scalers::wake(const WorkloadState& owner) {
  const auto [first, last] = by_workload_.equal_range(&owner);
  for (auto each = first; each != last; ++each) {
    Entry& entry = *each->second;
    if (entry.scaler == nullptr) continue;
    wake_at(entry.turn, {}, delays_.scaler_period, entry.created);
    if (entry.scaler->keda) wake_at(entry.poll, {}, entry.scaler->keda->polling, entry.created);
  }
}

/// A schedule is on if it ends before it starts again.
std::pair<double, Duration> Scalers::read(const Source& source) const {
  if (!source.window) return {value_at(*source.series, now()), next_change(*source.series, now())};
  const Time start = source.window->first.next(snapshot_.now).value_or(Time::max());
  const Time end = source.window->second.next(snapshot_.now).value_or(Time::max());
  return {end < start ? source.metric->target : 0, std::min(start, end) - run_.start};
}

scaling::ReplicaCounts Scalers::count_pods(const WorkloadState& owner) const {
  constexpr Duration sample_window = std::chrono::seconds(15);  // metrics-server's usual resolution
  const auto is_fresh = [&](Duration since) {
    return since > Duration{} && since != Duration::max() && now() - since < sample_window;
  };
  scaling::ReplicaCounts count{owner.replicas, owner.active, owner.available};
  if (is_fresh(owner.last_available_at))
    count.fresh = std::ranges::count_if(owner.members, [&](PodId id) { return is_fresh(run_.pods[id].available_at); });
  return count;
}

/// The readings are kept until a series changes or the workload gets another template.
void Scalers::update_readings(Entry& entry) {
  const PodTemplate* pod_template = entry.owner->pod_template;
  if (now() < entry.read_until && entry.read_for == pod_template) return;
  entry.read_for = pod_template;
  entry.read_until = Duration::max();
  entry.readings.clear();
  for (const Source& source : entry.sources) {
    const auto [value, until] = read(source);
    const bool is_share = source.metric->kind == Target::Utilization;
    entry.readings.push_back(
        {source.metric, value, is_share ? request_for(*source.metric, *pod_template->pod.spec) : 0});
    if (is_share && entry.readings.back().request == 0)
      world_.warnings().add(
          fmt::format("a container requests no {}, so its utilisation is unknown", source.metric->name),
          title_of(*entry.scaler));
    entry.read_until = std::min(entry.read_until, until);
  }
}

void Scalers::note_ceiling(Entry& entry) {
  entry.held_for += now() - entry.held_since.value_or(now());
  const bool is_held = entry.owner->replicas == entry.scaler->max && entry.hpa.proposal() > entry.scaler->max;
  entry.held_since = is_held ? std::optional(now()) : std::nullopt;
  if (is_held) entry.most_wanted = std::max(entry.most_wanted, entry.hpa.proposal());
}

void Scalers::finish() {
  for (Entry& entry : entries_) {
    if (entry.scaler == nullptr || entry.most_wanted == 0) continue;
    note_ceiling(entry);
    recorder_.note_finding({Replay::Finding::Kind::HeldAtMaximum, title_of(*entry.scaler),
                            fmt::format("it wants up to {} replicas, and is held at its {} of {} for {}",
                                        entry.most_wanted, entry.scaler->keda ? "maxReplicaCount" : "maxReplicas",
                                        entry.scaler->max, describe(entry.held_for))});
  }
}

void Scalers::run_hpa(Entry& entry) {
  if (entry.scaler == nullptr || !entry.owner->exists) return;
  const Scaler& scaler = *entry.scaler;
  if (scaler.keda && (scaler.keda->paused || scaler.keda->paused_replicas)) return;
  WorkloadState& owner = *entry.owner;
  const scaling::ReplicaCounts count = count_pods(owner);
  update_readings(entry);
  std::span<const scaling::Reading> readings = entry.readings;
  const Duration change = count.fresh > 0 ? now() : entry.read_until;
  if (entry.rival != nullptr && entry.rival->scaler != nullptr) {
    readings = {};
    recorder_.note_finding({Replay::Finding::Kind::AmbiguousSelector, title_of(scaler),
                            fmt::format("it selects the same pods as {}, so neither scales by its metrics; each only "
                                        "keeps the workload between its minimum and maximum",
                                        title_of(*entry.rival->scaler))});
  }
  const Duration period = delays_.scaler_period;
  if (entry.hpa.is_steady()) entry.hpa.skip_to(now() - period);
  if (const std::int64_t replicas = entry.hpa.decide(now(), count, readings); replicas != owner.replicas)
    run_.controllers.scale(owner, replicas, fmt::format("{} {}", scaler.kind(), scaler.name));
  note_ceiling(entry);
  wake_at(entry.turn, entry.hpa.is_steady() ? change : Duration{}, period, entry.created);
}

void Scalers::run_keda(Entry& entry) {
  if (entry.scaler == nullptr || !entry.scaler->keda || !entry.activator || !entry.owner->exists) return;
  const Scaler& scaler = *entry.scaler;
  std::optional<bool> active;  // CPU and memory have no say in it
  Duration change = Duration::max();
  for (const Source& source : entry.sources) {
    if (source.metric->kind == Target::Utilization || source.metric->kind == Target::PodAverage) continue;
    const auto [value, until] = read(source);
    active = active.value_or(false) || value > source.metric->activation;
    change = std::min(change, until);
  }
  const bool has_a_say = !entry.sources.empty() || scaler.keda->paused_replicas;
  if (!has_a_say) return;
  run_.controllers.scale(*entry.owner, entry.activator->poll(now(), active.value_or(true), entry.owner->replicas),
                         fmt::format("ScaledObject {}", scaler.name));
  wake_at(entry.poll, std::min(change, entry.activator->cools_at(now()).value_or(change)), scaler.keda->polling,
          entry.created);
}

}  // namespace sim::detail::timed
