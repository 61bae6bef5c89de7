#include "agent/state/graphs.h"

namespace symscope::agent {

SmLoad loadOfNodes(std::span<const GraphNode> nodes, bool mayRunAtOnce, const Sms& sms) {
  SmLoad all;
  for (const GraphNode& node : nodes) {
    if (node.enabled && node.kernel) {
      const SmLoad load = node.kernel->sizeOf(node.shape).loadOn(sms);
      all = mayRunAtOnce ? all.both(load) : all.either(load);
    }
  }
  return all;
}

void Graphs::removeIn(const Context& context) {
  std::erase_if(graphs_, [&](const auto& entry) { return entry.second->context == &context; });
}

GraphPtr Graphs::find(CUgraphExec handle) const {
  const auto found = graphs_.find(handle);
  return found != graphs_.end() ? found->second : nullptr;
}

std::vector<GraphPtr> Graphs::instrumented() const {
  std::vector<GraphPtr> found;
  for (const auto& [handle, graph] : graphs_) {
    if (graph->set) {
      found.push_back(graph);
    }
  }
  return found;
}

std::vector<GraphPtr> Graphs::covering(const Region& region) const {
  std::vector<GraphPtr> found = instrumented();
  std::erase_if(found, [&](const GraphPtr& graph) { return graph->disabled || !graph->set->contains(region); });
  return found;
}

} // namespace symscope::agent
