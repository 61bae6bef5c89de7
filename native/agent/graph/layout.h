// Reads a graph as the program built it.
#pragma once

#include "agent/graph/graph.h"
#include "agent/state/kernels.h"
#include "agent/state/transfer.h"

namespace symscope::agent {

struct NodePlace {
  CUgraph owner;
  std::vector<CUgraphNode> predecessors;
  std::vector<CUgraphNode> successors;
};

struct GraphLayout {
  CUgraph handle = nullptr;
  std::vector<GraphNode> nodes;
  std::vector<NodePlace> places; // one for each of `nodes`
  std::vector<CUgraphNode> roots;
  std::unordered_map<CUgraphNode, NodeRange> childGraphs;
  bool branching = false;
  bool hasOpaqueNodes = false;
};

// Throws DriverError. Call these without the agent's lock.
GraphLayout readGraph(Context& context, CUgraph handle);

void describeTransferNode(Context& context, GraphNode& node, Transfer transfer);
void describeKernelNode(Context& context, GraphNode& node, const void* function, LaunchShape shape, void** pointers,
                        void** extra);

// These take any version of the driver's parameters.
template <typename Parameters>
void describeKernelNode(Context& context, GraphNode& node, const Parameters& given) {
  const LaunchShape shape{.grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
                          .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
                          .sharedBytes = given.sharedMemBytes};
  const void* function = given.func;
  if constexpr (requires { given.kern; }) {
    function = function != nullptr ? function : given.kern;
  }
  describeKernelNode(context, node, function, shape, given.kernelParams, given.extra);
}

template <typename Parameters>
Transfer memsetOfNode(const Parameters& given) {
  return Transfer::memset(given.dst, given.value, given.elementSize, given.width, given.height, given.pitch);
}

} // namespace symscope::agent
