// What a NodePool can launch, as bin types.

#include "sim/detail/karpenter/launch.hpp"
#include "sim/detail/workloads/templates.hpp"

#include "control/optimizer/bin_options.hpp"
#include "control/optimizer/binding_history.hpp"

namespace sim::detail::optimizer {
namespace {

/// The values that the pods' requirements can tell apart, for a label that a pool leaves open.
std::vector<Symbol> values_for(const Requirement& allowed, const std::set<Requirement>& asked, Symbols& symbols) {
  std::vector<Symbol> values;
  TieBreaker first_of_ties;
  const auto add = [&](const Requirement& requirement) {
    if (!requirement.is_complement()) return append(values, requirement.values());
    values.push_back(karpenter::pick_label_value(requirement, symbols, first_of_ties).value_or(Symbol{}));
  };
  add(allowed);
  for (const Requirement& each : asked) add(allowed & each);
  sort_unique(values, ByText{});
  return values;
}

class OfferingList {
 public:
  OfferingList(const PlanningContext& context, const NodeFeatures& features,
               karpenter::NodeClaimTemplate& node_template, BinOptions& bin_options)
      : context_(context),
        features_(features),
        node_template_(node_template),
        table_(node_template.table()),
        bin_options_(bin_options),
        types_(table_.size()) {
    for (const NodeId id : context.cluster.nodes()) {
      const NodeState& state = context.cluster[id];
      const bool counts = (karpenter::NodeView::counts(state) && !context.optional_nodes.contains(id)) ||
                          context.draining_nodes.contains(id);
      if (counts && state.node->labels.get(label::pool) == node_template.pool().name)
        node_template.charge_running(state.node->capacity);
    }
    for (const auto& [name, left] : node_template.remaining()) {
      if (name != resource::nodes || keeps_node_limit(left))
        limits_.emplace_back(
            name, supply(fmt::format("the limit of NodePool {} on {}", node_template.pool().name, name), left));
    }
    for (const Market& market : table_.markets()) market_views_.push_back(views_.intern(visible(market.labels)));
    const TypeSet bootable = karpenter::with_an_image(node_template, node_template.allowed());
    bootable.for_each([&](std::size_t type) { types_[type] = describe(type); });
    for (const auto& [key, asked] : features.labels) learn_type_label(karpenter::canonical(key));
    bootable.for_each([&](std::size_t type) { types_[type].view = views_.intern(types_[type].labels); });
  }

  void add_all() {
    for (const Labels& choice : choices()) {
      std::map<std::pair<ViewId, ViewId>, std::size_t> class_index;
      std::vector<TypeSet> listed(views_.size(), TypeSet(table_.size()));
      for (const Offer& offer : node_template_.offers()) {
        const ViewId of_type = types_[offer.type].view;
        const ViewId of_market = market_views_[offer.market];
        // Among markets that no rule tells apart, only the cheapest is needed, unless it is a reservation.
        if (!of_type || listed[of_market.index()].contains(offer.type)) continue;
        if (table_.markets()[offer.market].reservation == nullptr) listed[of_market.index()].insert(offer.type);
        const auto [entry, added] =
            class_index.try_emplace({of_type, of_market}, bin_options_.equivalence_classes.size());
        if (added) bin_options_.equivalence_classes.push_back(make_class(choice, views_[of_type], views_[of_market]));
        add_option(entry->second, offer);
      }
    }
  }

 private:
  using ViewId = Id<struct ViewTag>;
  struct TypeInfo {
    Size room;  // before DaemonSets
    std::vector<packing::SupplyUse> uses;
    Labels labels;
    ViewId view;  // null if the type cannot be launched
  };

  /// Karpenter itself may overshoot a limit on nodes, so a bound keeps one only if the run did.
  [[nodiscard]] bool keeps_node_limit(std::int64_t left) const {
    if (context_.history == nullptr) return context_.plans();
    return entry_or_empty(context_.history->launches_by_pool, node_template_.pool().name) <=
           std::max<std::int64_t>(left, 0);
  }

  /// The labels that the rules read, whether by their canonical key or by an alias.
  [[nodiscard]] Labels visible(const Labels& labels) const {
    Labels kept;
    for (const auto& [key, asked] : features_.labels) {
      if (const Symbol* value = labels.find(karpenter::canonical(key))) kept[karpenter::canonical(key)] = *value;
    }
    return kept;
  }

  void learn_type_label(Symbol key) {
    if (find_type_label(key) == nullptr && key != label::region) return;
    for (const auto& entry : table_.column(key)->values)
      entry.second.for_each([&](std::size_t type) { types_[type].labels[key] = entry.first; });
  }

  std::size_t supply(const std::string& name, std::int64_t amount) {
    const packing::Supply* known = find_named(bin_options_.supplies, name);
    if (known == nullptr)
      known = &bin_options_.supplies.emplace_back(packing::Supply{name, std::max<std::int64_t>(amount, 0)});
    return static_cast<std::size_t>(known - bin_options_.supplies.data());
  }

  [[nodiscard]] TypeInfo describe(std::size_t type) const {
    Node real;
    context_.observed_capacity.set_capacity(real, table_, type);
    if (!context_.plans()) real.allocatable.raise_to(table_.allocatable(type));
    TypeInfo info{.room = features_.capacity_of(real, real.allocatable)};
    for (const auto& [name, index] : limits_) {
      const auto [low, high] = std::minmax({real.capacity.get(name), table_.capacity(type).get(name)});
      info.uses.push_back({index, name == resource::nodes ? 1 : context_.plans() ? high : low});
    }
    return info;
  }

  /// Each combination of values for the labels that the rules read and the pool leaves open.
  [[nodiscard]] std::vector<Labels> choices() {
    constexpr std::size_t most = 256;
    const Selector& requirements = bin_options_.sets[node_template_.requirements()];
    std::vector<Labels> all(1);
    for (const auto& [key, asked] : features_.labels) {
      const Requirement* named = requirements.find(key);
      const Requirement allowed = named != nullptr ? *named : Requirement{};
      std::vector<Symbol> values;
      if (key == label::tenancy) {
        values = (allowed & Requirement::in({value::default_name, context_.symbols.intern("dedicated")})).values();
      } else if (named != nullptr && !karpenter::is_well_known(key)) {
        values = values_for(allowed, asked, context_.symbols);
      }
      if (values.empty()) continue;
      if ((allowed.is_complement() && key != label::tenancy) || all.size() * values.size() > most)
        bin_options_.open_keys.insert(key);
      for (const Labels& so_far : std::exchange(all, {})) {
        for (const Symbol value : values) {
          if (all.size() < most) all.emplace_back(so_far)[key] = value;
        }
      }
    }
    return all;
  }

  [[nodiscard]] NodeEquivalenceClass make_class(const Labels& choice, const Labels& of_type,
                                                const Labels& of_market) const {
    const NodePool& pool = node_template_.pool();
    NodeEquivalenceClass equivalence_class{.node = {.labels = pool.labels, .taints = pool.taints},
                                           .node_template = &node_template_,
                                           .requirements = bin_options_.sets[node_template_.requirements()]};
    equivalence_class.requirements.require(Selector::of(choice));
    for (const Labels& more : {karpenter::identity_labels(pool), of_type, of_market, choice})
      equivalence_class.node.labels.fill_from(more);
    add_joining_labels(equivalence_class.node);
    Resources overhead;
    for (std::size_t i = 0; i < context_.daemons.size(); ++i) {
      if (!workloads::daemon_belongs_on(context_.daemons[i], equivalence_class.node)) continue;
      const Shape& shape = context_.cluster.shapes()[context_.cluster.shapes().of_template(i)];
      equivalence_class.daemons.push_back(i);
      overhead += shape.requests;
      append(equivalence_class.daemon_ports, shape.ports);
    }
    equivalence_class.daemon_size = features_.size_of(overhead);
    return equivalence_class;
  }

  void add_option(std::size_t equivalence_class, const Offer& offer) {
    const TypeInfo& info = types_[offer.type];
    if (!fits_in(bin_options_.equivalence_classes[equivalence_class].daemon_size, info.room)) return;
    const Market& market = table_.markets()[offer.market];
    packing::BinType type{.name = table_.type(offer.type).name,
                          .capacity = info.room,
                          .cost = offer.billed(table_).nano_usd,
                          .uses = info.uses};
    std::ranges::transform(type.capacity, bin_options_.equivalence_classes[equivalence_class].daemon_size,
                           type.capacity.begin(), std::minus{});
    if (const CapacityReservation* held = market.reservation)
      type.uses.push_back(
          {supply(fmt::format("capacity reservation {}", held->id), context_.ec2.reserved().get(held->id)), 1});
    if (context_.plans()) {
      type.name = fmt::format("{}/{}/{}/{}", node_template_.pool().name, market.capacity_type, market.zone, type.name);
      charge_account(table_.type(offer.type), market, type);
    }
    bin_options_.equivalence_classes[equivalence_class].bin_options.push_back(bin_options_.all.size());
    bin_options_.all.push_back({.equivalence_class = equivalence_class, .offer = offer});
    bin_options_.types.push_back(std::move(type));
  }

  void charge_account(const InstanceType& sold, const Market& market, packing::BinType& type) {
    const std::string_view code = vcpu_quota_code(sold.name, market.capacity_type);
    if (const auto left = context_.ec2.quotas().left(code); left && market.reservation == nullptr)
      type.uses.push_back({supply(fmt::format("the EC2 vCPU quota {}", code), *left), sold.vcpus});
    const auto free = context_.ec2.addresses().free_in(table_.node_class().subnets, market.zone);
    if (!free) return;
    // A node's addresses depend on its pods, so it is charged as if it were full of average pods.
    const auto holds = [&](std::size_t dimension, double mean) {
      return static_cast<double>(type.capacity[dimension]) / std::max(mean, 1.0);
    };
    const double pods = std::min({holds(0, features_.mean_cpu), holds(1, features_.mean_memory), holds(2, 1)});
    type.uses.push_back(
        {supply(fmt::format("the free addresses of {} in {}", class_title(table_.node_class().name), market.zone),
                *free),
         context_.ec2.addresses()
             .plan_for(table_.node_class(), sold, market.zone)
             .taken_from_node_subnet(static_cast<std::int64_t>(pods) + std::ssize(context_.daemons))});
  }

  const PlanningContext& context_;
  const NodeFeatures& features_;
  karpenter::NodeClaimTemplate& node_template_;
  TypeTable& table_;
  BinOptions& bin_options_;
  std::vector<std::pair<Symbol, std::size_t>> limits_;  // each limit with the index of its supply
  Interner<ViewId, Labels> views_;
  std::vector<ViewId> market_views_;
  std::vector<TypeInfo> types_;
};

}  // namespace

void add_offerings(const PlanningContext& context, const NodeFeatures& features, const NodePool& pool,
                   BinOptions& bin_options) {
  karpenter::NodeClaimTemplate& node_template =
      bin_options.node_templates.emplace_back(pool, *context.instance_types.table_for(pool), context.ec2,
                                              bin_options.sets, context.symbols.intern("(new node)"));
  if (context.cluster.snapshot().karpenter.best_effort_min_values ||
      node_template.spans(node_template.min_values(), node_template.launchable(node_template.requirements())))
    OfferingList(context, features, node_template, bin_options).add_all();
}

}  // namespace sim::detail::optimizer
