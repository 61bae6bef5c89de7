// The agent's GPU memory. It comes from a pool and streams of its own, so that neither getting nor
// freeing it waits for the program's kernels.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "agent/cuda/driver.h"

namespace symscope::agent {

// Call with the context current and in relaxed capture mode, except for orderAfterWrites.
class DeviceHeap {
public:
  // The pool takes memory from the driver in chunks of this size, and the first is never given back.
  static constexpr std::uint64_t kChunkBytes = std::uint64_t{32} << 20;

  explicit DeviceHeap(CUdevice device);

  // A kernel is far quicker on a large block, but may find no room on an SM.
  enum class Zeroing : std::uint8_t { ByCopies, ByKernel };

  // These two give 0 when the GPU has no room.
  std::uint64_t allocateZeroed(std::uint64_t sizeBytes, Zeroing zeroing = Zeroing::ByCopies);
  // Two words, as of a Guard or a GraphState, that are zero on return.
  std::uint64_t allocateWords();
  void releaseWords(std::uint64_t address);
  void release(std::uint64_t address);
  // Behind the work now on the program's stream. False if that would make the stream wait for the zeroing.
  bool releaseAfter(std::uint64_t address, CUstream stream);
  // Hands what has been released back to the driver.
  void trim();
  [[nodiscard]] std::uint64_t liveBytes() const { return liveBytes_; }

  // These need no SM, and return when they are done. False if the time ran out.
  bool writeWord(std::uint64_t address, std::uint32_t value);
  bool closeGuard(std::uint64_t guard);
  // The stream goes on once no snapshot is reading the guard's region, and none will again.
  static bool closeGuardOn(std::uint64_t guard, CUstream stream);

  // Makes later work on the stream see what this heap has zeroed.
  void orderAfterWrites(CUstream stream);

  // A pool outlives its context. What cannot be freed for lack of a current context stays for the next call.
  void releaseEverything(bool contextLives);
  [[nodiscard]] bool isReleased() const { return isReleased_ && liveBytes_ == 0; }

private:
  std::uint64_t allocate(std::uint64_t sizeBytes);
  bool copyZeros(std::uint64_t address, std::uint64_t sizeBytes);
  void addWordPage();
  void clearSomeWords();
  bool forget(std::uint64_t address);
  bool isZeroed();

  CUstream zeroingStream_ = nullptr;
  // Never behind a kernel.
  CUstream wordStream_ = nullptr;
  CUevent zeroed_ = nullptr;
  CUmemoryPool pool_ = nullptr; // null where the GPU has no pools
  std::atomic<std::uint64_t> writes_ = 0;
  std::atomic<std::uint64_t> writesSeenDone_ = 0;
  std::atomic<std::uint64_t> liveBytes_ = 0;
  std::atomic<bool> isReleased_ = false;
  std::mutex lock_;
  std::map<std::uint64_t, std::uint64_t> sizes_;
  std::vector<std::uint64_t> wordPages_;
  std::vector<std::uint64_t> spareWords_;
  std::vector<std::uint64_t> clearWords_;
};

} // namespace symscope::agent
