#include <tuple>

#include "io/write/phrases.hpp"

namespace sim::detail {
namespace {

constexpr std::size_t most_timeline_lines = 40;

/// The order in which kinds of event are left out of a long timeline.
enum class Weight : std::uint8_t { Step, Outcome, Change, Story };

Weight weight_of(Happening kind) {
  switch (kind) {
    case Happening::NodeRequested:
    case Happening::NodeRegistered:
    case Happening::PodCreated:
    case Happening::PodScheduled:
    case Happening::PodRemoved: return Weight::Step;
    case Happening::NodeReady:
    case Happening::NodeDraining:
    case Happening::PodRunning:
    case Happening::PodEvicted: return Weight::Outcome;
    case Happening::NodeLaunched:
    case Happening::NodeRemoved:
    case Happening::LaunchFailed:
    case Happening::Scaled: return Weight::Change;
    default: return Weight::Story;
  }
}

/// Events of one second that differ only in their pods and nodes.
struct Beat {
  const Replay::Event* first = nullptr;
  std::size_t events = 0;
  std::vector<std::uint32_t> nodes;  ///< Or the objects that were applied or deleted.
  std::size_t times = 1;             ///< How often it came, up to `until`.
  Duration until{};

  [[nodiscard]] auto likeness() const { return std::tuple(first->kind, first->workload, first->detail); }
};

/// Retries get new pod and node names, so names are ignored when retries are compared.
bool repeats(const Beat& earlier, const Beat& later) {
  const Happening kind = later.first->kind;
  const bool retried = kind == Happening::LaunchFailed || kind == Happening::NodeRequested || kind == Happening::Loop;
  return earlier.likeness() == later.likeness() && earlier.events == later.events &&
         (retried || (earlier.nodes == later.nodes && earlier.first->pod == later.first->pod));
}

void add_beat(std::vector<Beat>& beats, Beat beat, bool collapse) {
  constexpr std::size_t longest_cycle = 4;
  sort_unique(beat.nodes);
  for (std::size_t back = 1; collapse && back <= std::min(longest_cycle, beats.size()); ++back) {
    Beat& earlier = beats[beats.size() - back];
    if (repeats(earlier, beat)) {
      ++earlier.times;
      earlier.until = beat.first->at;
      return;
    }
    if (weight_of(earlier.first->kind) == Weight::Story) break;
  }
  beats.push_back(std::move(beat));
}

/// Stops collecting once there are more than `most` lines.
std::vector<Beat> beats_of(const std::vector<Replay::Event>& timeline, Weight least, bool collapse,
                           std::size_t most = SIZE_MAX) {
  std::vector<Beat> beats;
  for (auto event = timeline.begin(); event != timeline.end() && beats.size() <= most;) {
    std::vector<Beat> moment;
    std::map<std::tuple<Happening, std::uint32_t, std::uint32_t>, std::size_t> places;
    for (const auto second = event->at.count() / 1000; event != timeline.end() && event->at.count() / 1000 == second;
         ++event) {
      if (weight_of(event->kind) < least) continue;
      const bool is_edit = event->kind == Happening::Applied || event->kind == Happening::Deleted;
      const auto [place, added] =
          places.try_emplace({event->kind, event->workload, is_edit && collapse ? 0 : event->detail}, moment.size());
      Beat& beat = added ? moment.emplace_back(Beat{&*event}) : moment[place->second];
      ++beat.events;
      if (const std::uint32_t named = is_edit ? event->detail : event->node; named != 0) beat.nodes.push_back(named);
    }
    for (Beat& beat : moment) add_beat(beats, std::move(beat), collapse);
  }
  return beats;
}

/// Keeps the scenario's own events, for up to half of the lines, and then the earliest of the others.
void keep_a_screenful(std::vector<Beat>& beats) {
  const auto is_story = [](const Beat& beat) { return weight_of(beat.first->kind) == Weight::Story; };
  const auto stories = static_cast<std::size_t>(std::ranges::count_if(beats, is_story));
  std::size_t stories_left =
      std::min(stories, most_timeline_lines - std::min(beats.size() - stories, most_timeline_lines / 2));
  std::size_t others_left = most_timeline_lines - stories_left;
  std::vector<Beat> kept;
  for (Beat& beat : beats) {
    std::size_t& left = is_story(beat) ? stories_left : others_left;
    if (left == 0) continue;
    --left;
    kept.push_back(std::move(beat));
  }
  beats = std::move(kept);
}

std::string beat_text(const Beat& beat, const std::vector<std::string>& texts) {
  const Replay::Event& event = *beat.first;
  const std::string& detail = texts[event.detail];
  const std::string& workload = texts[event.workload];
  const std::string named = list_some(map_to_vector(beat.nodes, [&](std::uint32_t node) { return texts[node]; }), 2);
  const std::string nodes = beat.nodes.size() > 2 || named.empty() ? counted(beat.events, "node") : named;
  const std::string pods = beat.events == 1 && event.pod != 0 ? texts[event.pod]
                           : workload.empty()                 ? counted(beat.events, "pod")
                                                              : counted(beat.events, "pod") + " of " + workload;
  const auto step = [&](const std::string& who, std::string_view verb, std::string_view joint = {}) {
    return fmt::format("{} {}{}{}{}{}", who, verb, named.empty() ? "" : joint, joint.empty() ? "" : named,
                       detail.empty() ? "" : ": ", detail);
  };
  switch (event.kind) {
    case Happening::NodeRequested:
      return fmt::format("{} requested {}", beat.times > 1 ? counted(beat.events, "node") : nodes, detail);
    case Happening::NodeLaunched: return step(nodes, "launched");
    case Happening::NodeRegistered: return step(nodes, "registered");
    case Happening::NodeReady: return step(nodes, "Ready");
    case Happening::NodeDraining: return step(nodes, "draining");
    case Happening::NodeRemoved: return step(nodes, "removed");
    case Happening::LaunchFailed:
      return step(beat.events == 1 ? "a launch" : fmt::format("{} launches", beat.events), "failed");
    case Happening::PodCreated: return step(pods, "created");
    case Happening::PodScheduled: return step(pods, "scheduled", " on ");
    case Happening::PodRunning: return step(pods, "running");
    case Happening::PodEvicted: return step(pods, "evicted", " from ");
    case Happening::PodRemoved: return step(pods, "removed");
    case Happening::Scaled: return fmt::format("{} scaled from {}", workload, detail);
    case Happening::Applied: return "applied " + named;
    case Happening::Deleted: return "deleted " + named;
    case Happening::FaultBegan: return "fault: " + detail;
    case Happening::FaultEnded: return "fault over: " + detail;
    case Happening::Loop: break;
  }
  return "loop: " + detail;
}

}  // namespace

std::string timeline_text(const Replay& result, bool whole) {
  if (result.timeline.empty()) return "";
  std::vector<Beat> beats = beats_of(result.timeline, Weight::Step, !whole, whole ? SIZE_MAX : most_timeline_lines);
  const bool cut = !whole && beats.size() > most_timeline_lines;
  if (cut) beats = beats_of(result.timeline, Weight::Outcome, true, most_timeline_lines);
  if (cut && beats.size() > most_timeline_lines) beats = beats_of(result.timeline, Weight::Change, true);
  const std::size_t lines = beats.size();
  if (cut) keep_a_screenful(beats);

  std::string text = "\nTimeline\n";
  const std::size_t width = beats.empty() ? 0 : clock_text(beats.back().first->at).size();
  for (const Beat& beat : beats) {
    text += fmt::format("  {:>{}}  {}{}\n", clock_text(beat.first->at), width, printable(beat_text(beat, result.texts)),
                        beat.times > 1 ? fmt::format(" ({} times, until {})", beat.times, clock_text(beat.until)) : "");
  }
  if (!cut) return text;
  return text +
         fmt::format("  Lesser steps{} are left out; --timeline all or -o json lists them\n",
                     lines > beats.size() ? fmt::format(" and {}", counted(lines - beats.size(), "more line")) : "");
}

}  // namespace sim::detail
