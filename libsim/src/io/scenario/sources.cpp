#include "io/scenario/sources.hpp"

#include <map>

namespace sim::detail {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code reported_on_reading;
  return fs::is_directory(path, reported_on_reading);
}

/// Reads everything first and arranges it afterwards, since a Scenario may come after the files that it names.
class SourceLoader {
 public:
  explicit SourceLoader(Sources& sources) : sources_(sources) {}

  void read(const fs::path& input) {
    if (!is_folder(input)) return note(load(input, display_name(input), read_file(input), false));
    folders_.push_back(input);
    Warnings given_later;
    for (const fs::path& path : list_folder(input, given_later)) {
      Loaded loaded{path, true};
      try {
        loaded = load(path, display_name(path), read_file(path), true);
      } catch (const InputError&) {
        loaded.error = std::current_exception();
      }
      note(std::move(loaded));
    }
  }

  void read(std::string name, std::string text) { note(load({}, std::move(name), std::move(text), false)); }

  void arrange() {
    std::set<fs::path> referred;
    for (const ScenarioHeader& header : sources_.headers)
      referred.insert(header.referred.begin(), header.referred.end());
    const auto is_referred = [&](const fs::path& path) {
      return !referred.empty() && is_within(canonical_path(path), referred);
    };
    for (const fs::path& folder : folders_) list_folder(folder, sources_.warnings, object_extensions, is_referred);
    std::vector<Loaded> plain;
    for (Loaded& each : loaded_) {
      if (each.from_folder && !each.scenario && is_referred(each.path)) {
        set_aside_.emplace(canonical_path(each.path), std::move(each));
      } else {
        plain.push_back(std::move(each));
      }
    }
    const bool is_any_read = std::ranges::any_of(plain, [](const Loaded& each) { return !each.objects.empty(); });
    for (Loaded& each : plain) {
      if (each.error && is_any_read) {
        pass_over(each);
      } else if (each.scenario) {
        expand(std::move(each));
      } else {
        place(std::move(each), std::nullopt);
      }
    }
  }

 private:
  struct Loaded {
    fs::path path;
    bool from_folder = false;
    std::shared_ptr<const JsonFile> file;
    std::vector<RawObject> objects;
    std::optional<std::size_t> scenario;
    std::exception_ptr error;  ///< Thrown later, unless the file turns out to be a Scenario's data.
  };

  Loaded load(const fs::path& path, std::string name, std::string bytes, bool from_folder) {
    Loaded loaded{path, from_folder,
                  std::make_shared<const JsonFile>(std::move(name), std::move(bytes), sources_.warnings)};
    if (!from_folder || !loaded.file->text().empty())
      loaded.objects = identify_objects(*loaded.file, sources_.identified, sources_.threads);
    sources_.identified += loaded.objects.size();
    if (!path.empty()) sources_.paths.push_back(path);
    return loaded;
  }

  void note(Loaded loaded) {
    for (const RawObject& object : loaded.objects) {
      if (!object.is_scenario) continue;
      if (loaded.scenario) refuse("{}: it holds two Scenarios; give each a file of its own", loaded.file->name());
      loaded.scenario = sources_.headers.size();
      sources_.headers.push_back(read_header(object, loaded.path));
    }
    loaded_.push_back(std::move(loaded));
  }

  /// One file that cannot be read does not stop its folder.
  void pass_over(const Loaded& loaded) try { std::rethrow_exception(loaded.error); } catch (const InputError& error) {
    const std::string name = display_name(loaded.path);
    const std::string_view message = error.what();
    const std::string_view problem = message.substr(message.starts_with(name + ": ") ? name.size() + 2 : 0);
    sources_.unreadable.push_back({name, std::string(problem)});
    sources_.warnings.add("files of a folder that cannot be read are left out", name);
  }

  void place(Loaded loaded, std::optional<std::size_t> scenario) {
    if (loaded.error) std::rethrow_exception(loaded.error);
    if (loaded.file->text().empty()) sources_.warnings.add("empty files are skipped", loaded.file->name());
    for (RawObject& object : loaded.objects) object.from_folder = loaded.from_folder;
    sources_.parts.push_back({std::move(loaded.file), std::move(loaded.objects), scenario});
  }

  void expand(Loaded loaded) {
    const std::size_t scenario = *loaded.scenario;
    const ScenarioHeader& header = sources_.headers[scenario];
    const auto at = std::ranges::find_if(loaded.objects, &RawObject::is_scenario);
    place({loaded.path, loaded.from_folder, loaded.file, {loaded.objects.begin(), at}}, scenario);
    for (const fs::path& input : header.inputs) {
      if (!is_folder(input)) {
        place_input(input, false, scenario);
        continue;
      }
      const auto is_taken = [&, top = canonical_path(input), own = canonical_path(header.path)](const fs::path& path) {
        const fs::path canonical = canonical_path(path);
        return canonical == own || is_within(canonical, header.referred, top);
      };
      for (const fs::path& path : list_folder(input, sources_.warnings, object_extensions, is_taken)) {
        if (!is_taken(path)) place_input(path, true, scenario);
      }
    }
    place({loaded.path, loaded.from_folder, loaded.file, {at + 1, loaded.objects.end()}}, scenario);
  }

  void place_input(const fs::path& path, bool from_folder, std::size_t scenario) {
    const ScenarioHeader& header = sources_.headers[scenario];
    const fs::path canonical = canonical_path(path);
    if (canonical == canonical_path(header.path))
      refuse("{}: spec.inputs names the file itself, which is a cycle; take it off the list", header.invocation.file);
    auto known = set_aside_.extract(canonical);
    Loaded loaded = known ? std::move(known.mapped()) : load(path, display_name(path), read_file(path), from_folder);
    loaded.from_folder = from_folder;
    if (std::ranges::any_of(loaded.objects, &RawObject::is_scenario)) {
      refuse("{}: spec.inputs: {} is a second Scenario; list its inputs in place of it", header.invocation.file,
             path.string());
    }
    place(std::move(loaded), scenario);
  }

  Sources& sources_;
  std::vector<Loaded> loaded_;
  std::vector<fs::path> folders_;
  std::map<fs::path, Loaded> set_aside_;
};

}  // namespace

bool is_within(const fs::path& path, const std::set<fs::path>& places, const fs::path& top) {
  for (fs::path at = path; at != top && at.has_relative_path(); at = at.parent_path()) {
    if (places.contains(at)) return true;
  }
  return false;
}

void Sources::add_paths(const std::vector<fs::path>& inputs) {
  SourceLoader loader(*this);
  for (const fs::path& input : inputs) loader.read(input);
  loader.arrange();
}

void Sources::add_texts(std::vector<NamedText> texts) {
  SourceLoader loader(*this);
  for (NamedText& each : texts) loader.read(std::move(each.name), std::move(each.text));
  loader.arrange();
}

}  // namespace sim::detail
