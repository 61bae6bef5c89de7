// What a driver may offer although the build's headers lack it: all that the agent uses of what came after CUDA 12.0.
// test/native/agent/newer_calls_check.cpp holds these layouts to the newest headers.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

#include "agent/base/handles.h"

namespace symscope::agent::newer {

// CUgraphEdgeData. With zeros, the later node waits until the earlier one has finished.
struct EdgeData {
  std::uint8_t fromPort;
  std::uint8_t toPort;
  std::uint8_t type;
  std::uint8_t rest[5];
};

// Of CUgraphNodeType and CUlaunchAttributeID.
inline constexpr std::uint32_t kConditionalNode = 13;
inline constexpr std::uint32_t kLaunchCompletionEvent = 12;
inline constexpr std::uint32_t kDeviceUpdatableNode = 13;

// The values of those two attributes, in a CUlaunchAttributeValue.
struct LaunchCompletion {
  CUevent event;
};
struct DeviceUpdatable {
  int isUpdatable;
};

// CUgraphNodeParams. The later versions of its members start as these do.
struct NodeParameters {
  struct Copy {
    std::uint64_t rest[2];
    CUDA_MEMCPY3D shape;
  };

  std::uint32_t type;
  std::uint32_t reserved[3];
  union {
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    Copy copy;
    CUDA_MEMSET_NODE_PARAMS memset;
    CUgraph childGraph;
    CUevent event;
  };
};

// cuGraphExecNodeSetParams
struct SetNode {
  CUgraphExec hGraphExec;
  CUgraphNode hNode;
  NodeParameters* parameters;
};

// cuCtxCreate_v4
struct CreateContext {
  const void* rest[2];
  unsigned flags;
  CUdevice dev;
};

// cuGreenCtxCreate
struct CreateGreenContext {
  const void* rest[2];
  CUdevice dev;
};

// cuCtxRecordEvent and cuCtxWaitEvent, and their like for a green context
template <typename Handle>
struct ContextEvent {
  Handle context;
  CUevent event;
};

// cuMulticastBindAddr
struct FirstMulticastBindAddress {
  std::uint64_t multicast;
  std::size_t multicastOffset;
  std::uint64_t address;
  std::size_t sizeBytes;
};

// cuMulticastBindMem
struct FirstMulticastBindMemory {
  std::uint64_t multicast;
  std::size_t multicastOffset;
  std::uint64_t memory;
};

// CUmemcpy3DOperand
struct VolumeOperand {
  static constexpr std::uint32_t kPointer = 1;

  std::uint32_t type;
  std::uint64_t pointerOrArray;
  std::size_t rowLength;
  std::size_t layerHeight;
  std::uint64_t hint;
};

// CUDA_MEMCPY3D_BATCH_OP
struct VolumeCopy {
  VolumeOperand source;
  VolumeOperand destination;
  std::size_t width;
  std::size_t height;
  std::size_t depth;
  std::uint32_t sourceAccessOrder;
  std::uint32_t flags;
};

// CUmemDecompressParams
struct Decompression {
  std::size_t sourceBytes;
  std::size_t destinationBytes;
  std::uint64_t actualBytesAddress;
  std::uint64_t source;
  std::uint64_t destination;
  std::uint32_t rest[6];
};

// The atomicReduction member of CUstreamBatchMemOpParams
struct AtomicReduction {
  static constexpr std::uint32_t kOperation = 8;
  static constexpr std::uint32_t k32Bits = 14;

  std::uint32_t operation;
  std::uint32_t flags;
  std::uint32_t reduction;
  std::uint32_t dataType;
  std::uint64_t address;
};

// cuMemcpyBatchAsync_v2. The first version has a pointer before the stream.
template <bool HasFailureIndex>
struct CopyBatch {
  const std::uint64_t* destinations;
  const std::uint64_t* sources;
  const std::size_t* sizes;
  std::size_t count;
  const void* rest[HasFailureIndex ? 4 : 3];
  CUstream stream;
};

// cuMemcpy3DBatchAsync_v2. The first version has a pointer before the flags.
template <bool HasFailureIndex>
struct VolumeBatch {
  std::size_t count;
  const VolumeCopy* copies;
  std::uint64_t rest[HasFailureIndex ? 2 : 1];
  CUstream stream;
};

// cuMemcpyWithAttributesAsync
struct CopyWithAttributes {
  std::uint64_t destination;
  std::uint64_t source;
  std::size_t sizeBytes;
  const void* attributes;
  CUstream stream;
};

// cuMemcpy3DWithAttributesAsync
struct VolumeWithAttributes {
  const VolumeCopy* copy;
  std::uint64_t flags;
  CUstream stream;
};

// cuMemBatchDecompressAsync
struct DecompressionBatch {
  const Decompression* decompressions;
  std::size_t count;
  std::uint32_t flags;
  const void* errorIndex;
  CUstream stream;
};

// cuMulticastBindAddr_v2
struct MulticastBindAddress {
  std::uint64_t multicast;
  int device;
  std::size_t multicastOffset;
  std::uint64_t address;
  std::size_t sizeBytes;
};

// cuMulticastBindMem_v2
struct MulticastBindMemory {
  std::uint64_t multicast;
  int device;
  std::size_t multicastOffset;
  std::uint64_t memory;
};

} // namespace symscope::agent::newer
