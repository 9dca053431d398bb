#include "sim/io/dump.hpp"
#include "sim/io/review.hpp"

#include "io/kinds/readers.hpp"
#include "io/patterns.hpp"
#include "io/placeholders.hpp"
#include "io/review/group_changes.hpp"
#include "io/review/three_way.hpp"
#include "io/scenario/sources.hpp"
#include "io/validation/validation.hpp"

namespace sim {
namespace detail {
namespace {

std::string name_of(const RawObject& object) { return object.ns.empty() ? object.name : object.ns + "/" + object.name; }
std::string title_of(const RawObject& object) { return object.kind_name + " " + name_of(object); }

/// How much of an object is read, and how strictly.
enum class Reading : std::uint8_t { Usual, Strict, ControllerSettings };

/// The error that reading an object alone gives.
std::optional<std::string> decoding_error(const RawObject& object, Reading reading = Reading::Usual) {
  Snapshot snapshot;
  Warnings warnings;
  const ObjectStore others(warnings);
  Decoder in(snapshot, warnings);
  in.store = &others;
  in.is_strict = reading != Reading::Usual;
  const Reader read = reading == Reading::ControllerSettings ? read_controller_settings
                      : object.kind != nullptr               ? object.kind->read
                                                             : skip_object;
  try {
    if (read != nullptr) read(in, in.open(object));
  } catch (const MissingVariable&) {
    throw;
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    return std::string(
        message.substr(message.starts_with(object.file->name() + ": ") ? object.file->name().size() + 2 : 0));
  }
  return std::nullopt;
}

std::vector<FieldPath> differing_fields(const Tree& base, const Tree& head) {
  std::vector<FieldPath> paths;
  for (const Tree& step : Tree::diff(base, head)) {
    FieldPath path;
    for (Tree::json_pointer at(step["path"].get<std::string>()); !at.empty(); at.pop_back()) {
      if (at.back() != "-") path.insert(path.begin(), at.back());
    }
    if (!contains(paths, path)) paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace

/// Compares the two sides, and decodes a cluster without the difference and with it.
class ChangeReader {
 public:
  ChangeReader(const Side& base, const Side& head, const Inputs& cluster, bool is_settled_base)
      : base_(base), head_(head), cluster_(*cluster.sources_), is_settled_base_(is_settled_base) {
    for (const std::string& path : base.lacking)
      left_out_.add("the base lacks a path, so all that the head has there counts as new", path, Effect::Likely);
    pair_manifests();
    check_omissions();
    for (auto& [title, pair] : pairs_) compare(pair);
  }

  Change read(ReadOptions options) && {
    change_.has_cluster = !is_settled_base_;
    change_.before = decode(cluster_, options, false);
    Scenario& before = change_.before;
    if (!before.events.empty() || !before.metrics.empty() || !before.traces.empty())
      before.snapshot.warnings.emplace_back(
          "a review takes the cluster as it starts, and plays none of a Scenario's events");
    before = {.snapshot = std::move(before.snapshot), .delays = before.delays};
    Sources sources = cluster_;
    sources.headers.clear();
    options.now = before.snapshot.now;
    change_.after = decode(std::move(sources), options, true);
    change_.after.delays = before.delays;
    return std::move(change_);
  }

 private:
  struct Pair {
    std::optional<Manifest> base;
    std::optional<Manifest> head;
    bool is_applied = false;  // it differs, and the cluster takes the head's
  };

  /// `helm template` leaves out the namespace, so such a manifest is the cluster's only object of its name, if there is
  /// one.
  void pair_manifests() {
    std::map<std::pair<std::string_view, std::string_view>, std::set<std::string_view>> namespaces;
    for (const Sources::Part& part : cluster_.parts) {
      for (const RawObject& each : part.objects) {
        if (each.kind_name != "Pod") namespaces[{each.kind_name, each.name}].insert(each.ns);
        if (contains(std::array{"Deployment", "StatefulSet", "DaemonSet"}, each.kind_name))
          running_[title_of(each)] = &each;
      }
    }
    for (const auto& [side, slot] : {std::pair(&base_, &Pair::base), std::pair(&head_, &Pair::head)}) {
      for (Manifest manifest : side->manifests) {
        RawObject& object = manifest.object;
        const auto& known = entry_or_empty(namespaces, {object.kind_name, object.name});
        if (object.ns == "default" && known.size() == 1 &&
            !manifest.tree.contains(Tree::json_pointer("/metadata/namespace")))
          object.ns = *known.begin();
        std::optional<Manifest>& own = pairs_[title_of(object)].*slot;
        if (own && side == &head_) check_overridden(*own, manifest);
        own = std::move(manifest);
      }
    }
  }

  void check_overridden(const Manifest& earlier, const Manifest& later) {
    const auto is_old = [&](const Manifest& each) { return each.tree == earlier.tree; };
    const bool differs = value_at(earlier.tree, {"spec"}) != value_at(later.tree, {"spec"});
    if (earlier.object.kind == nullptr || !differs || std::ranges::any_of(base_.manifests, is_old)) return;
    const std::string title = title_of(earlier.object);
    const Place other = in_head_.place_of(later);
    change_.findings.push_back(
        {ReviewRule::NotChecked, title,
         fmt::format("This definition of {} was not checked, as {}:{} has another, which counts.", title, other.file,
                     other.line),
         in_head_.place_of(earlier)});
  }

  void check_omissions() {
    static const RE2 line_number(R"(line (\d+))");
    for (const Omission& each : head_.omissions) {
      const bool is_new = std::ranges::none_of(base_.omissions, [&](const Omission& earlier) {
        return base_.comparable(earlier.object) == head_.comparable(each.object);
      });
      std::optional<Place> place = in_head_.change_to(each);
      if (!is_new && !place) continue;
      if (!place) place = Place{each.object};
      has_new_omissions_ |= is_new;
      const bool is_broken = is_new && head_.unreadable.contains(each.object);
      if (is_broken) RE2::PartialMatch(each.reason, line_number, &place->line);
      change_.findings.push_back(
          {is_broken ? ReviewRule::Unreadable : ReviewRule::NotChecked, each.object,
           fmt::format("{} {}: {}.", each.object, is_broken ? "cannot be read" : "is changed, and was not checked",
                       each.reason),
           *place});
    }
  }

  void compare(Pair& pair) {
    using How = ChangedObject::How;
    if (pair.base && decoding_error(pair.base->object) && (!pair.head || pair.head->tree == pair.base->tree)) {
      left_out_.add("the base has objects that cannot be read, and they are left out", title_of(pair.base->object));
      if (has_finalizer(pair.base->object)) unread_providers_.push_back(*pair.base);
      pair = {};
    }
    // What the head fails to read or to render is not thereby deleted.
    if (pair.base && !pair.head && has_new_omissions_ && (pair.base->is_rendered || !head_.unreadable.empty()))
      pair.head = pair.base;
    if (pair.base.has_value() == pair.head.has_value() && (!pair.base || pair.base->tree == pair.head->tree)) return;
    if (!pair.head) {
      change_.objects.push_back(
          {How::Deleted, pair.base->object.kind_name, name_of(pair.base->object), in_base_.place_of(*pair.base)});
      pair.is_applied = true;
      return;
    }
    const Manifest& head = *pair.head;
    ChangedObject object{pair.base ? How::Changed : How::Added, head.object.kind_name, name_of(head.object),
                         in_head_.place_of(head)};
    for (const FieldPath& path : pair.base ? differing_fields(pair.base->tree, head.tree) : std::vector<FieldPath>{}) {
      const Place place = in_head_.place_of(head, path);
      if (object.fields.empty()) object.place = place;
      object.fields.push_back({path_text(path), place.file == object.place.file ? place.line : object.place.line});
    }
    object.is_rejected = !is_accepted(pair, object);
    pair.is_applied = !object.is_rejected;
    change_.objects.push_back(std::move(object));
  }

  /// A workload that is new to the repository may run already, and applying it is then an update. Of the fields that
  /// cannot change, a recording keeps only a selector of plain labels as it was written.
  [[nodiscard]] std::optional<Tree> with_running_selector(const Manifest& manifest) const {
    const Tree::json_pointer selector("/spec/selector");
    const auto is_plain = [&](const Tree& tree) {
      return tree.contains(selector / "matchLabels") && !tree.contains(selector / "matchExpressions");
    };
    const auto running = running_.find(title_of(manifest.object));
    if (running == running_.end() || !is_plain(manifest.tree)) return std::nullopt;
    const Tree current = Tree::parse(running->second->json);
    if (!is_plain(current)) return std::nullopt;
    Tree tree = manifest.tree;
    tree[selector] = current[selector];
    return tree;
  }

  /// Notes what is wrong with the head's manifest. What was wrong with the base's too is only a warning.
  bool is_accepted(const Pair& pair, const ChangedObject& object) {
    const auto check = [&](const Manifest& manifest, const Tree* earlier, Locator& locator) {
      return validator_.check(manifest.tree, earlier,
                              [&](const FieldPath& path) { return locator.is_plain(manifest, path); });
    };
    const Manifest& head = *pair.head;
    const std::vector<Defect> earlier = pair.base ? check(*pair.base, nullptr, in_base_) : std::vector<Defect>{};
    bool is_taken = true;
    const std::optional<Tree> applied = pair.base ? pair.base->tree : with_running_selector(head);
    for (const Defect& each : check(head, applied ? &*applied : nullptr, in_head_)) {
      const bool is_new = std::ranges::none_of(earlier, [&](const Defect& old) { return old.is_like(each); });
      is_taken &= !is_new || each.rule == ReviewRule::MisspeltLabel || each.rule == ReviewRule::ReplicasReset;
      change_.findings.push_back({each.rule, object.title(),
                                  each.sentence(object.title()) + (is_new ? "" : " The base has this fault too."),
                                  in_head_.place_of(head, each.path), is_new});
    }
    const std::optional<std::string> error = is_taken ? decoding_error(head.object) : std::nullopt;
    if (error)
      change_.findings.push_back({ReviewRule::Rejected, object.title(), *error + ".", object.place,
                                  !pair.base || !decoding_error(pair.base->object)});
    return is_taken && !error && is_usable(pair, object);
  }

  /// The API server takes such an object, and then its controller cannot use it or does not start.
  bool is_usable(const Pair& pair, const ChangedObject& object) {
    const bool is_deployment = object.kind == "Deployment";
    const Reading reading = is_deployment ? Reading::ControllerSettings : Reading::Strict;
    const std::optional<std::string> error = decoding_error(pair.head->object, reading);
    if (!error || (pair.base && decoding_error(pair.base->object, reading))) return true;
    if (is_deployment) {
      change_.findings.push_back(
          {ReviewRule::Misconfigured, object.title(), *error + ". The controller would not start.", object.place});
    } else {
      change_.findings.push_back({ReviewRule::NotChecked, object.title(), *error + ".", object.place});
    }
    return !is_deployment;
  }

  Scenario decode(Sources sources, const ReadOptions& options, bool has_change) {
    sources.log.warnings.merge(head_.warnings);
    sources.log.warnings.merge(left_out_);
    append(sources.log.omissions, head_.omissions);
    const auto edit_store = [&](Decoder& in, ObjectStore& store) {
      in.is_settled_manifests = is_settled_base_;
      add_what_the_cluster_lacks(in, store, has_change);
      if (!has_change) return;
      check_providers(store);
      apply(store);
    };
    const auto add_events = [&](Decoder& in, Scenario& scenario) {
      const GroupChanges groups(in, base_, head_);
      groups.complete(scenario.snapshot);
      if (!has_change) return;
      groups.play(scenario, in_base_, in_head_, change_);
      delete_with_finalizers(scenario);
    };
    Scenario scenario = decode_scenario(std::move(sources), options, {edit_store, add_events});
    for (std::string& warning : scenario.snapshot.warnings) warning = head_.shown(base_.shown(warning));
    return scenario;
  }

  /// A ClusterConfig goes in without its node groups, which `GroupChanges` compares.
  RawObject for_the_store(const Manifest& manifest) {
    RawObject object = manifest.object;
    object.input = cluster_.parts.size();
    if (object.kind_name != "ClusterConfig") return object;
    object.file = &texts_.emplace_back(object.file->name(), manifest.tree.dump(), left_out_);
    object.json = object.file->text();
    return object;
  }

  void add_what_the_cluster_lacks(Decoder& in, ObjectStore& store, bool has_change) {
    const bool has_nodes = std::ranges::count(store.objects(), "Node", &RawObject::kind_name) > 0;
    std::vector<RawObject> lacking = (has_change ? head_ : base_).other_documents;
    for (const auto& [title, pair] : pairs_) {
      if (!pair.base) continue;
      const RawObject& object = pair.base->object;
      const bool is_replaced = has_change && pair.is_applied && object.kind == nullptr;
      if (is_replaced || store.get(object.kind_name, object.ns, object.name) != nullptr || decoding_error(object))
        continue;
      lacking.push_back(for_the_store(*pair.base));
      if (has_nodes && !is_settled_base_ &&
          (object.kind_name == "NodePool" || workload_kind(object.kind_name) != WorkloadKind::Other))
        in.warnings.add(
            "the cluster lacks objects of the base, so they are applied first, with the change and without it", title);
    }
    store.add_all(std::move(lacking));
  }

  void apply(ObjectStore& store) {
    for (const auto& [title, pair] : pairs_) {
      if (!pair.is_applied || !pair.head) continue;
      const RawObject& object = pair.head->object;
      const RawObject* current = store.get(object.kind_name, object.ns, object.name);
      if (current != nullptr && hides_drift(*current) && !is_settled_base_) {
        change_.findings.push_back({ReviewRule::DriftNotChecked, title,
                                    fmt::format("Drift was not checked against the cluster, as its recording is too "
                                                "old to show all the settings of {}. "
                                                "Its nodes are taken to match the base. Record the cluster again.",
                                                title),
                                    in_head_.place_of(*pair.head)});
      }
      if (current != nullptr && pair.base) {
        apply_difference(store, *current, *pair.base, *pair.head);
      } else {
        store.add_all({for_the_store(*pair.head)});
      }
      if (object.kind == nullptr) check_unread_kind(*pair.head);
    }
    for (const auto& [title, pair] : pairs_) {
      if (!pair.is_applied || pair.head || has_finalizer(pair.base->object)) continue;
      const RawObject& object = pair.base->object;
      if (object.kind_name == "Namespace") check_namespace_is_empty(store, *pair.base);
      store.remove(object.kind_name, object.ns, object.name);
    }
  }

  /// Without them nothing runs on either side, and any change would seem harmless.
  void check_providers(const ObjectStore& store) {
    for (const Manifest& each : unread_providers_) {
      const RawObject& object = each.object;
      if (change_.objects.empty() || store.get(object.kind_name, object.ns, object.name) != nullptr) continue;
      change_.findings.push_back({ReviewRule::NotChecked, title_of(object),
                                  fmt::format("The change was tried without {}, which cannot be read: {}.",
                                              title_of(object), decoding_error(object).value_or("")),
                                  in_base_.place_of(each)});
    }
  }

  void check_unread_kind(const Manifest& manifest) {
    Snapshot snapshot;
    Warnings given_by_the_run;
    Decoder in(snapshot, given_by_the_run);
    skip_object(in, in.open(manifest.object));
    // One that is new is left out of only one of the two replays, and is found by that.
    if (!pairs_.at(title_of(manifest.object)).base) return;
    for (const Omission& each : in.omissions) {
      change_.findings.push_back({ReviewRule::NotChecked, each.object,
                                  fmt::format("{} is changed, and was not checked: {}.", each.object, each.reason),
                                  in_head_.place_of(manifest)});
    }
  }

  void check_namespace_is_empty(const ObjectStore& store, const Manifest& deleted) {
    std::vector<std::string> others;
    for (const char* kind : {"Deployment", "StatefulSet", "DaemonSet", "CronJob"}) {
      for (const RawObject* each : store.list(kind, deleted.object.name)) {
        const auto pair = pairs_.find(title_of(*each));
        if (pair == pairs_.end() || pair->second.head) others.push_back(title_of(*each));
      }
    }
    if (others.empty()) return;
    change_.findings.push_back({ReviewRule::NamespaceInUse, title_of(deleted.object),
                                fmt::format("Deleting {} would also delete {}, which the change does not remove.",
                                            title_of(deleted.object), list_some(others)),
                                in_base_.place_of(deleted)});
  }

  static bool has_finalizer(const RawObject& object) {
    return object.kind != nullptr &&
           contains(std::array{"NodePool", "Provisioner", "EC2NodeClass", "NodeClass"}, object.kind_name);
  }

  /// A NodePool drains its nodes before it goes. A class stays while it has nodes, and launches no more.
  void delete_with_finalizers(Scenario& after) const {
    for (const auto& [title, pair] : pairs_) {
      if (!pair.is_applied || pair.head || !has_finalizer(pair.base->object)) continue;
      const RawObject& object = pair.base->object;
      for (NodeClass& each : after.snapshot.node_classes) {
        if (class_title(each.name) == title) each.not_ready = "it is being deleted";
      }
      // A Provisioner may make way for a NodePool of its name.
      const bool is_pool = object.kind_name == "NodePool" ||
                           (object.kind_name == "Provisioner" && !pairs_.contains("NodePool " + object.name));
      if (is_pool)
        after.events.push_back({.action = ScenarioEvent::Delete{"NodePool", "", object.name}, .origin = "the change"});
    }
  }

  const Side& base_;
  const Side& head_;
  const Sources& cluster_;
  bool is_settled_base_;
  Locator in_base_{base_, head_};
  Locator in_head_{head_, base_};
  Validator validator_{map_to_vector(head_.manifests, [](const Manifest& each) { return &each.tree; }),
                       map_to_vector(base_.manifests, [](const Manifest& each) { return &each.tree; })};
  std::map<std::string, Pair> pairs_;                // by title
  std::map<std::string, const RawObject*> running_;  // the cluster's workloads, by title
  std::deque<JsonFile> texts_;
  Warnings left_out_;
  std::vector<Manifest> unread_providers_;  // pools and classes that neither side can read
  bool has_new_omissions_ = false;
  Change change_;
};

}  // namespace detail

Change read_change(const ChangePaths& paths, const Inputs& cluster, const std::function<Snapshot(Scenario)>& settle,
                   const ReadOptions& options) {
  using namespace detail;
  const Side base(paths, true, options.render, options.threads);
  const Side head(paths, false, options.render, options.threads);
  if (base.files.empty() && head.files.empty())
    refuse("neither {} nor {} has a file that provsim reads", fmt::join(paths.base, ", "), fmt::join(paths.head, ", "));
  try {
    Change change = ChangeReader(base, head, cluster, false).read(options);
    if (!change.before.snapshot.nodes.empty()) return change;
    const Delays delays = change.before.delays;
    const Inputs stand_in = Inputs::of_texts({to_json(settle(std::move(change.before)))}, options.threads);
    change = ChangeReader(base, head, stand_in, true).read({.threads = options.threads});
    change.before.delays = change.after.delays = delays;
    return change;
  } catch (const InputError& error) {
    throw InputError(head.shown(base.shown(error.what())));
  }
}

}  // namespace sim
