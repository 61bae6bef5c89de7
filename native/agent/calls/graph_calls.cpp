#include "agent/calls/call.h"
#include "agent/control/boundaries.h"
#include "agent/graph/node_ids.h"
#include "agent/graph/replay.h"
#include "agent/graph/snapshot_nodes.h"

namespace symscope::agent {
namespace {

// A graph of the program's, from a call's entry to its exit.
struct GraphInCall {
  GraphLayout layout;
  SnapshotNodes added;
  std::optional<NodeIdWatch> watch;
};

GraphPtr findGraph(CUgraphExec handle) {
  const std::lock_guard guard(agent().lock);
  const auto found = agent().graphs.find(handle);
  return found != agent().graphs.end() ? found->second : nullptr;
}

// Null if the driver refuses the graph, as it will in the program's own call.
std::shared_ptr<GraphInCall> readForCall(Context& context, CUgraph handle) {
  try {
    auto result = std::make_shared<GraphInCall>();
    result->layout = readGraph(context, handle);
    return result;
  } catch (const DriverError&) {
    return nullptr;
  }
}

// What the snapshots of these nodes should cover. The caller holds the agent's lock.
RegionSetPtr regionsOfNodes(Coverage& coverage, const std::vector<GraphNode>& nodes) {
  std::set<RegionSetPtr> sets;
  for (const GraphNode& node : nodes) {
    const ModulePtr module = node.kernel ? node.kernel->module : node.written ? node.written->module.lock() : nullptr;
    if (RegionSetPtr near = coverage.regionsNear(module.get())) {
      sets.insert(std::move(near));
    }
  }
  std::vector<RegionPtr> regions;
  for (const RegionSetPtr& set : sets) {
    regions.insert(regions.end(), set->regions.begin(), set->regions.end());
  }
  return coverage.setOf(std::move(regions));
}

// Returns why the graph gets no snapshot nodes although it needs them, or nothing.
std::string instrument(Graph& graph, GraphInCall& given, bool launchedFromDevice) {
  Context& context = *graph.context;
  {
    const std::lock_guard guard(agent().lock);
    for (GraphNode& node : given.layout.nodes) {
      node.snapshotted = (!node.kernel || node.kernel->selected) && writableByNode(context.coverage, node);
    }
    if (std::ranges::none_of(given.layout.nodes, &GraphNode::snapshotted)) {
      return {};
    }
    graph.set = regionsOfNodes(context.coverage, given.layout.nodes);
  }
  try {
    if (launchedFromDevice) {
      throw std::runtime_error("The graph can be launched from the GPU");
    }
    // A graph that cannot be cloned does not let nodes be removed either.
    CUgraph clone = nullptr;
    require(driver.graphClone(&clone, given.layout.handle), "Cloning the graph");
    driver.graphDestroy(clone);
    graph.state = context.snapshotter->heap().allocateZeroed(sizeof(GraphState));
    require(graph.state != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY, "Allocating GPU memory");
    given.added.add(graph, given.layout, 0, true);
    return {};
  } catch (const std::runtime_error& error) {
    given.added.remove();
    graph.set = nullptr;
    return error.what();
  }
}

void adoptLayout(Graph& graph, GraphLayout& layout) {
  graph.nodes = std::move(layout.nodes);
  graph.childGraphs = std::move(layout.childGraphs);
  graph.branching = layout.branching;
  graph.hasOpaqueNodes = layout.hasOpaqueNodes;
}

void instantiate(Call& call, CUgraphExec* result, CUgraph handle, std::uint64_t flags, CUgraphNode* errorNode) {
  Context* context = contextFor(call.data->context);
  const RelaxedCapture relaxed;
  const auto given = context != nullptr && handle != nullptr ? readForCall(*context, handle) : nullptr;
  if (!given) {
    return;
  }
  auto graph = std::make_shared<Graph>(Graph{.id = agent().journal.newId(), .context = context});
  const std::string refusal = instrument(*graph, *given, (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0);
  given->watch.emplace(given->layout.nodes);
  call.onExit = [=](CUresult status) {
    if (status != CUDA_SUCCESS) {
      if (errorNode != nullptr) {
        *errorNode = given->added.programNodeOf(*errorNode);
      }
      return;
    }
    adoptLayout(*graph, given->layout);
    graph->nodeIndexes = std::make_shared<const NodeIndexes>(given->watch->indexes());
    Json entity = Json::entity("graph");
    entity.set("id", graph->id).set("context", context->id).set("instrumented", graph->set != nullptr);
    if (!refusal.empty()) {
      entity.set("reason", refusal);
    }
    const std::lock_guard guard(agent().lock);
    agent().journal.writeEntity(entity);
    agent().graphs[*result] = graph;
  };
}

void onInstantiate(Call& call) {
  const auto& given = call.parameters<cuGraphInstantiateWithFlags_params>();
  instantiate(call, given.phGraphExec, given.hGraph, given.flags, nullptr);
}

void onInstantiateWithLog(Call& call) {
  const auto& given = call.parameters<cuGraphInstantiate_v2_params>();
  instantiate(call, given.phGraphExec, given.hGraph, 0, given.phErrorNode);
}

void onInstantiateWithParameters(Call& call) {
  if (const auto& given = call.parameters<cuGraphInstantiateWithParams_params>(); given.instantiateParams != nullptr) {
    instantiate(call, given.phGraphExec, given.hGraph, given.instantiateParams->flags,
                &given.instantiateParams->hErrNode_out);
  }
}

// The new graph must have the topology of the instantiated one, so it gets snapshot nodes in the same places.
void replaceNodes(Call& call, const GraphPtr& graph, CUgraph handle, std::optional<NodeRange> child,
                  const std::vector<CUgraphNode*>& errorNodes) {
  const RelaxedCapture relaxed;
  const auto given = handle != nullptr ? readForCall(*graph->context, handle) : nullptr;
  const NodeRange range = child.value_or(NodeRange{0, static_cast<std::uint32_t>(graph->nodes.size())});
  if (!given || given->layout.nodes.size() != range.count) {
    return;
  }
  std::vector<GraphNode>& nodes = given->layout.nodes;
  Graph next{.id = graph->id, .context = graph->context, .state = graph->state};
  {
    const std::lock_guard guard(agent().lock);
    for (std::uint32_t index = 0; index < range.count; ++index) {
      nodes[index].snapshotted = graph->nodes[range.first + index].snapshotted;
    }
    next.set = graph->set;
    const RegionSetPtr wanted =
        graph->snapshotsRun() && !child ? regionsOfNodes(graph->context->coverage, nodes) : nullptr;
    if (wanted && Snapshotter::partCount(*wanted) == Snapshotter::partCount(*graph->set)) {
      next.set = wanted;
    }
  }
  try {
    if (next.set) {
      given->added.add(next, given->layout, range.first, !child);
    }
  } catch (const DriverError&) {
    return; // It differs from the instantiated graph, and the program's call will say so.
  }
  call.onExit = [=, set = next.set](CUresult status) {
    if (status != CUDA_SUCCESS) {
      for (CUgraphNode* errorNode : errorNodes) {
        *errorNode = given->added.programNodeOf(*errorNode);
      }
      return;
    }
    const std::lock_guard guard(agent().lock);
    graph->set = set;
    for (std::uint32_t index = 0; index < range.count; ++index) {
      // The program goes on naming nodes by their handles in the instantiated graph.
      GraphNode& node = graph->nodes[range.first + index];
      GraphNode& replacement = given->layout.nodes[index];
      replacement.handle = node.handle;
      replacement.enabled = node.enabled;
      node = std::move(replacement);
    }
  };
}

void onUpdate(Call& call) {
  const auto& given = call.parameters<cuGraphExecUpdate_v2_params>();
  if (const GraphPtr graph = findGraph(given.hGraphExec); graph && given.resultInfo != nullptr) {
    replaceNodes(call, graph, given.hGraph, {}, {&given.resultInfo->errorNode, &given.resultInfo->errorFromNode});
  }
}

void onFirstVersionUpdate(Call& call) {
  const auto& given = call.parameters<cuGraphExecUpdate_params>();
  if (const GraphPtr graph = findGraph(given.hGraphExec)) {
    replaceNodes(call, graph, given.hGraph, {},
                 given.hErrorNode_out != nullptr ? std::vector{given.hErrorNode_out} : std::vector<CUgraphNode*>{});
  }
}

void replaceChild(Call& call, CUgraphExec executable, CUgraphNode node, CUgraph child) {
  if (const GraphPtr graph = findGraph(executable); graph && graph->childGraphs.contains(node)) {
    replaceNodes(call, graph, child, graph->childGraphs.at(node), {});
  }
}

// Applies a change that the driver has accepted to the agent's copy of the node.
template <typename Change>
void changeNode(Call& call, CUgraphExec executable, CUgraphNode handle, Change change) {
  const GraphPtr graph = agent().recording ? findGraph(executable) : nullptr;
  if (!graph) {
    return;
  }
  call.onSuccess = [graph, handle, change] {
    const auto node = std::ranges::find(graph->nodes, handle, &GraphNode::handle);
    if (node != graph->nodes.end()) {
      GraphNode changed = *node;
      change(*graph->context, changed);
      const std::lock_guard guard(agent().lock);
      *node = std::move(changed);
    }
  };
}

template <typename Parameters>
void onSetKernel(Call& call) {
  const auto given = call.parameters<Parameters>();
  changeNode(call, given.hGraphExec, given.hNode,
             [given](Context& context, GraphNode& node) { describeKernelNode(context, node, *given.nodeParams); });
}

void onSetCopy(Call& call) {
  const auto given = call.parameters<cuGraphExecMemcpyNodeSetParams_params>();
  changeNode(call, given.hGraphExec, given.hNode, [given](Context& context, GraphNode& node) {
    describeTransferNode(context, node, Transfer::of(*given.copyParams));
  });
}

void onSetMemset(Call& call) {
  const auto given = call.parameters<cuGraphExecMemsetNodeSetParams_params>();
  changeNode(call, given.hGraphExec, given.hNode, [given](Context& context, GraphNode& node) {
    describeTransferNode(context, node, memsetOfNode(*given.memsetParams));
  });
}

void onSetChild(Call& call) {
  const auto& given = call.parameters<cuGraphExecChildGraphNodeSetParams_params>();
  replaceChild(call, given.hGraphExec, given.hNode, given.childGraph);
}

void onSetAnyNode(Call& call) {
  const auto given = call.parameters<cuGraphExecNodeSetParams_params>();
  const CUgraphNodeParams* parameters = given.nodeParams;
  if (parameters != nullptr && parameters->type == CU_GRAPH_NODE_TYPE_GRAPH) {
    replaceChild(call, given.hGraphExec, given.hNode, parameters->graph.graph);
    return;
  }
  changeNode(call, given.hGraphExec, given.hNode, [parameters](Context& context, GraphNode& node) {
    if (parameters->type == CU_GRAPH_NODE_TYPE_KERNEL) {
      describeKernelNode(context, node, parameters->kernel);
    } else if (parameters->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      describeTransferNode(context, node, Transfer::of(parameters->memcpy.copyParams));
    } else {
      describeTransferNode(context, node, memsetOfNode(parameters->memset));
    }
  });
}

void onSetEnabled(Call& call) {
  const auto given = call.parameters<cuGraphNodeSetEnabled_params>();
  changeNode(call, given.hGraphExec, given.hNode,
             [given](Context&, GraphNode& node) { node.enabled = given.isEnabled != 0; });
}

void onLaunch(Call& call) {
  const auto& given = call.parameters<cuGraphLaunch_params>();
  const std::optional<Stream> stream = call.runningStream(given.hStream);
  if (!stream) {
    return;
  }
  GraphPtr graph = findGraph(given.hGraph);
  if (!graph) {
    // It was instantiated unseen, so nothing is known of it but that it runs.
    Agent& self = agent();
    graph =
        std::make_shared<Graph>(Graph{.id = self.journal.newId(), .context = stream->context, .hasOpaqueNodes = true});
    const std::lock_guard guard(self.lock);
    self.journal.writeEntity(Json::entity("graph")
                                 .set("id", graph->id)
                                 .set("context", stream->context->id)
                                 .set("instrumented", false)
                                 .set("reason", "Its nodes could not be read"));
    self.graphs[given.hGraph] = graph;
  }
  if (beforeReplay(*graph)) {
    recordReplay(call, graph, *stream);
  }
}

void onDestroy(Call& call) {
  // Replays may still be queued, so the graph's 8 bytes of GPU state stay until the context ends.
  const std::lock_guard guard(agent().lock);
  agent().graphs.erase(call.parameters<cuGraphExecDestroy_params>().hGraphExec);
}

} // namespace

Handlers graphHandlers() {
  return {{"cuGraphInstantiateWithFlags", onInstantiate},
          {"cuGraphInstantiate", onInstantiateWithLog},
          {"cuGraphInstantiate_v2", onInstantiateWithLog},
          {"cuGraphInstantiateWithParams", onInstantiateWithParameters},
          {"cuGraphExecKernelNodeSetParams", onSetKernel<cuGraphExecKernelNodeSetParams_params>},
          {"cuGraphExecKernelNodeSetParams_v2", onSetKernel<cuGraphExecKernelNodeSetParams_v2_params>},
          {"cuGraphExecMemcpyNodeSetParams", onSetCopy},
          {"cuGraphExecMemsetNodeSetParams", onSetMemset},
          {"cuGraphNodeSetEnabled", onSetEnabled},
          {"cuGraphLaunch", onLaunch}};
}

Handlers graphUpkeepHandlers() {
  return {{"cuGraphExecUpdate", onFirstVersionUpdate},
          {"cuGraphExecUpdate_v2", onUpdate},
          {"cuGraphExecChildGraphNodeSetParams", onSetChild},
          {"cuGraphExecNodeSetParams", onSetAnyNode},
          {"cuGraphExecDestroy", onDestroy}};
}

} // namespace symscope::agent
