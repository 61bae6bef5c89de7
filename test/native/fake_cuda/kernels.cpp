// What the FAKE GPU does for each kernel that it knows: the agent's, to the same wire format, and those of
// digests.cu, live.cu, refitted.cu, steady.cu, workstation.cu and `doctor`'s trial.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>

#include "agent/base/clock.h"
#include "agent/snapshot/kernel_abi.h"
#include "checkpoint.h"
#include "device.h"
#include "digests.h"
#include "live_model.h"
#include "machine.h"
#include "managed.h"
#include "ring.h"
#include "tracing.h"

namespace fake {
namespace {

// A region, or a slice of one.
struct Span {
  std::uint64_t address;
  std::uint64_t shadow;
  std::uint64_t sizeBytes;
  std::uint32_t id;
  std::uint32_t firstPiece;
  bool isBuffer = false;
};

// The fake's allocations start on a unit.
bool diffPiece(const SnapshotHeader& header, const Span& region, std::uint64_t piece) {
  const std::uint64_t startBytes = piece * kPieceBytes;
  const std::uint64_t sizeBytes = std::min<std::uint64_t>(kPieceBytes, region.sizeBytes - startBytes);
  std::vector<Unit> live(unitsOfRegion(0, sizeBytes));
  std::memcpy(live.data(), reinterpret_cast<const void*>(region.address + startBytes), sizeBytes);
  auto* shadow = reinterpret_cast<Unit*>(region.shadow + startBytes);
  Changes changes{.header = {.type = DeviceRecordType::Changes, .subject = region.id},
                  .piece = region.firstPiece + piece};
  std::vector<Unit> changed;
  for (std::size_t index = 0; index < live.size(); ++index) {
    if (live[index].low != shadow[index].low || live[index].high != shadow[index].high) {
      changes.changedUnits[index / 32] |= 1U << index % 32;
      changed.push_back(live[index]);
    }
  }
  if (!changed.empty() && !append(header, changes, changed)) {
    return false;
  }
  header.state->bufferUnits += region.isBuffer && !changed.empty() ? kChangesHeaderUnits + changed.size() : 0;
  std::ranges::copy(live, shadow);
  return true;
}

template <typename Value>
Value argument(const Launch& launch, std::size_t index) {
  Value value{};
  const auto [offsetBytes, sizeBytes] = launch.function->parameters.at(index);
  // NOLINTNEXTLINE(bugprone-sizeof-expression): an argument may be a pointer
  std::memcpy(&value, &launch.arguments[offsetBytes], std::min(sizeBytes, sizeof value));
  return value;
}

bool isValid(const void* address, std::size_t sizeBytes) {
  return device().holds(reinterpret_cast<CUdeviceptr>(address), sizeBytes);
}

std::vector<Span> spansOf(const Launch& launch) {
  std::vector<Span> spans;
  if (launch.function->name.starts_with(kRegionsKernel)) {
    const auto given = argument<RegionArguments>(launch, 0);
    for (const RegionArgument& region : std::span(given.regions, given.header.regionCount)) {
      if (region.guard == nullptr || region.guard->closed == 0) {
        spans.push_back({region.address, region.shadow, region.sizeBytes, region.id, 0, region.isBuffer != 0});
      }
    }
    return spans;
  }
  const auto given = argument<SliceArguments<kManySlices>>(launch, 0);
  for (const Slice& slice : std::span(given.slices, launch.blocks)) {
    if (slice.endBytes != 0) {
      spans.push_back(
          {slice.address, slice.shadow, std::min(slice.endBytes, kSliceBytes), slice.region, slice.firstPiece});
    }
  }
  return spans;
}

// These three give false if they touched memory that is not allocated.
bool diffRegions(const Launch& launch, Mark& mark) {
  const auto header = argument<SnapshotHeader>(launch, 0);
  for (const Span& region : spansOf(launch)) {
    if (!device().holds(region.address, region.sizeBytes) || !device().holds(region.shadow, region.sizeBytes)) {
      return false;
    }
    for (std::uint64_t piece = 0; piece < piecesOfRegion(region.address, region.sizeBytes); ++piece) {
      if (region.isBuffer && header.state->bufferUnits >= header.bufferLimitUnits) {
        mark.flags |= kMarkBytesEnded;
      } else if ((mark.flags & kMarkLost) == 0 && !diffPiece(header, region, piece)) {
        mark.flags |= kMarkLost;
      }
    }
  }
  return true;
}

bool digestBuffers(const Launch& launch, Mark& mark) {
  const auto given = argument<DigestArguments>(launch, 0);
  for (const DigestArgument& buffer : std::span(given.buffers, given.header.regionCount)) {
    if (buffer.guard->closed != 0) {
      continue;
    }
    if (!device().holds(buffer.address, buffer.sizeBytes) || !isValid(given.sums, kDigestSumsBytes) ||
        !isValid(buffer.last, digestStateBytes(buffer.sizeBytes))) {
      return false;
    }
    mark.flags |= recordDigest(given.header, buffer) ? 0 : kMarkLost;
  }
  return true;
}

bool snapshot(const Launch& launch) {
  const auto header = argument<SnapshotHeader>(launch, 0);
  const GraphState* graph = header.graphState;
  if (!isValid(header.state, sizeof(RingState)) || (graph != nullptr && !isValid(graph, sizeof *graph))) {
    return false;
  }
  if (graph != nullptr && graph->disabled != 0) {
    return true;
  }
  Mark mark{.header = {.type = DeviceRecordType::Mark, .subject = header.graph},
            .tag = header.tag + (graph != nullptr ? std::uint64_t{graph->finishedReplays} << 32 : 0),
            .startPosition = header.state->headUnits,
            .startNs = monotonicNs(),
            .blockCount = header.blockCount};
  const bool isCancelled = header.state->cancelledEpochs > header.epoch;
  const bool isOfDigests = launch.function->name.starts_with(kDigestsKernel);
  mark.flags = isCancelled ? kMarkLost : 0;
  if (!isCancelled && !(isOfDigests ? digestBuffers(launch, mark) : diffRegions(launch, mark))) {
    return false;
  }
  mark.endNs = monotonicNs();
  for (unsigned left = isOfDigests ? std::max(header.regionCount, 1U) : launch.blocks; left > 0; --left) {
    append(header, mark, {});
  }
  return true;
}

template <typename Value>
Value* global(const Launch& launch, const char* name) {
  return reinterpret_cast<Value*>(launch.function->module->globals.at(name).first);
}

std::string plainName(const std::string& name) {
  std::size_t digits = 0;
  const std::size_t length = name.starts_with("_Z") ? std::stoul(name.substr(2), &digits) : 0;
  return length != 0 ? name.substr(2 + digits, length) : name;
}

bool execute(const Launch& launch) {
  const std::string& name = launch.function->name;
  if (name == kEndReplayKernel) {
    auto* state = argument<GraphState*>(launch, 0);
    return isValid(state, sizeof *state) && ++state->finishedReplays != 0;
  }
  if (name.starts_with(kKernelPrefix)) {
    return snapshot(launch);
  }
  if (name == "tick") {
    applyTick(argument<Count>(launch, 0), *global<Params>(launch, "params"), *global<Count>(launch, "ticks"),
              *global<Count>(launch, "total"), global<float>(launch, "grid"));
  } else if (name == "observe") {
    const unsigned level = *global<unsigned>(launch, "seen") = *global<unsigned>(launch, "level");
    if (auto* copy = argument<unsigned*>(launch, 0)) {
      *copy = level;
    }
  } else if (name == "store") {
    *argument<unsigned*>(launch, 0) = *global<unsigned>(launch, "stored") = argument<unsigned>(launch, 1);
  } else if (name == "poison") {
    global<float>(launch, "grid")[argument<int>(launch, 0)] = NAN;
  } else if (name == "awaitFlag") {
    keepRunningUntilSet(argument<const volatile int*>(launch, 0));
  } else if (plainName(name) == "occupy") {
    device().occupierFlag = argument<int*>(launch, 0);
    std::fill_n(argument<int*>(launch, 0) + 2, launch.blocks, 1);
  } else if (plainName(name) == "addToSlot") {
    global<int>(launch, "totals")[argument<int>(launch, 0)] += argument<int>(launch, 1);
  } else if (name == "bump") {
    *argument<Count*>(launch, 1) = ++global<Count>(launch, "lanes")[argument<int>(launch, 0)];
  } else if (name == "_Z7advancej") {
    constexpr int kWords = 256;
    auto* table = global<unsigned>(launch, "table");
    std::iota(table, table + kWords, argument<unsigned>(launch, 0));
    ++*global<unsigned>(launch, "count");
  } else if (name.starts_with("_Z6assign")) {
    std::memcpy(argument<void*>(launch, 0), argument<const void*>(launch, 1), argument<std::size_t>(launch, 2));
  } else if (name.starts_with("_Z4flip")) {
    const auto bit = argument<std::size_t>(launch, 1);
    argument<unsigned char*>(launch, 0)[bit / 8] ^= 1U << bit % 8;
  } else if (name.starts_with("_Z9strayFlip")) {
    *argument<float*>(launch, 0) += 1;
    *reinterpret_cast<unsigned char*>(~argument<std::size_t>(launch, 1)) ^= 1U;
  } else {
    hostKernels().at(plainName(name))(launch);
  }
  return true;
}

// The watchdog here does not wait for the worst to happen.
bool couldOutlastWatchdog(const Launch& launch) {
  constexpr std::uint64_t kLimitNs = 1'000'000'000;
  static const bool hasWatchdog = machineHas("watchdog");
  if (!hasWatchdog || !launch.function->name.starts_with(kKernelPrefix) || launch.function->name == kEndReplayKernel) {
    return false;
  }
  const auto header = argument<SnapshotHeader>(launch, 0);
  return header.waitNs + header.lockPatienceNs > kLimitNs;
}

// A real GPU would hang.
bool findsNoRoom(const Launch& launch, CUstream stream) {
  return device().isOccupied() && stream != device().occupier && launch.function->name.starts_with(kKernelPrefix) &&
         launch.threads > kLeanWarps * 32;
}

} // namespace

std::map<std::string, std::function<void(const Launch&)>>& hostKernels() {
  static auto* all = new std::map<std::string, std::function<void(const Launch&)>>;
  return *all;
}

CUresult run(const Launch& launch, CUstream stream) {
  if (launch.hostFunction) {
    noteStreamIdle(stream);
    launch.hostFunction();
    return CUDA_SUCCESS;
  }
  device().occupier = plainName(launch.function->name) == "occupy" ? stream : device().occupier;
  if (couldOutlastWatchdog(launch) || findsNoRoom(launch, stream)) {
    device().fault = CUDA_ERROR_LAUNCH_TIMEOUT;
    return CUDA_SUCCESS;
  }
  // This kernel of steady.cu never ends here, so neither it nor what is queued behind it leaves a trace.
  device().isHung |= launch.function->name == "_Z4spinv";
  if (device().isHung) {
    return CUDA_SUCCESS;
  }
  const std::uint64_t startNs = monotonicNs();
  runAsKernel(stream, [&] {
    if (!execute(launch)) {
      device().fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
  });
  // As on a GPU, a kernel that faults has no timing.
  if (device().fault != CUDA_SUCCESS) {
    return CUDA_SUCCESS;
  }
  // The agent's module may be gone by the time that timings are read.
  const std::string& name = launch.function->name;
  reportActivity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, name.starts_with(kKernelPrefix) ? kKernelPrefix : name.c_str(),
                 startNs, monotonicNs());
  return CUDA_SUCCESS;
}

} // namespace fake
