#include "sim/model/snapshot.hpp"

int main() {
  sim::Snapshot snapshot;
  const sim::Symbol key = snapshot.symbols.intern("cores");
  const sim::Selector large{{key, sim::Requirement::at_least(8)}};
  return large.matches({{key, snapshot.symbols.intern("16")}}) ? 0 : 1;
}
