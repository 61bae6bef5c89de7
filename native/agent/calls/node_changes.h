// For each call that changes a node of an executable graph, the same change to a node of a plain graph.
#pragma once

#include "agent/cuda/cupti_library.h"
#include "agent/cuda/driver.h"

namespace symscope::agent {

inline CUresult repeatChange(const cuGraphExecKernelNodeSetParams_params& given, CUgraphNode node) {
  const CUDA_KERNEL_NODE_PARAMS_v1& old = *given.nodeParams;
  const CUDA_KERNEL_NODE_PARAMS_v2 parameters{old.func,         old.gridDimX,  old.gridDimY,  old.gridDimZ,
                                              old.blockDimX,    old.blockDimY, old.blockDimZ, old.sharedMemBytes,
                                              old.kernelParams, old.extra};
  return driver.graphKernelNodeSetParams(node, &parameters);
}

inline CUresult repeatChange(const cuGraphExecKernelNodeSetParams_v2_params& given, CUgraphNode node) {
  return driver.graphKernelNodeSetParams(node, given.nodeParams);
}

inline CUresult repeatChange(const cuGraphExecMemcpyNodeSetParams_params& given, CUgraphNode node) {
  return driver.graphMemcpyNodeSetParams(node, given.copyParams);
}

inline CUresult repeatChange(const cuGraphExecMemsetNodeSetParams_params& given, CUgraphNode node) {
  return driver.graphMemsetNodeSetParams(node, given.memsetParams);
}

inline CUresult repeatChange(const cuGraphExecEventRecordNodeSetEvent_params& given, CUgraphNode node) {
  return driver.graphEventRecordNodeSetEvent(node, given.event);
}

inline CUresult repeatChange(const cuGraphExecEventWaitNodeSetEvent_params& given, CUgraphNode node) {
  return driver.graphEventWaitNodeSetEvent(node, given.event);
}

inline CUresult repeatChange(const cuGraphExecHostNodeSetParams_params& given, CUgraphNode node) {
  return driver.graphHostNodeSetParams(node, given.nodeParams);
}

inline CUresult repeatChange(const cuGraphExecBatchMemOpNodeSetParams_params& given, CUgraphNode node) {
  return driver.graphBatchNodeSetParams(node, given.nodeParams);
}

inline CUresult repeatChange(const cuGraphExecExternalSemaphoresSignalNodeSetParams_params& given, CUgraphNode node) {
  return driver.graphSignalNodeSetParams(node, given.nodeParams);
}

inline CUresult repeatChange(const cuGraphExecExternalSemaphoresWaitNodeSetParams_params& given, CUgraphNode node) {
  return driver.graphWaitNodeSetParams(node, given.nodeParams);
}

inline CUresult repeatChange(const newer::SetNode& given, CUgraphNode node) {
  return driver.graphNodeSetParams(node, given.parameters);
}

} // namespace symscope::agent
