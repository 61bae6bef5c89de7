#include "agent/snapshot/snapshotter.h"

#include <algorithm>
#include <span>

#include "agent/host/clock.h"

// Made from kernel.cu by the build.
extern "C" const unsigned long long symscopeKernelImage[];

namespace symscope::agent {
namespace {

constexpr std::uint32_t kRingUnits = (64U << 20) / wire::kUnitBytes;
constexpr std::chrono::seconds kEnqueuerLimit{2};

std::uint32_t attributeOf(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  require(driver.deviceGetAttribute(&value, attribute, device), "Reading the GPU's properties");
  return value;
}

std::uint32_t residentBlocksPerSm(CUfunction function) {
  int blocks = 0;
  require(driver.occupancy(&blocks, function, kSnapshotThreads, 0), "Sizing the snapshot kernel");
  return std::max(blocks, 1);
}

} // namespace

CUfunction Snapshotter::findKernel(const char* name) {
  CUfunction function = nullptr;
  require(driver.moduleGetFunction(&function, module_, name), "Finding the snapshot kernel");
  return function;
}

Snapshotter::Snapshotter(CUdevice device, std::uint64_t ringWaitMs)
    : ring_(wire::SharedMemory::create("symscope-device-ring",
                                       wire::kRingHeaderBytes + std::size_t{kRingUnits} * wire::kUnitBytes)),
      heap_(device) {
  require(driver.moduleLoadData(&module_, symscopeKernelImage), "Loading the snapshot kernel");
  few_ = findKernel(kFewRegionsKernel);
  many_ = findKernel(kManyRegionsKernel);
  beginReplay_ = findKernel(kBeginReplayKernel);
  launchesEarly_ = attributeOf(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9;
  maxBlocks_ = attributeOf(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
               std::max(residentBlocksPerSm(few_), residentBlocksPerSm(many_));

  header_.state = reinterpret_cast<RingState*>(heap_.allocateZeroed(sizeof(RingState)));
  require(header_.state != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY, "Allocating GPU memory");
  header_.waitNs = ringWaitMs * 1'000'000;
  header_.capacityUnits = kRingUnits;
  header_.roomUnits = kRingUnits - (maxBlocks_ + 1) * kMaxReservationUnits;

  const std::span<std::byte> bytes = ring_->bytes();
  reinterpret_cast<wire::DeviceRingHeader*>(bytes.data())->capacityUnits = kRingUnits;
  require(driver.memHostRegister(bytes.data(), bytes.size(), CU_MEMHOSTREGISTER_DEVICEMAP), "Pinning the ring");
  CUdeviceptr ringOnDevice = 0;
  require(driver.memHostGetDevicePointer(&ringOnDevice, bytes.data(), 0), "Mapping the ring");
  header_.ring = reinterpret_cast<wire::DeviceRingHeader*>(ringOnDevice);
}

void Snapshotter::forEachPart(const RegionSet& set, const SnapshotTarget& target,
                              const std::function<void(const SnapshotPart&)>& use) const {
  // The marks carry the total number of blocks, so all parts are laid out before any is used.
  static thread_local std::vector<SnapshotArguments<kManyRegions>> parts;
  parts.resize(std::max(parts.size(), partCount(set)));
  const std::span used(parts.data(), partCount(set));
  const auto blocksOf = [&](const SnapshotHeader& header) {
    return std::clamp((header.pieceCount + kSnapshotWarps - 1) / kSnapshotWarps, 1U, maxBlocks_);
  };

  SnapshotHeader common = header_;
  common.tag = target.tag;
  common.graph = target.graph;
  common.graphState = reinterpret_cast<GraphState*>(target.graphState);
  // A graph outlives every epoch; it is disabled instead.
  common.epoch = target.graph != 0 ? UINT32_MAX : epoch_.load();
  std::uint32_t blockCount = 0;
  std::span<const RegionPtr> remaining = set.regions;
  for (SnapshotArguments<kManyRegions>& part : used) {
    part.header = common;
    const std::size_t count = std::min<std::size_t>(remaining.size(), kManyRegions);
    for (const RegionPtr& region : remaining.first(count)) {
      if (!region->retired) {
        part.regions[part.header.regionCount++] = {region->address, region->shadow, region->sizeBytes, region->id,
                                                   part.header.pieceCount};
        part.header.pieceCount += piecesOfRegion(region->address, region->sizeBytes);
      }
    }
    remaining = remaining.subspan(count);
    blockCount += blocksOf(part.header);
  }
  for (SnapshotArguments<kManyRegions>& part : used) {
    part.header.blockCount = blockCount;
    // The short form of the arguments is the start of the long one.
    use({part.header.regionCount <= kFewRegions ? few_ : many_, blocksOf(part.header), &part});
  }
}

bool Snapshotter::enqueue(const RegionSet& set, CUstream stream, std::uint64_t tag) {
  heap_.orderAfterWrites(stream);

  // As a programmatic dependent, the kernel is set up while its predecessor finishes.
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  CUlaunchConfig config{1, 1, 1, kSnapshotThreads, 1, 1, 0, stream, &early, launchesEarly_ ? 1U : 0U};
  bool queued = true;

  std::atomic<int>& enqueuers = enqueuers_.at(enqueuerGroup_ % 2);
  ++enqueuers;
  forEachPart(set, {.tag = tag}, [&config, &queued](const SnapshotPart& part) {
    config.gridDimX = part.blocks;
    void* arguments = part.arguments;
    queued &= driver.launchKernelEx(&config, part.function, &arguments, nullptr) == CUDA_SUCCESS;
  });
  --enqueuers;
  return queued;
}

bool Snapshotter::waitForEnqueuers() {
  // Newcomers join the other group, so each wait ends however busy the other threads are.
  const auto drainGroup = [&] {
    const std::atomic<int>& enqueuers = enqueuers_.at(enqueuerGroup_++ % 2);
    return waitUntil(kEnqueuerLimit, [&] { return enqueuers == 0; });
  };
  const bool first = drainGroup();
  return drainGroup() && first;
}

void Snapshotter::cancelQueued() {
  heap_.writeWord(reinterpret_cast<std::uint64_t>(header_.state) + offsetof(RingState, cancelledEpochs), ++epoch_);
  heap_.waitForWrites();
  // A warp that had passed its check has one piece left to read.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void Snapshotter::releaseEverything(bool contextLives) {
  if (contextLives) {
    driver.memHostUnregister(ring_->bytes().data());
    driver.moduleUnload(module_);
  }
  heap_.releaseEverything(contextLives);
  ring_.reset();
}

} // namespace symscope::agent
