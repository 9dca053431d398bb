#include "io/review/side.hpp"

#include <absl/strings/str_replace.h>

#include "io/files.hpp"
#include "io/kinds/fingerprints.hpp"

namespace sim::detail {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return exists(path, unreadable);
}

/// An entry of `ChangePaths`, taken apart.
struct SideEntry {
  std::optional<GitRevision> revision;
  std::optional<fs::path> path;  // from the working directory; nullopt for a revision alone
};

SideEntry parse_entry(const std::string& text) {
  if (is_there(text)) return {.path = text};
  const std::size_t colon = text.find(':');
  SideEntry entry{GitRevision::find(text.substr(0, colon))};
  if (!entry.revision) return {.path = text};
  if (colon == std::string::npos) return entry;
  // As in git, a path starts at the top of the repository, unless it begins with a dot.
  const fs::path path = text.substr(colon + 1);
  const bool is_from_here = !path.empty() && (*path.begin() == "." || *path.begin() == "..");
  entry.path = is_from_here
                   ? path
                   : (entry.revision->top / path).lexically_relative(entry.revision->top / entry.revision->prefix);
  return entry;
}

bool is_same_path(const fs::path& a, const fs::path& b) { return canonical_path(a / "") == canonical_path(b / ""); }

fs::path from_here(const fs::path& path) {
  return path.is_absolute() ? path.lexically_relative(fs::current_path()) : path;
}

/// Under its new name, all that a renamed folder holds would seem new, and what the change deletes would go unseen.
fs::path name_in_base(const fs::path& path, const GitRevision& base, const std::optional<GitRevision>& head) {
  const std::optional<fs::path> former = base.former_name(from_here(path), head);
  return former && (head || !is_there(*former)) ? *former : path;
}

void drop_nulls(Tree& tree) {
  for (auto each = tree.begin(); tree.is_structured() && each != tree.end();) {
    if (each->is_structured()) drop_nulls(*each);
    each = each->is_null() && tree.is_object() ? tree.erase(each) : std::next(each);
  }
}

bool describes_groups(const Tree& document) {
  constexpr std::array keys{"AutoScalingGroups", "nodegroup", "LaunchTemplateVersions", "LaunchConfigurations",
                            "format_version"};
  return std::ranges::any_of(keys, [&](const char* key) { return document.contains(key); });
}

/// A repository may also hold the recording that it is reviewed on, and its scenarios.
bool is_for_provsim(const Source& source) {
  return std::ranges::any_of(source.objects,
                             [](const RawObject& each) { return each.is_scenario || each.kind_name == "Recording"; });
}

bool has_manifests(const fs::path& path) {
  if (!is_directory(path)) return true;
  return std::ranges::any_of(walk_folder(path), [](const fs::path& file) { return extension_of(file) != ".md"; });
}

}  // namespace

Side::Side(const ChangePaths& change, bool is_base, const RenderOptions& options, unsigned threads)
    : workspace_(options) {
  std::vector<fs::path> paths;
  for (const std::string& entry : is_base ? change.base : change.head)
    append(paths, locate(entry, is_base ? change.head : change.base, is_base));
  read(filtered(paths, has_manifests), threads);
}

fs::path Side::check_out(const GitRevision& revision, const std::string& entry) {
  const fs::path top = revision.check_out(workspace_.new_folder(entry));
  const fs::path up = (revision.top / "").lexically_relative(revision.top / revision.prefix);
  for (const std::string& spelling : {top.string(), shown_path(top)}) {
    renames_.emplace_back((fs::path(spelling) / revision.prefix / "").string(), "");
    renames_.emplace_back(spelling + "/", revision.prefix.empty() ? "" : (up / "").string());
    renames_.emplace_back(spelling, up.string());
  }
  return top / revision.prefix;
}

std::vector<fs::path> Side::locate(const std::string& entry, const std::vector<std::string>& other, bool is_base) {
  const SideEntry own = parse_entry(entry);
  const std::vector<SideEntry> others = map_to_vector(other, parse_entry);
  std::vector<fs::path> paths;
  for (const SideEntry& each : own.path ? std::vector{own} : others) paths.push_back(each.path.value_or("."));
  const fs::path here = own.revision ? check_out(*own.revision, entry) : fs::path();
  std::vector<fs::path> found;
  for (const fs::path& path : paths) {
    fs::path normal = path.lexically_normal();
    if (is_base && own.revision && !is_there(here / from_here(normal)))
      normal = name_in_base(normal, *own.revision, others.front().revision);
    const fs::path relative = from_here(normal);
    for (const fs::path& spelling : {normal, relative}) roots_.emplace_back(trim(spelling.string(), "/"));
    const fs::path place = own.revision ? (here / relative).lexically_normal() : normal;
    const auto may_have_it = [&](const SideEntry& each) {
      return (each.revision || is_there(path)) && (!each.path || is_same_path(*each.path, path));
    };
    if (is_there(place)) {
      found.push_back(place);
    } else if (std::ranges::none_of(others, may_have_it)) {
      refuse(
          "{}: there is no such file, folder or git revision; for a revision, write REVISION:PATH, and fetch it first",
          own.path ? entry : path.string());
    } else {
      lacking.push_back(path.string());
    }
  }
  return found;
}

void Side::read(const std::vector<fs::path>& paths, unsigned threads) {
  ReadLog log{.threads = threads};
  const auto note_error = [&](const fs::path& path, std::string_view message) {
    const std::string start = path.string() + ": ";
    log.omissions.push_back({path, std::string(message.substr(message.starts_with(start) ? start.size() : 0))});
    unreadable.insert(shown(path));
    log.paths.push_back(path);
  };
  std::vector<Source> loaded;
  for (const fs::path& path : paths) {
    for (Source& source : list_sources(path)) {
      // In a folder, a file may be empty, and its error does not stop the others.
      if (source.folder.empty() && source.form == Source::Form::Manifests)
        source.folder = path.has_parent_path() ? path.parent_path() : ".";
      load_source(source, workspace_.options.variables, log);
      if (const auto error = source.error ? error_of([&] { std::rethrow_exception(source.error); }) : std::nullopt) {
        note_error(source.path, *error);
      } else if (!is_for_provsim(source)) {
        loaded.push_back(std::move(source));
      }
    }
  }
  if (const auto error = error_of([&] { sources_ = resolve_sources(std::move(loaded), workspace_.options, log); }))
    note_error(paths.front(), *error);
  for (const Source& source : sources_) take(source);
  for (const Omission& each : log.omissions) {
    if (is_there(each.object)) log.paths.emplace_back(each.object);
    omissions.push_back({shown(each.object), shown(each.reason)});
  }
  for (const fs::path& path : log.paths) {
    for (const fs::path& file : is_directory(path) ? walk_folder(path) : std::vector{path})
      files[comparable(file)] = file;
  }
  warnings = std::move(log.warnings);
}

void Side::take(const Source& source) {
  for (RawObject object : source.objects) {
    if (object.deleted) continue;
    Tree tree = Tree::parse(object.json);
    const bool is_for_groups = object.kind != nullptr
                                   ? object.kind_name == "NodeGroup" || object.kind_name == "ClusterConfig"
                                   : object.kind_name.empty() && describes_groups(tree);
    if (is_for_groups) group_documents.push_back(object);
    if (object.kind_name.empty() && !is_for_groups) other_documents.push_back(object);
    if (object.kind_name.empty() || object.kind_name == "NodeGroup") continue;
    for (const char* key : {"status", "managedNodeGroups", "nodeGroups"}) tree.erase(key);
    drop_nulls(tree);
    if (std::exchange(object.has_generated_name, false)) object.name += fingerprint(tree.dump());
    manifests.push_back({std::move(object), std::move(tree), source.path, source.is_rendered});
  }
}

std::string Side::shown(std::string text) const {
  for (const auto& [from, to] : renames_) absl::StrReplaceAll({{from, to}}, &text);
  return text;
}

std::string Side::comparable(const std::string& text) const {
  std::string name(trim(shown(text), "/"));
  if (name.starts_with("./")) name.erase(0, 2);
  const bool has_one_path = roots_.size() == 2;  // in two spellings
  for (const std::string& root : roots_) {
    if (name == root) return has_one_path ? "." : fs::path(root).filename().string();
    if (root == "." || !has_one_path) continue;
    if (name.starts_with(root + "/")) return name.substr(root.size() + 1);
    if (absl::StrReplaceAll({{" " + root + "/", " "}, {" /" + root + "/", " "}}, &name) > 0) break;
  }
  return name;
}

}  // namespace sim::detail
