#pragma once

#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include "sim/base/algorithm.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/base/text.hpp"
#include "sim/io/inputs.hpp"
#include "sim/io/packing.hpp"
#include "sim/io/write.hpp"

namespace driver {

namespace po = boost::program_options;

enum ExitStatus : int { ran = 0, check_failed = 1, bad_input = 2, our_bug = 3 };

struct Command;

/// One run of a command. A Scenario among its inputs may add to its flags.
struct Call {
  const Command* command = nullptr;
  po::variables_map flags;
  std::vector<std::string> warnings;
  sim::detail::Stopwatch stopwatch;
};

/// Writes a result as `-o` and `--timing` ask.
class Printer {
 public:
  /// Reading is timed from the start of the call.
  explicit Printer(const Call& call);

  void finish_reading() { read_seconds_ = stopwatch_.seconds(); }
  [[nodiscard]] bool writes_json() const { return json_; }

  /// Writes the warnings to standard error, and the result to standard output.
  template <class Result, class... Layout>
  void print(const Result& result, double solve_seconds, double analysis_seconds = 0, Layout... layout) const {
    for (const std::string& warning : result.warnings) std::cerr << "warning: " << sim::printable(warning) << '\n';
    const sim::Timing timing{read_seconds_, solve_seconds, analysis_seconds};
    std::cout << (json_ ? sim::to_json(result, timed_ ? std::optional(timing) : std::nullopt)
                        : sim::to_text(result, layout...));
    if (timed_ && !json_)
      std::cerr << "read " << read_seconds_ << " s, solve " << solve_seconds << " s, analysis " << analysis_seconds
                << " s\n";
  }

 private:
  sim::detail::Stopwatch stopwatch_;
  bool json_;
  bool timed_;
  double read_seconds_ = 0;
};

/// What the flags and inputs come to, for a command that works on a cluster.
struct Request {
  Printer printer;
  sim::Options options;
  sim::Snapshot snapshot;
  sim::Catalog catalog;
};

/// The same for a replay.
struct ReplayRequest {
  sim::Options options;
  sim::Scenario scenario;
  sim::Catalog catalog;
};

/// A command's own flags and the common ones, under its usage.
po::options_description flags_of(const Command& command);
po::variables_map parse_flags(const Command& command, const std::vector<std::string>& words);

po::options_description common_flags();
/// Those among the common flags that describe a cluster.
po::options_description cluster_flags();

std::pair<std::string, std::string> parse_switch(const std::string& word);
void add_fixes_flag(po::options_description& flags);
void add_fail_on_flag(po::options_description& flags);
bool fails_on_pending(const po::variables_map& flags);

void add_duration_flag(po::options_description& flags);

/// Reads the inputs, if the flags that do not depend on them are sound.
sim::Inputs open_inputs(const Call& call);
/// Adds the `args` of a Scenario that is for the call's command.
void adopt_args(Call& call, const sim::Inputs& inputs);
/// Throws if the flag names a file that is an input.
void guard_inputs(const po::variables_map& flags, const std::string& flag, const sim::Inputs& inputs);

/// Opens the inputs and adopts their `args`.
Request read_request(Call& call);
/// For inputs whose `args` have been adopted, like the next two.
Request read_request(const Call& call, sim::Inputs inputs);
sim::Snapshot read_cluster(const Call& call, sim::Inputs inputs);
ReplayRequest read_replay_request(const Call& call, sim::Inputs inputs);

std::optional<std::int64_t> number_of(const po::variables_map& flags, const std::string& name, std::int64_t least,
                                      std::int64_t most);
sim::Autoscaler parse_autoscaler(const std::string& name);
/// The values of a flag that may repeat, and may be a list with commas. A command is never split.
std::vector<std::string> listed_in(const po::variables_map& flags, const std::string& name);
sim::packing::Budget read_budget(const po::variables_map& flags);
/// Throws if there are none.
std::vector<std::filesystem::path> required_inputs(const po::variables_map& flags);

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  void (*add_flags)(po::options_description&);
  ExitStatus (*run)(Call&);
};

extern const Command predict_command;
extern const Command consolidate_command;
extern const Command explain_command;
extern const Command rehearse_command;
extern const Command replay_command;
extern const Command compare_command;
extern const Command check_command;
extern const Command catalog_command;
extern const Command pack_command;

/// The values of a flag that may repeat.
inline std::vector<std::string> values_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? flags[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

inline std::optional<std::string> value_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? std::optional(flags[name].as<std::string>()) : std::nullopt;
}

}  // namespace driver
