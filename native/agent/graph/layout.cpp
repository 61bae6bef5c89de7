#include "agent/graph/layout.h"

#include <algorithm>
#include <queue>

#include "agent/gpu/transfer_shapes.h"

namespace symscope::agent {
namespace {

constexpr const char* kReading = "Reading a graph";
// An empty node can join thousands to thousands. Leaving some out only makes values less certain.
constexpr std::size_t kMaxListedPredecessors = 256;

using LinksByNode = std::unordered_map<CUgraphNode, NodeLinks>;

LinksByNode readEdges(CUgraph graph, const std::vector<CUgraphNode>& handles) {
  LinksByNode links;
  for (CUgraphNode handle : handles) {
    links[handle].owner = graph;
  }
  std::size_t count = 0;
  require(driver.graphGetEdges(graph, nullptr, nullptr, nullptr, &count), kReading);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<newer::EdgeData> data(count);
  if (count != 0) {
    require(driver.graphGetEdges(graph, from.data(), to.data(), data.data(), &count), kReading);
  }
  for (std::size_t edge = 0; edge < count; ++edge) {
    // Two nodes may be joined by several kinds of edge.
    std::vector<CUgraphNode>& predecessors = links[to[edge]].predecessors;
    if (std::ranges::find(predecessors, from[edge]) == predecessors.end()) {
      predecessors.push_back(from[edge]);
      links[from[edge]].successors.push_back(to[edge]);
    }
    if (data[edge].type == 0 && data[edge].fromPort == 0) {
      links[to[edge]].finishedFirst.push_back(from[edge]);
    }
  }
  return links;
}

// Among nodes that are ready, the one made first comes first: for a captured graph, the program's order.
std::vector<CUgraphNode> inDependencyOrder(const std::vector<CUgraphNode>& handles, LinksByNode& links) {
  std::unordered_map<CUgraphNode, std::size_t> indexes;
  std::vector<std::size_t> waitingFor;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (CUgraphNode handle : handles) {
    indexes[handle] = waitingFor.size();
    if (waitingFor.emplace_back(links[handle].predecessors.size()) == 0) {
      ready.push(indexes[handle]);
    }
  }
  std::vector<CUgraphNode> order;
  while (!ready.empty()) {
    order.push_back(handles[ready.top()]);
    ready.pop();
    for (CUgraphNode successor : links[order.back()].successors) {
      if (--waitingFor[indexes[successor]] == 0) {
        ready.push(indexes[successor]);
      }
    }
  }
  return order;
}

std::vector<CUgraphNode> nodesOf(CUgraph graph) {
  std::size_t count = 0;
  require(driver.graphGetNodes(graph, nullptr, &count), kReading);
  std::vector<CUgraphNode> handles(count);
  if (count != 0) {
    require(driver.graphGetNodes(graph, handles.data(), &count), kReading);
  }
  return handles;
}

void readKernelAttributes(GraphNode& node) {
  CUkernelNodeAttrValue value{};
  if (driver.graphKernelNodeGetAttribute(node.handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value) == CUDA_SUCCESS) {
    std::ranges::copy(std::array{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}, node.shape.cluster);
  }
  node.isCooperative =
      driver.graphKernelNodeGetAttribute(node.handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value) == CUDA_SUCCESS &&
      value.cooperative != 0;
  const auto updatable = static_cast<CUkernelNodeAttrID>(newer::kDeviceUpdatableNode);
  node.isDeviceUpdatable = driver.graphKernelNodeGetAttribute(node.handle, updatable, &value) == CUDA_SUCCESS &&
                           reinterpret_cast<const newer::DeviceUpdatable&>(value).isUpdatable != 0;
}

// A type that is newer than this list may do anything.
void noteUnlistedNode(CUgraphNode handle, CUgraphNodeType type, GraphShape& shape) {
  CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
  switch (static_cast<std::uint32_t>(type)) {
  case CU_GRAPH_NODE_TYPE_EMPTY:
  case CU_GRAPH_NODE_TYPE_MEM_FREE:
    break;
  case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    require(driver.graphMemAllocNodeGetParams(handle, &allocation), kReading);
    shape.allocatedBytes += allocation.bytesize;
    break;
  case CU_GRAPH_NODE_TYPE_HOST:
  case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
  case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
    shape.hasSignals = true;
    break;
  case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
    shape.hasSignals = shape.hasOpaqueNodes = true;
    break;
  case newer::kConditionalNode:
    shape.hasOpaqueNodes = shape.needsSm = true;
    break;
  default:
    shape.hasSignals = shape.hasOpaqueNodes = shape.needsSm = true;
  }
}

void mergeInto(std::vector<std::uint32_t>& all, const std::vector<std::uint32_t>& more) {
  for (const std::uint32_t index : more) {
    if (all.size() < kMaxListedPredecessors && std::ranges::find(all, index) == all.end()) {
      all.push_back(index);
    }
  }
}

} // namespace

// False for a node of a kind that replays do not list.
bool GraphReader::readListedNode(Context& context, CUgraphNodeType type, GraphNode& node) {
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    CUDA_KERNEL_NODE_PARAMS_v2 given{};
    require(driver.graphKernelNodeGetParams(node.handle, &given), kReading);
    readKernelAttributes(node);
    setKernel(context, node, given);
  } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    CUDA_MEMCPY3D given{};
    require(driver.graphMemcpyNodeGetParams(node.handle, &given), kReading);
    setTransfer(node, transferOf(given));
  } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    CUDA_MEMSET_NODE_PARAMS given{};
    require(driver.graphMemsetNodeGetParams(node.handle, &given), kReading);
    setTransfer(node, transferOfMemsetNode(given));
  } else if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) {
    node.kind = GraphNode::Kind::EventRecord;
    require(driver.graphEventRecordNodeGetEvent(node.handle, &node.event), kReading);
  } else if (type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
    node.kind = GraphNode::Kind::EventWait;
    require(driver.graphEventWaitNodeGetEvent(node.handle, &node.event), kReading);
  } else {
    return false;
  }
  return true;
}

// `before` is the listed nodes that finish before this graph starts. Returns those that finish before it ends.
GraphReader::Indexes GraphReader::readInto(Context& context, CUgraph graph, const Indexes& before,
                                           GraphLayout& layout) {
  const std::vector<CUgraphNode> handles = nodesOf(graph);
  LinksByNode linksByNode = readEdges(graph, handles);
  std::unordered_map<CUgraphNode, Indexes> finishedAfter;
  Indexes atEnd = handles.empty() ? before : Indexes();
  CUgraphNode previous = nullptr;
  for (CUgraphNode handle : inDependencyOrder(handles, linksByNode)) {
    const NodeLinks& links = linksByNode[handle];
    layout.shape.branching |=
        previous != nullptr && std::ranges::find(links.predecessors, previous) == links.predecessors.end();
    previous = layout.shape.handles.emplace_back(handle);
    Indexes finished = links.predecessors.empty() ? before : Indexes();
    for (CUgraphNode predecessor : links.finishedFirst) {
      mergeInto(finished, finishedAfter[predecessor]);
    }

    CUgraphNodeType type{};
    require(driver.graphNodeGetType(handle, &type), kReading);
    layout.shape.needsSm |= type == CU_GRAPH_NODE_TYPE_KERNEL;
    layout.shape.recordsEvents |= type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    layout.shape.startsWithKernels &= graph != layout.handle || !links.predecessors.empty() ||
                                      type == CU_GRAPH_NODE_TYPE_KERNEL || type == newer::kConditionalNode;
    const auto first = static_cast<std::uint32_t>(layout.nodes.size());
    if (GraphNode node{.handle = handle}; readListedNode(context, type, node)) {
      layout.nodes.push_back(std::move(node));
      layout.links.push_back(links);
      layout.listedPredecessors.push_back(std::exchange(finished, {first}));
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      require(driver.graphChildGraphNodeGetGraph(handle, &child), kReading);
      finished = readInto(context, child, finished, layout);
      layout.shape.childGraphs[handle] = {first, static_cast<std::uint32_t>(layout.nodes.size()) - first};
      if (graph == layout.handle) {
        layout.ownChildGraphs.push_back(handle);
      }
    } else {
      noteUnlistedNode(handle, type, layout.shape);
    }
    if (links.successors.empty()) {
      mergeInto(atEnd, finished);
    }
    finishedAfter[handle] = std::move(finished);
  }
  return atEnd;
}

GraphLayout GraphReader::readWithoutBuffers(Context& context, CUgraph handle) {
  GraphLayout layout{.handle = handle};
  readInto(context, handle, {}, layout);
  return layout;
}

GraphLayout GraphReader::read(Context& context, CUgraph handle) {
  GraphLayout layout = readWithoutBuffers(context, handle);
  std::ranges::for_each(layout.nodes, [&](GraphNode& node) { followBuffers(context, node); });
  return layout;
}

void GraphReader::setTransfer(GraphNode& node, Transfer transfer) {
  settleKinds(transfer);
  node.kind = GraphNode::Kind::Transfer;
  node.transfer = transfer;
}

void GraphReader::setKernel(Context& context, GraphNode& node, const void* function, wire::LaunchDetail shape,
                            void** pointers, void** extra) {
  node.kernel = kernels_.of(context, function);
  require(node.kernel ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE, kReading);
  std::ranges::copy(node.shape.cluster, shape.cluster);
  node.shape = shape;
  node.arguments = packArguments(*node.kernel, pointers, extra);
}

void GraphReader::followBuffers(Context& context, GraphNode& node) {
  if (!recording_.isOn()) {
    return;
  }
  const std::optional<CapturedCall> captured = origins_.recall(node);
  node.site = captured ? captured->site : SiteId::None;
  node.reach = {};
  if (captured && captured->reach) {
    node.reach = *captured->reach;
  } else if (node.kernel) {
    node.reach = buffers_.reachOf(context, *node.kernel, node.arguments);
  } else if (node.kind == GraphNode::Kind::Transfer) {
    buffers_.followTransfer(context, node.transfer);
  }
}

} // namespace symscope::agent
