#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/algorithm.hpp"
#include "sim/base/symbol.hpp"
#include "sim/base/text.hpp"
#include "sim/base/time.hpp"

namespace sim::detail {

/// A cron schedule in UTC: five fields, or a macro such as `@daily`.
class Cron {
 public:
  static std::optional<Cron> parse(std::string_view text) {
    using Word = std::pair<std::string_view, std::string_view>;
    constexpr std::array words{Word{"@yearly", "0 0 1 1 *"},  Word{"@annually", "0 0 1 1 *"},
                               Word{"@monthly", "0 0 1 * *"}, Word{"@weekly", "0 0 * * 0"},
                               Word{"@daily", "0 0 * * *"},   Word{"@midnight", "0 0 * * *"},
                               Word{"@hourly", "0 * * * *"}};
    const Word* word = find_if(words, [&](const Word& each) { return each.first == trim(text); });
    const std::string lower = lower_case(word != nullptr ? word->second : text);
    std::vector<std::string_view> parts = split(lower, " ");
    std::erase(parts, "");
    constexpr std::array<Range, 5> ranges{{{0, 59, ""},
                                           {0, 23, ""},
                                           {1, 31, ""},
                                           {1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                                           {0, 6, "sun mon tue wed thu fri sat"}}};
    if (parts.size() != ranges.size()) return std::nullopt;
    Cron cron;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      for (const std::string_view term : split(parts[i], ",")) {
        if (!cron.fields_.at(i).add(term, ranges.at(i))) return std::nullopt;
      }
    }
    return cron;
  }

  /// The period of a CronJob's `@every DURATION`, in whole seconds and at least one. Nullopt for any other text.
  static std::optional<Duration> period_of(std::string_view text) {
    constexpr std::string_view prefix = "@every ";
    const auto period = text.starts_with(prefix) ? parse_duration(trim(text.substr(prefix.size()))) : std::nullopt;
    if (!period) return std::nullopt;
    return std::max(std::chrono::floor<std::chrono::seconds>(*period), std::chrono::seconds(1));
  }

  /// The first firing later than `after`; nullopt for a date that never comes, such as 30 February.
  [[nodiscard]] std::optional<Time> next(Time after) const {
    using namespace std::chrono;
    constexpr days longest_gap(8 * 366);  // between two leap days
    for (sys_days day = floor<days>(after); day <= after + longest_gap; day += days(1)) {
      if (!fires_on(day)) continue;
      for (auto minute = day <= after ? floor<minutes>(after - day).count() + 1 : 0; minute < minutes(days(1)).count();
           ++minute) {
        if (fields_[0].has(minute % 60) && fields_[1].has(minute / 60)) return day + minutes(minute);
      }
    }
    return std::nullopt;
  }

  /// Whether it fires later than `after`, and no later than `until`.
  [[nodiscard]] bool fires_between(Time after, Time until) const { return next(after).value_or(Time::max()) <= until; }

 private:
  struct Range {
    std::int64_t low;
    std::int64_t high;
    std::string_view names;

    [[nodiscard]] std::int64_t value_of(std::string_view text) const {
      const std::size_t at = text.size() == 3 ? names.find(text) : std::string_view::npos;
      return at % 4 == 0 ? low + static_cast<std::int64_t>(at / 4) : parse_integer(text).value_or(-1);
    }
  };

  struct Values {
    std::bitset<60> set;
    bool any = false;

    [[nodiscard]] bool has(std::int64_t value) const { return set[static_cast<std::size_t>(value)]; }

    bool add(std::string_view term, const Range& range) {
      const auto stepped = split(term, "/");
      if (stepped.empty() || stepped.size() > 2) return false;
      const auto ends = split(stepped.front(), "-");
      if (ends.empty() || ends.size() > 2) return false;
      const bool all = stepped.front() == "*" || stepped.front() == "?";
      const std::int64_t step = stepped.size() == 2 ? parse_integer(stepped.back()).value_or(0) : 1;
      const std::int64_t first = all ? range.low : range.value_of(ends.front());
      const std::int64_t last =
          all || (stepped.size() == 2 && ends.size() == 1) ? range.high : range.value_of(ends.back());
      if (step < 1 || first < range.low || last > range.high || first > last) return false;
      for (std::int64_t value = first; value <= last; value += std::min<std::int64_t>(step, 60))
        set.set(static_cast<std::size_t>(value));
      any |= all && step == 1;
      return true;
    }
  };

  /// If both the day of the month and the weekday are restricted, matching either is enough.
  [[nodiscard]] bool fires_on(std::chrono::sys_days day) const {
    const std::chrono::year_month_day date(day);
    const bool by_date = fields_[2].has(static_cast<unsigned>(date.day()));
    const bool by_weekday = fields_[4].has(std::chrono::weekday(day).c_encoding());
    return fields_[3].has(static_cast<unsigned>(date.month())) &&
           (fields_[2].any || fields_[4].any ? by_date && by_weekday : by_date || by_weekday);
  }

  std::array<Values, 5> fields_;
};

}  // namespace sim::detail
