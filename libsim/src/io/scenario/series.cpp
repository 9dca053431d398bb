#include <array>

#include "io/scenario/readers.hpp"

namespace sim::detail {
namespace {

using Points = std::map<Duration, double>;

constexpr std::string_view second_value = "has a second, different value for its time; keep one";

bool add_point(Points& points, Duration at, double value) {
  return points.try_emplace(at, value).first->second == value;
}

/// Points before the start are reduced to one point at the start.
Series as_series(const Points& points, Duration zero = {}, bool linear = false) {
  Series series{.linear = linear};
  auto next = points.upper_bound(zero);
  if (next != points.begin()) {
    const auto [at, value] = *std::prev(next);
    const double slope =
        linear && next != points.end() ? (next->second - value) / static_cast<double>((next->first - at).count()) : 0;
    series.points.push_back({{}, value + slope * static_cast<double>((zero - at).count())});
  }
  for (; next != points.end(); ++next) series.points.push_back({next->first - zero, next->second});
  return series;
}

void read_inline_point(const Field& item, Points& points) {
  if (item.is_object()) known_fields(item, "at value");
  if (!item.is_object() && !item.is_array()) item.reject("has no time; write [at, value], or add a `step` such as 1h");
  const std::vector<Field> pair = item.is_object() ? std::vector{item["at"], item["value"]} : item.items();
  if (pair.size() != 2) item.reject("should be a pair, as in [10m, 8.5]");
  if (!add_point(points, read_span(pair[0]), read_level(pair[1]))) pair[0].reject(second_value);
}

/// Whether some value proves that `mark` is the decimal mark. `8,5` does, but `1,500` could be thousands.
bool shows_decimal_mark(const std::vector<CsvRow>& rows, char mark) {
  return std::ranges::any_of(rows, [&](const CsvRow& row) {
    const std::string& cell = row.cells[0];
    const std::size_t at = cell.find(mark);
    return at != std::string::npos && (cell.size() - at != 4 || cell.starts_with(std::string{'0', mark}));
  });
}

/// In a table with decimal commas, a point may mark thousands.
std::optional<double> parse_cell(std::string cell, bool decimal_commas) {
  if (decimal_commas && contains(cell, '.')) return std::nullopt;
  if (decimal_commas) std::ranges::replace(cell, ',', '.');
  return parse_level(cell);
}

bool is_gap(std::string_view value) { return value.empty() || lower_case(value) == "nan"; }

Points read_table(ScenarioDraft& draft, std::string_view text, const std::string& file, TimestampReader& timestamps) {
  constexpr std::array names{"time", "timestamp", "at"};
  const auto* found = find_if(names, [&](const char* name) { return !other_columns(text, {name}).empty(); });
  if (found == nullptr && !trim(text).empty() && !contains(text, '\0'))
    refuse("{}: no line names the columns; begin it with time,value", file);
  const std::string column = found != nullptr ? *found : names.front();
  // Grafana names the column of values after its query.
  const std::vector<std::string> others = other_columns(text, {column});
  if (others.size() > 1 && !has_columns(text, {column, "value"}))
    refuse("{}: it has the columns {} beside its times; name the one to use `value`", file, list_some(others));
  const std::vector<CsvRow> rows = trace_rows(text, file, {others.size() == 1 ? others.front() : "value", column}, {});
  const bool commas = shows_decimal_mark(rows, ',');
  // Where a point marks thousands, spreadsheets separate cells with something other than commas.
  const CsvRow* pointed = find_if(rows, [](const CsvRow& row) { return contains(row.cells[0], '.'); });
  if (pointed != nullptr && text.find_first_of(";\t|") != std::string_view::npos && !shows_decimal_mark(rows, '.')) {
    draft.in.warnings.add(
        fmt::format("{}: line {}: the point in {} is read as a decimal point; if it marks thousands, remove it", file,
                    pointed->line, pointed->cells[0]));
  }
  Points points;
  for (const CsvRow& row : rows) {
    const Duration at = timestamps.read(row, 1, column);
    const std::string& cell = row.cells[0];
    if (is_gap(cell)) {
      draft.in.warnings.add("samples without a value are skipped", file);
      continue;
    }
    const std::optional<double> value = parse_cell(cell, commas);
    if (value && points.try_emplace(at, *value).second) continue;
    constexpr std::string_view repeated = "is a second one for its time; keep one, or add the series up first";
    constexpr std::string_view no_number =
        "is not a number from 0 to 4Ei; write it like 1500, 8.5 or 2Gi, with one decimal mark throughout and none for "
        "thousands";
    refuse("{}: line {}: value: \"{}\" {}", file, row.line, cell.substr(0, 80), value ? repeated : no_number);
  }
  return points;
}

Points read_prometheus(ScenarioDraft& draft, const ParsedFile& answer, const Field& entry,
                       TimestampReader& timestamps) {
  const Field root = answer.root;
  if (root["status"].text("success") != "success") root["status"].reject("means that the query failed; run it again");
  const Field data = root["data"].is_object() ? root["data"] : root;
  if (data["resultType"].text() != "matrix")
    data["resultType"].reject("should be matrix; save the answer of Prometheus' /api/v1/query_range");
  const std::vector<Field> results = data["result"].items();
  if (results.size() > 1 && !entry["sum"].flag())
    entry["file"].reject(fmt::format("has {} series; add `sum: true`, or query only one", results.size()));
  Points points;
  for (const Field& result : results) {
    for (const Field& sample : result["values"].required().items()) {
      const std::vector<Field> pair = sample.items();
      if (pair.size() != 2) sample.reject("should be a time and a value");
      const Duration at = timestamps.read(pair[0]);
      if (is_gap(pair[1].text())) {
        draft.in.warnings.add("samples without a value are skipped", answer.file.name());
      } else {
        points[at] += read_level(pair[1]);
      }
    }
  }
  return points;
}

Series read_series_file(ScenarioDraft& draft, const Field& entry) {
  const std::string file = read_path(entry["file"], draft.folder).string();
  std::string text = read_file(file);
  const bool is_json = trim(text, " \t\r\n\xEF\xBB\xBF").starts_with('{');
  if (entry["step"]) entry["step"].reject("has no meaning for a file, which has its own times; drop it");
  if (entry["sum"] && !is_json) entry["sum"].reject("has no meaning for a table, which is one series; drop it");
  TimestampReader timestamps(file);
  const Points points =
      is_json ? read_prometheus(draft, ParsedFile(file, std::move(text), draft.in.warnings), entry, timestamps)
              : read_table(draft, text, file, timestamps);
  if (points.empty()) entry["file"].reject("has no samples; write it again");
  return as_series(points, timestamps.zero(draft), entry["linear"].flag());
}

}  // namespace

Series read_inline_series(const Field& holder, std::string_view key) {
  const Field values = holder[key].required();
  const Field step = holder["step"];
  if (step && !values.is_array()) step.reject(fmt::format("needs `{}` to be a list of numbers; or drop it", key));
  Points points;
  if (values.is_object()) {
    for (const auto& [at, value] : values.members()) {
      if (!add_point(points, read_span(value.absent(), at), read_level(value))) value.reject(second_value);
    }
  } else if (step) {
    const Duration gap = read_period(step);
    Duration at{};
    for (const Field& item : values.items()) {
      if (at > longest_replay) step.reject("makes the series longer than the limit of five years; check the unit");
      points[std::exchange(at, at + gap)] = read_level(item);
    }
  } else if (values.is_array()) {
    for (const Field& item : values.items()) read_inline_point(item, points);
  } else {
    points[{}] = read_level(values);
  }
  if (points.empty()) values.reject("is empty; give at least one value");
  return as_series(points, {}, holder["linear"].flag());
}

void read_metric(ScenarioDraft& draft, const Field& entry) {
  known_fields(entry, "workload name values step linear file sum");
  if (static_cast<bool>(entry["values"]) == static_cast<bool>(entry["file"]))
    entry.absent().reject("should have either `values` or `file`");
  if (entry["sum"] && !entry["file"]) entry["sum"].reject("has a meaning only for a file from Prometheus; drop it");
  draft.scenario.metrics.push_back(
      {read_workloads(entry["workload"]), entry["name"].str(),
       entry["file"] ? read_series_file(draft, entry) : read_inline_series(entry, "values"), entry.place()});
}

}  // namespace sim::detail
