#include "sim/io/arguments.hpp"

#include "io/scenario/readers.hpp"

namespace sim::detail {
namespace {

constexpr std::string_view lasting_actions = "unavailable denyLaunches failJoins loseZone";
constexpr std::string_view instant_actions = "scale apply delete restart interrupt createGroup upgrade";

Scale read_scale(const Field& field) {
  if (!field.is_object()) field.reject("should be a mapping, as in {workload: shop/web, replicas: 5}");
  known_fields(field, "workload replicas");
  Scale scale = read_workloads(field["workload"]);
  const Field replicas = field["replicas"].required();
  const std::string text = fmt::format("any/any={}", replicas.text());
  try {
    const Scale amount = parse_scale(text);
    std::tie(scale.amount, scale.multiply) = std::tie(amount.amount, amount.multiply);
  } catch (const InputError&) {
    replicas.reject("is not a number of replicas; write a whole number, or a factor such as 3x");
  }
  return scale;
}

ScenarioEvent::Interrupt read_interrupt(const Field& field) {
  if (field.is_object()) known_fields(field, "offerings count");
  const Field offerings = field.is_object() ? field["offerings"] : field;
  ScenarioEvent::Interrupt interrupt{read_offerings(offerings),
                                     field.is_object() ? field["count"].integer(1) : std::nullopt};
  if (!glob_matches(interrupt.offerings.capacity_type, "spot"))
    offerings.reject("is never interrupted; only spot is, so begin it with spot/");
  return interrupt;
}

std::string read_name(const Field& field) {
  if (field.text().empty()) field.reject("is empty; write a name");
  return field.str();
}

std::string read_pools(const Field& field) {
  const std::string word = lower_case(field.text());
  if (word == "false") field.reject("does nothing; to end a fault, give the event that begins it a `for`");
  return word == "true" ? "*" : read_name(field);
}

ScenarioEvent::Action read_action(ScenarioDraft& draft, std::string_view name, const Field& field) {
  if (name == "scale") return read_scale(field);
  if (name == "apply") return read_apply(draft, field);
  if (name == "restart") return ScenarioEvent::Restart{read_workloads(field)};
  if (name == "unavailable") return ScenarioEvent::Unavailable{read_offerings(field)};
  if (name == "interrupt") return read_interrupt(field);
  if (name == "denyLaunches") return ScenarioEvent::DenyLaunches{read_pools(field)};
  if (name == "failJoins") return ScenarioEvent::FailJoins{read_pools(field)};
  if (name == "loseZone") return ScenarioEvent::LoseZone{read_name(field)};
  if (name == "upgrade") return ScenarioEvent::Upgrade{read_pools(field)};
  return ScenarioEvent::CreateGroup{read_name(field)};
}

void read_timed_event(ScenarioDraft& draft, Duration at, const Field& entry) {
  auto actions = entry.members();
  std::erase_if(actions, [](const auto& member) { return member.first == "at" || member.first == "for"; });
  if (actions.empty()) {
    entry.absent().reject(fmt::format("has no action; add one of {}, {}", fmt::join(split(instant_actions, " "), ", "),
                                      fmt::join(split(lasting_actions, " "), ", ")));
  }
  if (actions.size() > 1)
    entry.absent().reject(fmt::format("has both {} and {}; make two events of it", actions[0].first, actions[1].first));
  const std::string_view name = actions.front().first;
  const Field action = actions.front().second.required();

  ScenarioEvent event{.at = at, .origin = entry.place()};
  if (const Field lasts = entry["for"]) {
    if (!contains(split(lasting_actions, " "), name))
      lasts.reject(fmt::format("has no meaning for {}; undo it with a later event", name));
    event.lasts = read_span(lasts);
    if (event.lasts == Duration{}) lasts.reject("is no time at all; leave `for` out for a fault that lasts to the end");
  }
  if (draft.scenario.duration && at > *draft.scenario.duration)
    draft.in.warnings.add("events after the end of the replay do not happen", event.origin);
  if (name != "delete") {
    event.action = read_action(draft, name, action);
    return draft.scenario.events.push_back(std::move(event));
  }
  for (ScenarioEvent::Delete& deletion : read_delete(draft, action)) {
    event.action = std::move(deletion);
    draft.scenario.events.push_back(event);
  }
}

}  // namespace

/// In order of time, since what a manifest changes depends on the events before it.
void read_events(ScenarioDraft& draft, const Field& list) {
  const std::string known = fmt::format("at for {} {}", instant_actions, lasting_actions);
  const std::vector<Field> entries = list.items();
  std::vector<std::pair<Duration, std::size_t>> order;
  for (const Field& entry : entries) {
    known_fields(entry, known);
    order.emplace_back(read_span(entry["at"]), order.size());
  }
  std::ranges::sort(order);
  for (const auto& [at, place] : order) read_timed_event(draft, at, entries[place]);
}

}  // namespace sim::detail
