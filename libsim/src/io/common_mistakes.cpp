#include "io/common_mistakes.hpp"

#include "sim/base/error.hpp"

#include "io/decoder.hpp"

namespace sim::detail {

void refuse_wrong_format(std::string_view bytes, const std::string& file) {
  const auto refuse_if = [&](std::initializer_list<std::string_view> starts, std::string_view what) {
    if (std::ranges::any_of(starts, [&](std::string_view start) { return bytes.starts_with(start); }))
      throw InputError(fmt::format("{}: {}", file, what));
  };
  constexpr std::string_view archive = "it is an archive, or is compressed with something other than gzip; unpack it";
  refuse_if({"PK\x03\x04", "\3757zXZ", "BZh9", "\x28\xB5\x2F\xFD"}, archive);
  if (bytes.size() > 262 && bytes.substr(257, 5) == "ustar" && bytes[256] == '\0') refuse_if({""}, archive);

  bytes = trim(bytes);
  refuse_if({"Name:    "}, "it is the output of `kubectl describe`; use `kubectl get -o json`");
  refuse_if({"error: ", "Error from server", "Warning: ", "No resources found", "The connection to the server"},
            fmt::format("it begins with a message from kubectl, \"{}\"; write it again, without 2>&1",
                        trim(bytes.substr(0, std::min<std::size_t>(bytes.find('\n'), 120)))));
}

void warn_of_missing_kinds(Decoder& in, const ObjectStore& store) {
  const Snapshot& snapshot = in.snapshot;
  const auto expect = [&](bool is_referred_to, std::string_view kind, std::string_view harm, std::string_view words) {
    if (!is_referred_to || std::ranges::count(store.objects(), kind, &RawObject::kind_name) > 0) return;
    in.warnings.add(
        fmt::format("the inputs have no {}, so {}; add the output of `kubectl get {} -o json`", kind, harm, words));
  };
  const auto any = [](const auto& objects, auto refers) { return std::ranges::any_of(objects, refers); };

  expect(in.expects_pods, "Pod", "every replica of the running workloads is placed afresh", "pods -A");
  expect(any(snapshot.pods, [](const Pod& pod) { return pod.admitted && !pod.claims.empty(); }),
         "PersistentVolumeClaim", "pods with volumes can be placed nowhere", "pvc -A");
  expect(any(snapshot.claims, [](const Claim& claim) { return claim.bind_completed; }), "PersistentVolume",
         "pods with bound claims can be placed nowhere", "pv");
  expect(any(snapshot.claims, [](const Claim& claim) { return !claim.storage_class.value_or(Symbol{}).empty(); }),
         "StorageClass", "no new volume can be made", "storageclasses");
  expect(!snapshot.node_claims.empty() && snapshot.pools.empty(), "NodePool", "Karpenter adds and removes no node",
         "nodepools,ec2nodeclasses");
}

}  // namespace sim::detail
