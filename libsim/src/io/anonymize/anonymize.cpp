#include "sim/io/record.hpp"

#include "analysis/diagnosis/launch_errors.hpp"
#include "io/anonymize/pseudonyms.hpp"
#include "io/kinds/fingerprints.hpp"
#include "io/write/envelope.hpp"

namespace sim {
namespace {

using namespace detail;

/// Finds the texts of a recording that a user may have chosen. A field that it does not know counts as one.
class TextRenamer {
 public:
  explicit TextRenamer(std::function<std::string(std::string_view)> rename) : rename_(std::move(rename)) {}

  void visit_item(Json& item) {
    if (item["kind"] == "KarpenterSettings") return;
    if (item["kind"] == "Recording") {
      if (item["spec"].contains("notChecked"))
        item["spec"]["notChecked"] = omissions_json({{"the original", "some of its objects or files were left out"}});
      if (item["spec"].contains("cni")) visit(item["spec"]["cni"], "cni");
      item["spec"].erase("warningEffects");
      Json* warnings = &item["spec"]["warnings"];
      if (!warnings->is_null())
        *warnings = Json::array(
            {fmt::format("{} about the original left out with its names",
                         counted(warnings->size(), "warning") + (warnings->size() == 1 ? " was" : " were"))});
      return;
    }
    // With a fingerprint, one could test a guess at a name.
    if (item["metadata"].contains("annotations"))
      item["metadata"]["annotations"].erase(std::string(fingerprint_annotation));
    if (item["kind"] == "NodeGroup") item["spec"].erase("boots");
    visit(item, "");
  }

 private:
  static bool is_among(std::string_view key, std::string_view keys) {
    return keys.find(fmt::format(" {} ", key)) != std::string_view::npos;
  }

  /// Whether a field holds only Kubernetes' own words, times or amounts.
  static bool holds_no_names(std::string_view key) {
    return key.ends_with("Policy") || key.ends_with("Time") || key.ends_with("Timestamp") ||
           is_among(key,
                    " apiVersion kind operator effect protocol whenUnsatisfiable phase type reason reasons accessModes "
                    "volumeMode volumeBindingMode consolidateAfter expireAfter terminationGracePeriod duration at "
                    "schedule timeZone timezone start end metricType averageValue tolerance threshold alias amiFamily "
                    "activationThreshold scopeName editedField QuotaCode ReservationType diskSize volumeSize "
                    "volumeType deviceName evictionHard plugins defaultingType price priceAdjustment component "
                    "actsLike size parameters disk updateConfig platform class discount family ");
  }

  static bool is_flat(const Json& map) {
    return map.is_object() && std::all_of(map.begin(), map.end(), [](const Json& each) { return each.is_string(); });
  }

  static bool holds_amounts(std::string_view key) {
    return is_among(key,
                    " requests limits capacity allocatable hard used overhead podFixed min max default defaultRequest "
                    "maxLimitRequestRatio kubeReserved systemReserved ");
  }

  static bool holds_labels(std::string_view key) {
    return is_among(key, " labels matchLabels nodeSelector selector subnetSelector tags labelsInApi ");
  }

  /// A message may hold any name, so only the keywords that `explain` looks for are kept.
  std::string keywords_of(const std::string& message) {
    std::vector<std::string> kept;
    for (const std::string_view words : launch_error_phrases()) {
      if (message.find(words) != std::string::npos) kept.emplace_back(words);
    }
    if (const auto parts = split(message, zone_in_an_error); parts.size() > 1)
      kept.push_back(fmt::format("{}{})", zone_in_an_error, rename_(parts[1].substr(0, parts[1].find(')')))));
    return fmt::format("{}", fmt::join(kept, "; "));
  }

  std::string renamed_text(const std::string& text, std::string_view key) {
    if (key == "message" || key == "backoff") return keywords_of(text);
    if (key == "status") return text;
    if (key != "args") return rename_(text);
    const std::string flag = text.substr(0, text.find('=') + 1);
    return is_among(flag,
                    " --nodes= --node-group-auto-discovery= --balancing-ignore-label= --balancing-label= "
                    "--startup-taint= --status-taint= --gpu-total= ")
               ? flag + rename_(text.substr(flag.size()))
               : text;
  }

  void rename_keys(Json& map, bool values_too) {
    Json renamed = Json::object();
    for (const auto& [key, value] : map.items())
      renamed[rename_(key)] = values_too ? Json(rename_(value.get<std::string>())) : value;
    map = std::move(renamed);
  }

  /// The kind and API group of a custom controller may name a company or a product.
  void rename_custom_kind(Json& reference) {
    const std::string version = reference.value("apiVersion", "");
    if (version.find('.') == std::string::npos || reference["kind"] == "ScaledObject") return;
    for (const char* key : {"apiVersion", "kind"}) reference[key] = rename_(reference.value(key, ""));
  }

  void visit(Json& value, std::string_view key) {
    // Of the annotations that a recording keeps, only one holds a name.
    if (holds_no_names(key) || (key.find('/') != std::string_view::npos && !key.ends_with("/selected-node"))) return;
    if (value.is_string()) {
      value = renamed_text(value.get<std::string>(), key);
    } else if (value.is_array()) {
      for (Json& each : value) visit(each, key);
    } else if (is_flat(value) && (holds_labels(key) || holds_amounts(key))) {
      rename_keys(value, holds_labels(key));
    } else if (value.is_object()) {
      if (key == "ownerReferences" || key == "scaleTargetRef") rename_custom_kind(value);
      for (const auto& [name, each] : value.items())
        visit(each, key == "pluginConfig" && name == "name" ? std::string_view("kind") : name);
    }
  }

  std::function<std::string(std::string_view)> rename_;
};

}  // namespace

std::string anonymized(std::string_view recording, const Catalog& catalog) {
  Pseudonyms pseudonyms(catalog);
  const std::vector<std::string_view> lines = split(trim(recording), "\n");
  const auto rewrite = [&](TextRenamer renamer) {
    std::string text(lines.front());
    for (std::size_t i = 1; i + 1 < lines.size(); ++i) {
      Json item = parse_json(trim(lines[i], ","));
      if (!item.is_object())
        throw InputError("only a recording as provsim writes it, an item a line, can be anonymized");
      renamer.visit_item(item);
      text.append(i == 1 ? "\n" : ",\n").append(dump(item));
    }
    return text + "\n]}\n";
  };
  rewrite(TextRenamer([&](std::string_view text) {
    pseudonyms.learn(text);
    return std::string(text);
  }));
  pseudonyms.settle();
  return rewrite(TextRenamer([&](std::string_view text) { return pseudonyms.rename(text); }));
}

}  // namespace sim
