#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"

#include "io/refuse.hpp"
#include "printer.hpp"

namespace driver {

/// What the flags and inputs come to, for a command that works on a cluster.
struct Request {
  Printer printer;
  sim::Options options;
  sim::Snapshot snapshot;
  sim::Catalog catalog;
};

/// What the flags and inputs come to, for a replay.
struct ReplayRequest {
  sim::Options options;
  sim::Scenario scenario;
  sim::Catalog catalog;
};

/// A command's own flags and the common ones, under its usage.
po::options_description flags_of(const Command& command);
po::variables_map parse_flags(const Command& command, const std::vector<std::string>& words);

po::options_description common_flags();
po::options_description cluster_autoscaler_flags();
/// The common flags that describe a cluster.
po::options_description cluster_flags();

inline constexpr Flag duration_flag{"duration", one("DURATION"),
                                    "how long to replay, as in 90m or 2d, in place of the Scenario's own"};

inline constexpr Flag var_flag{"var", many("NAME=VALUE"),
                               "fill a placeholder of the inputs, such as ${NAME}; may repeat"};
inline constexpr Flag chart_flag{
    "chart", many("NAME=DIR"),
    "a folder for a remote Helm chart, or for the URL of a base or a repository; may repeat"};
sim::RenderOptions read_render_options(const po::variables_map& flags);

/// The words of `--fail-on`, each of which must be among the space-separated `known`.
std::vector<std::string> fails_on(const po::variables_map& flags, std::string_view known);

/// The status of a command with `--fail-on`. A result that has left something out cannot pass, and standard error says
/// so.
ExitStatus gate_status(const Call& call, bool has_failed, const std::vector<sim::Omission>& not_checked);

sim::Options read_options(const Call& call);
sim::ReadOptions read_edits(const po::variables_map& flags);
/// Gives a snapshot the controllers' settings that are flags.
void apply_settings(const Call& call, sim::Snapshot& snapshot);

/// Reads the inputs, if the flags that do not depend on them are sound.
sim::Inputs open_inputs(const Call& call);
/// Adds the `args` of a Scenario that is for the call's command.
void adopt_args(Call& call, const sim::Inputs& inputs);
/// Adds those of a Scenario that is for `command`, which the call runs for it.
void adopt_args(Call& call, const sim::Inputs& inputs, const Command& command);
/// Throws if the flag names a file that is an input.
void guard_inputs(const po::variables_map& flags, const std::string& flag, const sim::Inputs& inputs);
/// Throws if a flag such as `--html FILE` names an input, a manifest, or a file in no folder.
void check_report_files(const Call& call, const sim::Inputs& inputs);

/// Opens the inputs and adopts their `args`. Only `catalog` can do without any.
Request read_request(Call& call);
/// These three take inputs whose `args` have already been adopted.
Request read_request(const Call& call, sim::Inputs inputs);
sim::Snapshot read_cluster(const Call& call, sim::Inputs inputs);
ReplayRequest read_replay_request(const Call& call, sim::Inputs inputs);

std::optional<std::int64_t> number_of(const po::variables_map& flags, const std::string& name, std::int64_t least,
                                      std::int64_t most);
sim::Autoscaler parse_autoscaler(const std::string& name);
/// The values of a flag that may repeat, and may be a list with commas. A command is never split.
std::vector<std::string> listed_in(const po::variables_map& flags, const std::string& name);
bool reads_live_cluster(const po::variables_map& flags);
sim::Catalog choose_catalog(const po::variables_map& flags, const sim::Snapshot& snapshot, bool has_clock);
sim::packing::Budget read_budget(const po::variables_map& flags);
/// Throws if there are none, unless a live cluster is to be read.
std::vector<std::filesystem::path> required_inputs(const po::variables_map& flags);

extern const Command predict_command;
extern const Command consolidate_command;
extern const Command cost_command;
extern const Command explain_command;
extern const Command rehearse_command;
extern const Command review_command;
extern const Command replay_command;
extern const Command tune_command;
extern const Command headroom_command;
extern const Command backtest_command;
extern const Command compare_command;
extern const Command check_command;
extern const Command catalog_command;
extern const Command pack_command;
extern const Command catalog_fetch_command;
extern const Command record_command;
extern const Command test_command;
extern const Command diff_command;
extern const Command files_command;
extern const Command completion_command;

std::span<const Command* const> all_commands();

}  // namespace driver
