// A FAKE GPU, for tests: one context whose memory is the host's, and whose work runs at once on the calling thread.
// It is strict where the agent could do harm: a snapshot of freed memory faults, and a wait spoils an open capture.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

struct CUfunc_st {
  std::string name;
  CUmod_st* module = nullptr;
  std::vector<std::pair<std::size_t, std::size_t>> parameters; // offset and size
};

struct CUmod_st {
  // The real driver keeps one on the heap too, which is where an attach finds it.
  std::vector<std::uint8_t> cubin;
  std::map<std::string, std::pair<CUdeviceptr, std::size_t>> globals;
  std::map<std::string, CUfunc_st> functions;
  // False for PTX of a generation whose kernels cannot wait for their predecessor themselves.
  bool mayLaunchEarly = true;
};

namespace fake {

struct Launch {
  CUfunction function = nullptr;
  unsigned blocks = 1;
  unsigned threads = 1;
  std::vector<std::byte> arguments;
  // In place of a kernel.
  std::function<void()> hostFunction;

  static Launch of(CUfunction function, unsigned blocks, unsigned threads, void** pointers);
};

} // namespace fake

struct CUgraphNode_st {
  CUgraph_st* owner = nullptr;
  fake::Launch launch;
  std::vector<void*> pointers;
  std::set<CUgraphNode_st*> predecessors;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

struct CUstream_st {
  unsigned flags = 0;
  CUgraph capture = nullptr;
  bool captureSpoilt = false;
  std::uint64_t captureNumber = 0;
};

struct CUevent_st {
  bool coversContext = false;
  CUstream stream = nullptr;
  std::uint64_t recordedNs = 0;
};

namespace fake {

struct Device {
  // Held while work runs, and never across a callback.
  std::recursive_mutex lock;
  std::map<CUdeviceptr, std::size_t> allocations;
  std::size_t pinnedBytes = 0;
  std::set<CUstream> streams;
  CUresult fault = CUDA_SUCCESS;
  bool isHung = false;
  // The stream of refitted.cu's kernel that stays on every SM, until its flag is set.
  CUstream occupier = nullptr;
  const volatile int* occupierFlag = nullptr;
  std::uint64_t captures = 0;

  [[nodiscard]] bool isOccupied() const { return occupierFlag != nullptr && *occupierFlag == 0; }
  CUdeviceptr allocate(std::size_t sizeBytes);
  CUresult free(CUdeviceptr address);
  [[nodiscard]] bool holds(CUdeviceptr address, std::size_t sizeBytes) const;
  // For a call that covers the whole context.
  CUresult spoilCaptures();
};

Device& device();
// By their plain names. See host_kernels.h.
std::map<std::string, std::function<void(const Launch&)>>& hostKernels();
CUcontext theContext();

template <typename Body>
CUresult locked(Body body) {
  const std::lock_guard guard(device().lock);
  return device().fault != CUDA_SUCCESS ? device().fault : body(device());
}

inline void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
// Null for the legacy stream.
inline CUstream created(CUstream handle) { return handle == CU_STREAM_LEGACY ? nullptr : handle; }
// Spoils every open capture, and says so, unless this thread is in relaxed mode.
CUresult checkUnsafeCall();
// These two are called with the lock held.
CUresult run(const Launch& launch, CUstream stream);
CUresult capture(CUgraph graph, const Launch& launch);

template <typename Value>
CUresult give(Value* place, std::type_identity_t<Value> value) {
  *place = value;
  return CUDA_SUCCESS;
}

} // namespace fake
