#include "agent/graph/layout.h"

#include <queue>

#include "agent/agent.h"
#include "agent/state/buffers.h"

namespace symscope::agent {
namespace {

constexpr const char* kReading = "Reading a graph";

using Places = std::unordered_map<CUgraphNode, NodePlace>;

Places readEdges(CUgraph graph, const std::vector<CUgraphNode>& handles) {
  Places places;
  for (CUgraphNode handle : handles) {
    places[handle].owner = graph;
  }
  std::size_t count = 0;
  require(driver.graphGetEdges(graph, nullptr, nullptr, nullptr, &count), kReading);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> data(count);
  if (count != 0) {
    require(driver.graphGetEdges(graph, from.data(), to.data(), data.data(), &count), kReading);
  }
  for (std::size_t edge = 0; edge < count; ++edge) {
    // Two nodes may be joined by several kinds of edge.
    std::vector<CUgraphNode>& predecessors = places[to[edge]].predecessors;
    if (std::ranges::find(predecessors, from[edge]) == predecessors.end()) {
      predecessors.push_back(from[edge]);
      places[from[edge]].successors.push_back(to[edge]);
    }
  }
  return places;
}

// Among nodes that are ready, the one made first comes first: for a captured graph, the program's order.
std::vector<CUgraphNode> inDependencyOrder(const std::vector<CUgraphNode>& handles, Places& places) {
  std::unordered_map<CUgraphNode, std::size_t> indexes;
  std::vector<std::size_t> waitingFor;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (CUgraphNode handle : handles) {
    indexes[handle] = waitingFor.size();
    if (waitingFor.emplace_back(places[handle].predecessors.size()) == 0) {
      ready.push(indexes[handle]);
    }
  }
  std::vector<CUgraphNode> order;
  while (!ready.empty()) {
    order.push_back(handles[ready.top()]);
    ready.pop();
    for (CUgraphNode successor : places[order.back()].successors) {
      if (--waitingFor[indexes[successor]] == 0) {
        ready.push(indexes[successor]);
      }
    }
  }
  return order;
}

// False for a node that is no kernel, copy or memset.
bool readWorkNode(Context& context, CUgraphNodeType type, GraphNode& node) {
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    CUDA_KERNEL_NODE_PARAMS_v2 given{};
    require(driver.graphKernelNodeGetParams(node.handle, &given), kReading);
    describeKernelNode(context, node, given);
  } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    CUDA_MEMCPY3D given{};
    require(driver.graphMemcpyNodeGetParams(node.handle, &given), kReading);
    describeTransferNode(context, node, Transfer::of(given));
  } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    CUDA_MEMSET_NODE_PARAMS given{};
    require(driver.graphMemsetNodeGetParams(node.handle, &given), kReading);
    describeTransferNode(context, node, memsetOfNode(given));
  } else {
    return false;
  }
  return true;
}

void readInto(Context& context, CUgraph graph, GraphLayout& layout) {
  std::size_t count = 0;
  require(driver.graphGetNodes(graph, nullptr, &count), kReading);
  std::vector<CUgraphNode> handles(count);
  if (count != 0) {
    require(driver.graphGetNodes(graph, handles.data(), &count), kReading);
  }
  Places places = readEdges(graph, handles);
  CUgraphNode previous = nullptr;
  for (CUgraphNode handle : inDependencyOrder(handles, places)) {
    const NodePlace& place = places[handle];
    if (graph == layout.handle && place.predecessors.empty()) {
      layout.roots.push_back(handle);
    }
    layout.branching |=
        previous != nullptr && std::ranges::find(place.predecessors, previous) == place.predecessors.end();
    previous = handle;

    CUgraphNodeType type{};
    require(driver.graphNodeGetType(handle, &type), kReading);
    if (GraphNode node{.handle = handle}; readWorkNode(context, type, node)) {
      layout.nodes.push_back(std::move(node));
      layout.places.push_back(place);
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      require(driver.graphChildGraphNodeGetGraph(handle, &child), kReading);
      const auto first = static_cast<std::uint32_t>(layout.nodes.size());
      readInto(context, child, layout);
      layout.childGraphs[handle] = {first, static_cast<std::uint32_t>(layout.nodes.size()) - first};
    } else {
      layout.hasOpaqueNodes |= type == CU_GRAPH_NODE_TYPE_CONDITIONAL || type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
    }
  }
}

} // namespace

GraphLayout readGraph(Context& context, CUgraph handle) {
  GraphLayout layout{.handle = handle};
  readInto(context, handle, layout);
  return layout;
}

void describeTransferNode(Context& context, GraphNode& node, Transfer transfer) {
  DescribedTransfer described = describeTransfer(transfer);
  node.op = described.op;
  node.written = described.written && described.written->context == &context ? described.written : nullptr;
}

void describeKernelNode(Context& context, GraphNode& node, const void* function, LaunchShape shape, void** pointers,
                        void** extra) {
  node.kernel = kernelFor(context, function);
  require(node.kernel ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE, kReading);
  CUkernelNodeAttrValue value{};
  if (node.op.kind == wire::OpKind::Launch) {
    // New parameters leave the attributes as they were, and the node itself may be gone.
    shape.cluster = {node.op.detail[7], node.op.detail[8], node.op.detail[9]};
  } else if (driver.graphKernelNodeGetAttribute(node.handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value) ==
             CUDA_SUCCESS) {
    shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  node.op = describeLaunch(*node.kernel, shape);
  packArguments(*node.kernel, pointers, extra, node.arguments);
  if (node.kernel->followsArguments && agent().recording) {
    followPointers(context, node.arguments);
  }
}

} // namespace symscope::agent
