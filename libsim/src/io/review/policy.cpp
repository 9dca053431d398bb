#include "sim/base/nearest.hpp"
#include "sim/io/arguments.hpp"
#include "sim/io/review.hpp"

#include "io/scenario/readers.hpp"

namespace sim {

ReviewPolicy read_review_policy(const std::filesystem::path& file) {
  using namespace detail;
  Warnings warnings;
  const ParsedFile parsed(display_name(file), read_file(file), warnings);
  const Field& root = parsed.root;
  if (root["apiVersion"].text() != "provsim/v1") root["apiVersion"].reject("should be provsim/v1");
  if (root["kind"].text() != "ReviewPolicy") root["kind"].reject("should be ReviewPolicy");
  known_fields(root, "apiVersion kind metadata spec");
  const Field spec = root["spec"];
  known_fields(spec, "maxCostIncrease maxMonthlyCostIncrease maxDriftedNodes maxEvictions maxRollTime rules");
  const auto amount = [](const Field& field, std::string_view digits, const char* advice) {
    const std::optional<double> number = parse_double(digits);
    if (!number || !(*number >= 0)) field.reject(advice);
    return number;
  };

  ReviewPolicy policy{.max_drifted_nodes = spec["maxDriftedNodes"].integer(),
                      .max_evictions = spec["maxEvictions"].integer()};
  if (const Field share = spec["maxCostIncrease"]) {
    policy.max_cost_increase_percent =
        amount(share, share.text().ends_with('%') ? trim(share.text(), "% ") : "",
               "is no percentage; write it like 10%, or give money as maxMonthlyCostIncrease");
  }
  if (const Field money = spec["maxMonthlyCostIncrease"])
    policy.max_monthly_cost_increase =
        amount(money, trim(money.text(), "$"), "is no amount of money; write it like 500");
  if (const Field time = spec["maxRollTime"]) policy.max_roll_time = read_span(time);
  for (const auto& [name, severity] : spec["rules"].members()) {
    const auto* rule = std::ranges::find(enum_names<ReviewRule>, name);
    if (rule == enum_names<ReviewRule>.end())
      severity.absent().reject(fmt::format("is no rule; {}", name_nearest(name, enum_names<ReviewRule>)));
    policy.severities[static_cast<ReviewRule>(rule - enum_names<ReviewRule>.begin())] =
        static_cast<Severity>(severity.required().choice(Names<3>{"error", "warning", "off"}));
  }
  return policy;
}

}  // namespace sim
