#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/node_group.hpp"
#include "sim/model/observations.hpp"

#include "io/enum_names.hpp"
#include "io/field.hpp"
#include "io/object_store.hpp"

namespace sim::detail {

/// One version of a launch template, or a launch configuration.
struct LaunchTemplate {
  std::string id;
  std::string name;
  std::int64_t version = 1;
  bool is_default = true;
  Symbol instance_type;
  bool spot = false;
  std::optional<std::int64_t> disk_bytes;
  std::string user_data;
  bool names_image = false;
  EbsSettings disk;
  std::string image;  ///< Empty if it names none, or a plan does not know it yet.

  /// The largest disk is taken to be the one for pods.
  void add_disk(std::optional<std::int64_t> bytes, const EbsSettings& settings) {
    if (bytes > disk_bytes) std::tie(disk_bytes, disk) = std::tie(bytes, settings);
  }
};

/// A node group as one input describes it. Other inputs may add its launch template or its Auto Scaling group.
struct GroupDraft {
  NodeGroup group;
  std::string template_id;
  std::string template_name;
  std::string template_version;  ///< A number, `$Latest` or `$Default`.
  Symbol fallback_type;          ///< For a group whose launch template names no type either.
  bool from_eks = false;         ///< It describes a managed group, and not the Auto Scaling group behind one.
};

struct GroupDrafts {
  std::vector<GroupDraft> groups;
  std::vector<LaunchTemplate> templates;
};

/// The pods that a Fargate profile takes. The namespace, and the labels' keys and values, are globs.
struct FargateSelector {
  std::string ns;
  std::map<std::string, std::string> labels;
};

/// A workload that a custom resource asks for. The inputs may have it already, or have its pods.
struct RoleDraft {
  Workload workload;
  bool is_as_dumped = false;     ///< The resource comes from a cluster, and no later input has changed it.
  bool is_compared = false;      ///< The inputs have the resource's earlier version, so `outdated_spec` is settled.
  bool states_replicas = false;  ///< Otherwise `kubectl apply` leaves the number as it is.
  bool is_elastic = false;       ///< Its replicas are a floor, above which its own scheduler decides.
  bool is_partial = false;       ///< Part of its template comes from an object that the inputs lack.
};

/// What the readers of all kinds share: the snapshot being filled, and the notations that recur in Kubernetes objects.
class Decoder {
 public:
  Decoder(Snapshot& into, Warnings& log) : snapshot(into), warnings(log) {}

  /// Makes `object` the current one.
  Field open(const RawObject& object);
  /// The current object as it was before later inputs changed it, if they did.
  std::optional<Field> original();
  /// Whether later inputs changed the current object at this JSON pointer.
  [[nodiscard]] bool changed(const char* pointer) const;

  Symbol name() { return symbol(object_->name); }
  Symbol ns() { return symbol(object_->ns); }
  [[nodiscard]] const RawObject& object() const { return *object_; }
  /// Counts the current object under a warning.
  void warn(const std::string& message, Effect effect = Effect::Possible) {
    warnings.add(message, document_.object(), effect);
  }

  /// Notes that the pods of the current object are not simulated.
  void omit(std::string reason);

  Symbol symbol(std::string_view text) { return snapshot.symbols.intern(text); }
  Symbol symbol(const Field& field) { return symbol(field.text()); }
  std::vector<Symbol> symbols(const Field& list);
  /// For values such as zones, in which a placeholder would change the answer.
  std::vector<Symbol> filled_symbols(const Field& list);
  /// Gives a label of the older Karpenter kinds its present name.
  Symbol label_key(std::string_view text);
  Labels labels(const Field& map);

  /// Checks the value that a selector asks of a label, for a placeholder and for the wrong case.
  void check_label_value(std::string_view key, const Field& field);
  /// One entry of `matchExpressions`, or of a pool's `requirements`.
  Requirement requirement(const Field& expression);
  Selector expressions(const Field& list);
  std::optional<Selector> label_selector(const Field& selector);

  /// CPU in millicores. Amounts that are summed over pods and nodes have a lower limit than the bounds on those sums.
  ResourceList amounts(const Field& map);
  ResourceList bounds(const Field& map);
  std::vector<Taint> taints(const Field& list);
  std::vector<Toleration> tolerations(const Field& list);
  Owner owner(const Field& metadata);
  /// An entry of `ownerReferences`, a `scaleTargetRef` or a `workloadRef`.
  Owner reference(const Field& field);
  Symbol custom_kind(std::string_view kind, std::string_view group);

  /// Equal specs come back as the same pointer.
  std::shared_ptr<const PodSpec> share(PodSpec spec);

  Snapshot& snapshot;
  Warnings& warnings;
  /// False once a cluster has NodePools and no Provisioner, as its Karpenter then rejects the older labels.
  bool has_old_labels = true;
  std::map<Symbol, FlatMap<Symbol, std::int64_t>> attach_limits;  ///< By node, until every node has been read.
  std::set<Symbol> retainted;                                     ///< Nodes whose taints later inputs changed.
  std::vector<std::string> configured_schedulers;                 ///< kube-schedulers that run with `--config`.
  GroupDrafts group_drafts;
  std::vector<FargateSelector> fargate_selectors;
  std::vector<RoleDraft> role_drafts;
  std::set<std::pair<Symbol, Owner>> redrafted;  ///< By namespace, the custom resources that a manifest describes anew.
  std::vector<Workload> applied_roles;           ///< The latest versions that a scenario has applied.
  Snapshot* start = nullptr;                     ///< While a scenario's events are read: the cluster at its start.
  const ObjectStore* store = nullptr;            ///< For objects that take part of their meaning from others.
  std::optional<Observations> observations;
  std::vector<Omission> omissions;
  /// A scaler, a CronJob or a controller's flag that cannot be used throws, and is not left out.
  bool is_strict = false;
  std::vector<NodeGroup> applied_groups;  ///< The latest versions that a scenario has applied.
  std::string cluster_version;            ///< The Kubernetes version that eksctl or Terraform gives the control plane.
  bool is_settled_manifests = false;  ///< The cluster was simulated from manifests, so what they lack is still assumed.
  bool has_dump = false;              ///< Some object comes from a cluster, and is no manifest.
  bool knows_built_in_pools = false;  ///< The inputs say which of Auto Mode's own NodePools are on.
  std::set<Symbol> reselecting;       ///< Node classes whose `subnetSelectorTerms` a later input has changed.
  std::vector<Subnet> known_subnets;  ///< The account's, which stay at hand for objects that a scenario applies.
  bool reads_pod_times = false;       ///< Only a live cluster's are of use, and parsing them takes time.
  bool expects_pods = false;          ///< Some workload's status says that it has pods.

 private:
  struct ByValue {
    using is_transparent = void;
    static const PodSpec& value(const PodSpec& spec) { return spec; }
    static const PodSpec& value(const std::shared_ptr<const PodSpec>& spec) { return *spec; }
    bool operator()(const auto& a, const auto& b) const { return value(a) < value(b); }
  };

  ResourceList resource_list(const Field& map, std::int64_t most);

  const RawObject* object_ = nullptr;
  Document document_{&warnings};
  Document original_{&warnings};
  std::set<std::shared_ptr<const PodSpec>, ByValue> specs_;
  std::shared_ptr<const PodSpec> latest_spec_;
};

/// The entry of `status.conditions` of that type.
Field find_condition(const Field& root, std::string_view type);
CountOrPercent count_or_percent(const Field& field);
WorkloadKind workload_kind(std::string_view name);

/// A number of seconds, clamped to the range from zero to 68 years.
std::optional<Duration> read_seconds(const Field& field);
/// Rejects `field` unless `schedule`, which comes from it, is a cron schedule.
std::string checked_schedule(const Field& field, std::string_view schedule);

}  // namespace sim::detail
