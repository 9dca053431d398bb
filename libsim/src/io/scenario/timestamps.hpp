#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/csv.hpp"
#include "io/scenario/readers.hpp"

namespace sim::detail {

/// Reads the times of one file: seconds or durations from the start, or else dates or Unix times.
class TimestampReader {
 public:
  explicit TimestampReader(std::string file) : file_(std::move(file)) {}

  /// The result counts from `zero`, which is known only once all have been read.
  Duration read(const CsvRow& row, std::size_t cell, std::string_view column);
  Duration read(const Field& field);

  /// The scenario's start, on the scale of the times that `read` returns.
  [[nodiscard]] Duration zero(ScenarioDraft& draft) const;

 private:
  std::optional<Duration> parse(std::string_view text);

  std::string file_;
  std::optional<bool> absolute_;
  bool zoneless_ = false;
  Duration earliest_ = Duration::max();
  Duration latest_ = Duration::min();
  std::string problem_;
};

}  // namespace sim::detail
