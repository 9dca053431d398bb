#include <array>

#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"
#include "io/operators/roles.hpp"

namespace sim::detail {
namespace {

/// For kinds that only a replay runs: a fault in one is a warning, so that the other commands can still use the dump.
template <Reader Read>
void read_or_warn(Decoder& in, const Field& root) try {
  Read(in, root);
} catch (const InputError& error) {
  if (in.is_strict) throw;
  in.warnings.add(fmt::format("{} (so a replay does not run it)", error.what()));
}

template <RoleLister ListRoles>
constexpr Kind operated(std::string_view group, std::string_view name, std::string_view short_name) {
  const Reader read = [](Decoder& in, const Field& root) { read_custom_resource(in, root, ListRoles); };
  return {
      .group = group, .name = name, .namespaced = true, .short_name = short_name, .read = read, .is_operated = true};
}

// In the order of decoding. Of two objects with one name the first counts, so a PersistentVolumeClaim comes before the
// ephemeral claim of a Pod, and each of Karpenter's kinds before the older kind that it replaces.
constexpr std::array kinds{
    Kind{"", "PersistentVolumeClaim", true, "pvc", read_claim},
    Kind{"", "Pod", true, "po", read_pod},
    Kind{"", "Node", false, "no", read_node},
    Kind{"apps", "Deployment", true, "deploy", read_workload, read_controller_settings},
    Kind{"apps", "ReplicaSet", true, "rs", read_workload},
    Kind{"apps", "StatefulSet", true, "sts", read_workload},
    Kind{"apps", "DaemonSet", true, "ds", read_workload, read_controller_settings},
    Kind{"batch", "Job", true, "", read_workload},
    Kind{"", "ReplicationController", true, "rc", read_workload},
    Kind{"", "Service", true, "svc", read_service},
    Kind{"autoscaling", "HorizontalPodAutoscaler", true, "hpa", read_or_warn<read_hpa>},
    Kind{"keda.sh", "ScaledObject", true, "so", read_or_warn<read_scaled_object>},
    Kind{"batch", "CronJob", true, "cj", read_or_warn<read_cron_job>},
    Kind{"", "PersistentVolume", false, "pv", read_volume},
    Kind{"storage.k8s.io", "StorageClass", false, "sc", read_storage_class},
    Kind{"storage.k8s.io", "CSINode", false, "", read_csi_node},
    Kind{"storage.k8s.io", "VolumeAttachment", false, "", read_attachment},
    Kind{"", "Namespace", false, "ns", read_namespace},
    Kind{"policy", "PodDisruptionBudget", true, "pdb", read_disruption_budget},
    Kind{"", "LimitRange", true, "limits", read_limit_range},
    Kind{"", "ResourceQuota", true, "quota", read_quota},
    Kind{"scheduling.k8s.io", "PriorityClass", false, "pc", read_priority_class},
    Kind{"node.k8s.io", "RuntimeClass", false, "", read_runtime_class},
    Kind{"", "ConfigMap", true, "cm", nullptr, read_config_map},
    Kind{"eksctl.io", "ClusterConfig", false, "", nullptr, read_cluster_config},
    Kind{"", "Event", true, "ev", read_event},
    Kind{"events.k8s.io", "Event", true, "", read_event},
    Kind{"karpenter.sh", "NodePool", false, "", read_node_pool},
    Kind{"karpenter.sh", "NodeClaim", false, "", read_node_claim},
    Kind{"karpenter.k8s.aws", "EC2NodeClass", false, "ec2nc", read_node_class},
    Kind{"eks.amazonaws.com", "NodeClass", false, "", read_auto_node_class},
    Kind{"crd.k8s.amazonaws.com", "ENIConfig", false, "", read_eni_config},
    Kind{"karpenter.sh", "NodeOverlay", false, "overlays", read_node_overlay},
    Kind{"kubescheduler.config.k8s.io", "KubeSchedulerConfiguration", false, "", nullptr, read_scheduler_config},
    Kind{"karpenter.sh", "Provisioner", false, "", read_provisioner},
    Kind{"karpenter.sh", "Machine", false, "", read_node_claim},
    Kind{"karpenter.k8s.aws", "AWSNodeTemplate", false, "", read_node_template},
    // A RayJob's cluster that runs is in the dump as a RayCluster too, whose replicas Ray's autoscaler keeps true.
    operated<ray_cluster_roles>("ray.io", "RayCluster", ""),
    operated<ray_job_roles>("ray.io", "RayJob", ""),
    operated<ray_service_roles>("ray.io", "RayService", ""),
    operated<rollout_roles>("argoproj.io", "Rollout", "ro"),
    operated<spark_roles>("sparkoperator.k8s.io", "SparkApplication", "sparkapp"),
    operated<flink_roles>("flink.apache.org", "FlinkDeployment", "flinkdep"),
    operated<kafka_roles>("kafka.strimzi.io", "Kafka", "k"),
    operated<kafka_node_pool_roles>("kafka.strimzi.io", "KafkaNodePool", "knp"),
    operated<kafka_connect_roles>("kafka.strimzi.io", "KafkaConnect", "kc"),
    operated<postgres_cluster_roles>("postgresql.cnpg.io", "Cluster", ""),
    operated<postgres_pooler_roles>("postgresql.cnpg.io", "Pooler", ""),
    operated<prometheus_roles>("monitoring.coreos.com", "Prometheus", "prom"),
    operated<alertmanager_roles>("monitoring.coreos.com", "Alertmanager", "am"),
    operated<leader_worker_set_roles>("leaderworkerset.x-k8s.io", "LeaderWorkerSet", "lws"),
    operated<scaled_job_roles>("keda.sh", "ScaledJob", "sj"),
    Kind{"provsim", custom_workload_kind, true, "", read_workload},
    Kind{"provsim", "Recording", false, "", nullptr, read_recording},
    Kind{"provsim", "Observations", false, "", read_observations},
    Kind{"provsim", "KarpenterSettings", false, "", nullptr, read_karpenter_flags},
    Kind{"provsim", "ClusterAutoscalerSettings", false, "", nullptr, read_autoscaler_settings},
    Kind{"provsim", "NodeGroup", false, "", read_node_group},
    Kind{"provsim", "AwsAccount", false, "", nullptr, read_aws_account},
    Kind{"provsim", "Commitments", false, "", read_commitments},
};

constexpr std::string_view unrelated_kinds =
    "Secret ServiceAccount Role RoleBinding ClusterRole ClusterRoleBinding Endpoints EndpointSlice Lease "
    "Ingress IngressClass NetworkPolicy Gateway GatewayClass HTTPRoute ControllerRevision PodTemplate CSIDriver "
    "CustomResourceDefinition APIService ServiceMonitor PodMonitor PrometheusRule Certificate Issuer ClusterIssuer "
    "TriggerAuthentication ClusterTriggerAuthentication SavedResult ReviewPolicy AppProject AnalysisTemplate "
    "ClusterAnalysisTemplate WorkflowTemplate ClusterWorkflowTemplate KafkaTopic KafkaUser KafkaConnector "
    "StrimziPodSet AlertmanagerConfig Probe ScrapeConfig SealedSecret SecretProviderClass VolumeSnapshotClass";

/// API groups that have no kind that bears on scheduling.
constexpr std::string_view unrelated_groups =
    "source.toolkit.fluxcd.io image.toolkit.fluxcd.io notification.toolkit.fluxcd.io external-secrets.io "
    "cert-manager.io gateway.networking.k8s.io networking.istio.io security.istio.io elbv2.k8s.aws cilium.io "
    "traefik.io";

/// Kinds that make pods, though they may show no sign of one, as `GROUP/KIND`.
constexpr std::string_view kinds_with_pods =
    "argoproj.io/Application argoproj.io/ApplicationSet argoproj.io/Workflow argoproj.io/CronWorkflow "
    "helm.toolkit.fluxcd.io/HelmRelease kustomize.toolkit.fluxcd.io/Kustomization helm.cattle.io/HelmChart "
    "flink.apache.org/FlinkSessionJob sparkoperator.k8s.io/ScheduledSparkApplication "
    "monitoring.coreos.com/PrometheusAgent monitoring.coreos.com/ThanosRuler";

/// Whether a manifest of a kind that is not read makes pods, to go by its kind or by its fields. A policy only speaks
/// of such fields.
bool seems_to_make_pods(const Field& root, std::string_view kind) {
  const std::string_view group = split(root["apiVersion"].text(), "/").front();
  if (contains(split(kinds_with_pods, " "), fmt::format("{}/{}", group, kind))) return true;
  if (kind.find("Policy") != std::string_view::npos || group.ends_with("gatekeeper.sh") || !root["spec"]) return false;
  const std::string spec = root["spec"].json();
  constexpr std::array signs{R"("containers":)", R"("replicas":)", R"("requests":)", R"("image":)"};
  return std::ranges::any_of(signs, [&](const char* sign) { return spec.find(sign) != std::string::npos; });
}

}  // namespace

const Kind* find_kind(std::string_view api_version, std::string_view name) {
  const std::size_t slash = api_version.find('/');
  std::string_view group = api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
  if (group == "extensions") group = "apps";
  return find_if(kinds,
                 [&](const Kind& kind) { return kind.name == name && (api_version.empty() || kind.group == group); });
}

const Kind* find_kind_by_alias(std::string_view alias) {
  const std::string typed = lower_case(alias.substr(0, alias.find('.')));
  return find_if(kinds, [&](const Kind& kind) {
    const std::string name = lower_case(kind.name);
    return typed == name || typed == name + "s" || typed == name + "es" || (!typed.empty() && typed == kind.short_name);
  });
}

std::size_t rank_of(const Kind& kind) { return &kind - kinds.data(); }

bool is_unrelated_kind(std::string_view name) { return contains(split(unrelated_kinds, " "), name); }

void skip_object(Decoder& decoder, const Field& root) {
  const std::string& name = decoder.object().kind_name;
  const std::string_view version = root["apiVersion"].text();
  if (is_unrelated_kind(name) || contains(split(unrelated_groups, " "), split(version, "/").front())) return;
  if (name == "Status" && root["status"].text() == "Failure")
    root["message"].reject("is the API server's error, in place of objects; write the file again");
  if (name == "Kustomization" && !version.starts_with("kustomize.toolkit"))
    return decoder.omit("a Kustomization is rendered only as the kustomization.yaml of a folder");
  const Kind* meant = find_kind_by_alias(name);
  if (meant != nullptr && (root["metadata"] || !decoder.object().from_folder) &&
      (version.find('.') == std::string_view::npos || version.starts_with(std::string(meant->group) + "/"))) {
    if (meant->name != name) root["kind"].reject(fmt::format("is not a kind; write {}", meant->name));
    root["apiVersion"].reject(
        fmt::format("has no {}; write {}{}v1", name, meant->group, meant->group.empty() ? "" : "/"));
  }
  if (name == "CapacityBuffer") decoder.omit("the room that it keeps for pods is not modelled");
  // The pods of an object that runs in a cluster are in its dump.
  if (name != "CapacityBuffer" && !root["metadata"]["uid"] && seems_to_make_pods(root, name))
    return decoder.omit("provsim does not know which pods this kind makes");
  decoder.warnings.add("these kinds are not modelled, so neither are any pods or rules that come from them",
                       fmt::format("{} of {}", name, version.empty() ? "no apiVersion" : version));
}

}  // namespace sim::detail
