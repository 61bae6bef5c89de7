// A context's snapshot kernel and device ring.
#pragma once

#include <functional>
#include <unordered_map>

#include "agent/snapshot/device_heap.h"
#include "agent/snapshot/digest_parts.h"
#include "agent/snapshot/kernel_module.h"
#include "agent/snapshot/ring_memory.h"
#include "agent/snapshot/wait_limits.h"
#include "agent/state/sm_room.h"
#include "agent/state/stream.h"

namespace symscope::agent {

// One launch of the kernel. A snapshot of many regions takes several.
struct SnapshotPart {
  CUfunction function;
  std::uint32_t blocks;
  std::uint32_t threads;
  void* arguments;
};

// What a snapshot's marks say that it belongs to.
struct SnapshotLabel {
  std::uint64_t tag = 0;
  GraphId graph{};
  std::uint64_t graphState = 0;
  // The GPU address of kDigestSumsBytes that no other snapshot uses at the same time.
  std::uint64_t digestSums = 0;
  bool readsForward = false;
  SnapshotFit fit{};
};

// Call with the context current.
class Snapshotter {
public:
  using UsePart = std::function<void(const SnapshotPart&)>;

  // Unless buffers' bytes were asked for, they end once this much of their changes has been recorded.
  static constexpr std::uint64_t kDefaultBufferLimitBytes = std::uint64_t{64} << 20;

  // Throws std::runtime_error, with the cause for the user.
  Snapshotter(CUdevice device, const DeviceLimits& limits, WaitLimits waits, bool limitsBufferBytes);

  RingMemory& ring() { return ring_; }
  DeviceHeap& heap() { return heap_; }
  [[nodiscard]] CUfunction endReplayKernel(SnapshotFit fit) const { return kernelsFor(fit).endReplay; }

  // No later snapshot will record a buffer's bytes.
  [[nodiscard]] bool haveBytesEnded() const { return *bytesHaveEnded_ != 0; }

  bool enqueue(const RegionSet& set, const Stream& stream, std::uint64_t tag, SnapshotFit fit);
  // For a stream that ends: the GPU memory that its snapshots have been using, or 0.
  std::uint64_t takeMemoryOf(StreamId stream);
  // Retired regions are left out, but in a graph the number of parts depends on the set alone.
  void forEachPart(const RegionSet& set, const SnapshotLabel& label, const UsePart& use) const;
  // Of the parts that compare bytes, and of those that make digests.
  static std::pair<std::size_t, std::size_t> partCounts(const RegionSet& set);

  // A graph's snapshot nodes cannot be removed, only told to do nothing.
  void disableGraph(std::uint64_t graphState) { heap_.writeWord(graphState + offsetof(GraphState, disabled), 1); }
  // Snapshots that are queued but have not read yet report a gap instead.
  void cancelQueued() { cancelEpochsBefore(++epoch_); }
  // So do those that another thread is still to queue.
  void cancelForGood() { cancelEpochsBefore(UINT32_MAX); }
  // It may be called again, to free what could not be freed without a context.
  void releaseEverything(bool contextLives);

private:
  [[nodiscard]] const KernelModule& kernelsFor(SnapshotFit fit) const {
    return fit == SnapshotFit::LittleShared ? littleSharedKernels_ : kernels_;
  }
  std::uint64_t digestSumsOf(StreamId stream);
  bool turnsRound(const RegionSet& set);
  void forEachPartWithDigests(const RegionSet& set, const SnapshotLabel& label, SnapshotHeader common, SnapshotFit fit,
                              const UsePart& use) const;
  // These return the number of marks of the whole snapshot. Those of its other parts are in `common`.
  std::uint32_t forEachBytesPart(std::span<const RegionPtr> regions, const SnapshotHeader& common, SnapshotFit fit,
                                 const UsePart& use) const;
  std::uint32_t forEachRegionsPart(std::span<const RegionPtr> regions, const SnapshotHeader& common, SnapshotFit fit,
                                   const UsePart& use) const;
  void cancelEpochsBefore(std::uint32_t epoch);

  RingMemory ring_;
  DeviceHeap heap_;
  KernelModule kernels_;
  // A second copy, since before driver 560 only a kernel, and not a launch, can ask for a split of shared memory.
  KernelModule littleSharedKernels_;
  SnapshotHeader header_{};
  std::uint32_t maxBlocks_ = 1;
  std::uint32_t maxDigestBlocks_ = 1;
  bool isAlwaysLean_;
  // In the ring's header, for as long as there is a ring.
  static constexpr std::uint64_t kEndedForGood = 1;
  std::atomic<const volatile std::uint64_t*> bytesHaveEnded_ = &kEndedForGood;
  std::mutex sumsLock_;
  std::unordered_map<StreamId, std::uint64_t> digestSums_;
  std::atomic<std::uint32_t> epoch_ = 0;
  std::atomic<SetId> lastReadBackward_ = SetId::None;
};

} // namespace symscope::agent
