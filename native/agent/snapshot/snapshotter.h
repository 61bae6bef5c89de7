// A context's snapshot kernel and device ring.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "agent/snapshot/device_heap.h"
#include "agent/snapshot/kernel_abi.h"
#include "agent/state/region.h"
#include "wire/channel.h"

namespace symscope::agent {

// One launch of the kernel. A snapshot of many regions takes several.
struct SnapshotPart {
  CUfunction function;
  std::uint32_t blocks;
  std::uint32_t threads;
  void* arguments;
};

struct SnapshotTarget {
  std::uint64_t tag = 0;
  std::uint32_t graph = 0;
  std::uint64_t graphState = 0;
};

// Call with the context current.
class Snapshotter {
public:
  // Throws DriverError or std::system_error.
  Snapshotter(CUdevice device, std::uint64_t ringWaitMs);

  [[nodiscard]] int ringFd() const { return ring_->fd(); }
  DeviceHeap& heap() { return heap_; }
  [[nodiscard]] CUfunction beginReplayKernel() const { return beginReplay_; }

  bool enqueue(const RegionSet& set, CUstream stream, std::uint64_t tag);
  // Retired regions are left out, but the number of parts depends on the set alone.
  void forEachPart(const RegionSet& set, const SnapshotTarget& target,
                   const std::function<void(const SnapshotPart&)>& use) const;
  static std::size_t partCount(const RegionSet& set) { return (set.regions.size() + kManyRegions - 1) / kManyRegions; }

  // Returns once no thread is still queueing a snapshot of a region that was retired before the call.
  bool waitForEnqueuers();
  // Snapshots that are queued but have not read yet report a gap instead.
  void cancelQueued();
  void releaseEverything(bool contextLives);

private:
  CUfunction findKernel(const char* name);

  std::optional<wire::SharedMemory> ring_;
  DeviceHeap heap_;
  CUmodule module_ = nullptr;
  CUfunction fewSlices_ = nullptr;
  CUfunction manySlices_ = nullptr;
  CUfunction regions_ = nullptr;
  CUfunction beginReplay_ = nullptr;
  SnapshotHeader header_{};
  std::uint32_t maxBlocks_ = 1;
  bool launchesEarly_ = false;
  std::atomic<std::uint32_t> epoch_ = 0;
  std::atomic<std::uint32_t> enqueuerGroup_ = 0;
  std::array<std::atomic<int>, 2> enqueuers_{};
};

} // namespace symscope::agent
