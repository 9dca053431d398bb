#include <boost/beast/core/detail/base64.hpp>

#include "io/groups/readers.hpp"

namespace sim::detail {
namespace {

/// The word after each occurrence of an option, up to a space or a quote.
std::vector<std::string_view> values_of_option(std::string_view text, std::string_view option) {
  std::vector<std::string_view> values = split(text, option);
  values.erase(values.begin());
  for (std::string_view& value : values) {
    value.remove_prefix(std::min(value.find_first_not_of("=: \"'"), value.size()));
    value = value.substr(0, value.find_first_of(" \t\r\n\"'\\"));
  }
  return values;
}

/// The `key = value` lines of one of Bottlerocket's TOML tables.
std::vector<std::pair<std::string_view, std::string_view>> table_entries(std::string_view text,
                                                                         std::string_view heading) {
  std::vector<std::pair<std::string_view, std::string_view>> entries;
  bool inside = false;
  for (const std::string_view line : split_lines(text)) {
    if (trim(line).starts_with('[')) inside = trim(line) == heading;
    const std::size_t equals = line.find('=');
    if (inside && equals != std::string_view::npos && !trim(line).starts_with('#'))
      entries.emplace_back(trim(line.substr(0, equals), " \t\"'"), trim(line.substr(equals + 1), " \t\r\"'[]"));
  }
  return entries;
}

std::vector<std::pair<std::string_view, std::string_view>> assignments(std::string_view text, std::string_view option,
                                                                       std::string_view heading) {
  auto entries = table_entries(text, heading);
  for (const std::string_view list : values_of_option(text, option)) {
    for (const std::string_view entry : split(list, ",")) {
      const std::size_t end = std::min(entry.find_first_of("=:"), entry.size());
      if (end > 0)
        entries.emplace_back(entry.substr(0, end),
                             entry.substr(end < entry.size() && entry[end] == '=' ? end + 1 : end));
    }
  }
  return entries;
}

}  // namespace

std::string decode_base64(std::string_view text) {
  namespace base64 = boost::beast::detail::base64;
  std::string bytes(text.size(), '\0');
  bytes.resize(base64::decode(bytes.data(), text.data(), text.size()).first);
  return bytes;
}

void read_user_data(Decoder& in, std::string_view text, NodeGroup& group) {
  for (const auto& [key, value] : assignments(text, "--node-labels", "[settings.kubernetes.node-labels]")) {
    if (key.find_first_of("$`") == std::string_view::npos && value.find_first_of("$`") == std::string_view::npos) {
      group.labels.try_emplace(in.symbol(key), in.symbol(value));
    } else {
      in.warnings.add("node labels that user data works out at boot are not known",
                      fmt::format("node group {}", group.name));
    }
  }
  for (const auto& [key, rest] : assignments(text, "--register-with-taints", "[settings.kubernetes.node-taints]")) {
    const auto parts = split(rest, ":");
    const Taint taint{in.symbol(key), in.symbol(parts.front()),
                      taint_effect_named(parts.back()).value_or(TaintEffect::Any)};
    if (taint.effect != TaintEffect::Any && !contains(group.taints, taint)) group.taints.push_back(taint);
  }
  for (const std::string_view option : {"--max-pods", "maxPods", "\nmax-pods"}) {
    for (const std::string_view value : values_of_option(text, option)) {
      if (const auto pods = parse_integer(value); pods > 0 && pods < kibibyte * kibibyte) group.max_pods = pods;
    }
  }
  if (text.find("[settings.kubernetes") != std::string_view::npos) group.family = AmiFamily::Bottlerocket;
}

}  // namespace sim::detail
