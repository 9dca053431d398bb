#include "io/scenario/readers.hpp"

namespace sim::detail {
namespace {

Delays read_delays(const Field& field) {
  Delays delays;
  std::string known;
  const auto set = [&](std::string_view name, auto& member, auto read) {
    known.append(known.empty() ? "" : " ").append(name);
    if (const Field given = field[name]) member = read(given);
  };
  const auto span = [](const Field& given) { return read_span(given); };
  set("launch", delays.launch, read_delay);
  set("groupLaunch", delays.group_launch, read_delay);
  set("registration", delays.registration, read_delay);
  set("ready", delays.ready, read_delay);
  set("initialization", delays.initialization, read_delay);
  set("termination", delays.termination, read_delay);
  set("lostNode", delays.lost_node, read_delay);
  set("podStart", delays.pod_start, read_delay);
  set("podStop", delays.pod_stop, read_delay);
  set("volumeAttach", delays.volume_attach, read_delay);
  set("volumeDetach", delays.volume_detach, read_delay);
  set("controllerRequest", delays.controller_request, span);
  set("schedulerRequest", delays.scheduler_request, span);
  set("batchIdle", delays.batch_idle, span);
  set("batchMax", delays.batch_max, span);
  set("avoidOffering", delays.avoid_offering, read_period);
  set("validation", delays.validation, span);
  set("trialPerNode", delays.trial_per_node, span);
  set("scan", delays.scan, read_period);
  set("backoff", delays.backoff, read_period);
  set("joinTimeout", delays.join_timeout, read_period);
  set("groupCreationTimeout", delays.group_creation_timeout, span);
  set("interruptionNotice", delays.interruption_notice, span);
  set("scalerPeriod", delays.scaler_period, read_period);
  known_fields(field, known);
  return delays;
}

}  // namespace

void read_spec(ScenarioDraft& draft, const ScenarioHeader& header) {
  Document document;
  const Field spec = document.parse(*header.object.file, header.object.json)["spec"];
  Scenario& scenario = draft.scenario;
  scenario.name = header.invocation.name;
  if (const Field duration = spec["duration"]) scenario.duration = scenario.duration.value_or(read_span(duration));
  scenario.delays = read_delays(spec["delays"]);
  scenario.expectations = header.invocation.expectations;
  read_events(draft, spec["events"]);
  for (const Field& entry : spec["jobs"].items()) {
    known_fields(entry, "workload duration");
    scenario.jobs.push_back({read_workloads(entry["workload"]), read_delay(entry["duration"]), entry.place()});
  }
  for (const Field& entry : spec["metrics"].items()) read_metric(draft, entry);
  for (const Field& entry : one_or_many(spec["traces"])) read_pod_trace(draft, entry);
  read_spot_market(draft, spec["spot"]);
}

}  // namespace sim::detail
