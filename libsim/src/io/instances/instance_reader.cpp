#include <map>

#include "sim/base/quantity.hpp"
#include "sim/io/packing.hpp"

#include "io/csv.hpp"
#include "io/instances/formats.hpp"

namespace sim {
namespace {

using namespace detail;
namespace fs = std::filesystem;

constexpr std::string_view usual_table = "best-known.tsv";

/// Tables of the best costs that anyone has found. A row names the last parts of an instance's path.
class BestKnown {
 public:
  explicit BestKnown(std::optional<fs::path> given) : given_(std::move(given)) {
    if (given_) table(*given_);
  }

  std::optional<packing::Cost> of(const fs::path& instance, int decimals) {
    std::error_code unknown;
    const fs::path path = fs::absolute(instance, unknown).lexically_normal();
    const std::vector<fs::path> near{path.parent_path() / usual_table, path.parent_path().parent_path() / usual_table};
    const fs::path* file =
        given_ ? &*given_ : find_if(near, [&](const fs::path& each) { return fs::is_regular_file(each, unknown); });
    if (file == nullptr) return std::nullopt;
    const std::map<std::string, std::string>& rows = table(*file);
    const std::string whole = path.generic_string();
    for (std::size_t slash = 0; slash != std::string::npos; slash = whole.find('/', slash + 1)) {
      if (const auto row = rows.find(whole.substr(slash + 1)); row != rows.end())
        return parse_quantity(row->second, decimals);
    }
    return std::nullopt;
  }

 private:
  const std::map<std::string, std::string>& table(const fs::path& file) {
    const auto [entry, added] = tables_.try_emplace(file);
    if (!added) return entry->second;
    for (const auto& [line, cells] : read_csv(read_file(file), file.string(), {"instance", "best_known"})) {
      if (cells[1].empty() || cells[1] == "NA") continue;
      if (!parse_quantity(cells[1]))
        refuse("{}: line {}: best_known: \"{}\" is not a cost; write it like 42 or 1.5, or leave it blank",
               file.string(), line, cells[1]);
      entry->second[cells[0]] = cells[1];
    }
    return entry->second;
  }

  std::optional<fs::path> given_;
  std::map<fs::path, std::map<std::string, std::string>> tables_;
};

/// Takes the other types out, and numbers the rest anew.
void keep_bin_types(packing::Problem& problem, const std::vector<std::string>& globs) {
  std::vector<std::optional<std::size_t>> place;
  std::vector<packing::BinType> kept;
  for (const packing::BinType& type : problem.types) {
    const bool wanted = std::ranges::any_of(globs, [&](const std::string& glob) {
      return glob_matches(glob, type.name) || glob_matches(glob + "/*", type.name);
    });
    place.push_back(wanted ? std::optional(kept.size()) : std::nullopt);
    if (wanted) kept.push_back(type);
  }
  if (kept.empty()) {
    refuse("no bin type is named {}; its types are \"{}\"", fmt::join(globs, " or "),
           list_some(map_to_vector(problem.types, &packing::BinType::name), 8));
  }
  problem.types = std::move(kept);
  for (packing::TypeSet& set : problem.type_sets) {
    std::erase_if(set.types, [&](std::size_t type) { return type < place.size() && !place[type]; });
    for (std::size_t& type : set.types) type = type < place.size() ? place[type].value_or(0) : type;
  }
}

class InstanceReader {
 public:
  explicit InstanceReader(const InstanceOptions& options) : options_(options), best_known_(options.best_known) {}

  void read_input(const fs::path& input) {
    std::error_code unknown;
    if (!fs::is_directory(input, unknown)) return read_one(input);
    Warnings of_other_files;  // licences and tables of results lie beside most sets
    for (const fs::path& file :
         list_folder(input, of_other_files, {".vbp", ".vmp", ".txt", ".csv", ".json", ".yaml", ".yml"})) {
      const std::string name = lower_case(file.filename().string());
      if (!name.starts_with("licen") && !name.starts_with("readme") && file != options_.best_known) read_one(file);
    }
  }

  InstanceList finish() && {
    if (pod_lists_.empty() != node_lists_.empty()) {
      throw InputError(
          pod_lists_.empty()
              ? fmt::format("{}: it lists nodes; add a pod list to pack into them", node_lists_.front().name)
              : fmt::format("{}: it lists pods; add a node list with the columns cpu_milli, memory_mib, gpu and model",
                            pod_lists_.front().name));
    }
    for (const NamedText& pods : pod_lists_) {
      for (const NamedText& nodes : node_lists_)
        add(node_lists_.size() == 1 ? pods.name : fmt::format("{} on {}", pods.name, nodes.name),
            read_trace(pods, nodes, options_.count_nodes));
    }
    if (list_.instances.empty()) throw InputError("the inputs hold no packing instance");
    warnings_.append_to(list_.warnings);
    return std::move(list_);
  }

 private:
  void read_one(const fs::path& path) {
    NamedText file{display_name(path), read_file(path)};
    const std::string extension = extension_of(path);
    const std::string_view opening = trim(file.text, " \t\r\n\xEF\xBB\xBF");
    if (extension == ".vbp") {
      add(file.name, read_vbp(file.text, file.name));
    } else if (extension == ".vmp") {
      add(file.name, read_vmp(file.text, file.name));
    } else if (opening.starts_with('{') || opening.find("binTypes") != std::string_view::npos ||
               opening.find("apiVersion") != std::string_view::npos || extension == ".json") {
      add(file.name, read_json_problem(std::move(file.text), file.name, warnings_));
    } else if (is_pod_list(file.text)) {
      pod_lists_.push_back(std::move(file));
    } else if (is_node_list(file.text)) {
      node_lists_.push_back(std::move(file));
    } else {
      add(file.name, read_number_table(file.text, file.name));
    }
  }

  void add(const std::string& name, packing::Problem problem) {
    try {
      if (!options_.bin_types.empty()) keep_bin_types(problem, options_.bin_types);
      packing::validate(problem);
    } catch (const InputError& error) {
      refuse("{}: {}", name, error.what());
    }
    const auto best = best_known_.of(name, problem.cost_decimals);
    list_.instances.push_back({name, std::move(problem), best});
  }

  const InstanceOptions& options_;
  BestKnown best_known_;
  std::vector<NamedText> pod_lists_;
  std::vector<NamedText> node_lists_;
  Warnings warnings_;
  InstanceList list_;
};

}  // namespace

InstanceList read_instances(const std::vector<fs::path>& inputs, const InstanceOptions& options) {
  InstanceReader reader(options);
  for (const fs::path& input : inputs) reader.read_input(input);
  return std::move(reader).finish();
}

}  // namespace sim
