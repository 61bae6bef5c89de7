// The driver calls that the agent makes, found at run time so that it links no CUDA library.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

#include "agent/cuda/newer_calls.h"

namespace symscope::agent {

// Member and exported name.
#define SYMSCOPE_DRIVER_CALLS(X)                                                                                       \
  X(driverGetVersion, cuDriverGetVersion)                                                                              \
  X(getErrorName, cuGetErrorName)                                                                                      \
  X(ctxGetCurrent, cuCtxGetCurrent)                                                                                    \
  X(ctxPushCurrent, cuCtxPushCurrent_v2)                                                                               \
  X(ctxPopCurrent, cuCtxPopCurrent_v2)                                                                                 \
  X(ctxGetDevice, cuCtxGetDevice)                                                                                      \
  X(ctxGetLimit, cuCtxGetLimit)                                                                                        \
  X(primaryCtxGetState, cuDevicePrimaryCtxGetState)                                                                    \
  X(primaryCtxRetain, cuDevicePrimaryCtxRetain)                                                                        \
  X(primaryCtxRelease, cuDevicePrimaryCtxRelease_v2)                                                                   \
  X(deviceGetName, cuDeviceGetName)                                                                                    \
  X(deviceGetAttribute, cuDeviceGetAttribute)                                                                          \
  X(moduleLoadData, cuModuleLoadData)                                                                                  \
  X(moduleUnload, cuModuleUnload)                                                                                      \
  X(moduleGetFunction, cuModuleGetFunction)                                                                            \
  X(moduleGetGlobal, cuModuleGetGlobal_v2)                                                                             \
  X(libraryGetModule, cuLibraryGetModule)                                                                              \
  X(kernelGetFunction, cuKernelGetFunction)                                                                            \
  X(funcGetModule, cuFuncGetModule)                                                                                    \
  X(funcSetAttribute, cuFuncSetAttribute)                                                                              \
  X(funcGetAttribute, cuFuncGetAttribute)                                                                              \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                            \
  X(launchKernelEx, cuLaunchKernelEx)                                                                                  \
  X(streamCreateWithPriority, cuStreamCreateWithPriority)                                                              \
  X(streamDestroy, cuStreamDestroy_v2)                                                                                 \
  X(streamGetFlags, cuStreamGetFlags)                                                                                  \
  X(streamGetId, cuStreamGetId)                                                                                        \
  X(streamGetCtx, cuStreamGetCtx)                                                                                      \
  X(streamIsCapturing, cuStreamIsCapturing)                                                                            \
  X(streamBeginCapture, cuStreamBeginCapture_v2)                                                                       \
  X(streamEndCapture, cuStreamEndCapture)                                                                              \
  X(streamQuery, cuStreamQuery)                                                                                        \
  X(streamSynchronize, cuStreamSynchronize)                                                                            \
  X(streamWriteValue32, cuStreamWriteValue32_v2)                                                                       \
  X(streamWaitValue32, cuStreamWaitValue32_v2)                                                                         \
  X(launchHostFunc, cuLaunchHostFunc)                                                                                  \
  X(streamWaitEvent, cuStreamWaitEvent)                                                                                \
  X(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode)                                                            \
  X(eventCreate, cuEventCreate)                                                                                        \
  X(eventDestroy, cuEventDestroy_v2)                                                                                   \
  X(eventRecord, cuEventRecord)                                                                                        \
  X(eventQuery, cuEventQuery)                                                                                          \
  X(memAlloc, cuMemAlloc_v2)                                                                                           \
  X(memFree, cuMemFree_v2)                                                                                             \
  X(memPoolCreate, cuMemPoolCreate)                                                                                    \
  X(memPoolSetAttribute, cuMemPoolSetAttribute)                                                                        \
  X(memPoolGetAccess, cuMemPoolGetAccess)                                                                              \
  X(memPoolTrimTo, cuMemPoolTrimTo)                                                                                    \
  X(memGetInfo, cuMemGetInfo_v2)                                                                                       \
  X(memPoolDestroy, cuMemPoolDestroy)                                                                                  \
  X(memAllocFromPoolAsync, cuMemAllocFromPoolAsync)                                                                    \
  X(memFreeAsync, cuMemFreeAsync)                                                                                      \
  X(memGetAccess, cuMemGetAccess)                                                                                      \
  X(memHostAlloc, cuMemHostAlloc)                                                                                      \
  X(memFreeHost, cuMemFreeHost)                                                                                        \
  X(memHostRegister, cuMemHostRegister_v2)                                                                             \
  X(memHostUnregister, cuMemHostUnregister)                                                                            \
  X(memHostGetDevicePointer, cuMemHostGetDevicePointer_v2)                                                             \
  X(memcpyHtoDAsync, cuMemcpyHtoDAsync_v2)                                                                             \
  X(memsetD32Async, cuMemsetD32Async)                                                                                  \
  X(pointerGetAttributes, cuPointerGetAttributes)                                                                      \
  X(array3DGetDescriptor, cuArray3DGetDescriptor_v2)                                                                   \
  X(graphClone, cuGraphClone)                                                                                          \
  X(graphExecUpdate, cuGraphExecUpdate_v2)                                                                             \
  X(graphKernelNodeSetParams, cuGraphKernelNodeSetParams_v2)                                                           \
  X(graphMemcpyNodeSetParams, cuGraphMemcpyNodeSetParams)                                                              \
  X(graphMemsetNodeSetParams, cuGraphMemsetNodeSetParams)                                                              \
  X(graphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent)                                                      \
  X(graphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent)                                                          \
  X(graphHostNodeSetParams, cuGraphHostNodeSetParams)                                                                  \
  X(graphBatchNodeSetParams, cuGraphBatchMemOpNodeSetParams)                                                           \
  X(graphSignalNodeSetParams, cuGraphExternalSemaphoresSignalNodeSetParams)                                            \
  X(graphWaitNodeSetParams, cuGraphExternalSemaphoresWaitNodeSetParams)                                                \
  X(graphDestroy, cuGraphDestroy)                                                                                      \
  X(graphGetNodes, cuGraphGetNodes)                                                                                    \
  X(graphAddKernelNode, cuGraphAddKernelNode_v2)                                                                       \
  X(graphDestroyNode, cuGraphDestroyNode)                                                                              \
  X(graphNodeGetType, cuGraphNodeGetType)                                                                              \
  X(graphKernelNodeGetParams, cuGraphKernelNodeGetParams_v2)                                                           \
  X(graphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute)                                                        \
  X(graphMemcpyNodeGetParams, cuGraphMemcpyNodeGetParams)                                                              \
  X(graphMemsetNodeGetParams, cuGraphMemsetNodeGetParams)                                                              \
  X(graphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent)                                                      \
  X(graphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent)                                                          \
  X(graphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams)                                                          \
  X(graphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph)

// CUDA 12.0's headers lack these, so their parameters follow.
#define SYMSCOPE_NEWER_DRIVER_CALLS(X)                                                                                 \
  X(ctxFromGreenCtx, cuCtxFromGreenCtx, CUcontext*, CUgreenCtx)                                                        \
  X(streamGetGreenCtx, cuStreamGetGreenCtx, CUstream, CUgreenCtx*)                                                     \
  X(moduleGetFunctionCount, cuModuleGetFunctionCount, unsigned*, CUmodule)                                             \
  X(funcGetName, cuFuncGetName, const char**, CUfunction)                                                              \
  X(funcGetParamInfo, cuFuncGetParamInfo, CUfunction, std::size_t, std::size_t*, std::size_t*)                         \
  X(streamGetCaptureInfo, cuStreamGetCaptureInfo_v3, CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,          \
    const CUgraphNode**, const newer::EdgeData**, std::size_t*)                                                        \
  X(graphNodeSetParams, cuGraphNodeSetParams, CUgraphNode, newer::NodeParameters*)                                     \
  X(graphGetEdges, cuGraphGetEdges_v2, CUgraph, CUgraphNode*, CUgraphNode*, newer::EdgeData*, std::size_t*)            \
  X(graphAddDependencies, cuGraphAddDependencies_v2, CUgraph, const CUgraphNode*, const CUgraphNode*,                  \
    const newer::EdgeData*, std::size_t)

// Like those, but null on a driver older than CUDA 12.5.
#define SYMSCOPE_OPTIONAL_DRIVER_CALLS(X)                                                                              \
  X(ctxRecordEvent, cuCtxRecordEvent, CUcontext, CUevent)                                                              \
  X(kernelGetLibrary, cuKernelGetLibrary, CUlibrary*, CUkernel)

struct Driver {
#define SYMSCOPE_MEMBER(member, name) decltype(&::name) member = nullptr; // NOLINT(bugprone-macro-parentheses)
  SYMSCOPE_DRIVER_CALLS(SYMSCOPE_MEMBER)
#undef SYMSCOPE_MEMBER
#define SYMSCOPE_MEMBER(member, name, ...)                                                                             \
  CUresult (*member)(__VA_ARGS__) = nullptr; // NOLINT(bugprone-macro-parentheses)
  SYMSCOPE_NEWER_DRIVER_CALLS(SYMSCOPE_MEMBER)
  SYMSCOPE_OPTIONAL_DRIVER_CALLS(SYMSCOPE_MEMBER)
#undef SYMSCOPE_MEMBER
};

extern Driver driver;

// Throws std::runtime_error, with a message for the user, if the driver is missing or too old.
void loadDriver();

bool driverOffers(const std::string& call);

const char* driverErrorName(CUresult result);

class DriverError : public std::runtime_error {
public:
  DriverError(const char* doing, CUresult result);
};

inline void require(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) {
    throw DriverError(doing, result);
  }
}

int deviceAttribute(CUdevice device, CUdevice_attribute attribute);
// 86 for compute capability 8.6.
int smOf(CUdevice device);

inline bool isDefaultStream(CUstream handle) { return handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD; }

// Makes a context current for the agent's own calls.
class ContextScope {
public:
  explicit ContextScope(CUcontext context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

private:
  bool pushed_ = false;
};

// Allocating or waiting in the default capture mode would spoil a stream capture on any thread.
class RelaxedCapture {
public:
  RelaxedCapture() { driver.exchangeCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver.exchangeCaptureMode(&mode_); }

private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace symscope::agent
