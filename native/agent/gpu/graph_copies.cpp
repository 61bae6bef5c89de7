#include "agent/gpu/graph_copies.h"

#include "agent/cuda/driver.h"

namespace symscope::agent {

void DestroyGraph::operator()(CUgraph graph) const { driver.graphDestroy(graph); }

GraphCopy copyOfGraph(CUgraph handle) {
  CUgraph copy = nullptr;
  require(driver.graphClone(&copy, handle), "Cloning the graph");
  return GraphCopy(copy);
}

GraphCopy replaceCopy(Recording& recording, Graph& graph, GraphCopy copy) {
  const auto lock = recording.lock();
  return GraphCopy(std::exchange(graph.copy, copy.release()));
}

void dropCopies(Recording& recording, const Graphs& graphs, const Context& context) {
  auto lock = recording.lock();
  const std::vector<GraphPtr> instrumented = graphs.instrumented();
  lock.unlock();
  for (const GraphPtr& graph : instrumented) {
    if (graph->context == &context) {
      replaceCopy(recording, *graph);
    }
  }
}

} // namespace symscope::agent
