// The FAKE driver's graphs, which have kernel and host nodes only, and stream capture.
#include <algorithm>
#include <utility>

#include "device.h"
#include "tracing.h"

struct CUgraphExec_st {
  std::vector<fake::Launch> launches;
  // Of the graph that was instantiated, one for each launch.
  std::vector<CUgraphNode> nodes;
};

namespace fake {
namespace {

CUgraphExec_st inOrder(CUgraph graph) {
  CUgraphExec_st ordered;
  for (std::set<CUgraphNode> done; done.size() < graph->nodes.size();) {
    for (CUgraphNode_st& node : graph->nodes) {
      if (std::ranges::includes(done, node.predecessors) && done.insert(&node).second) {
        ordered.launches.push_back(node.launch);
        ordered.nodes.push_back(&node);
      }
    }
  }
  return ordered;
}

Launch launchOf(const CUDA_KERNEL_NODE_PARAMS& given) {
  return Launch::of(given.func, given.gridDimX, given.blockDimX, given.kernelParams);
}

} // namespace

CUresult capture(CUgraph graph, const Launch& launch) {
  CUgraphNode_st node{graph, launch};
  if (!graph->nodes.empty()) {
    node.predecessors = {&graph->nodes.back()};
  }
  graph->nodes.push_back(std::move(node));
  return CUDA_SUCCESS;
}

} // namespace fake

using namespace fake;

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return FAKE_TRACED(cuStreamBeginCapture_v2, (stream, mode), [&] {
    return locked([&](Device& gpu) {
      stream->captureNumber = ++gpu.captures;
      return give(&stream->capture, new CUgraph_st);
    });
  });
}

// By name, because toolkits differ in which version the plain name stands for.
CUresult captureInfoOf(CUstream stream, CUstreamCaptureStatus* status,
                       cuuint64_t* number) asm("cuStreamGetCaptureInfo_v3");
CUresult captureInfoOf(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* number) {
  *number = stream->captureNumber;
  return cuStreamIsCapturing(stream, status);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return FAKE_TRACED(cuStreamEndCapture, (stream, graph), [&] {
    return locked([&](Device&) {
      *graph = std::exchange(stream->capture, nullptr);
      return std::exchange(stream->captureSpoilt, false) ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
    });
  });
}

CUresult cuGraphClone(CUgraph* clone, CUgraph graph) {
  *clone = new CUgraph_st;
  std::map<CUgraphNode, CUgraphNode> clones;
  for (CUgraphNode_st& node : graph->nodes) {
    clones[&node] = &(*clone)->nodes.emplace_back(CUgraphNode_st{*clone, node.launch});
  }
  for (const auto& [node, cloned] : clones) {
    for (CUgraphNode predecessor : node->predecessors) {
      cloned->predecessors.insert(clones.at(predecessor));
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return give(type, node->launch.hostFunction ? CU_GRAPH_NODE_TYPE_HOST : CU_GRAPH_NODE_TYPE_KERNEL);
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  if (nodes != nullptr) {
    std::ranges::transform(graph->nodes, nodes, [](CUgraphNode_st& node) { return &node; });
  }
  return give(count, graph->nodes.size());
}

// These two go by name, because CUDA 12.0's headers lack them.
CUresult edgesOf(CUgraph graph, CUgraphNode* from, CUgraphNode* to, void*,
                 std::size_t* count) asm("cuGraphGetEdges_v2");
CUresult addEdges(CUgraph, const CUgraphNode* from, const CUgraphNode* to, const void*,
                  std::size_t count) asm("cuGraphAddDependencies_v2");

CUresult edgesOf(CUgraph graph, CUgraphNode* from, CUgraphNode* to, void*, std::size_t* count) {
  *count = 0;
  for (CUgraphNode_st& node : graph->nodes) {
    for (CUgraphNode predecessor : node.predecessors) {
      if (from != nullptr) {
        from[*count] = predecessor;
        to[*count] = &node;
      }
      ++*count;
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* given) {
  node->pointers.clear();
  for (const auto& [offsetBytes, sizeBytes] : node->launch.function->parameters) {
    node->pointers.push_back(&node->launch.arguments[offsetBytes]);
  }
  return give(given,
              {node->launch.function, node->launch.blocks, 1, 1, node->launch.threads, 1, 1, 0, node->pointers.data()});
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* given) {
  graph->nodes.push_back({graph, launchOf(*given), {}, {after, after + count}});
  return give(node, &graph->nodes.back());
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given) {
  return give(&node->launch, launchOf(*given));
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return FAKE_TRACED(cuGraphExecKernelNodeSetParams_v2, (executable, node, parameters), [&] {
    const auto index = std::ranges::find(executable->nodes, node) - executable->nodes.begin();
    return give(&executable->launches.at(index), launchOf(*parameters));
  });
}

CUresult addEdges(CUgraph, const CUgraphNode* from, const CUgraphNode* to, const void*, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    to[index]->predecessors.insert(from[index]);
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
  std::list<CUgraphNode_st>& nodes = node->owner->nodes;
  for (CUgraphNode_st& other : nodes) {
    other.predecessors.erase(node);
  }
  nodes.remove_if([&](const CUgraphNode_st& other) { return &other == node; });
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return FAKE_TRACED(cuGraphInstantiateWithFlags, (executable, graph, flags),
                     [&] { return give(executable, new CUgraphExec_st(inOrder(graph))); });
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* result) {
  return FAKE_TRACED(cuGraphExecUpdate_v2, (executable, graph, result), [&] {
    return graph->nodes.size() == executable->launches.size() ? give(&executable->launches, inOrder(graph).launches)
                                                              : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return FAKE_TRACED(cuGraphLaunch, (executable, stream), [&] {
    return locked([&](Device&) {
      std::ranges::for_each(executable->launches, [&](const Launch& launch) { run(launch, created(stream)); });
      return CUDA_SUCCESS;
    });
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return FAKE_TRACED(cuGraphExecDestroy, (executable), [&] {
    delete executable;
    return CUDA_SUCCESS;
  });
}
