#include <cmath>

#include "sim/io/arguments.hpp"

#include "io/scenario/readers.hpp"

namespace sim::detail {

std::optional<Duration> TimestampReader::parse(std::string_view text) {
  constexpr double first_unix_time = 1e9;  // in 2001; a thousand times as much is in milliseconds
  std::optional<Duration> at;
  bool absolute = false;
  if (text.find_first_not_of("0123456789.eE+") == std::string_view::npos) {
    const double number = parse_level(text).value_or(-1);
    absolute = number >= first_unix_time;
    if (number >= 0 && number < 1e4 * first_unix_time)
      at = Duration(std::llround(number < 1e3 * first_unix_time ? number * 1000 : number));
  } else if (at = parse_span(text); !at) {
    std::optional<Time> time = parse_time(text);
    for (const char* ending : {"Z", ":00Z"}) {
      if (!time && (time = parse_time(std::string(text) + ending))) zoneless_ = true;
    }
    if (time) at = time->time_since_epoch();
    absolute = true;
  }
  if (!at) {
    problem_ = "is not a time; write seconds, a duration such as 1h30m, a Unix time or 2026-06-01T12:00:00Z";
    return std::nullopt;
  }
  if (absolute_.value_or(absolute) != absolute) {
    problem_ = "is written unlike the times before it; use dates throughout, or times from the start";
    return std::nullopt;
  }
  absolute_ = absolute;
  earliest_ = std::min(earliest_, *at);
  latest_ = std::max(latest_, *at);
  if (latest_ - (absolute ? earliest_ : Duration{}) <= longest_replay) return at;
  problem_ = "makes the file longer than the limit of five years; check the unit";
  return std::nullopt;
}

Duration TimestampReader::read(const CsvRow& row, std::size_t cell, std::string_view column) {
  if (const auto at = parse(row.cells[cell])) return *at;
  refuse("{}: line {}: {}: \"{}\" {}", file_, row.line, column, row.cells[cell].substr(0, 80), problem_);
}

Duration TimestampReader::read(const Field& field) {
  if (const auto at = parse(field.required().text())) return *at;
  field.reject(problem_);
}

Duration TimestampReader::zero(ScenarioDraft& draft) const {
  if (!absolute_.value_or(false)) {
    // A spreadsheet counts days, so that the years 2000 to 2099 look like these seconds.
    using namespace std::chrono_literals;
    if (earliest_ >= 36'526s && latest_ <= 73'050s && latest_ >= earliest_ && latest_ - earliest_ < 1h)
      draft.in.warnings.add(
          "times are read as seconds, but look like a spreadsheet's dates; format them like 2026-06-01 12:00:00",
          file_);
    else if (latest_ >= earliest_ && earliest_ > draft.scenario.duration.value_or(longest_replay))
      draft.in.warnings.add("all times of a file are after the end of the replay; they count from its start", file_);
    return {};
  }
  if (!draft.start) return earliest_;
  const Duration start = draft.start->time_since_epoch();
  if (zoneless_) draft.in.warnings.add("dates without a time zone are taken as UTC", file_);
  if (latest_ - start > longest_replay)
    refuse("{}: it ends more than five years after the start; move or drop `start`", file_);
  if (latest_ < start || earliest_ - start > draft.scenario.duration.value_or(longest_replay))
    draft.in.warnings.add("all times of a file are outside the replay; without `start`, it begins at the first", file_);
  return start;
}

}  // namespace sim::detail
