#include "agent/calls/node_changes.h"
#include "agent/calls/topics.h"
#include "agent/gpu/graph_copies.h"
#include "agent/gpu/transfer_shapes.h"

namespace symscope::agent {
namespace {

void instantiate(GraphCalls& on, Call& call, CUgraphExec* result, CUgraph handle, std::uint64_t flags,
                 CUgraphNode* errorNode) {
  if (Context* context = on.contexts.of(call.data->context)) {
    const bool isLaunchedFromDevice = (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
    call.onExit = on.instrumenter.instantiate(*context, handle, isLaunchedFromDevice, result, errorNode);
  }
}

void onInstantiate(GraphCalls& on, Call& call) {
  const auto& given = call.parameters<cuGraphInstantiateWithFlags_params>();
  instantiate(on, call, given.phGraphExec, given.hGraph, given.flags, nullptr);
}

void onInstantiateWithLog(GraphCalls& on, Call& call) {
  const auto& given = call.parameters<cuGraphInstantiate_v2_params>();
  instantiate(on, call, given.phGraphExec, given.hGraph, 0, given.phErrorNode);
}

void onInstantiateWithParameters(GraphCalls& on, Call& call) {
  if (const auto& given = call.parameters<cuGraphInstantiateWithParams_params>(); given.instantiateParams != nullptr) {
    instantiate(on, call, given.phGraphExec, given.hGraph, given.instantiateParams->flags,
                &given.instantiateParams->hErrNode_out);
  }
}

void onUpdate(GraphCalls& on, Call& call) {
  const auto& given = call.parameters<cuGraphExecUpdate_v2_params>();
  if (const GraphPtr graph = on.find(given.hGraphExec); graph && given.resultInfo != nullptr) {
    call.onExit = on.instrumenter.update(graph, given.hGraph, {},
                                         {&given.resultInfo->errorNode, &given.resultInfo->errorFromNode});
  }
}

void onFirstVersionUpdate(GraphCalls& on, Call& call) {
  const auto& given = call.parameters<cuGraphExecUpdate_params>();
  if (const GraphPtr graph = on.find(given.hGraphExec)) {
    call.onExit = on.instrumenter.update(graph, given.hGraph, {},
                                         given.hErrorNode_out != nullptr ? std::vector{given.hErrorNode_out}
                                                                         : std::vector<CUgraphNode*>{});
  }
}

void replaceChild(GraphCalls& on, Call& call, CUgraphExec executable, CUgraphNode node, CUgraph child) {
  if (const GraphPtr graph = on.find(executable); graph && graph->shape.childGraphs.contains(node)) {
    call.onExit = on.instrumenter.update(graph, child, graph->shape.childGraphs.at(node), {});
  } else if (graph) {
    replaceCopy(on.recording, *graph);
  }
}

// Applies a change that the driver has accepted to what the agent knows of the node.
template <typename Parameters, typename Change>
void changeNode(GraphCalls& on, Call& call, Change change) {
  const auto given = call.parameters<Parameters>();
  const GraphPtr graph = on.recording.isOn() ? on.find(given.hGraphExec) : nullptr;
  if (!graph) {
    return;
  }
  call.onSuccess = [&on, graph, given, change] {
    const auto node = std::ranges::find(graph->nodes, given.hNode, &GraphNode::handle);
    // An update leaves nodes enabled or disabled as they are.
    if constexpr (!std::is_same_v<Parameters, cuGraphNodeSetEnabled_params>) {
      on.refitter.changeCopy(*graph, given.hNode, [&](CUgraphNode copied) { return repeatChange(given, copied); });
    }
    if (node != graph->nodes.end()) {
      GraphNode changed = *node;
      change(given, *graph->context, changed);
      on.reader.followBuffers(*graph->context, changed);
      const auto lock = on.recording.lock();
      *node = std::move(changed);
    }
  };
}

template <typename Parameters>
void onSetNode(GraphCalls& on, Call& call) {
  changeNode<Parameters>(on, call, [&on](const Parameters& given, Context& context, GraphNode& node) {
    if constexpr (requires { given.nodeParams; }) {
      on.reader.setKernel(context, node, *given.nodeParams);
    } else if constexpr (requires { given.copyParams; }) {
      GraphReader::setTransfer(node, transferOf(*given.copyParams));
    } else if constexpr (requires { given.memsetParams; }) {
      GraphReader::setTransfer(node, transferOfMemsetNode(*given.memsetParams));
    } else if constexpr (requires { given.event; }) {
      node.event = given.event;
    } else {
      node.enabled = given.isEnabled != 0;
    }
  });
}

template <typename Parameters>
void onSetUnlistedNode(GraphCalls& on, Call& call) {
  changeNode<Parameters>(on, call, [](const Parameters&, Context&, GraphNode&) {});
}

void onSetChild(GraphCalls& on, Call& call) {
  const auto& given = call.parameters<cuGraphExecChildGraphNodeSetParams_params>();
  replaceChild(on, call, given.hGraphExec, given.hNode, given.childGraph);
}

void onSetAnyNode(GraphCalls& on, Call& call) {
  if (const auto& given = call.parameters<newer::SetNode>();
      given.parameters != nullptr && given.parameters->type == CU_GRAPH_NODE_TYPE_GRAPH) {
    replaceChild(on, call, given.hGraphExec, given.hNode, given.parameters->childGraph);
    return;
  }
  changeNode<newer::SetNode>(on, call, [&on](const newer::SetNode& given, Context& context, GraphNode& node) {
    const newer::NodeParameters& parameters = *given.parameters;
    if (parameters.type == CU_GRAPH_NODE_TYPE_KERNEL) {
      on.reader.setKernel(context, node, parameters.kernel);
    } else if (parameters.type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      GraphReader::setTransfer(node, transferOf(parameters.copy.shape));
    } else if (parameters.type == CU_GRAPH_NODE_TYPE_MEMSET) {
      GraphReader::setTransfer(node, transferOfMemsetNode(parameters.memset));
    } else {
      node.event = parameters.event;
    }
  });
}

// It was instantiated unseen, so nothing is known of it but that it runs.
GraphPtr addUnread(GraphCalls& on, CUgraphExec handle, Context& context) {
  auto graph = std::make_shared<Graph>(
      Graph{.id = on.recording.journal().newId<GraphId>(),
            .context = &context,
            .shape = {.hasOpaqueNodes = true, .hasSignals = true, .needsSm = true, .startsWithKernels = false}});
  const auto lock = on.recording.lock();
  on.recording.journal().writeEntity(describeGraph(*graph, "Its nodes could not be read"));
  on.graphs.add(handle, graph);
  return graph;
}

void onLaunch(GraphCalls& on, Call& call) {
  const auto& given = call.parameters<cuGraphLaunch_params>();
  if (!(call.stream = on.streams.running(call.explicitStream(given.hStream)))) {
    return;
  }
  GraphPtr graph = on.find(given.hGraph);
  graph = graph ? graph : addUnread(on, given.hGraph, *call.stream->context);
  if (!on.boundaries.beforeReplay(*graph)) {
    return;
  }
  call.turn = on.work.takeTurn();
  on.refitter.beforeLaunch(*graph, given.hGraph, *call.stream);
  OpenReplay open = on.replays.begin(graph, *call.stream, call.data->correlationId);
  call.op = open.op;
  call.leavesSnapshots = true;
  call.onExit = [&on, open = std::move(open)](CUresult result) { on.replays.finish(open, result == CUDA_SUCCESS); };
}

void onUpload(GraphCalls& on, Call& call) {
  if (const GraphPtr graph = on.find(call.parameters<cuGraphUpload_params>().hGraph)) {
    on.shadows.makeRoom(graph->context->device, graph->shape.allocatedBytes);
  }
}

void onDestroy(GraphCalls& on, Call& call) {
  CUgraphExec handle = call.parameters<cuGraphExecDestroy_params>().hGraphExec;
  // Replays may still be queued, so the graph's 8 bytes of GPU state stay until the context ends.
  if (const GraphPtr graph = on.find(handle)) {
    on.retirement.releaseLater(*graph->context, graph->digestSums);
    replaceCopy(on.recording, *graph);
  }
  const auto lock = on.recording.lock();
  on.graphs.remove(handle);
}

} // namespace

GraphPtr GraphCalls::find(CUgraphExec handle) const {
  const auto lock = recording.lock();
  return graphs.find(handle);
}

Handlers<GraphCalls> GraphCalls::handlers() {
  return {{"cuGraphInstantiateWithFlags", onInstantiate},
          {"cuGraphInstantiate", onInstantiateWithLog},
          {"cuGraphInstantiate_v2", onInstantiateWithLog},
          {"cuGraphInstantiateWithParams", onInstantiateWithParameters},
          SYMSCOPE_ON(onSetNode, cuGraphExecKernelNodeSetParams),
          SYMSCOPE_ON(onSetNode, cuGraphExecKernelNodeSetParams_v2),
          SYMSCOPE_ON(onSetNode, cuGraphExecMemcpyNodeSetParams),
          SYMSCOPE_ON(onSetNode, cuGraphExecMemsetNodeSetParams),
          SYMSCOPE_ON(onSetNode, cuGraphExecEventRecordNodeSetEvent),
          SYMSCOPE_ON(onSetNode, cuGraphExecEventWaitNodeSetEvent),
          SYMSCOPE_ON(onSetNode, cuGraphNodeSetEnabled),
          SYMSCOPE_ON(onSetUnlistedNode, cuGraphExecHostNodeSetParams),
          SYMSCOPE_ON(onSetUnlistedNode, cuGraphExecBatchMemOpNodeSetParams),
          SYMSCOPE_ON(onSetUnlistedNode, cuGraphExecExternalSemaphoresSignalNodeSetParams),
          SYMSCOPE_ON(onSetUnlistedNode, cuGraphExecExternalSemaphoresWaitNodeSetParams),
          {"cuGraphUpload", onUpload}};
}

Handlers<GraphCalls> GraphCalls::launchHandlers() { return {{"cuGraphLaunch", onLaunch}}; }

Handlers<GraphCalls> GraphCalls::upkeepHandlers() {
  return {{"cuGraphExecUpdate", onFirstVersionUpdate},
          {"cuGraphExecUpdate_v2", onUpdate},
          {"cuGraphExecChildGraphNodeSetParams", onSetChild},
          {"cuGraphExecNodeSetParams", onSetAnyNode},
          {"cuGraphExecDestroy", onDestroy}};
}

} // namespace symscope::agent
