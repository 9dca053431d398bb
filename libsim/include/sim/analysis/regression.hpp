#pragma once

#include <filesystem>
#include <map>

#include "sim/model/replay.hpp"

// Comparing results by what they mean.
namespace sim {

/// A result reduced to figures and counts, without the node names that a run makes up.
struct Outcome {
  struct Tally {
    std::int64_t count = 0;
    std::vector<std::string> pods;  ///< For a report. They are not compared.
  };

  std::string kind;  ///< The result's kind, such as `Prediction`.
  /// The numbers of the summary. An entry of a mapping is named like `launchedByType.t3.medium`.
  std::map<std::string, double> figures;
  /// Counts by category, such as `pending`, and then by subject, such as `shop/web (TooLarge)`.
  std::map<std::string, std::map<std::string, Tally>> tallies;
  /// Of the figures of a replay with several seeds. Two figures whose ranges overlap count as the same.
  std::map<std::string, Replay::Range> ranges;
  std::vector<std::string> not_checked;  ///< The objects that the result leaves out.
};

/// How much a figure may rise.
struct Tolerance {
  std::string figure;  ///< By its name, or as `cost`, `nodes`, `pending`, `evictions` or `wait`.
  double amount = 0;
  bool is_percent = false;
};

/// What turns a difference into a failure.
struct Gate {
  enum class On : std::uint8_t {
    Excess,  ///< Only a rise past one of the tolerances.
    Worse,   ///< Also any rise of cost, Pending pods, evictions or waits for which there is no tolerance.
    Change
  };

  On on = On::Excess;
  std::vector<Tolerance> tolerances;
};

struct Difference {
  struct Figure {
    std::string name;
    double before = 0;
    double after = 0;
  };

  struct Shift {
    std::string tally;
    std::string subject;
    std::int64_t before = 0;
    std::int64_t after = 0;
    std::vector<std::string> pods;  ///< Those of the later result.
  };

  std::string kind;
  std::vector<Figure> figures;  ///< Only those that moved.
  std::vector<Shift> shifts;
  std::vector<std::string> excesses;  ///< A sentence for each rise that the gate does not allow.
  bool fails = false;

  [[nodiscard]] bool empty() const { return figures.empty() && shifts.empty(); }
};

/// Throws `InputError` for results of two kinds, or a tolerance for a figure that they do not have.
Difference diff(const Outcome& before, const Outcome& after, const Gate& gate = {});

/// Throws `InputError` for an expectation of a figure that the outcome does not have.
std::vector<Replay::Check> check_expectations(const Outcome& outcome, const std::vector<Expectation>& expectations);

/// What became of one scenario of a suite.
struct ScenarioVerdict {
  enum class Status : std::uint8_t { Passed, Failed, Skipped, Invalid };

  std::string name;
  std::filesystem::path file;
  std::string description;
  Status status = Status::Passed;
  std::string message;  ///< Why it was skipped or is invalid, or why its command failed.
  std::optional<Outcome> outcome;
  std::vector<Replay::Check> checks;
  std::optional<Difference> difference;  ///< From its saved result, if it has one.
  bool updated = false;                  ///< Its saved result was written anew.
  std::vector<std::string> warnings;
  double seconds = 0;
};

struct SuiteReport {
  std::vector<ScenarioVerdict> verdicts;

  [[nodiscard]] std::size_t count(ScenarioVerdict::Status status) const {
    return static_cast<std::size_t>(std::ranges::count(verdicts, status, &ScenarioVerdict::status));
  }
};

}  // namespace sim
