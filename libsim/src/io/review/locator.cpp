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
  if (changed_.empty()) return place_at(manifest.origin, 1);
  // A chart's value is mostly named like the field that it sets.
  const std::string key = path.empty() ? "" : path.back() + ":";
  const auto has_key = [&](const fs::path& file) { return open(file).text.find(key) != std::string::npos; };
  const fs::path file = std::ranges::max(
      changed_, {}, [&](const fs::path& each) { return std::pair(lies_in(each, manifest.origin), has_key(each)); });
  return first_difference(file, key);
}

bool Locator::is_plain(const Manifest& manifest, const FieldPath& path) {
  const auto mark = manifest.is_rendered ? std::nullopt : find(manifest.origin, manifest.object, path);
  return mark && mark->depth == path.size() && mark->is_plain;
}

Place Locator::first_difference(const fs::path& file, std::string_view word) {
  const File& opened = open(file);
  const std::vector<std::string_view> own = split_lines(opened.text);
  const std::vector<std::string_view> other = split_lines(opened.other_text);
  const auto differing_from = [&](std::string_view start) {
    const auto has_it = [&](std::string_view line) { return line.find(start) != std::string_view::npos; };
    return std::mismatch(std::ranges::find_if(own, has_it), own.end(), std::ranges::find_if(other, has_it), other.end())
        .first;
  };
  auto line = differing_from(word);
  if (line == own.end()) line = differing_from("");
  if (line == own.end() && !own.empty()) --line;  // the change only removes the lines after it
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
