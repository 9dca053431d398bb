#include <memory>

#include <yaml.h>

#include "sim/base/algorithm.hpp"

#include "io/write/envelope.hpp"

namespace sim::detail {
namespace {

// libyaml's strings are unsigned.
// NOLINTBEGIN(*-reinterpret-cast)
int add_scalar(yaml_document_t& document, const std::string& text, bool is_quoted) {
  return yaml_document_add_scalar(&document, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
                                  static_cast<int>(text.size()),
                                  is_quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE);
}

int append_output(void* text, unsigned char* bytes, std::size_t size) {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
  return 1;
}
// NOLINTEND(*-reinterpret-cast)

/// Whether kubectl, which reads YAML 1.1, takes a key without quotes for a string.
bool is_plain_word(const std::string& key) {
  constexpr std::array keywords{"", "y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const std::string word = lower_case(key);
  return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos && !contains(keywords, word);
}

/// Returns the id of the new node. String values are always quoted, so that they stay strings.
int add_node(yaml_document_t& document, const Json& value) {
  if (value.is_string()) return add_scalar(document, value.get<std::string>(), true);
  if (!value.is_structured()) return add_scalar(document, dump(value), false);
  if (value.is_array()) {
    const int list = yaml_document_add_sequence(&document, nullptr, YAML_BLOCK_SEQUENCE_STYLE);
    for (const Json& item : value) yaml_document_append_sequence_item(&document, list, add_node(document, item));
    return list;
  }
  const int map = yaml_document_add_mapping(&document, nullptr, YAML_BLOCK_MAPPING_STYLE);
  for (const auto& [key, member] : value.items()) {
    if (member.is_structured() && member.empty()) continue;
    const int name = add_scalar(document, key, !is_plain_word(key));
    yaml_document_append_mapping_pair(&document, map, name, add_node(document, member));
  }
  return map;
}

}  // namespace

std::string yaml_documents(const std::vector<Json>& objects) {
  std::string text;
  yaml_emitter_t emitter;
  if (yaml_emitter_initialize(&emitter) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_emitter_t, decltype(&yaml_emitter_delete)> owner(&emitter, yaml_emitter_delete);
  yaml_emitter_set_output(&emitter, append_output, &text);
  yaml_emitter_set_width(&emitter, -1);
  for (const Json& object : objects) {
    const Json valid_utf8 = parse_json(dump(object));
    yaml_document_t document;
    if (yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1) == 0) throw std::bad_alloc();
    add_node(document, valid_utf8);
    if (yaml_emitter_dump(&emitter, &document) == 0) throw std::bad_alloc();  // it frees the document
  }
  return text;
}

}  // namespace sim::detail
