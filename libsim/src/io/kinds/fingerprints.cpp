#include "io/kinds/fingerprints.hpp"

#include <set>

#include <boost/crc.hpp>

namespace sim::detail {
namespace {

/// To Karpenter's hash, lists are sets, and what is empty is absent.
std::string hashed_form(const Field& value, std::string_view name) {
  std::set<std::string> parts;
  if (value.is_array()) {
    for (const Field& item : value.items()) parts.insert(hashed_form(item, ""));
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.members()) {
      const std::string form = hashed_form(member, key);
      if (!form.empty() || name == "tags" || name == "annotations") parts.insert(fmt::format("{}={}", key, form));
    }
  } else {
    if (value && name == "volumeSize") return std::to_string(value.quantity());
    return name == "rootVolume" && !value.flag() ? "" : value.str();
  }
  return parts.empty() ? "" : fmt::format("({})", fmt::join(parts, ","));
}

std::vector<std::string_view> fingerprinted_fields(const Field& root) {
  if (root["spec"]["template"]) return {"annotations"};
  std::vector<std::string_view> fields = split(hashed_fields, " ");
  append(fields, std::array{"amiSelectorTerms", "securityGroupSelectorTerms"});
  return fields;
}

bool is_recorded(const Field& root) { return root["status"]["provsim"]["recorded"].flag(); }

std::optional<Fingerprints> stored_fingerprints(const Field& root) {
  const Field annotation = root["metadata"]["annotations"][fingerprint_annotation];
  if (!annotation) return std::nullopt;
  Fingerprints stored;
  for (const std::string_view entry : split(annotation.text(), ",")) {
    if (const auto parts = split(entry, "="); parts.size() == 2) stored.emplace(parts[0], parts[1]);
  }
  return stored;
}

}  // namespace

std::string fingerprint(std::string_view text) {
  boost::crc_ccitt_type sum;
  sum.process_bytes(text.data(), text.size());
  return text.empty() ? "" : fmt::format("{:04x}", sum.checksum());
}

std::string setting_of(const Field& root, std::string_view field) {
  const Field value = field == "annotations" ? root["spec"]["template"]["metadata"][field] : root["spec"][field];
  // The API server fills in these defaults, so they count as absent.
  const auto unless = [](const Field& each, std::string_view usual) {
    return each.text(usual) == usual ? "" : each.str();
  };
  if (field == "ephemeralStorage") return unless(value["size"], "80Gi");
  if (field == "snatPolicy") return unless(value, "Random");
  if (field == "networkPolicy") return unless(value, "DefaultAllow");
  if (field != "metadataOptions") return hashed_form(value, field);
  const std::string options = fmt::format(
      "{},{},{},{}", unless(value["httpEndpoint"], "enabled"), unless(value["httpProtocolIPv6"], "disabled"),
      unless(value["httpPutResponseHopLimit"], "1"), unless(value["httpTokens"], "required"));
  return options == ",,," ? "" : options;
}

Fingerprints take_fingerprints(const Field& root) {
  Fingerprints taken;
  for (const std::string_view field : fingerprinted_fields(root)) {
    if (const std::string setting = setting_of(root, field); !setting.empty())
      taken.emplace(field, fingerprint(setting));
  }
  return taken;
}

std::optional<Fingerprints> fingerprints_of(const Field& root, const std::optional<Field>& original) {
  std::optional<Fingerprints> stored = stored_fingerprints(root);
  // A whole manifest keeps the status of the recorded object that it replaces.
  const bool replaces_recorded = original && stored_fingerprints(*original);
  if (!stored) return is_recorded(root) && !replaces_recorded ? std::nullopt : std::optional(take_fingerprints(root));
  // A patch leaves the annotation as it is.
  if (!original || stored != stored_fingerprints(*original)) return stored;
  for (const std::string_view field : fingerprinted_fields(root)) {
    if (const std::string setting = setting_of(root, field); setting != setting_of(*original, field))
      (*stored)[std::string(field)] = fingerprint(setting);
  }
  return stored;
}

std::string fingerprints_text(const Fingerprints& fingerprints) {
  std::vector<std::string> entries;
  for (const auto& [field, digits] : fingerprints) {
    if (!digits.empty()) entries.push_back(fmt::format("{}={}", field, digits));
  }
  return entries.empty() ? "none" : fmt::format("{}", fmt::join(entries, ","));
}

std::optional<bool> setting_changes(const Field& before, const Field& after, std::string_view field) {
  const std::optional<Fingerprints> was = stored_fingerprints(before);
  if (!was)
    return is_recorded(before) ? std::nullopt : std::optional(setting_of(before, field) != setting_of(after, field));
  const std::string key(field);
  return entry_or_empty(*was, key) != entry_or_empty(fingerprints_of(after, before).value_or(Fingerprints{}), key);
}

}  // namespace sim::detail
