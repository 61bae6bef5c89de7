#include "agent/snapshot/snapshotter.h"

#include <algorithm>
#include <array>
#include <span>
#include <thread>

namespace symscope::agent {
namespace {

constexpr std::uint32_t kRingUnits = (64U << 20) / wire::kUnitBytes;
// Of lean digests for each ordinary block. An estimate: more read faster, but all queue at the guard.
constexpr std::uint32_t kLeanBlocksForEach = 3;
static_assert(std::max(kSliceThreads, kSnapshotThreads) == LaunchSize::kSnapshotThreads);

std::uint32_t residentBlocksPerSm(CUfunction function, int threads) {
  int blocks = 0;
  require(driver.occupancy(&blocks, function, threads, 0), "Sizing the snapshot kernel");
  return std::max(blocks, 1);
}

// The number of slices, or 0 if there are too many or a region has a guard, which this kernel has no time for.
std::uint32_t cutIntoSlices(std::span<const RegionPtr> regions, std::span<Slice> slices) {
  std::uint32_t count = 0;
  for (const RegionPtr& region : regions) {
    const std::uint64_t lead = region->address % wire::kUnitBytes;
    const std::uint64_t endBytes = region->retired ? 0 : lead + region->sizeBytes;
    const std::uint64_t locksAt = unitsOfRegion(region->address, region->sizeBytes) * wire::kUnitBytes;
    if (endBytes > (slices.size() - count) * kSliceBytes || region->guard != 0) {
      return 0;
    }
    for (std::uint32_t offset = 0; offset < endBytes; offset += kSliceBytes) {
      const std::uint32_t piece = offset / wire::kPieceBytes;
      slices[count++] = {.address = offset == 0 ? region->address : region->address - lead + offset,
                         .shadow = region->shadow + offset,
                         .lockOffsetBytes = static_cast<std::uint32_t>(locksAt - offset) + piece * 4,
                         .region = numberOf(region->id),
                         .firstPiece = piece,
                         .endBytes = static_cast<std::uint32_t>(endBytes - offset)};
    }
  }
  return count;
}

std::size_t partsFor(std::size_t regions, std::size_t perPart) { return (regions + perPart - 1) / perPart; }

// The driver starts its thread for host functions when it first needs it. Once snapshots have run, that start hangs if
// it comes as a thread exits with work on its per-thread stream.
void startDriversWorker() {
  CUstream stream = nullptr;
  if (driver.streamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0) == CUDA_SUCCESS) {
    driver.launchHostFunc(
        stream, [](void*) {}, nullptr);
    driver.streamDestroy(stream);
  }
}

} // namespace

Snapshotter::Snapshotter(CUdevice device, const DeviceLimits& limits, WaitLimits waits, bool limitsBufferBytes)
    : ring_(kRingUnits), heap_(device), isAlwaysLean_(limits.isCrowded) {
  startDriversWorker();
  kernels_ = KernelModule::load(limits);
  littleSharedKernels_ = KernelModule::load(limits);
  littleSharedKernels_.askForLittleShared(device);
  const std::uint32_t smCount = deviceAttribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  maxBlocks_ = smCount * residentBlocksPerSm(kernels_.regions, kSnapshotThreads);
  maxDigestBlocks_ = smCount * residentBlocksPerSm(kernels_.digests, kSnapshotThreads);
  const std::uint32_t maxSliceBlocks = smCount * std::max(residentBlocksPerSm(kernels_.fewSlices, kSliceThreads),
                                                          residentBlocksPerSm(kernels_.manySlices, kSliceThreads));

  header_.state = reinterpret_cast<RingState*>(heap_.allocateZeroed(sizeof(RingState)));
  require(header_.state != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY, "Allocating GPU memory");
  header_.waitNs = waits.ringWaitMs * 1'000'000;
  header_.lockPatienceNs = waits.lockPatienceMs * 1'000'000;
  header_.bufferLimitUnits = limitsBufferBytes ? kDefaultBufferLimitBytes / wire::kUnitBytes : kEndlessUnits;
  header_.capacityUnits = kRingUnits;
  header_.roomUnits = kRingUnits - (maxBlocks_ + 1) * kMaxReservationUnits -
                      maxSliceBlocks * kMaxSliceReservationUnits - maxDigestBlocks_ * kMaxDigestReservationUnits;

  header_.ring = ring_.map(limits);
  bytesHaveEnded_ = &ring_.header().bytesHaveEnded;
}

std::pair<std::size_t, std::size_t> Snapshotter::partCounts(const RegionSet& set) {
  const std::size_t digests = std::ranges::count_if(set.regions, &Region::isDigest);
  return {partsFor(set.regions.size() - digests, kManyRegions), partsFor(digests, kDigestsPerPart)};
}

void Snapshotter::forEachPart(const RegionSet& set, const SnapshotLabel& label, const UsePart& use) const {
  SnapshotHeader common = header_;
  common.tag = label.tag;
  common.graph = numberOf(label.graph);
  common.graphState = reinterpret_cast<GraphState*>(label.graphState);
  // A graph outlives every epoch; it is disabled instead.
  common.epoch = label.graph != GraphId::None ? UINT32_MAX : epoch_.load();

  const SnapshotFit fit = isAlwaysLean_ ? std::max(label.fit, SnapshotFit::Lean) : label.fit;
  if (set.hasDigests) {
    forEachPartWithDigests(set, label, common, fit, use);
  } else {
    forEachBytesPart(set.regions, common, fit, use);
  }
}

void Snapshotter::forEachPartWithDigests(const RegionSet& set, const SnapshotLabel& label, SnapshotHeader common,
                                         SnapshotFit fit, const UsePart& use) const {
  const bool isLean = fit != SnapshotFit::Ordinary;
  const KernelModule& kernels = kernelsFor(fit);
  const DigestGrid grid = isLean ? DigestGrid{kLeanBlocksForEach * maxDigestBlocks_, kLeanWarps}
                                 : DigestGrid{maxDigestBlocks_, kSnapshotWarps};
  // Nearly always there is one part, which is too large for the heap's quick path.
  alignas(DigestPart) std::array<std::byte, sizeof(DigestPart)> firstPart;
  std::pmr::monotonic_buffer_resource memory(firstPart.data(), firstPart.size());
  std::pmr::vector<DigestPart> digestParts = layOutDigests(set.regions, grid, memory);
  std::ranges::for_each(digestParts, [&](const DigestPart& part) { common.blockCount += part.marks; });
  std::vector<RegionPtr> others;
  std::ranges::remove_copy_if(set.regions, std::back_inserter(others), &Region::isDigest);
  common.blockCount = others.empty() ? common.blockCount : forEachBytesPart(others, common, fit, use);
  for (DigestPart& part : digestParts) {
    common.regionCount = part.arguments.header.regionCount;
    part.arguments.header = common;
    part.arguments.sums = reinterpret_cast<DigestSum*>(label.digestSums);
    part.arguments.readsForward = label.readsForward;
    use({isLean ? kernels.leanDigests : kernels.digests, part.blocks, grid.warpsInBlock * 32, &part.arguments});
  }
}

std::uint32_t Snapshotter::forEachBytesPart(std::span<const RegionPtr> regions, const SnapshotHeader& common,
                                            SnapshotFit fit, const UsePart& use) const {
  // Retiring a region must not change how many nodes a graph's snapshot has.
  const bool mayBeSliced = fit == SnapshotFit::Ordinary && (common.graph == 0 || regions.size() <= kManyRegions);
  SliceArguments<kManySlices> sliced;
  if (const std::uint32_t count = mayBeSliced ? cutIntoSlices(regions, sliced.slices) : 0; count != 0) {
    sliced.header = common;
    sliced.header.blockCount += count;
    // The short form of the arguments is the start of the long one.
    use({count <= kFewSlices ? kernels_.fewSlices : kernels_.manySlices, count, kSliceThreads, &sliced});
    return sliced.header.blockCount;
  }
  return forEachRegionsPart(regions, common, fit, use);
}

std::uint32_t Snapshotter::forEachRegionsPart(std::span<const RegionPtr> regions, const SnapshotHeader& common,
                                              SnapshotFit fit, const UsePart& use) const {
  const bool isLean = fit != SnapshotFit::Ordinary;
  const KernelModule& kernels = kernelsFor(fit);
  const std::size_t partCount = partsFor(regions.size(), kManyRegions);
  // The marks carry the total number of blocks, so all parts are laid out before any is used.
  const std::uint32_t warps = isLean ? kLeanWarps : kSnapshotWarps;
  RegionArguments single;
  std::vector<RegionArguments> several(partCount > 1 ? partCount : 0);
  const std::span used(several.empty() ? &single : several.data(), partCount);
  const auto blocksOf = [&](const SnapshotHeader& header) { return std::clamp(header.batchCount, 1U, maxBlocks_); };
  std::uint32_t blockCount = common.blockCount;
  for (RegionArguments& part : used) {
    part.header = common;
    const std::size_t count = std::min<std::size_t>(regions.size(), kManyRegions);
    for (const RegionPtr& region : regions.first(count)) {
      if (!region->retired) {
        part.regions[part.header.regionCount++] = {.address = region->address,
                                                   .shadow = region->shadow,
                                                   .guard = reinterpret_cast<Guard*>(region->guard),
                                                   .sizeBytes = region->sizeBytes,
                                                   .isBuffer = region->isBuffer ? 1U : 0U,
                                                   .id = numberOf(region->id),
                                                   .firstBatch = part.header.batchCount};
        part.header.batchCount += batchesOfRegion(region->address, region->sizeBytes, warps);
      }
    }
    regions = regions.subspan(count);
    blockCount += blocksOf(part.header);
  }
  for (RegionArguments& part : used) {
    part.header.blockCount = blockCount;
    use({isLean ? kernels.leanRegions : kernels.regions, blocksOf(part.header), warps * 32, &part});
  }
  return blockCount;
}

std::uint64_t Snapshotter::digestSumsOf(StreamId stream) {
  std::unique_lock guard(sumsLock_);
  if (const auto found = digestSums_.find(stream); found != digestSums_.end()) {
    return found->second;
  }
  guard.unlock();
  const RelaxedCapture relaxed;
  const std::uint64_t sums = heap_.allocateZeroed(kDigestSumsBytes);
  // Where two threads meet here, the memory of one stays unused until the context ends.
  guard.lock();
  return sums != 0 ? digestSums_.try_emplace(stream, sums).first->second : 0;
}

std::uint64_t Snapshotter::takeMemoryOf(StreamId stream) {
  const std::lock_guard guard(sumsLock_);
  const auto entry = digestSums_.extract(stream);
  return entry ? entry.mapped() : 0;
}

// A reading starts where the GPU's cache is most likely to hold the buffer: at its end after a kernel that has gone
// through it, and where the last reading ended if that was of the same set.
bool Snapshotter::turnsRound(const RegionSet& set) {
  const bool readsForward = lastReadBackward_.load(std::memory_order_relaxed) == set.id;
  lastReadBackward_.store(readsForward ? SetId::None : set.id, std::memory_order_relaxed);
  return readsForward;
}

bool Snapshotter::enqueue(const RegionSet& set, const Stream& stream, std::uint64_t tag, SnapshotFit fit) {
  const SnapshotLabel label{.tag = tag,
                            .digestSums = set.hasDigests ? digestSumsOf(stream.id) : 0,
                            .readsForward = set.hasDigests && turnsRound(set),
                            .fit = fit};
  if (set.hasDigests && label.digestSums == 0) {
    return false;
  }
  heap_.orderAfterWrites(stream.handle);

  // As a programmatic dependent, the kernel is set up while its predecessor finishes.
  CUlaunchAttribute early{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  early.value.programmaticStreamSerializationAllowed = 1;
  CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream.handle, &early, kernels_.launchesEarly ? 1U : 0U};
  bool queued = true;
  forEachPart(set, label, [&config, &queued](const SnapshotPart& part) {
    config.gridDimX = part.blocks;
    config.blockDimX = part.threads;
    void* arguments = part.arguments;
    queued &= driver.launchKernelEx(&config, part.function, &arguments, nullptr) == CUDA_SUCCESS;
  });
  return queued;
}

void Snapshotter::cancelEpochsBefore(std::uint32_t epoch) {
  heap_.writeWord(reinterpret_cast<std::uint64_t>(header_.state) + offsetof(RingState, cancelledEpochs), epoch);
  // A warp that had passed its check has one piece left to read.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void Snapshotter::releaseEverything(bool contextLives) {
  const bool isLoaded = contextLives && !ring_.isReleased();
  bytesHaveEnded_ = &kEndedForGood;
  ring_.release(contextLives);
  if (isLoaded) {
    driver.moduleUnload(kernels_.handle);
    driver.moduleUnload(littleSharedKernels_.handle);
  }
  heap_.releaseEverything(contextLives);
}

} // namespace symscope::agent
