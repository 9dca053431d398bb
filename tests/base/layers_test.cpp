#include <array>
#include <regex>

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

TEST(Layers, TheCheckerIncludesNeitherTheRulesNorTheEngine) {
  const auto includes = includes_under(source_dir() / "libsim/src/analysis/check");
  ASSERT_THAT(includes, Not(IsEmpty()));
  for (const auto& [file, folder] : includes) EXPECT_TRUE(folder != "rules" && folder != "engine") << file;
}

}  // namespace
}  // namespace test
