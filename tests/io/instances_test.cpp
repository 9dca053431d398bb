#include "sim/io/packing.hpp"

#include "support/problems.hpp"
#include "support/run.hpp"

namespace test {
namespace {

using Files = std::map<std::string, std::string>;

sim::InstanceList instances_of(const Files& files, const sim::InstanceOptions& options = {}) {
  Folder folder;
  for (const auto& [name, text] : files) folder.write(name, text);
  return sim::read_instances({folder.path()}, options);
}

packing::Problem problem_of(const Files& files, const sim::InstanceOptions& options = {}) {
  return instances_of(files, options).instances.at(0).problem;
}

/// "size x count" for each item, and then each type's capacity.
std::string numbers_of(const packing::Problem& problem) {
  std::string text;
  for (const packing::Item& item : problem.items) text += fmt::format("{}x{} ", fmt::join(item.size, ","), item.count);
  for (const packing::BinType& type : problem.types) text += fmt::format("[{}]", fmt::join(type.capacity, ","));
  return text;
}

const std::string pod_list =
    "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\np0,4000,100,1,250,T4|G3\np1,2000,50,0,0,\n";
const std::string node_list = "sn,cpu_milli,memory_mib,gpu,model\nn0,8000,512,2,G3\nn1,8000,512,2,G3\nn2,4000,256,0,\n";

TEST(Instances, EachFormatGivesItsItemsAndBins) {
  const std::vector<std::pair<Files, std::string>> cases{
      {{{"a.vbp", "2\n10 20\n2\n3 4 1\n5 6 7\n"}}, "3,4x1 5,6x7 [10,20]"},
      {{{"a.txt", "2\r\n10\r\n3\t2\r\n5\t1\r\n"}}, "3x2 5x1 [10]"},
      {{{"a.txt", "2\n10\n3\n5\n"}}, "3x1 5x1 [10]"},
      {{{"a.vmp", "NAME\n3\n10\n20\n2\n3 4 9\n5 6 9\n"}}, "3,4x1 5,6x1 [10,20]"},
      {{{"a.vmp", "NAME\n3,1\n10,20\n30,40\n1\n3 4 9\n"}}, "3,4x1 [10,20][30,40]"},
      {{{"a.json", R"({"items": [{"size": [3], "count": 2}], "binTypes": [{"capacity": [10]}]})"}}, "3x2 [10]"},
      {{{"a.yaml", "items: [{size: [3]}]\nbinTypes: [{capacity: [10]}]\n"}}, "3x1 [10]"},
      {{{"nodes.csv", node_list}, {"pods.csv", pod_list}}, "4000,100,250x1 2000,50,0x1 [8000,512,2000][4000,256,0]"}};
  for (const auto& [files, numbers] : cases) EXPECT_EQ(numbers_of(problem_of(files)), numbers);
}

TEST(Instances, AFileAsAnEditorSavesItIsTheSameInstance) {
  const std::string clean = numbers_of(problem_of({{"a.vbp", "2\n10 20\n1\n3 4 1\n"}}));
  for (const char* text : {"\xEF\xBB\xBF"
                           "2\r\n10 20\r\n1\r\n3 4 1",
                           "2\r10 20\r1\r3 4 1\r", "# mine\n\n 2\n10\t20 \n1\n\n3  4 1 # small\n\n"})
    EXPECT_EQ(numbers_of(problem_of({{"a.vbp", text}})), clean);
  EXPECT_EQ(numbers_of(problem_of({{"A.VBP.gz", "2\n10 20\n1\n3 4 1\n"}})), clean);
  EXPECT_EQ(numbers_of(problem_of({{"a.txt", "2\n10 20\n1\n3 4 1\n"}})), clean);
}

TEST(Instances, AMalformedOneIsBlamedOnItsLineOrItem) {
  const std::vector<std::pair<Files, std::string>> cases{
      {{{"a.vbp", "2\n10 20\n2\n3 4 1\n5 1\n"}}, "a.vbp: line 5: it has 2 numbers, and should have 3"},
      {{{"a.vbp", "2\n10 20\n1\n3 -4 1\n"}}, "line 4: \"-4\" is not a whole number"},
      {{{"a.vbp", "2\n10 20\n3\n3 4 1\n"}}, "line 4: the file ends after 1 of the 3 items"},
      {{{"a.vbp", "2\n10 20\n1\n3 4 1\n3 4 1\n"}}, "line 5: the file goes on"},
      {{{"a.vbp", "2\n10 20\n2\n3 4 1\n3 21 1\n"}}, "item 1 (line 5): it fits no bin"},
      {{{"a.vbp", "1\n10\n99999999999\n"}}, "line 3"},
      {{{"a.txt", "hello\nworld\n"}}, "not a packing instance"},
      {{{"a.txt", ""}}, "it is empty"},
      {{{"a.json", R"({"items": [{"size": [3], "Count": 2}], "binTypes": [{"capacity": [9]}]})"}}, "is it count?"},
      {{{"a.json", R"({"items": [{"size": [3], "typeSet": "x"}], "binTypes": [{"capacity": [9]}]})"}},
       "items[0].typeSet"},
      {{{"a.json", R"({"apiVersion": "provsim/v9", "kind": "PackingProblem"})"}}, "write provsim/v1"},
      {{{"a.json", R"({"kind": "List", "items": []})"}}, "--export-problem"},
      {{{"a.yaml", "binTypes: []\n---\nitems: []\n"}}, "more than one document"},
      {{{"a.json", ""}}, "it is empty"},
      {{{"a.yaml", "items: []\nbinTypes: [{capacity: [1], cost: 2}, {capacity: [2]}]"}}, "binTypes[1].cost is missing"},
      {{{"pods.csv", pod_list}}, "add a node list"},
      {{{"nodes.csv", node_list}, {"pods.csv", pod_list + "p2,many,1,0,0,\n"}}, "pods.csv: line 4: cpu_milli"},
      {{{"nodes.csv", node_list}, {"pods.csv", pod_list + "p2,1,1,1,1,A10\n"}}, "p2, line 4"}};
  for (const auto& each : cases) EXPECT_THAT(error_of([&] { instances_of(each.first); }), HasSubstr(each.second));
}

TEST(Instances, ASpreadsheetsExponentsAndTotalsChangeNothing) {
  const std::string saved =
      "Nodes\nSN;GPU;Model;CPU_milli;Memory_MiB\nn0;2;G3;8.00E+03;512.0\n\nn2;;;4000;256\nTotal;2;;12000;768\n";
  EXPECT_EQ(numbers_of(problem_of({{"nodes.csv", saved}, {"pods.csv", pod_list}})),
            numbers_of(problem_of({{"nodes.csv", node_list}, {"pods.csv", pod_list}})));
}

TEST(Instances, ANodeListCanBeNarrowedToAModelAndCounted) {
  const packing::Problem problem =
      problem_of({{"nodes.csv", node_list}, {"pods.csv", pod_list}}, {.bin_types = {"G3"}, .count_nodes = true});
  ASSERT_THAT(problem.types, SizeIs(1));
  EXPECT_EQ(problem.types[0].available, 2);
}

TEST(Instances, ATableBesideThemGivesTheBestKnownCost) {
  const sim::InstanceList list = instances_of(
      {{"a.txt", "1\n10\n3\n"}, {"b.txt", "1\n10\n3\n"}, {"best-known.tsv", "instance\tbest_known\na.txt\t7\n"}});
  EXPECT_THAT(sim::detail::map_to_vector(list.instances, &sim::PackingInstance::best_known),
              ElementsAre(7, std::nullopt));
}

TEST(Instances, AProblemSurvivesBeingWrittenAndRead) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const std::string written = sim::to_json(ProblemMaker(seed).make(5, 3, 4));
    EXPECT_EQ(sim::to_json(problem_of({{"a.json", written}})), written);
  }
}

TEST(Instances, TheExampleInTheManualHasTheCostThatItStates) {
  const sim::InstanceList list = sim::read_instances({source_dir() / "examples/problem.json"});
  const sim::PackingReport report = sim::benchmark_packers(list.instances, {sim::find_packer("exact")});
  EXPECT_THAT(
      contents_of(source_dir() / "docs/packing-formats.md"),
      AllOf(HasSubstr(contents_of(source_dir() / "examples/problem.json")),
            HasSubstr(fmt::format("The optimum costs {}", static_cast<double>(report.runs[0].solution.cost) / 100))));
}

TEST(ExternalPacker, ItsAnswerIsUsedOnlyIfItIsWholeAndRight) {
  const packing::Problem problem{.items = {{.size = {6}, .count = 2}}, .types = {{.capacity = {10}}}};
  const auto outcome = [&](const std::string& command) {
    const sim::PackingRun run =
        sim::benchmark_packers({{"two", problem}}, {sim::find_packer("exec:" + command)}).runs[0];
    return run.error.value_or(fmt::format("cost {}", run.solution.cost));
  };
  EXPECT_EQ(
      outcome(
          R"(grep -q '"kind":"PackingProblem"' && echo '{"bins": [{"type": 0, "items": [0]}, {"type": 0, "items": [0]}]}')"),
      "cost 2");
  EXPECT_THAT(outcome(R"(echo '{"bins": [{"type": 0, "items": [0, 0]}]}')"), HasSubstr("is wrong"));
  EXPECT_THAT(outcome(R"(echo '{"bins": []}')"), HasSubstr("leaves out 2 of the 2 copies"));
  EXPECT_THAT(outcome(R"(echo '{"apiVersion": "provsim/v2", "bins": []}')"), HasSubstr("not the version"));
  EXPECT_THAT(outcome("echo thinking"), HasSubstr("not a JSON object"));
  EXPECT_THAT(outcome("exit 4"), HasSubstr("status 4"));
}

TEST(ExternalPacker, OneThatOutstaysItsTimeLimitIsStopped) {
  const packing::Problem problem{.items = {{.size = {6}}}, .types = {{.capacity = {10}}}};
  EXPECT_THROW(packing::pack(problem, sim::find_packer("exec:sleep 600"), {.seconds = 0.01}), packing::PackerError);
}

}  // namespace
}  // namespace test
