#include "sim/io/regression.hpp"

#include "io/files.hpp"
#include "io/object_store.hpp"

namespace sim {
namespace {

/// A file that mentions a Scenario and cannot be read counts too, so that its fault is reported.
bool holds_a_scenario(const std::filesystem::path& path) {
  using namespace detail;
  try {
    std::string text = read_file(path);
    std::string letters = text;
    std::erase(letters, '\0');  // of UTF-16
    if (letters.find("cenario") == std::string::npos) return false;
    Warnings ignored;
    const JsonFile file(path.string(), std::move(text), ignored);
    return !file.text().empty() && std::ranges::any_of(identify_objects(file, 0, 1), &RawObject::is_scenario);
  } catch (const InputError&) {
    return true;
  }
}

}  // namespace

std::vector<std::filesystem::path> find_scenarios(const std::vector<std::filesystem::path>& paths) {
  std::vector<std::filesystem::path> found;
  for (const std::filesystem::path& path : paths) {
    const std::size_t before = found.size();
    detail::Warnings of_other_files;
    if (std::error_code reported_on_reading; is_directory(path, reported_on_reading)) {
      std::ranges::copy_if(detail::list_folder(path, of_other_files), std::back_inserter(found), holds_a_scenario);
    } else {
      found.push_back(path);
    }
    if (found.size() == before) refuse("{}: no file in this folder holds a Scenario", path.string());
  }
  for (std::filesystem::path& path : found) path = path.lexically_normal();
  detail::sort_unique(found);
  return found;
}

std::filesystem::path saved_result_of(const std::filesystem::path& scenario) {
  std::filesystem::path path = scenario;
  if (path.extension() == ".gz") path.replace_extension();
  return path.replace_extension(".result.json");
}

Tolerance parse_tolerance(std::string_view text) {
  const std::size_t equals = std::min(text.rfind('='), text.size());
  const std::string_view amount = detail::trim(text.substr(equals), "=%$ ");
  const auto billionths = amount.find_first_not_of("0123456789.") == std::string_view::npos
                              ? detail::parse_quantity(amount, 9)
                              : std::nullopt;
  if (!billionths || equals == 0)
    refuse("--max-increase is \"{}\"; write FIGURE=AMOUNT, as in cost=5% or pending=0", text);
  return {std::string(text.substr(0, equals)), static_cast<double>(*billionths) / 1e9, text.ends_with('%')};
}

}  // namespace sim
