// The same objects, in the forms in which people have them.

#include "support/run.hpp"

namespace test {
namespace {

const std::string json_pod =
    R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "NAME", "labels": {"version": "1.10"}},
  "spec": {"containers": [{"name": "c", "resources": {"requests": {"cpu": 0.5}}}]}})";
const std::string yaml_pod =
    "apiVersion: v1\nkind: Pod\nmetadata:\n  name: NAME\n  labels:\n    version: 1.10\nspec:\n  containers:\n  - name: "
    "c\n    resources: {requests: {cpu: .5}}\n";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string named(const std::string& text, const std::string& name) { return replaced(text, "NAME", name); }

std::string in_utf16(const std::string& text) {
  std::string bytes = "\xFF\xFE";
  for (const char c : text) bytes += {c, '\0'};
  return bytes;
}

std::vector<std::string> pods_in(const sim::Snapshot& snapshot) {
  return sim::detail::map_to_vector(snapshot.pods, [](const sim::Pod& each) {
    return fmt::format("{} {} {}", each.full_name(), each.labels.begin()->second.text(),
                       each.spec->containers.at(0).requests.begin()->second);
  });
}

const auto both_pods = ElementsAre("default/a 1.10 500", "default/b 1.10 500");

TEST(Forms, AllGiveTheSameObjects) {
  const std::string a = named(json_pod, "a");
  const std::string b = named(json_pod, "b");
  const std::string list = R"({"apiVersion": "v1", "items": [)" + a + "," + b + R"(], "kind": "List"})";
  const std::string stream =
      "# rendered\n---\n" + named(yaml_pod, "a") + "---\n# nothing here\n---\n" + named(yaml_pod, "b") + "...\n";
  const std::map<std::string, std::string> forms{
      {"list", list},
      {"appended", a + "\n" + b},
      {"array", "[" + a + "," + b + "]"},
      {"array of lists", "[" + list + R"(, {"kind": "List", "items": []}])"},
      {"raw API list",
       replaced(replaced(list, R"("apiVersion": "v1", "kind": "Pod",)", ""), "\"List\"", "\"PodList\"")},
      {"JSON between dashes", a + "\n---\n" + b},
      {"JSON with a byte order mark", "\xEF\xBB\xBF" + list},

      {"JSON from PowerShell", in_utf16(replaced(list, "\n", "\r\n"))},
      {"YAML", stream},
      {"YAML from Windows", "\xEF\xBB\xBF" + replaced(stream, "\n", "\r\n")},
      {"YAML from PowerShell", in_utf16(stream)},
      {"YAML with anchors",
       "kind: List\nitems:\n- &first {kind: Pod, metadata: {name: a, labels: &l {version: '1.10'}}, spec: {containers: "
       "[{name: c, resources: {limits: {cpu: 500m}}}]}}\n"
       "- <<: *first\n  metadata: {name: b, labels: *l}\n"}};
  for (const auto& [name, text] : forms) {
    SCOPED_TRACE(name);
    const sim::Snapshot snapshot = parse({text});
    EXPECT_THAT(pods_in(snapshot), both_pods);
    EXPECT_THAT(snapshot.warnings, IsEmpty());
  }
}

TEST(Forms, AFileIsKnownByItsContentNotItsName) {
  Folder folder;
  std::filesystem::rename(folder.write("a.gz", named(yaml_pod, "a")), folder.path() / "a.json");
  EXPECT_THAT(pods_in(sim::read_snapshot({folder.path() / "a.json", folder.write("b.txt", named(json_pod, "b"))})),
              both_pods);
}

TEST(Forms, AFolderIsReadInOrderAndWhatIsSkippedIsNamed) {
  Folder folder;
  folder.write("2/b.yaml.gz", named(yaml_pod, "b"));
  folder.write("1.JSON", named(json_pod, "a"));
  folder.write(".git/config.json", "not json");
  folder.write("README.md", "# notes");
  folder.write("values.yaml", "replicaCount: 3");
  const sim::Snapshot snapshot = sim::read_snapshot({folder.path()});
  EXPECT_THAT(pods_in(snapshot), both_pods);
  EXPECT_THAT(snapshot.warnings, UnorderedElementsAre(HasSubstr("README.md"), HasSubstr("values.yaml")));
}

TEST(Forms, TheThreadCountChangesNothing) {
  std::string many;
  for (int i = 0; i < 4500; ++i) many += named(json_pod, std::to_string(i));
  EXPECT_EQ(pods_in(parse({many}, {.threads = 1})), pods_in(parse({many}, {.threads = 2})));
}

TEST(Forms, TheClockIsTheNewestTimeInTheInputs) {
  const std::string heartbeat = object("Node", "n, creationTimestamp: '2026-01-01T00:00:00Z'",
                                       "status: {conditions: [{lastHeartbeatTime: '2026-03-01T00:00:00Z'}]}");
  EXPECT_EQ(parse({heartbeat, running("p", "n")}).now, sim::detail::parse_time("2026-03-01T00:00:00Z"));
}

}  // namespace
}  // namespace test
