#include "control/pod_autoscaling/schedule.hpp"

#include <mutex>

#include "sim/base/error.hpp"

namespace sim::detail::scaling {
namespace {

/// Abseil locks internally, but ThreadSanitizer cannot see that lock in a prebuilt Abseil.
bool load_time_zone(const std::string& name, absl::TimeZone& zone) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return absl::LoadTimeZone(name, &zone);
}

}  // namespace

Schedule::Schedule(std::string_view text, std::string time_zone, std::string_view owner) {
  if (text.starts_with("CRON_TZ=") || text.starts_with("TZ=")) {
    const std::string_view setting = split(text, " ").front();
    time_zone = setting.substr(setting.find('=') + 1);
    text.remove_prefix(setting.size());
  }
  const std::optional<Cron> cron = Cron::parse(text);
  if (!cron)
    throw InputError(
        fmt::format(R"({}: "{}" is not a schedule; write five fields, such as "0 6 * * 1-5")", owner, text));
  cron_ = *cron;
  // Abseil would also take the path of a file.
  const bool is_name = time_zone.find_first_of(".:") == std::string::npos && !time_zone.starts_with('/');
  if (!time_zone.empty() && (!is_name || !load_time_zone(time_zone, zone_))) {
    throw InputError(
        fmt::format("{}: \"{}\" is not a time zone that tzdata has on this machine; write one such as Europe/Paris",
                    owner, time_zone));
  }
}

std::optional<Time> Schedule::next(Time after) const {
  using std::chrono::floor;
  using std::chrono::seconds;
  while (true) {
    const auto from = floor<seconds>(after) + seconds(1);
    const absl::Time instant = absl::FromUnixSeconds(from.time_since_epoch().count());
    const seconds offset(zone_.At(instant).offset);
    const std::optional<Time> local = cron_.next(after + offset);
    if (!local) return std::nullopt;
    absl::TimeZone::CivilTransition change;
    if (!zone_.NextTransition(instant, &change)) return *local - offset;
    const Time changes_at(seconds(absl::ToUnixSeconds(zone_.At(change.to).trans)));
    if (*local - offset < changes_at || changes_at <= from) return *local - offset;
    after = changes_at - Duration(1);
  }
}

}  // namespace sim::detail::scaling
