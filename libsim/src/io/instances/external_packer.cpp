#include "sim/io/packing.hpp"

#include "io/field.hpp"
#include "io/instances/formats.hpp"
#include "io/process.hpp"

namespace sim {
namespace {

using namespace detail;

std::vector<packing::Bin> read_answer(std::string text) {
  if (!trim(text).starts_with('{'))
    throw InputError("its output is not a JSON object; it may write anything else to standard error");
  Warnings ignored;
  const ParsedFile answer("its output", std::move(text), ignored);
  const Field root = answer.root;
  if (root["apiVersion"].text("provsim/v1") != "provsim/v1")
    root["apiVersion"].reject("is not the version that it was asked in, provsim/v1");
  const auto index = [](const Field& field) { return static_cast<std::size_t>(field.required().int32(0)); };
  return map_to_vector(root["bins"].required().items(), [&](const Field& bin) {
    return packing::Bin{index(bin["type"]), map_to_vector(bin["items"].required().items(), index)};
  });
}

/// Whether no rule could have kept a packer from giving every copy a bin of its own.
bool has_room_for_all(const packing::Problem& problem) {
  return problem.zone_quotas.empty() && std::ranges::all_of(problem.types, [&](const packing::BinType& type) {
           return type.uses.empty() && type.holds.empty() &&
                  type.available.value_or(packing::max_copies) >= problem.copies();
         });
}

packing::Solution ask(const std::string& command, const packing::Problem& problem, const packing::Budget& budget) {
  constexpr double seconds_to_start = 1;  // for an interpreter, say
  const auto failure = [&](std::string_view why) {
    return packing::PackerError(fmt::format("exec:{} fails: {}", command, why));
  };
  const auto seconds = budget.seconds ? std::optional(*budget.seconds * 1.1 + seconds_to_start) : std::nullopt;
  ProgramResult result = run_program({"/bin/sh", "-c", command}, {packing_request(problem, budget), seconds, false});
  if (result.failure) throw failure(*result.failure);
  packing::Solution solution;
  try {
    solution.bins = read_answer(std::move(result.output));
  } catch (const InputError& error) {
    throw failure(error.what());
  }
  packing::Count left_out = problem.copies();
  for (const packing::Bin& bin : solution.bins) left_out -= std::ssize(bin.items);
  if (left_out > 0 && has_room_for_all(problem))
    throw failure(
        fmt::format("it leaves out {} of the {} copies, though there are bins for all", left_out, problem.copies()));
  return solution;
}

}  // namespace

packing::NamedPacker find_packer(std::string_view name, const packing::Registry& registry) {
  constexpr std::string_view prefix = "exec:";
  if (!name.starts_with(prefix)) return registry[name];
  const std::string command(trim(name.substr(prefix.size())));
  if (command.empty()) throw InputError("exec: names no command; write it like exec:./my-packer");
  return {std::string(name), "an external program",
          [command](const packing::Problem& problem, const packing::Budget& budget) {
            return ask(command, problem, budget);
          }};
}

}  // namespace sim
