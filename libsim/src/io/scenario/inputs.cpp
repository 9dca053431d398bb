#include "io/scenario/readers.hpp"
#include "io/snapshot_reader.hpp"

namespace sim {
namespace {

using namespace detail;

/// Returns the Scenario, or null.
const ScenarioHeader* decode_sources(Sources& sources, Decoder& in, ObjectStore& store, ReadOptions options,
                                     const DecodingHooks& hooks = {}) {
  if (sources.headers.size() > 1) {
    refuse("{} and {} are two Scenarios; name one, or set them side by side with `provsim compare`",
           sources.headers[0].invocation.file, sources.headers[1].invocation.file);
  }
  const ScenarioHeader* header = sources.headers.empty() ? nullptr : &sources.headers.front();
  std::vector<RawObject> objects;
  for (std::size_t i = 0; i < sources.parts.size(); ++i) {
    std::vector<RawObject> part = std::move(sources.parts[i].objects);
    for (RawObject& object : part) object.input = i;
    objects.insert(objects.end(), std::make_move_iterator(part.begin()), std::make_move_iterator(part.end()));
  }
  store.add_all(std::move(objects));
  if (!options.now && header != nullptr) options.now = header->start;
  if (!options.now) options.now = sources.read_at;
  in.omissions = std::move(sources.log.omissions);
  in.reads_pod_times = sources.read_at.has_value();
  if (hooks.before_decoding) hooks.before_decoding(in, store);
  decode_store(in, store, options);
  return header;
}

/// Some of the warnings that a Recording holds come up again as its objects are read, and are given once.
void take_remarks(Decoder& in, Snapshot& snapshot) {
  snapshot.omissions = std::move(in.omissions);
  sort_unique(snapshot.omissions);
  in.warnings.for_each([&](const std::string& line, Effect effect) {
    snapshot.warnings.push_back(line);
    if (effect != Effect::Possible) snapshot.warning_effects[line] = effect;
  });
  std::set<std::string> seen;
  std::erase_if(snapshot.warnings, [&](const std::string& line) { return !seen.insert(line).second; });
}

}  // namespace

Inputs::Inputs(const std::vector<std::filesystem::path>& paths, unsigned threads, RenderOptions render)
    : sources_(std::make_unique<Sources>(Sources{std::move(render), {threads}})) {
  sources_->add_paths(paths);
}

Inputs Inputs::of_texts(const std::vector<std::string>& texts, unsigned threads, RenderOptions render) {
  Inputs inputs({}, threads, std::move(render));
  std::vector<NamedText> named;
  named.reserve(texts.size());
  for (const std::string& text : texts) named.push_back({fmt::format("input {}", named.size() + 1), text});
  inputs.sources_->add_texts(std::move(named));
  return inputs;
}

Inputs Inputs::of_cluster(const KubectlOptions& kubectl, unsigned threads, RenderOptions render) {
  Inputs inputs({}, threads, std::move(render));
  Sources& sources = *inputs.sources_;
  sources.read_at = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  sources.add_texts(ask_kubectl(kubectl, sources.log.warnings));
  return inputs;
}

Inputs::Inputs(const Inputs& other) : sources_(std::make_unique<Sources>(*other.sources_)) {}
Inputs::Inputs(Inputs&& other) noexcept = default;
Inputs::~Inputs() = default;

Inputs& Inputs::operator=(Inputs other) noexcept {
  std::swap(sources_, other.sources_);
  return *this;
}

void Inputs::add(const std::filesystem::path& path) { add_all({path}); }

void Inputs::add_all(const std::vector<std::filesystem::path>& paths) { sources_->add_paths(paths); }

std::vector<Invocation> Inputs::invocations() const {
  return map_to_vector(sources_->headers, &ScenarioHeader::invocation);
}

Inputs Inputs::only(std::size_t scenario) const {
  Inputs copy = *this;
  Sources& sources = *copy.sources_;
  sources.headers = {sources_->headers.at(scenario)};
  std::erase_if(sources.parts, [&](const Sources::Part& part) { return part.scenario.value_or(scenario) != scenario; });
  for (Sources::Part& part : sources.parts) part.scenario.reset();
  return copy;
}

std::vector<std::filesystem::path> Inputs::files() const {
  std::set<std::filesystem::path> all(sources_->log.paths.begin(), sources_->log.paths.end());
  for (const ScenarioHeader& header : sources_->headers) all.insert(header.named.begin(), header.named.end());
  all.erase("-");
  return {all.begin(), all.end()};
}

bool Inputs::has_file(const std::filesystem::path& path) const {
  std::error_code unknown;
  if (!exists(path, unknown)) return false;
  return std::ranges::any_of(sources_->log.paths, [&](const auto& each) { return equivalent(each, path, unknown); }) ||
         std::ranges::any_of(sources_->headers, [&](const ScenarioHeader& each) {
           return is_within(canonical_path(path), each.referred);
         });
}

Snapshot Inputs::snapshot(const ReadOptions& options) && {
  const std::unique_ptr<Sources> sources = std::move(sources_);
  Snapshot snapshot;
  ObjectStore store(sources->log.warnings);
  Decoder in(snapshot, sources->log.warnings);
  const ScenarioHeader* header = decode_sources(*sources, in, store, options);
  if (header != nullptr && !header->timed_fields.empty()) {
    in.warnings.add(fmt::format("{}: only a replay reads a Scenario's {}, so that is left out here",
                                header->invocation.file, fmt::join(header->timed_fields, ", ")));
  }
  take_remarks(in, snapshot);
  return snapshot;
}

Scenario Inputs::scenario(const ReadOptions& options) && {
  const std::unique_ptr<Sources> sources = std::move(sources_);
  return decode_scenario(std::move(*sources), options);
}

Scenario detail::decode_scenario(Sources sources, const ReadOptions& options, const DecodingHooks& hooks) {
  Snapshot decoded;
  ObjectStore store(sources.log.warnings);
  Decoder in(decoded, sources.log.warnings);
  const ScenarioHeader* header = decode_sources(sources, in, store, options, hooks);
  Scenario scenario{
      .snapshot = take_snapshot(in), .duration = options.duration, .observations = std::move(in.observations)};
  const bool is_set = options.now || (header != nullptr && header->start);
  const bool has_clock = is_set || scenario.snapshot.now != Time{};
  if (!has_clock) scenario.snapshot.now = default_start;
  in.start = &scenario.snapshot;
  if (hooks.before_events) hooks.before_events(in, scenario);
  if (header != nullptr) {
    ScenarioDraft draft{scenario,
                        in,
                        store,
                        header->path.parent_path(),
                        is_set ? std::optional(scenario.snapshot.now) : std::nullopt,
                        has_clock,
                        header->render};
    read_spec(draft, *header);
  }
  scenario.snapshot.symbols = std::move(decoded.symbols);
  take_remarks(in, scenario.snapshot);
  return scenario;
}

Snapshot read_snapshot(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options) {
  return Inputs(inputs, options.threads, options.render).snapshot(options);
}

Snapshot parse_snapshot(const std::vector<std::string>& texts, const ReadOptions& options) {
  return Inputs::of_texts(texts, options.threads, options.render).snapshot(options);
}

Scenario read_scenario(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options) {
  return Inputs(inputs, options.threads, options.render).scenario(options);
}

Scenario parse_scenario(const std::vector<std::string>& texts, const ReadOptions& options) {
  return Inputs::of_texts(texts, options.threads, options.render).scenario(options);
}

}  // namespace sim
