// Which changes to an EC2NodeClass make its nodes drift: those to the fields that Karpenter hashes, and those to the
// AMIs, subnets and security groups that its selectors resolve to.
#include <set>

#include "io/kinds/fingerprints.hpp"
#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

std::string family_named_in(const Field& spec) {
  const std::vector<Field> terms = spec["amiSelectorTerms"].items();
  const std::string_view alias = terms.empty() ? "" : terms.front()["alias"].text();
  return lower_case(spec["amiFamily"].text(alias.substr(0, alias.find('@'))));
}

class ClassEdits {
 public:
  ClassEdits(Decoder& in, const Field& before, const Field& after, NodeClass& node_class)
      : in_(in), before_(before), after_(after), class_(node_class) {}

  void note() {
    if (lacks_fingerprints_ && after_["spec"]["securityGroupSelectorTerms"])
      in_.warn(
          "drift is not checked for a class's role, user data, tags and selectors, which this recording lacks; record "
          "the cluster again",
          Effect::Likely);
    for (const std::string_view field : split(hashed_fields, " ")) {
      if (changes(field)) class_.edited_field = field;
    }
    if (family_named_in(before_["spec"]) != family_named_in(after_["spec"])) class_.edited_field = "amiFamily";
    constexpr std::array shaping{"kubelet",  "blockDeviceMappings", "instanceStorePolicy", "amiSelectorTerms",
                                 "userData", "ephemeralStorage",    "advancedCompute"};
    class_.edited = class_.edited_field == "amiFamily" ||
                    std::ranges::any_of(shaping, [&](const char* field) { return changes(field); });
    note_images();
    note_subnets();
    note_security_groups();
  }

 private:
  using Ids = std::set<std::string_view>;

  [[nodiscard]] bool changes(std::string_view field) const {
    if (const std::optional<bool> known = setting_changes(before_, after_, field)) return *known;
    // Such a recording keeps only some fields, and of the kubelet's settings only those that the model has.
    if (field == "kubelet")
      return read_kubelet(in_, before_["spec"][field]) != read_kubelet(in_, after_["spec"][field]);
    return contains(std::array{"blockDeviceMappings", "instanceStorePolicy", "ephemeralStorage"}, field) &&
           setting_of(before_, field) != setting_of(after_, field);
  }

  /// Empty unless every item has an id.
  static Ids ids_in(const Field& list) {
    Ids ids;
    for (const Field& item : list.items()) ids.insert(item["id"].text());
    return ids.contains("") ? Ids{} : ids;
  }

  /// What the selector resolved to before and does now, each empty if that is not known. Nullopt if nothing changed.
  [[nodiscard]] std::optional<std::pair<Ids, Ids>> resolve(std::string_view terms, std::string_view status) const {
    const Ids was = ids_in(before_["status"][status]);
    if (const Ids is = ids_in(after_["status"][status]); is != was) return std::pair(was, is);
    const Ids named = ids_in(after_["spec"][terms]);
    if (lacks_fingerprints_ ? named.empty() || was.empty() || named == was : !changes(terms)) return std::nullopt;
    return std::pair(was.empty() ? ids_in(before_["spec"][terms]) : was, named);
  }

  /// Whether an alias now names the release that the class runs already, which the names of its AMIs end with.
  [[nodiscard]] bool pins_its_release() const {
    const std::vector<Field> terms = after_["spec"]["amiSelectorTerms"].items();
    const std::vector<Field> images = before_["status"]["amis"].items();
    const std::string_view alias = terms.empty() ? "" : terms.front()["alias"].text();
    const std::string release = fmt::format("-{}-", alias.substr(alias.find('@') + 1));
    return !alias.empty() && !images.empty() && std::ranges::all_of(images, [&](const Field& each) {
      return (each["name"].str() + "-").find(release) != std::string::npos;
    });
  }

  void note_images() {
    const auto change = resolve("amiSelectorTerms", "amis");
    if (!change || (change->second.empty() && pins_its_release())) return;
    const Ids& is = change->second;
    class_.edited_images = change->first.empty() || !std::ranges::includes(is, change->first);
    std::erase_if(class_.images, [&](const NodeClass::Image& each) { return !is.contains(each.id.text()); });
    for (const std::string_view id : is) {
      if (std::ranges::count(class_.images, in_.symbol(id), &NodeClass::Image::id) == 0)
        class_.images.push_back({in_.symbol(id)});
    }
  }

  void note_subnets() {
    const Field was = before_["status"]["subnets"];
    if (ids_in(was) != ids_in(after_["status"]["subnets"])) {
      const auto earlier = map_to_vector(was.items(), [&](const Field& each) {
        return NodeClass::Subnet{in_.symbol(each["id"]), in_.symbol(each["zone"])};
      });
      note_left_zones(in_, earlier, class_);
    } else if (setting_of(before_, "subnetSelectorTerms") != setting_of(after_, "subnetSelectorTerms")) {
      in_.reselecting.insert(class_.name);
    }
  }

  void note_security_groups() {
    const auto change = resolve("securityGroupSelectorTerms", "securityGroups");
    if (!change) return;
    if (change->first.empty() || change->second.empty()) {
      in_.warn("securityGroupSelectorTerms changed; whether that makes nodes drift cannot be told offline",
               Effect::Unlikely);
    } else if (change->first != change->second) {
      class_.edited_field = "securityGroupSelectorTerms";
    }
  }

  Decoder& in_;
  const Field& before_;
  const Field& after_;
  NodeClass& class_;
  bool lacks_fingerprints_ = !fingerprints_of(before_);
};

}  // namespace

void note_class_edits(Decoder& in, const Field& before, const Field& after, NodeClass& node_class) {
  ClassEdits(in, before, after, node_class).note();
}

}  // namespace sim::detail
