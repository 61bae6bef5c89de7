#include "agent/graph/instrumenter.h"

#include <algorithm>

#include "agent/gpu/graph_copies.h"
#include "agent/graph/node_ids.h"
#include "agent/graph/node_sets.h"
#include "agent/graph/snapshot_nodes.h"

namespace symscope::agent {

// A graph of the program's, from a call's entry to its exit.
struct Instrumenter::GraphInCall {
  GraphLayout layout;
  SnapshotNodes added;
  std::optional<NodeIdWatch> watch;
  GraphCopy copy;
};

JsonWriter describeGraph(const Graph& graph, std::string_view refusal) {
  return newEntity("graph")
      .field("id", graph.id)
      .field("context", graph.context->id)
      .field("instrumented", graph.set != nullptr)
      .optionalText("reason", refusal);
}

std::shared_ptr<Instrumenter::GraphInCall> Instrumenter::read(Context& context, CUgraph handle) {
  if (handle == nullptr) {
    return nullptr;
  }
  try {
    auto result = std::make_shared<GraphInCall>();
    result->layout = reader_.read(context, handle);
    return result;
  } catch (const DriverError&) {
    return nullptr;
  }
}

// Returns why the graph gets no snapshot nodes although it needs them, or nothing.
std::string Instrumenter::instrument(Graph& graph, GraphInCall& given, bool isLaunchedFromDevice) {
  Context& context = *graph.context;
  {
    const auto lock = recording_.lock();
    chooseSets(given.layout, context.coverage, tables_.regions, buffers_.mayKeepBytes(context));
    chooseChains(given.layout);
    setFits(given.layout.nodes, fitsOfNodes(given.layout.nodes, given.layout.shape.branching, {}, context.sms));
    if (!(graph.set = unionOfSets(given.layout.nodes))) {
      return {};
    }
  }
  try {
    if (isLaunchedFromDevice) {
      throw std::runtime_error("The graph can be launched from the GPU");
    }
    // The count of replays would run beside such a node, and the program may get managed memory later.
    if (context.locksManagedMemory && graph.shape.tellsHostOfProgress()) {
      throw std::runtime_error("The graph signals the host, which on this GPU must then find no kernel running");
    }
    // A graph that cannot be cloned does not let nodes be removed either.
    GraphCopy copy = copyOfGraph(given.layout.handle);
    graph.state = context.snapshotter->heap().allocateWords();
    require(graph.state != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY, "Allocating GPU memory");
    if (graph.set->hasDigests) {
      const std::size_t lots = graph.shape.branching ? given.layout.nodes.size() : 1;
      graph.digestSums = context.snapshotter->heap().allocateZeroed(lots * kDigestSumsBytes);
      require(graph.digestSums != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY, "Allocating GPU memory");
    }
    given.added.add(graph, given.layout, 0, true);
    given.copy = std::move(copy);
    return {};
  } catch (const std::runtime_error& error) {
    given.added.remove();
    graph.set = nullptr;
    return error.what();
  }
}

Instrumenter::Ending Instrumenter::instantiate(Context& context, CUgraph handle, bool isLaunchedFromDevice,
                                               const CUgraphExec* result, CUgraphNode* errorNode) {
  const RelaxedCapture relaxed;
  const std::shared_ptr<GraphInCall> given = read(context, handle);
  if (!given) {
    return {};
  }
  auto graph = std::make_shared<Graph>(
      Graph{.id = recording_.journal().newId<GraphId>(), .context = &context, .shape = given->layout.shape});
  const std::string refusal = instrument(*graph, *given, isLaunchedFromDevice);
  given->watch.emplace(given->layout.nodes);
  return [=, this](CUresult status) {
    if (status != CUDA_SUCCESS) {
      if (errorNode != nullptr) {
        *errorNode = given->added.programNodeOf(*errorNode);
      }
      return;
    }
    graph->nodes = std::move(given->layout.nodes);
    graph->copy = given->copy.release();
    graph->nodeIndexes = std::make_shared<const NodeIndexes>(given->watch->indexes());
    JsonWriter entity = describeGraph(*graph, refusal);
    if (graph->shape.branching) {
      entity.key("predecessors").open('[');
      for (const std::vector<std::uint32_t>& indexes : given->layout.listedPredecessors) {
        entity.open('[');
        std::ranges::for_each(indexes, [&](std::uint32_t index) { entity.value(index); });
        entity.close(']');
      }
      entity.close(']');
    }
    const auto lock = recording_.lock();
    recording_.journal().writeEntity(entity);
    tables_.graphs.add(*result, graph);
  };
}

// The new graph must have the topology of the instantiated one, so it gets snapshot nodes in the same places.
Instrumenter::Ending Instrumenter::update(const GraphPtr& graph, CUgraph handle, std::optional<NodeRange> child,
                                          const std::vector<CUgraphNode*>& errorNodes) {
  const RelaxedCapture relaxed;
  const std::shared_ptr<GraphInCall> given = read(*graph->context, handle);
  const NodeRange range = child.value_or(NodeRange{0, static_cast<std::uint32_t>(graph->nodes.size())});
  if (!given || given->layout.nodes.size() != range.count) {
    return {};
  }
  std::vector<GraphNode>& nodes = given->layout.nodes;
  const Graph next{.id = graph->id,
                   .context = graph->context,
                   .shape = {.branching = graph->shape.branching},
                   .state = graph->state,
                   .digestSums = graph->digestSums};
  {
    const auto lock = recording_.lock();
    if (graph->snapshotsRun() && !child) {
      chooseSets(given->layout, graph->context->coverage, tables_.regions, buffers_.mayKeepBytes(*graph->context));
    }
    fitToInstantiated(nodes, std::span(graph->nodes).subspan(range.first, range.count));
    // While the driver has both, a region that leaves must be guarded against either.
    graph->set = graph->set ? unionOfSets(nodes, graph->set) : nullptr;
  }
  try {
    if (graph->set) {
      given->copy = !child && recording_.isOn() ? copyOfGraph(handle) : nullptr;
      given->added.add(next, given->layout, range.first, !child);
    }
  } catch (const DriverError&) {
    return {}; // It differs from the instantiated graph, and the program's call will say so.
  }
  return [=, this](CUresult status) {
    if (status != CUDA_SUCCESS) {
      for (CUgraphNode* errorNode : errorNodes) {
        *errorNode = given->added.programNodeOf(*errorNode);
      }
      return;
    }
    replaceCopy(recording_, *graph, std::move(given->copy));
    graph->handlesInCopy.clear();
    const auto lock = recording_.lock();
    for (std::uint32_t index = 0; index < range.count; ++index) {
      // The program goes on naming nodes by their handles in the instantiated graph.
      GraphNode& node = graph->nodes[range.first + index];
      GraphNode& replacement = given->layout.nodes[index];
      replacement.handle = node.handle;
      replacement.enabled = node.enabled;
      node = std::move(replacement);
    }
    graph->set = graph->set ? unionOfSets(graph->nodes) : nullptr;
  };
}

} // namespace symscope::agent
