#include <array>
#include <regex>
#include <set>

#include "support/run.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

/// The folders of the library that each file under `root` includes from.
std::multimap<fs::path, std::string> includes_under(const fs::path& root) {
  const std::regex include(R"(#include "(?:sim/)?(?:detail/)?(\w+)/)");
  std::multimap<fs::path, std::string> found;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    std::string text = entry.is_regular_file() ? contents_of(entry.path()) : "";
    text.resize(std::min(text.find("\nnamespace"), text.size()));
    for (std::sregex_iterator match(text.begin(), text.end(), include); match != std::sregex_iterator(); ++match) {
      const fs::path file = entry.path().lexically_relative(root);
      found.emplace(*file.begin() == "detail" ? file.lexically_relative("detail") : file, (*match)[1]);
    }
  }
  return found;
}

TEST(Layers, AFolderIncludesOnlyFromThoseAboveIt) {
  const std::array<std::string, 14> layers{"base",   "packing",   "model",     "cluster",   "rules",
                                           "cloud",  "scheduler", "workloads", "karpenter", "control",
                                           "engine", "analysis",  "io",        "driver"};
  for (const char* root : {"libsim/include/sim", "libsim/src"}) {
    const auto includes = includes_under(source_dir() / root);
    ASSERT_GT(includes.size(), 50U);
    for (const auto& [file, folder] : includes) {
      ASSERT_THAT(layers, Contains(file.begin()->string()));
      EXPECT_LE(std::ranges::find(layers, folder), std::ranges::find(layers, file.begin()->string()))
          << file << " includes from " << folder;
    }
  }
}

/// Adds the library's files that `file` includes, directly or through other files.
void follow_includes(const fs::path& file, std::set<std::string>& reached) {
  static const std::regex include(R"re(#include "(.+)")re");
  std::string text = contents_of(file);
  text.resize(std::min(text.find("\nnamespace"), text.size()));
  for (std::sregex_iterator match(text.begin(), text.end(), include); match != std::sregex_iterator(); ++match) {
    const std::string name = (*match)[1];
    if (reached.insert(name).second)
      follow_includes(source_dir() / (name.starts_with("sim/") ? "libsim/include" : "libsim/src") / name, reached);
  }
}

TEST(Layers, TheCheckerReachesNeitherTheRulesNorTheEngine) {
  std::set<std::string> reached;
  for (const auto& entry : fs::directory_iterator(source_dir() / "libsim/src/analysis/check"))
    follow_includes(entry.path(), reached);
  ASSERT_THAT(reached, Contains("sim/base/symbol.hpp"));
  for (const char* folder : {"sim/detail/rules/", "sim/detail/scheduler/", "sim/detail/karpenter/", "engine/"})
    EXPECT_THAT(reached, testing::Each(Not(testing::StartsWith(folder))));
}

}  // namespace
}  // namespace test
