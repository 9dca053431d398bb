#include <re2/re2.h>

#include "sim/base/nearest.hpp"

#include "io/embedded.hpp"
#include "io/json_file.hpp"
#include "io/placeholders.hpp"
#include "io/validation/rules.hpp"

namespace sim::detail {
namespace {

const Tree& built_in_schemas() {
  static const Tree schemas = [] {
    Warnings none;
    return Tree::parse(yaml_to_json(embedded::schemas, "schemas.yaml", none));
  }();
  return schemas;
}

std::string type_key(const Tree& manifest) {
  return word_at(manifest, {"apiVersion"}) + " " + word_at(manifest, {"kind"});
}

/// An OpenAPI schema in the notation of ours. Its patterns and CEL rules are left out.
Tree from_open_api(const Tree& schema) {
  const std::string type = word_at(schema, {"type"});
  if (value_at(schema, {"x-kubernetes-preserve-unknown-fields"}) == true || type.empty()) return "any";
  if (type == "array") return Tree::array({from_open_api(value_at(schema, {"items"}))});
  if (type == "integer") {
    const auto bound = [&](const char* key) {
      return value_at(schema, {key}).is_number_integer() ? schema[key].dump() : "";
    };
    return bound("minimum") + ".." + bound("maximum");
  }
  if (const Tree& words = value_at(schema, {"enum"}); type == "string" && words.size() > 1)
    return fmt::format("{}", fmt::join(map_to_vector(words, [](const Tree& each) { return word_at(each); }), "|"));
  if (type != "object") return type == "string" ? "text" : type;
  if (const Tree& each = value_at(schema, {"additionalProperties"}); !each.is_null())
    return {{"each", from_open_api(each)}};
  Tree fields = Tree::object();
  for (const auto& [name, field] : value_at(schema, {"properties"}).items()) {
    const bool is_required = contains(value_at(schema, {"required"}), name) && !field.contains("default");
    fields[name + (is_required ? "!" : "")] = name == "metadata" ? Tree("any") : from_open_api(field);
  }
  return fields;
}

std::string_view group_of(std::string_view version) { return version.substr(0, version.rfind('/') + 1); }

/// For a kind of ours with an apiVersion that no API server has: the right one. Another project's kind may have the
/// same name, but the name of its group has a dot.
std::optional<std::string> due_version(const Tree& manifest) {
  const std::string version = word_at(manifest, {"apiVersion"});
  const std::string key = type_key(manifest);
  if (find_placeholder(version) || contains(built_in_schemas()["removed"], key) ||
      contains(built_in_schemas()["unchecked"], key) || built_in_schemas()["kinds"].contains(key))
    return std::nullopt;
  std::optional<std::string> due;
  bool is_our_group = group_of(version).find('.') == std::string_view::npos;
  for (const auto& [known, schema] : built_in_schemas()["kinds"].items()) {
    const std::vector<std::string_view> parts = split(known, " ");
    is_our_group |= group_of(parts[0]) == group_of(version);
    if (parts[1] == word_at(manifest, {"kind"})) due = parts[0];
  }
  return is_our_group ? due : std::nullopt;
}

class SchemaWalk {
 public:
  explicit SchemaWalk(const Validator::IsPlain& is_plain) : is_plain_(is_plain) {}

  void check(const Checked& at, const Tree& schema) const {
    if (!at) return;
    if (schema.is_string()) return check_named(at, word_at(schema));
    if (schema.is_array()) return check_list(at, schema);
    if (!at.value.is_object()) return at.report("should be a mapping");
    if (schema.size() != 1 || !schema.contains("each")) return check_fields(at, schema);
    for (const Checked& member : at.members()) check(member, schema["each"]);
  }

 private:
  void check_named(const Checked& at, const std::string& name) const {
    const auto rejections = [&] {
      return std::ranges::count_if(at.found, [](const Defect& each) { return each.rule <= ReviewRule::UnknownField; });
    };
    const auto before = rejections();
    const Tree& type = value_at(built_in_schemas(), {"types", name});
    type.is_null() ? check_scalar(at, name) : check(at, type);
    for (const NamedRules* rules : {&karpenter_rules(), &workload_rules()}) {
      if (const auto rule = rules->find(name); rule != rules->end() && rejections() == before) rule->second(at);
    }
  }

  void check_list(const Checked& at, const Tree& schema) const {
    if (!at.value.is_array()) return at.report("should be a list");
    if (schema.size() > 1 && at.value.size() > schema[1].get<std::size_t>())
      at.report(fmt::format("has more than {} entries", schema[1].dump()));
    for (const Checked& item : at.items()) check(item, schema[0]);
  }

  void check_fields(const Checked& at, const Tree& schema) const {
    std::vector<std::string> known;
    for (const auto& [key, field] : schema.items()) {
      const std::string& name = known.emplace_back(trim(key, "!"));
      at[name].report_if(name != key && !at[name], "is missing");
      check(at[name], field);
    }
    for (const Checked& member : at.members()) {
      if (!contains(known, member.path.back()))
        member.report(fmt::format("is not a field there; {}", name_nearest(member.path.back(), known)),
                      ReviewRule::UnknownField);
    }
  }

  /// The type that kubectl sends. provsim's own reader keeps `1.10` and `no` as text.
  [[nodiscard]] std::string_view type_of(const Checked& at) const {
    static const RE2 number(R"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)");
    static const RE2 truth("y|Y|[Yy]es|YES|n|N|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|True|TRUE|False|FALSE");
    if (at.value.is_boolean() || (RE2::FullMatch(at.word(), truth) && is_plain_(at.path))) return "boolean";
    if (at.value.is_number_integer()) return "integer";
    if (at.value.is_number()) return "number";
    if (RE2::FullMatch(at.word(), number) && is_plain_(at.path)) return parse_integer(at.word()) ? "integer" : "number";
    return at.value.is_string() ? "text" : "any";
  }

  static void check_range(const Checked& at, const std::vector<std::string_view>& ends) {
    const std::int64_t value =
        at.value.is_string() ? parse_integer(at.word()).value_or(0) : at.value.get<std::int64_t>();
    if (value < parse_integer(ends[0]).value_or(value))
      at.report(fmt::format("is {}, and must be at least {}", value, ends[0]));
    if (value > parse_integer(ends[1]).value_or(value))
      at.report(fmt::format("is {}, and must be at most {}", value, ends[1]));
  }

  void check_scalar(const Checked& at, const std::string& name) const {
    if (name == "any" || (at.value.is_string() && find_placeholder(at.word()))) return;
    const std::string_view type = type_of(at);
    const Tree& pattern = value_at(built_in_schemas(), {"patterns", name});
    const std::string other_type = pattern.size() > 2 ? word_at(pattern[2]) : name;
    if (type == other_type || (type == "integer" && other_type == "number")) return;
    if (const auto ends = split(name, ".."); ends.size() == 2 || name == "integer")
      return type == "integer" ? check_range(at, ends) : at.report("should be a whole number, without quotes");
    if (name == "boolean") return at.report("should be true or false, without quotes");
    if (name == "number") return at.report("should be a number");
    if (type != "text") return at.report(type == "any" ? "should be a text" : "should be a text; put it in quotes");
    if (pattern.is_null()) {
      if (const auto words = split(name, "|"); !contains(words, at.word()))
        at.report(fmt::format("is \"{}\"; write one of {}", at.word(), fmt::join(split(trim(name, "|"), "|"), ", ")));
    } else if (!matches_pattern(at.word(), name)) {
      at.report(fmt::format("is \"{}\"; write {}", at.word(), word_at(pattern[1])));
    }
  }

  const Validator::IsPlain& is_plain_;
};

}  // namespace

bool matches_pattern(const std::string& text, const std::string& pattern) {
  static const std::map<std::string, RE2> compiled = [] {
    std::map<std::string, RE2> all;
    for (const auto& [name, entry] : built_in_schemas()["patterns"].items()) all.try_emplace(name, word_at(entry[0]));
    return all;
  }();
  return RE2::FullMatch(text, compiled.at(pattern));
}

bool Defect::is_like(const Defect& other) const {
  const auto keys = [](const FieldPath& steps) {
    return filtered(steps, [](const std::string& each) { return !parse_integer(each); });
  };
  return problem == other.problem && keys(path) == keys(other.path);
}

std::string Defect::sentence(const std::string& object) const {
  const std::string opening =
      rule <= ReviewRule::UnknownField ? "The API server would reject " + object : "In " + object;
  return fmt::format("{}{} {} {}.", opening, rule <= ReviewRule::UnknownField ? ":" : ",", path_text(path), problem);
}

Validator::Validator(const std::vector<const Tree*>& head, const std::vector<const Tree*>& base) {
  for (const Tree* each : base) in_use_.insert(type_key(*each));
  for (const Tree* each : head) {
    if (word_at(*each, {"kind"}) != "CustomResourceDefinition") continue;
    for (const Tree& version : value_at(*each, {"spec", "versions"})) {
      const std::string key = fmt::format("{}/{} {}", word_at(*each, {"spec", "group"}), word_at(version, {"name"}),
                                          word_at(*each, {"spec", "names", "kind"}));
      own_schemas_[key] = from_open_api(value_at(version, {"schema", "openAPIV3Schema"}));
    }
  }
}

std::vector<Defect> Validator::check(const Tree& manifest, const Tree* earlier, const IsPlain& is_plain) const {
  std::vector<Defect> found;
  const Checked root{manifest, {}, found};
  const std::string key = type_key(manifest);
  if (contains(built_in_schemas()["removed"], key) && !in_use_.contains(key))
    root["apiVersion"].report(fmt::format("is {}, which is no longer served", root["apiVersion"].word()));
  if (const auto due = due_version(manifest); due && !in_use_.contains(key) && !own_schemas_.contains(key)) {
    const Checked version = root["apiVersion"];
    version.report(fmt::format("is {}; write {}", version ? version.word() : "missing", *due));
  }

  const auto walk = [&](Tree schema) {
    if (!schema.is_object()) return;
    for (const char* field : {"metadata!", "status!"}) schema.erase(field);
    schema.update({{"apiVersion", "text"}, {"kind", "text"}, {"metadata", "Metadata"}});
    schema["status"] = "any";
    SchemaWalk(is_plain).check(root, schema);
  };
  const Tree& built_in = value_at(built_in_schemas(), {"kinds", key});
  walk(built_in);
  // The repository's own definition is the one that the cluster has, and it knows the fields of another release.
  if (const auto own = own_schemas_.find(key); own != own_schemas_.end()) {
    std::erase_if(found, [](const Defect& each) { return each.rule == ReviewRule::UnknownField; });
    std::vector<Defect> by_ours = std::exchange(found, {});
    walk(own->second);
    std::erase_if(found, [&](const Defect& each) { return std::ranges::count(by_ours, each.path, &Defect::path) > 0; });
    append(found, by_ours);
  }
  if (const Checked name = root["metadata"]["name"]; !built_in.is_null() && name && !find_placeholder(name.word()))
    name.report_if(!matches_pattern(name.word(), "Name"), "may have only lower-case letters, digits, dashes and dots");
  if (!built_in.is_null()) check_update(root, earlier);
  return found;
}

}  // namespace sim::detail
