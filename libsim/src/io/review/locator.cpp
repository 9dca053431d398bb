#include "io/review/locator.hpp"

#include "io/files.hpp"

namespace sim::detail {
namespace {

namespace fs = std::filesystem;

/// Empty for a file that cannot be read, which is reported elsewhere.
std::string text_or_nothing(const fs::path& file) {
  std::string text;
  error_of([&] { text = read_file(file); });
  return text;
}

std::vector<Tree> documents_in(const std::string& text) {
  std::vector<Tree> documents;
  error_of([&] { documents = map_to_vector(parse_objects("", text), [](const Json& each) { return Tree(each); }); });
  return documents;
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  return is_within(canonical_path(file), {canonical_path(folder)});
}

}  // namespace

Locator::Locator(const Side& side, const Side& other) : side_(side), other_(other) {
  for (const auto& [name, file] : side.files) {
    if (const File& opened = open(file); opened.text != opened.other_text) changed_.push_back(file);
  }
}

Locator::File& Locator::open(const fs::path& file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  if (is_new) {
    entry->second.text = text_or_nothing(file);
    const auto namesake = other_.files.find(side_.comparable(file));
    if (namesake != other_.files.end()) entry->second.other_text = text_or_nothing(namesake->second);
  }
  return entry->second;
}

std::optional<YamlLines::Mark> Locator::find(const fs::path& file, const RawObject& object, const FieldPath& path) {
  File& opened = open(file);
  if (!opened.lines) opened.lines.emplace(opened.text);
  return opened.lines->find(object.kind_name, object.ns, object.name, path);
}

Place Locator::place_at(const fs::path& file, std::size_t line) const {
  return {shown_path(fs::absolute(side_.shown(file)).lexically_normal()), line};
}

Place Locator::place_of(const Manifest& manifest, const FieldPath& path) {
  if (!manifest.is_rendered)
    return place_at(manifest.origin, find(manifest.origin, manifest.object, path).value_or(YamlLines::Mark{}).line);
  std::optional<std::pair<YamlLines::Mark, fs::path>> best;
  for (const fs::path& file : changed_) {
    const auto mark = find(file, manifest.object, path);
    if (mark && (!best || mark->depth > best->first.depth)) best = {*mark, file};
  }
  if (best) return place_at(best->second, best->first.line);
  const fs::path* near = find_if(changed_, [&](const fs::path& each) { return lies_in(each, manifest.origin); });
  if (near == nullptr && !changed_.empty()) near = &changed_.front();
  return near != nullptr ? first_difference(*near) : place_at(manifest.origin, 1);
}

bool Locator::is_plain(const Manifest& manifest, const FieldPath& path) {
  const auto mark = manifest.is_rendered ? std::nullopt : find(manifest.origin, manifest.object, path);
  return mark && mark->depth == path.size() && mark->is_plain;
}

Place Locator::first_difference(const fs::path& file, std::string_view word) {
  const File& opened = open(file);
  const std::vector<std::string_view> own = split_lines(opened.text);
  const std::vector<std::string_view> other = split_lines(opened.other_text);
  const auto has_word = [&](std::string_view line) { return line.find(word) != std::string_view::npos; };
  const auto from = std::ranges::find_if(own, has_word);
  const auto differing = std::mismatch(from, own.end(), std::ranges::find_if(other, has_word), other.end()).first;
  const auto line = differing != own.end() ? differing : from != own.end() ? from : own.begin();
  return place_at(file, static_cast<std::size_t>(line - own.begin()) + 1);
}

std::optional<Place> Locator::change_to(const Omission& omission) {
  const std::string object = side_.comparable(omission.object);
  for (const fs::path& file : changed_) {
    const std::string name = side_.comparable(file);
    if (object == "." || object == name || object.ends_with(" of " + name) || name.starts_with(object + "/"))
      return first_difference(file);
    const std::vector<Tree> earlier = documents_in(open(file).other_text);
    for (const Tree& document : documents_in(open(file).text)) {
      const RawObject named{.kind_name = word_at(document, {"kind"}), .name = word_at(document, {"metadata", "name"})};
      const bool is_it = object.starts_with(named.kind_name + " ") &&
                         (object.ends_with("/" + named.name) || object.ends_with(" " + named.name));
      if (is_it && !contains(earlier, document)) return first_difference(file, named.name);
    }
  }
  return std::nullopt;
}

}  // namespace sim::detail
