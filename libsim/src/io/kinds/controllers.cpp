#include <algorithm>

#include "sim/io/arguments.hpp"
#include "sim/model/plan.hpp"

#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

std::string_view tag_of(std::string_view image) {
  image = image.substr(0, image.find('@'));
  const std::size_t colon = image.find(':', image.rfind('/') + 1);
  return colon == std::string_view::npos ? "" : image.substr(colon + 1);
}

/// Each of Karpenter's flags may also be an environment variable. Arguments win.
void read_karpenter_settings(Decoder& in, const Field& container) {
  for (const Field& variable : container["env"].items()) {
    std::string flag = lower_case(variable["name"].text());
    std::ranges::replace(flag, '_', '-');
    if (!variable["value"].text().empty()) {
      apply_karpenter_flag(in, variable["value"], flag, variable["value"].text());
    } else if (variable["valueFrom"] && contains(karpenter_flags, flag)) {
      in.warn(fmt::format("Karpenter takes {} from another object, so its default is used; pass --{} if it differs",
                          variable["name"].text(), flag));
    }
  }
  container["envFrom"].warn_unmodelled("pass any of Karpenter's settings that it holds as flags");
  const std::vector<Field> arguments = container["args"].items();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = trim(arguments[i].text(), "-");
    if (const std::size_t equals = argument.find('='); equals != std::string_view::npos) {
      apply_karpenter_flag(in, arguments[i], argument.substr(0, equals), argument.substr(equals + 1));
    } else if (i + 1 < arguments.size()) {
      apply_karpenter_flag(in, arguments[i + 1], argument, arguments[i + 1].text());
    }
  }
}

/// Whether a later input gave the controller a container with flags of its own. Those then replace the recorded ones,
/// so that a flag that is taken away gets its default again.
bool has_new_flags(const Decoder& in, const Field& container) {
  return in.changed("/spec/template/spec/containers") &&
         (container["command"] || container["args"] || container["env"]);
}

void replace_autoscaler_flags(Decoder& in, const Field& container) {
  // A dump has the former flags in its Deployment, and a recording in its settings.
  Snapshot earlier;
  Warnings of_the_past;
  Decoder past(earlier, of_the_past);
  past.open(in.object());
  ClusterAutoscalerSettings& settings = in.snapshot.cluster_autoscaler;
  earlier.cluster_autoscaler = std::exchange(settings, {.priorities = settings.priorities});
  if (const std::optional<Field> original = in.original()) {
    for (const Field& each : (*original)["spec"]["template"]["spec"]["containers"].items()) {
      if (runs_cluster_autoscaler(each["image"].text(), each["name"].text())) read_autoscaler_flags(past, each);
    }
  }
  read_autoscaler_flags(in, container);
  if (const ClusterAutoscalerSettings& former = earlier.cluster_autoscaler;
      former.discovery != settings.discovery || former.listed != settings.listed)
    settings.former = std::make_shared<const ClusterAutoscalerSettings>(former);
}

}  // namespace

void apply_karpenter_flag(Decoder& in, const Field& source, std::string_view name, std::string_view value) {
  try {
    set_karpenter_flag(in.snapshot.karpenter, name, value);
  } catch (const InputError& error) {
    source.reject(fmt::format("cannot be used: {}", error.what()));
  }
}

void inspect_controller(Decoder& in, const Field& pod_spec) {
  for (const Field& container : pod_spec["containers"].items()) {
    const std::string_view image = container["image"].text();
    const auto runs = [&](std::string_view program) { return image.find(program) != std::string_view::npos; };
    if (runs_karpenter(image, container["name"].text(), in.object().name)) {
      check_version(in, "Karpenter", tag_of(image), modelled_karpenter);
      if (has_new_flags(in, container)) in.snapshot.karpenter = {};
      read_karpenter_settings(in, container);
    } else if (runs("kube-scheduler")) {
      check_version(in, "kube-scheduler", tag_of(image), modelled_kubernetes);
      const auto is_config = [](const Field& word) { return word.text().starts_with("--config"); };
      if (std::ranges::any_of(container["command"].items(), is_config) ||
          std::ranges::any_of(container["args"].items(), is_config)) {
        in.configured_schedulers.push_back(in.object().kind_name + " " + in.object().ns + "/" + in.object().name);
      }
    } else if (runs_cluster_autoscaler(image, container["name"].text())) {
      check_version(in, "Cluster Autoscaler", tag_of(image), modelled_cluster_autoscaler);
      if (has_new_flags(in, container)) {
        replace_autoscaler_flags(in, container);
      } else {
        read_autoscaler_flags(in, container);
      }
      // Before 1.33, a kube-system pod without a PodDisruptionBudget keeps its node however old it is.
      if (const auto parts = split(trim(tag_of(image), "v"), ".");
          parts.size() > 1 && parts[0] == "1" && parse_integer(parts[1]).value_or(33) < 33)
        in.snapshot.cluster_autoscaler.system_pod_timeout = std::chrono::years(100);
    } else if (container["name"].text() == "aws-node") {
      in.snapshot.account.cni.runs = true;
      for (const Field& variable : container["env"].items())
        read_cni_setting(variable["name"].text(), variable["value"], in.snapshot.account.cni);
    }
  }
}

void read_controller_settings(Decoder& in, const Field& root) {
  inspect_controller(in, root["spec"]["template"]["spec"]);
}

void check_version(Decoder& in, std::string_view program, std::string_view version, std::string_view modelled) {
  if (version.starts_with('v')) version.remove_prefix(1);
  const auto parts = split(version, ".");
  if (parts.size() < 2 || !parse_integer(parts[0])) return;
  const std::string release = fmt::format("{}.{}", parts[0], parts[1]);
  if (release != modelled)
    in.warn(fmt::format("{} {} runs here, but {} is what is modelled, so some decisions may differ", program, release,
                        modelled));
}

}  // namespace sim::detail
