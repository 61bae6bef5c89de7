// Compiles only if the agent's own layouts of newer calls are those of the newest headers.
#include <cupti.h>

#include <type_traits>

#include "agent/cuda/driver.h"

using namespace symscope::agent;
using namespace symscope::agent::newer;

// NOLINTBEGIN(bugprone-macro-parentheses): types and members take none
#define SAME_PLACE(Ours, ours, Theirs, theirs) static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs))
// NOLINTEND(bugprone-macro-parentheses)

#if CUDA_VERSION >= 12050
template <typename Ours>
struct Theirs : std::type_identity<Ours> {};
template <>
struct Theirs<EdgeData> : std::type_identity<CUgraphEdgeData> {};
template <>
struct Theirs<NodeParameters> : std::type_identity<CUgraphNodeParams> {};
template <typename Ours>
struct Theirs<const Ours> : std::type_identity<const typename Theirs<Ours>::type> {};
template <typename Ours>
struct Theirs<Ours*> : std::type_identity<typename Theirs<Ours>::type*> {};
template <typename... Ours>
using TheirCall = CUresult(typename Theirs<Ours>::type...);

#define SAME_CALL(member, name, ...) static_assert(std::is_same_v<decltype(name), TheirCall<__VA_ARGS__>>);
SYMSCOPE_NEWER_DRIVER_CALLS(SAME_CALL)
SYMSCOPE_OPTIONAL_DRIVER_CALLS(SAME_CALL)

static_assert(sizeof(EdgeData) == sizeof(CUgraphEdgeData) && CU_GRAPH_DEPENDENCY_TYPE_DEFAULT == 0);
SAME_PLACE(EdgeData, fromPort, CUgraphEdgeData, from_port);
SAME_PLACE(EdgeData, type, CUgraphEdgeData, type);

static_assert(kConditionalNode == CU_GRAPH_NODE_TYPE_CONDITIONAL);
static_assert(kLaunchCompletionEvent == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT);
static_assert(kDeviceUpdatableNode == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE);
SAME_PLACE(LaunchCompletion, event, CUlaunchAttributeValue, launchCompletionEvent.event);
SAME_PLACE(DeviceUpdatable, isUpdatable, CUlaunchAttributeValue, deviceUpdatableKernelNode.deviceUpdatable);

SAME_PLACE(SetNode, hNode, cuGraphExecNodeSetParams_params, hNode);
SAME_PLACE(SetNode, parameters, cuGraphExecNodeSetParams_params, nodeParams);
SAME_PLACE(NodeParameters, kernel.func, CUgraphNodeParams, kernel.func);
SAME_PLACE(NodeParameters, kernel.sharedMemBytes, CUgraphNodeParams, kernel.sharedMemBytes);
SAME_PLACE(NodeParameters, kernel.kernelParams, CUgraphNodeParams, kernel.kernelParams);
SAME_PLACE(NodeParameters, kernel.kern, CUgraphNodeParams, kernel.kern);
SAME_PLACE(NodeParameters, copy.shape, CUgraphNodeParams, memcpy.copyParams);
SAME_PLACE(NodeParameters, memset.dst, CUgraphNodeParams, memset.dst);
SAME_PLACE(NodeParameters, memset.height, CUgraphNodeParams, memset.height);
SAME_PLACE(NodeParameters, childGraph, CUgraphNodeParams, graph.graph);
SAME_PLACE(NodeParameters, event, CUgraphNodeParams, eventRecord.event);
SAME_PLACE(NodeParameters, event, CUgraphNodeParams, eventWait.event);

SAME_PLACE(CreateContext, dev, cuCtxCreate_v4_params, dev);
SAME_PLACE(CreateGreenContext, dev, cuGreenCtxCreate_params, dev);
SAME_PLACE(ContextEvent<CUcontext>, event, cuCtxRecordEvent_params, hEvent);
SAME_PLACE(ContextEvent<CUcontext>, event, cuCtxWaitEvent_params, hEvent);
SAME_PLACE(ContextEvent<CUgreenCtx>, event, cuGreenCtxRecordEvent_params, hEvent);
SAME_PLACE(ContextEvent<CUgreenCtx>, event, cuGreenCtxWaitEvent_params, hEvent);
static_assert(offsetof(cuGreenCtxStreamCreate_params, phStream) == 0);

static_assert(offsetof(cuMulticastCreate_params, mcHandle) == 0 &&
              offsetof(cuMulticastAddDevice_params, mcHandle) == 0);
SAME_PLACE(FirstMulticastBindAddress, address, cuMulticastBindAddr_params, memptr);
SAME_PLACE(FirstMulticastBindAddress, sizeBytes, cuMulticastBindAddr_params, size);
SAME_PLACE(FirstMulticastBindMemory, memory, cuMulticastBindMem_params, memHandle);
#endif

#if CUDA_VERSION >= 13000
static_assert(sizeof(VolumeCopy) == sizeof(CUDA_MEMCPY3D_BATCH_OP));
static_assert(VolumeOperand::kPointer == CU_MEMCPY_OPERAND_TYPE_POINTER);
SAME_PLACE(VolumeOperand, pointerOrArray, CUmemcpy3DOperand, op.ptr.ptr);
SAME_PLACE(VolumeOperand, pointerOrArray, CUmemcpy3DOperand, op.array.array);
SAME_PLACE(VolumeOperand, rowLength, CUmemcpy3DOperand, op.ptr.rowLength);
SAME_PLACE(VolumeOperand, layerHeight, CUmemcpy3DOperand, op.ptr.layerHeight);
SAME_PLACE(VolumeCopy, destination, CUDA_MEMCPY3D_BATCH_OP, dst);
SAME_PLACE(VolumeCopy, width, CUDA_MEMCPY3D_BATCH_OP, extent.width);
SAME_PLACE(VolumeCopy, depth, CUDA_MEMCPY3D_BATCH_OP, extent.depth);

static_assert(sizeof(Decompression) == sizeof(CUmemDecompressParams));
SAME_PLACE(Decompression, destinationBytes, CUmemDecompressParams, dstNumBytes);
SAME_PLACE(Decompression, actualBytesAddress, CUmemDecompressParams, dstActBytes);
SAME_PLACE(Decompression, destination, CUmemDecompressParams, dst);
SAME_PLACE(DecompressionBatch, count, cuMemBatchDecompressAsync_params, count);
SAME_PLACE(DecompressionBatch, stream, cuMemBatchDecompressAsync_params, stream);

SAME_PLACE(CopyBatch<true>, count, cuMemcpyBatchAsync_params, count);
SAME_PLACE(CopyBatch<true>, stream, cuMemcpyBatchAsync_params, hStream);
SAME_PLACE(CopyBatch<false>, sources, cuMemcpyBatchAsync_v2_params, srcs);
SAME_PLACE(CopyBatch<false>, sizes, cuMemcpyBatchAsync_v2_params, sizes);
SAME_PLACE(CopyBatch<false>, stream, cuMemcpyBatchAsync_v2_params, hStream);
SAME_PLACE(VolumeBatch<true>, stream, cuMemcpy3DBatchAsync_params, hStream);
SAME_PLACE(VolumeBatch<false>, copies, cuMemcpy3DBatchAsync_v2_params, opList);
SAME_PLACE(VolumeBatch<false>, stream, cuMemcpy3DBatchAsync_v2_params, hStream);
#endif

#if CUDA_VERSION >= 13020
SAME_PLACE(CopyWithAttributes, source, cuMemcpyWithAttributesAsync_params, src);
SAME_PLACE(CopyWithAttributes, sizeBytes, cuMemcpyWithAttributesAsync_params, size);
SAME_PLACE(CopyWithAttributes, stream, cuMemcpyWithAttributesAsync_params, hStream);
SAME_PLACE(VolumeWithAttributes, stream, cuMemcpy3DWithAttributesAsync_params, hStream);

static_assert(AtomicReduction::kOperation == CU_STREAM_MEM_OP_ATOMIC_REDUCTION);
static_assert(AtomicReduction::k32Bits == CU_STREAM_ATOMIC_REDUCTION_UNSIGNED_32);
SAME_PLACE(AtomicReduction, dataType, CUstreamBatchMemOpParams, atomicReduction.dataType);
SAME_PLACE(AtomicReduction, address, CUstreamBatchMemOpParams, atomicReduction.address);

SAME_PLACE(MulticastBindAddress, address, cuMulticastBindAddr_v2_params, memptr);
SAME_PLACE(MulticastBindAddress, sizeBytes, cuMulticastBindAddr_v2_params, size);
SAME_PLACE(MulticastBindMemory, memory, cuMulticastBindMem_v2_params, memHandle);
#endif
