#include <thread>

#include <re2/re2.h>

#include "sim/base/parallel.hpp"
#include "sim/model/node_group.hpp"

#include "io/field.hpp"
#include "io/process.hpp"
#include "io/scenario/sources.hpp"

namespace sim::detail {
namespace {

struct LiveKind {
  std::string_view resource;  ///< As `kubectl get` takes it.
  std::string_view lack;      ///< The consequence if the kind cannot be read.
  bool is_expected = true;    ///< If false, it is asked for only where the cluster lists it.
};

constexpr std::string_view only_its_pods = "only the pods that those have count";

// clang-format off
constexpr std::array live_kinds{
    LiveKind{"nodes",                                    "the cluster is taken to have no node"},
    LiveKind{"pods",                                     "nodes are taken to be empty, and every replica is placed afresh"},
    LiveKind{"deployments.apps",                         "those cannot be scaled, and the autoscalers' settings keep their defaults"},
    LiveKind{"replicasets.apps",                         "a pod's Deployment is known only by its name"},
    LiveKind{"statefulsets.apps",                        "those cannot be scaled, and make no pods"},
    LiveKind{"daemonsets.apps",                          "new nodes set no room aside for them"},
    LiveKind{"replicationcontrollers",                   "those make no pods"},
    LiveKind{"jobs.batch",                               "those make no pods"},
    LiveKind{"cronjobs.batch",                           "a replay starts none of their Jobs"},
    LiveKind{"services",                                 "pods are spread by default only from those of their own workload"},
    LiveKind{"horizontalpodautoscalers.autoscaling",     "a replay scales nothing by its metrics"},
    LiveKind{"poddisruptionbudgets.policy",              "every pod is taken to be free to evict"},
    LiveKind{"persistentvolumeclaims",                   "a pod that mounts one cannot be placed"},
    LiveKind{"persistentvolumes",                        "the zones of volumes are not known, and their pods cannot be placed"},
    LiveKind{"storageclasses.storage.k8s.io",            "no new volume can be made"},
    LiveKind{"csinodes.storage.k8s.io",                  "running nodes have no limit on attached volumes"},
    LiveKind{"volumeattachments.storage.k8s.io",         "volumes that no pod uses count against no limit"},
    LiveKind{"namespaces",                               "a namespace selector sees only their names"},
    LiveKind{"limitranges",                              "new pods get no default requests"},
    LiveKind{"resourcequotas",                           "no quota limits a scale-out"},
    LiveKind{"priorityclasses.scheduling.k8s.io",        "new pods get no priority from their class"},
    LiveKind{"runtimeclasses.node.k8s.io",               "new pods get no overhead from their class"},
    LiveKind{"events",                                   "`explain` has less evidence of launches that fail"},
    LiveKind{"nodepools.karpenter.sh",                   "Karpenter launches no node"},
    LiveKind{"nodeclaims.karpenter.sh",                  "Karpenter's nodes that are starting or have drifted are not seen"},
    LiveKind{"ec2nodeclasses.karpenter.k8s.aws",         "Karpenter launches no node"},
    LiveKind{"nodeoverlays.karpenter.sh",                "Karpenter goes by list prices and stock resources"},
    LiveKind{"scaledobjects.keda.sh",                    "a replay scales nothing by KEDA's triggers"},
    LiveKind{"provisioners.karpenter.sh",                "an older Karpenter launches no node", false},
    LiveKind{"awsnodetemplates.karpenter.k8s.aws",       "an older Karpenter launches no node", false},
    LiveKind{"nodeclasses.eks.amazonaws.com",            "Auto Mode's classes keep their defaults", false},
    LiveKind{"eniconfigs.crd.k8s.amazonaws.com",         "pods are taken to find addresses", false},
    LiveKind{"capacitybuffers.autoscaling.x-k8s.io",     "room that they hold is taken to be free", false},
    LiveKind{"provisioningrequests.autoscaling.x-k8s.io", "room that they hold is taken to be free", false},
    LiveKind{"verticalpodautoscalers.autoscaling.k8s.io", "new pods keep the requests of their templates", false},
    LiveKind{"rollouts.argoproj.io",                     only_its_pods, false},
    LiveKind{"scaledjobs.keda.sh",                       only_its_pods, false},
    LiveKind{"sparkapplications.sparkoperator.k8s.io",   only_its_pods, false},
    LiveKind{"flinkdeployments.flink.apache.org",        only_its_pods, false},
    LiveKind{"rayclusters.ray.io",                       only_its_pods, false},
    LiveKind{"rayjobs.ray.io",                           only_its_pods, false},
    LiveKind{"rayservices.ray.io",                       only_its_pods, false},
    LiveKind{"kafkas.kafka.strimzi.io",                  only_its_pods, false},
    LiveKind{"kafkanodepools.kafka.strimzi.io",          only_its_pods, false},
    LiveKind{"kafkaconnects.kafka.strimzi.io",           only_its_pods, false},
    LiveKind{"clusters.postgresql.cnpg.io",              only_its_pods, false},
    LiveKind{"poolers.postgresql.cnpg.io",               only_its_pods, false},
    LiveKind{"prometheuses.monitoring.coreos.com",       only_its_pods, false},
    LiveKind{"alertmanagers.monitoring.coreos.com",      only_its_pods, false},
    LiveKind{"leaderworkersets.leaderworkerset.x-k8s.io", only_its_pods, false},
    LiveKind{"configmaps",                               "Cluster Autoscaler's group sizes and priorities are not known"}};
// clang-format on

bool says(const ProgramResult& answer, std::string_view words) {
  return answer.failure && answer.errors.find(words) != std::string::npos;
}
bool is_forbidden(const ProgramResult& answer) { return says(answer, "(Forbidden)"); }
bool is_unknown(const ProgramResult& answer) {
  return says(answer, "have a resource type") || says(answer, "(NotFound)");
}

/// A busy API server now and then answers with an error of its own, and is then asked again.
ProgramResult run_kubectl(const KubectlOptions& options, std::vector<std::string> words) {
  constexpr int most_tries = 3;
  words.insert(words.begin(), "kubectl");
  if (!options.context.empty()) words.push_back("--context=" + options.context);
  if (!options.kubeconfig.empty()) words.push_back("--kubeconfig=" + options.kubeconfig);
  for (int tries = 1;; ++tries) {
    ProgramResult answer = run_program(words);
    const bool is_passing = (says(answer, "Error from server") || says(answer, "reading response body")) &&
                            !is_forbidden(answer) && !is_unknown(answer);
    if (!is_passing || tries == most_tries) return answer;
    std::this_thread::sleep_for(tries * std::chrono::milliseconds(500));
  }
}

/// Where Cluster Autoscaler keeps its ConfigMaps: in kube-system, unless its flag `--namespace` says otherwise.
std::string autoscaler_namespace(const ProgramResult& deployments) {
  static const RE2 flag(R"re("--?namespace(?:=|",")([^"]+)")re");
  std::string found = "kube-system";
  if (deployments.failure || deployments.output.find("cluster-autoscaler") == std::string::npos) return found;
  Warnings ignored;
  const JsonFile file("kubectl get deployments", deployments.output, ignored);
  Document document;
  for (const JsonObject& text : file.objects()) {
    const Field root = document.parse(file, text.text);
    for (const Field& container : root["spec"]["template"]["spec"]["containers"].items()) {
      if (runs_cluster_autoscaler(container["image"].text(), container["name"].text()) &&
          RE2::PartialMatch(container["command"].json() + container["args"].json(), flag, &found) &&
          found.starts_with('$'))
        found = root["metadata"]["namespace"].text();
    }
  }
  return found;
}

}  // namespace

std::vector<NamedText> ask_kubectl(const KubectlOptions& options, Warnings& warnings) {
  constexpr unsigned at_once = 4;
  std::vector<ProgramResult> answers(live_kinds.size());
  const auto ask = [&](std::size_t i, std::vector<std::string> words) {
    const std::string_view resource = live_kinds.at(i).resource;
    words.insert(words.begin(), {"get", std::string(resource), "--output=json"});
    const ProgramResult& answer = answers[i] = run_kubectl(options, std::move(words));
    // Events are only evidence, and the largest list. Without any other kind the answer would be wrong.
    if (answer.failure && !is_forbidden(answer) && !is_unknown(answer) && resource != "events")
      refuse("kubectl get {} fails: {}", resource, answer.error_summary());
  };
  ask(0,
      {"--all-namespaces"});  // alone, so that a login is asked for once, and a cluster that is out of reach fails soon
  const std::string listed = run_kubectl(options, {"api-resources", "--output=name"}).output;
  const std::vector<std::string_view> resources = split_lines(listed);
  parallel_jobs(answers.size() - 2, at_once, [&](std::size_t i) {
    const LiveKind& kind = live_kinds.at(i + 1);
    if (kind.is_expected || contains(resources, kind.resource)) ask(i + 1, {"--all-namespaces"});
  });
  // No other ConfigMap is asked for, since any might hold a secret.
  const auto deployments = static_cast<std::size_t>(
      std::ranges::find(live_kinds, "deployments.apps", &LiveKind::resource) - live_kinds.begin());
  ask(answers.size() - 1, {"cluster-autoscaler-status", "cluster-autoscaler-priority-expander",
                           "--namespace=" + autoscaler_namespace(answers[deployments]), "--ignore-not-found"});
  if (answers.back().failure &&
      std::ranges::all_of(answers, [](const ProgramResult& each) { return each.failure || each.output.empty(); }))
    refuse("kubectl may read nothing of this cluster: {}", answers.front().error_summary());

  std::vector<NamedText> lists;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const auto& [resource, lack, is_expected] = live_kinds.at(i);
    if (!answers[i].failure) {
      if (!trim(answers[i].output).empty())
        lists.push_back({fmt::format("kubectl get {}", resource), std::move(answers[i].output)});
    } else if (!is_unknown(answers[i])) {
      warnings.add(
          fmt::format("reading {} {}, so {}", resource, is_forbidden(answers[i]) ? "is forbidden" : "fails", lack),
          resource == "events" ? Effect::Unlikely : Effect::Likely);
    } else if (is_expected) {
      warnings.add(fmt::format("the cluster has no kind {}, so {}", resource, lack), Effect::Unlikely);
    }
  }
  return lists;
}

}  // namespace sim::detail
