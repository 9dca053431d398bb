#include "sim/base/parallel.hpp"

#include "io/process.hpp"
#include "io/scenario/sources.hpp"

namespace sim::detail {
namespace {

struct LiveKind {
  std::string_view resource;  ///< As `kubectl get` takes it.
  std::string_view lack;      ///< The consequence if the kind cannot be read.
  bool is_expected = true;    ///< If false, a cluster that lacks the kind gets no warning.
};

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
    LiveKind{"configmaps",                               "Cluster Autoscaler's group sizes and priorities are not known"}};
// clang-format on

ProgramResult get(const KubectlOptions& options, std::string_view resource) {
  std::vector<std::string> words{"kubectl", "get", std::string(resource), "--output=json"};
  if (resource == "configmaps") {  // no other is asked for, since any might hold a secret
    append(words, std::array{"cluster-autoscaler-status", "cluster-autoscaler-priority-expander",
                             "--namespace=kube-system", "--ignore-not-found"});
  } else {
    words.emplace_back("--all-namespaces");
  }
  if (!options.context.empty()) words.push_back("--context=" + options.context);
  if (!options.kubeconfig.empty()) words.push_back("--kubeconfig=" + options.kubeconfig);
  return run_program(std::move(words));
}

bool is_forbidden(const ProgramResult& answer) { return answer.errors.find("(Forbidden)") != std::string::npos; }

void expect_an_answer(const ProgramResult& answer, std::string_view resource) {
  if (answer.failure && !is_forbidden(answer) && answer.errors.find("have a resource type") == std::string::npos)
    refuse("kubectl get {} fails: {}", resource, answer.error_summary());
}

}  // namespace

std::vector<NamedText> ask_kubectl(const KubectlOptions& options, Warnings& warnings) {
  constexpr unsigned at_once = 4;
  std::vector<ProgramResult> answers(live_kinds.size());
  const auto ask = [&](std::size_t i) {
    expect_an_answer(answers[i] = get(options, live_kinds.at(i).resource), live_kinds.at(i).resource);
  };
  ask(0);  // alone, so that a login is asked for once, and a cluster that is out of reach fails soon
  parallel_jobs(answers.size() - 1, at_once, [&](std::size_t i) { ask(i + 1); });
  if (std::ranges::all_of(answers, [](const ProgramResult& each) { return each.failure.has_value(); }))
    refuse("kubectl may read nothing of this cluster: {}", answers.front().error_summary());

  std::vector<NamedText> lists;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const auto& [resource, lack, is_expected] = live_kinds.at(i);
    if (!answers[i].failure) {
      if (!trim(answers[i].output).empty())
        lists.push_back({fmt::format("kubectl get {}", resource), std::move(answers[i].output)});
    } else if (is_forbidden(answers[i])) {
      warnings.add(fmt::format("reading {} is forbidden, so {}", resource, lack));
    } else if (is_expected) {
      warnings.add(fmt::format("the cluster has no kind {}, so {}", resource, lack));
    }
  }
  return lists;
}

}  // namespace sim::detail
