#include "sim/io/record.hpp"

#include <unistd.h>

#include "sim/io/arguments.hpp"
#include "sim/io/dump.hpp"

#include "command.hpp"
#include "io/files.hpp"

namespace driver {
namespace {

sim::Duration read_length(const po::variables_map& flags, const std::string& name, const std::string& fallback) {
  const std::string text = value_of(flags, name).value_or(fallback);
  try {
    if (const sim::Duration length = sim::parse_replay_duration(text); length >= std::chrono::seconds(1)) return length;
  } catch (const sim::InputError&) {  // its message names another flag
  }
  refuse("--{} is \"{}\"; write a duration of at least 1s, like 90s or 2h", name, text);
}

void check_record_flags(const po::variables_map& flags) {
  for (const std::string flag : {"scale", "unavailable", "autoscaler", "rounds", "packer", "discount"}) {
    if (flags.count(flag) != 0) refuse("a recording cannot hold --{}; give it to the command that reads it", flag);
  }
  if (flags.count("watch") != 0 && flags.count("input") != 0)
    throw sim::InputError("--watch reads only a live cluster; give the files to `provsim replay`");
  if (flags.count("watch") == 0 && flags.count("interval") != 0) throw sim::InputError("--interval needs --watch");
  // A file that cannot be written should fail now, and not after hours of watching.
  const std::filesystem::path out = value_of(flags, "out").value_or("");
  if (out.has_parent_path() && access(out.c_str(), W_OK) != 0 && access(out.parent_path().c_str(), W_OK) != 0)
    refuse("{}: it cannot be written; is its folder there?", out.string());
}

/// `first` is the cluster as it begins.
sim::Timeline watch(const Call& call, sim::Snapshot& first) {
  const ProgressLine line(*call.err);
  const sim::WatchOptions options{
      read_length(call.flags, "watch", ""), read_length(call.flags, "interval", "1m"), &interrupted(),
      [&](sim::Duration at, std::size_t events) {
        line.show(fmt::format("watching: {} s, {}", at.count() / 1000, counted(events, "event")));
      }};
  bool begun = false;
  const auto look = [&] {
    sim::Snapshot now = read_cluster(call, open_inputs(call));
    if (std::exchange(begun, true)) return now;
    catch_interrupt();
    return first = std::move(now);
  };
  return sim::record_timeline(look, options);
}

ExitStatus run_record(Call& call) {
  po::variables_map& flags = call.flags;
  check_record_flags(flags);
  if (flags.count("input") == 0) flags.try_emplace("live");
  sim::Snapshot snapshot;
  sim::Timeline result;
  if (flags.count("watch") != 0) {
    result = watch(call, snapshot);
  } else {
    sim::Inputs inputs = open_inputs(call);
    guard_inputs(flags, "out", inputs);
    snapshot = read_cluster(call, std::move(inputs));
    result = {sim::to_json(snapshot), snapshot.warnings};
  }
  if (flags.count("anonymize") != 0)
    result.recording = sim::anonymized(result.recording, choose_catalog(flags, snapshot, true));
  print_warnings(call, result.warnings);
  if (const auto file = value_of(flags, "out")) {
    write_file(*file, result.recording);
  } else {
    *call.out << result.recording;
  }
  return ran;
}

}  // namespace

const Command record_command{
    .name = "record",
    .usage = "[FLAGS] [INPUT...]",
    .summary = "A slim snapshot of a live cluster or of files, with no secret in it",
    .examples =
        "record --context prod --out recording.json\n"
        "record cluster.json --anonymize > shareable.json\n"
        "record --watch 2h --out timeline.json",
    .flags = {{"out", one("FILE"), "in place of standard output; it is written whole or not at all"},
              {"anonymize", {}, "rename everything that you named, in a way that keeps the predictions"},
              {"watch", one("DURATION"), "also record what changes for so long, as a Scenario; Ctrl-C ends it early"},
              {"interval", one("DURATION"), "how often --watch looks; 1m by default"}},
    .run = run_record,
    .formats = "json"};

}  // namespace driver
