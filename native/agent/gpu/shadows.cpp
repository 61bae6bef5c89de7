#include "agent/gpu/shadows.h"

#include <algorithm>

#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {
namespace {

// Shadows of this much in all fit in the heap's first chunk, whatever their sizes.
constexpr std::uint64_t kCostlessBytes = DeviceHeap::kChunkBytes / 2;
// A larger symbol goes to the kernel that heeds guards anyway.
constexpr std::uint64_t kMaxUnguardedBytes = std::uint64_t{kManySlices} * kSliceBytes;
// The heap's last chunk, CUPTI's buffers and the snapshot kernel.
constexpr std::uint64_t kFixedBytes = 2 * DeviceHeap::kChunkBytes;
constexpr std::chrono::milliseconds kGiveBackLimit{20};

// How much more would have to be free for this much to leave the reserve alone.
std::uint64_t lackingBytes(std::uint64_t sizeBytes) {
  std::size_t freeBytes = 0;
  std::size_t allBytes = 0;
  if (driver.memGetInfo(&freeBytes, &allBytes) != CUDA_SUCCESS) {
    return 0;
  }
  const std::uint64_t wantedBytes = std::min<std::uint64_t>(sizeBytes, allBytes) + Shadows::kReserveBytes;
  return wantedBytes > freeBytes ? wantedBytes - freeBytes : 0;
}

} // namespace

// Asking the driver is slow, and a training step has hundreds of new buffers. What is taken unasked is a small part of
// the reserve.
bool Shadows::fits(std::uint64_t sizeBytes) {
  if ((unaskedBytes_ += sizeBytes) <= kMaxUnaskedBytes) {
    return true;
  }
  if (lackingBytes(sizeBytes) != 0) {
    return false;
  }
  unaskedBytes_ = 0;
  return true;
}

DeviceHeap::Zeroing Shadows::zeroingIn(const Context& context) {
  const auto lock = recording_.lock();
  return context.queued.loadBesides(StreamId::None).mayHoldEvery(context.sms) ? DeviceHeap::Zeroing::ByCopies
                                                                              : DeviceHeap::Zeroing::ByKernel;
}

bool Shadows::provide(Region& region) {
  if (!region.context->snapshotter) {
    return false;
  }
  DeviceHeap& heap = region.context->snapshotter->heap();
  const std::uint64_t sizeBytes =
      region.isDigest ? digestStateBytes(region.sizeBytes) : shadowBytesOfRegion(region.address, region.sizeBytes);
  region.shadowBytes = sizeBytes;
  const bool needsGuard = region.isBuffer || region.sizeBytes > kMaxUnguardedBytes;
  if (needsGuard && heap.liveBytes() + sizeBytes > kCostlessBytes) {
    if (!fits(sizeBytes)) {
      return false;
    }
    hasGrown_ = true;
  }
  region.guard = needsGuard ? heap.allocateWords() : 0;
  region.shadow = !needsGuard || region.guard != 0 ? heap.allocateZeroed(sizeBytes, zeroingIn(*region.context)) : 0;
  if (region.shadow == 0) {
    heap.releaseWords(std::exchange(region.guard, 0));
  }
  return region.shadow != 0;
}

void Shadows::makeRoom(int device, std::uint64_t sizeBytes) {
  if (!hasGrown_) {
    return;
  }
  auto lock = recording_.lock();
  const std::vector<Context*> contexts = tables_.contexts.live();
  lock.unlock();
  for (Context* context : contexts) {
    if (context->device == device && context->snapshotter) {
      makeRoomIn(*context, sizeBytes);
    }
  }
}

Shadows::Usage Shadows::usageOf(const Context& context) {
  Usage usage;
  const ContextScope scope(context.handle);
  std::size_t allBytes = 0;
  driver.memGetInfo(&usage.freeBytes, &allBytes);
  const auto lock = recording_.lock();
  for (const Context* other : tables_.contexts.live()) {
    if (other->device == context.device) {
      const std::uint64_t heapBytes = other->snapshotter ? other->snapshotter->heap().liveBytes() : 0;
      usage.agentBytes += kFixedBytes + heapBytes;
    }
  }
  return usage;
}

void Shadows::makeRoomIn(Context& context, std::uint64_t sizeBytes) {
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  DeviceHeap& heap = context.snapshotter->heap();
  if (lackingBytes(sizeBytes) == 0) {
    return;
  }
  heap.trim();
  auto lock = recording_.lock();
  std::vector<RegionPtr> candidates = tables_.regions.all();
  lock.unlock();
  std::erase_if(candidates, [&](const RegionPtr& region) { return region->context != &context || region->guard == 0; });
  std::ranges::sort(candidates, {}, &Region::shadowBytes);

  // What is freed may share its chunks with what stays, so the driver is asked again after each round.
  for (std::uint64_t lacking = 0;
       !candidates.empty() && heap.liveBytes() > kCostlessBytes && (lacking = lackingBytes(sizeBytes)) != 0;) {
    std::vector<RegionPtr> given;
    for (std::uint64_t givenBytes = 0; !candidates.empty() && givenBytes < lacking; candidates.pop_back()) {
      givenBytes += given.emplace_back(candidates.back())->shadowBytes;
      lacking = std::min(lacking, heap.liveBytes() - kCostlessBytes);
    }
    retirement_.retireNow(given, wire::DropReason::GivenBack, kGiveBackLimit);
    heap.trim();
    recording_.notify("memoryGivenBack", "The program needed the GPU's memory, so Symscope gave back its copies of "
                                         "some symbols or buffers. Their later values are not captured.");
  }
}

} // namespace symscope::agent
