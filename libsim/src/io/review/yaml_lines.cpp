#include "io/review/yaml_lines.hpp"

#include <span>

#include <yaml.h>

#include "sim/base/quantity.hpp"
#include "sim/base/text.hpp"

namespace sim::detail {
namespace {

// libyaml's strings are unsigned, and its nodes are a union.
// NOLINTBEGIN(*-reinterpret-cast, *-union-access)
/// A node of a document, or none.
struct YamlNode {
  yaml_document_t* document = nullptr;
  const yaml_node_t* node = nullptr;
  std::size_t line = 0;  // for a member, that of its key

  [[nodiscard]] bool is(yaml_node_type_t type) const { return node != nullptr && node->type == type; }
  [[nodiscard]] bool is_plain() const {
    return is(YAML_SCALAR_NODE) && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  }

  [[nodiscard]] std::string_view text() const {
    if (!is(YAML_SCALAR_NODE)) return "";
    return {reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length};
  }

  [[nodiscard]] YamlNode at(int index) const {
    const yaml_node_t* found = yaml_document_get_node(document, index);
    return {document, found, found != nullptr ? found->start_mark.line + 1 : 0};
  }

  [[nodiscard]] std::vector<YamlNode> items() const {
    std::vector<YamlNode> all;
    if (!is(YAML_SEQUENCE_NODE)) return all;
    for (const int index : std::span(node->data.sequence.items.start, node->data.sequence.items.top))
      all.push_back(at(index));
    return all;
  }

  YamlNode operator[](std::string_view step) const {
    if (const auto index = is(YAML_SEQUENCE_NODE) ? parse_integer(step) : std::nullopt)
      return *index < std::ssize(items()) ? items()[static_cast<std::size_t>(*index)] : YamlNode{};
    if (!is(YAML_MAPPING_NODE)) return {};
    for (const yaml_node_pair_t& pair : std::span(node->data.mapping.pairs.start, node->data.mapping.pairs.top)) {
      if (const YamlNode key = at(pair.key); key.text() == step) return {document, at(pair.value).node, key.line};
    }
    return {};
  }
};

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
// NOLINTEND(*-reinterpret-cast, *-union-access)

YamlLines::Mark follow(YamlNode node, const FieldPath& path) {
  YamlLines::Mark mark{node.line};
  for (const std::string& step : path) {
    node = node[step];
    if (node.node == nullptr) break;
    mark = {node.line, mark.depth + 1, node.is_plain()};
  }
  return mark;
}

}  // namespace

YamlLines::YamlLines(std::string_view text) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, bytes_of(text.empty() ? "" : text), text.size());
  for (yaml_document_t loaded; yaml_parser_load(&parser, &loaded) != 0;) {
    documents_.emplace_back(new yaml_document_t(loaded), [](yaml_document_t* document) {
      yaml_document_delete(document);
      delete document;
    });
    if (yaml_document_get_root_node(documents_.back().get()) == nullptr) break;
  }
}

std::optional<YamlLines::Mark> YamlLines::find(std::string_view kind, std::string_view ns, std::string_view name,
                                               const FieldPath& path) const {
  std::optional<std::pair<std::pair<std::size_t, bool>, Mark>> best;
  for (const auto& document : documents_) {
    const YamlNode root = YamlNode{document.get()}.at(1);
    for (const YamlNode& object : root["items"].is(YAML_SEQUENCE_NODE) ? root["items"].items() : std::vector{root}) {
      const std::string_view own_name = object["metadata"]["name"].text();
      if (object["kind"].text() != kind || name.find(own_name) == std::string_view::npos) continue;
      const std::pair likeness(own_name.size(), object["metadata"]["namespace"].text() == ns);
      if (!best || likeness > best->first) best = {likeness, follow(object, path)};
    }
  }
  return best ? std::optional(best->second) : std::nullopt;
}

}  // namespace sim::detail
