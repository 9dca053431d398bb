#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/write.hpp"
#include "sim/model/edits.hpp"

#include "io/write/envelope.hpp"
#include "io/write/manifest.hpp"

namespace sim {
namespace {

using namespace detail;

/// One word for a POSIX shell.
std::string shell_word(const std::string& text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./=";
  if (text.find_first_not_of(plain) == std::string::npos) return text;
  return fmt::format("'{}'", fmt::join(split(text, "'"), R"('\'')"));
}

Patch make_patch(std::string_view kind, Symbol ns, std::string_view name, const Json& body) {
  Patch patch{std::string(kind), ns.str(), std::string(name), body.dump(-1, ' ', true, Json::error_handler_t::replace)};
  patch.command = fmt::format(
      "kubectl patch {}{} --type merge -p {}", shell_word(printable(lower_case(kind) + "/" + patch.name)),
      ns.empty() ? "" : " " + shell_word(printable("--namespace=" + patch.ns)), shell_word(patch.merge_patch));
  return patch;
}

/// The merge patch between two objects. A list is restated whole.
Json difference(const Json& before, const Json& after) {
  if (!before.is_object() || !after.is_object()) return after;
  Json patch = Json::object();
  for (const auto& [key, value] : after.items()) {
    if (!before.contains(key) || before[key] != value)
      patch[key] = before.contains(key) ? difference(before[key], value) : value;
  }
  for (const auto& [key, value] : before.items()) {
    if (!after.contains(key)) patch[key] = nullptr;
  }
  return patch;
}

}  // namespace

std::vector<Patch> patches_of(const Fix& fix) {
  std::vector<Patch> patches;
  if (!fix.edits) return patches;
  const auto add = [&](std::string_view kind, Symbol ns, std::string_view name, const auto& revision) {
    patches.push_back(
        make_patch(kind, ns, name, difference(editable_part(revision.before), editable_part(revision.after))));
  };
  const Edits& edits = *fix.edits;
  for (const auto& each : edits.pools)
    add(each.after.is_provisioner ? "Provisioner" : "NodePool", {}, each.after.name.text(), each);
  for (const auto& each : edits.node_classes)
    add(each.after.is_template ? "AWSNodeTemplate" : "EC2NodeClass", {}, each.after.name.text(), each);
  for (const auto& each : edits.storage_classes) add("StorageClass", {}, each.after.name.text(), each);
  for (const auto& each : edits.workloads) add(to_string(each.after.kind), each.after.ns, each.after.name.text(), each);
  for (const auto& each : edits.nodes) add("Node", {}, each.after.name.text(), each);
  for (const auto& each : edits.volumes) add("PersistentVolume", {}, each.after.name.text(), each);
  for (const auto& each : edits.pods) add("Pod", each.after.ns, each.after.name, each);
  return patches;
}

}  // namespace sim
