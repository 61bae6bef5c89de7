// The agent's GPU memory. It comes from a pool and a stream of its own, so that neither getting nor
// freeing it waits for the program's kernels.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>

#include "agent/cuda/driver.h"

namespace symscope::agent {

// Call with the context current and in relaxed capture mode, except for orderAfterWrites.
class DeviceHeap {
public:
  explicit DeviceHeap(CUdevice device);

  // 0 when the GPU has no room.
  std::uint64_t allocateZeroed(std::uint64_t sizeBytes);
  // After the work now on that stream; with none, at once.
  void release(std::uint64_t address, CUstream after = nullptr);
  void writeWord(std::uint64_t address, std::uint32_t value);

  // Makes later work on the stream see what this heap has zeroed and written.
  void orderAfterWrites(CUstream stream);
  bool waitForWrites();

  // A pool outlives its context, so this also works once that is gone, from any other.
  void releaseEverything(bool contextLives);

private:
  void noteWrite();

  CUstream stream_ = nullptr;
  CUevent written_ = nullptr;
  CUmemoryPool pool_ = nullptr; // null where the GPU has no pools
  std::atomic<std::uint64_t> writes_ = 0;
  std::atomic<std::uint64_t> writesSeenDone_ = 0;
  std::mutex lock_;
  std::set<std::uint64_t> live_;
};

} // namespace symscope::agent
