// Reads a graph as the program built it.
#pragma once

#include "agent/gpu/kernel_lookup.h"
#include "agent/graph/launch_origins.h"

namespace symscope::agent {

// A node's neighbours in the graph, or child graph, that has it.
struct NodeLinks {
  CUgraph owner;
  std::vector<CUgraphNode> predecessors;
  std::vector<CUgraphNode> successors;
  // The predecessors that must have finished, which those behind a programmatic edge need not.
  std::vector<CUgraphNode> finishedFirst;
};

struct GraphLayout {
  CUgraph handle = nullptr;
  GraphShape shape;
  std::vector<GraphNode> nodes;
  // These two have an entry for each of `nodes`. The second names, by index, the nearest that finish before it starts.
  std::vector<NodeLinks> links;
  std::vector<std::vector<std::uint32_t>> listedPredecessors;
  // The nodes of this very graph that hold a child graph.
  std::vector<CUgraphNode> ownChildGraphs;
};

// These throw DriverError. Call them without the recording's lock.
class GraphReader {
public:
  GraphReader(Recording& recording, KernelLookup& kernels, Buffers& buffers, LaunchOrigins& origins)
      : recording_(recording), kernels_(kernels), buffers_(buffers), origins_(origins) {}

  GraphLayout read(Context& context, CUgraph handle);
  GraphLayout readWithoutBuffers(Context& context, CUgraph handle);

  // Takes any version of the driver's parameters. They leave the node's attributes as they were.
  template <typename Parameters>
  void setKernel(Context& context, GraphNode& node, const Parameters& given) {
    const void* function = given.func;
    if constexpr (requires { given.kern; }) {
      function = function != nullptr ? function : given.kern;
    }
    setKernel(context, node, function, shapeOf(given), given.kernelParams, given.extra);
  }
  static void setTransfer(GraphNode& node, Transfer transfer);
  // After either of those two. `read` does it for its nodes.
  void followBuffers(Context& context, GraphNode& node);

private:
  using Indexes = std::vector<std::uint32_t>;

  void setKernel(Context& context, GraphNode& node, const void* function, wire::LaunchDetail shape, void** pointers,
                 void** extra);
  bool readListedNode(Context& context, CUgraphNodeType type, GraphNode& node);
  Indexes readInto(Context& context, CUgraph graph, const Indexes& before, GraphLayout& layout);

  Recording& recording_;
  KernelLookup& kernels_;
  Buffers& buffers_;
  LaunchOrigins& origins_;
};

} // namespace symscope::agent
