// What the host passes to the snapshot kernel.
#pragma once

#include "wire/device_records.h"

namespace symscope::agent {

inline constexpr std::uint32_t kSnapshotWarps = 8;
inline constexpr std::uint32_t kSnapshotThreads = kSnapshotWarps * 32;
// The lean kernels are slower, but fit wherever nearly any kernel of the program's does. With one warp, an SM could run
// so many blocks that they would need a larger split of shared memory than a kernel of one thread does.
inline constexpr std::uint32_t kLeanWarps = 2;
// The most ring space that one block takes at a time.
inline constexpr std::uint32_t kMaxReservationUnits =
    kSnapshotWarps * (wire::kChangesHeaderUnits + wire::kPieceUnits) + wire::kMarkUnits;

// Regions travel as arguments, so a new set needs no upload.
inline constexpr std::uint32_t kManyRegions = 100;

// A small set is cut into slices, one for each block. A short list launches faster.
inline constexpr std::uint32_t kSlicePieces = 2;
inline constexpr std::uint32_t kSliceBytes = kSlicePieces * wire::kPieceBytes;
inline constexpr std::uint32_t kSliceRows = kSliceBytes / wire::kUnitBytes / 32;
inline constexpr std::uint32_t kSliceThreads = (kSliceRows + 1) * 32;
inline constexpr std::uint32_t kMaxSliceReservationUnits =
    kSliceRows * (wire::kChangesHeaderUnits + 32) + wire::kMarkUnits;
inline constexpr std::uint32_t kFewSlices = 24;
inline constexpr std::uint32_t kManySlices = 120;

// As a limit on buffers' bytes, it is reached only when the recorder says that they have ended.
inline constexpr unsigned long long kEndlessUnits = 1ULL << 62;

// In GPU memory, one for each context.
struct RingState {
  unsigned long long headUnits;
  unsigned long long consumedUnits; // the last value read from the host
  unsigned long long stalledAt;     // 1 + consumedUnits when a wait last saw no progress
  unsigned long long bufferUnits;   // how much of the ring has gone to buffers' bytes
  unsigned long long digestTickets;
  std::uint32_t cancelledEpochs; // snapshots of an earlier epoch must not read: their memory may be gone
};

// In GPU memory, one for each instrumented graph.
struct GraphState {
  std::uint32_t finishedReplays;
  std::uint32_t disabled;
};

// In GPU memory, one for each region that may have to leave snapshots that are already queued. A block counts itself in
// before it touches the region or its shadow. A stream closes the guard with a write, and then waits for no readers.
struct Guard {
  // In `readers`: the lock on a buffer's last digest. One fence then serves to unlock and to leave.
  static constexpr std::uint32_t kLock = 1U << 31;

  std::uint32_t readers;
  std::uint32_t closed;
};

struct RegionArgument {
  std::uint64_t address;
  std::uint64_t shadow; // the region's units, then a lock word for each piece
  Guard* guard;         // or null
  std::uint64_t sizeBytes : 63;
  std::uint64_t isBuffer : 1;
  std::uint32_t id;
  std::uint32_t firstBatch;
};

struct SnapshotHeader {
  RingState* state;
  wire::DeviceRingHeader* ring;
  GraphState* graphState;
  std::uint64_t tag;
  std::uint64_t waitNs;
  std::uint64_t bufferLimitUnits;
  std::uint32_t lockPatienceNs; // how much longer than waitNs a snapshot waits for a lock
  std::uint32_t capacityUnits;
  std::uint32_t roomUnits; // the capacity less what all resident blocks could reserve, so they may check, then add
  std::uint32_t graph;
  std::uint32_t epoch;
  std::uint32_t blockCount; // the marks of all the launches that make up this snapshot
  std::uint32_t batchCount;
  std::uint32_t regionCount;
};

struct RegionArguments {
  SnapshotHeader header;
  RegionArgument regions[kManyRegions];
};

static_assert(sizeof(RegionArguments) <= 4096, "a kernel's parameters have 4 KiB");

struct Slice {
  std::uint64_t address; // a region's first slice may start inside a unit
  std::uint64_t shadow;
  std::uint32_t lockOffsetBytes; // from `shadow`
  std::uint32_t region;
  std::uint32_t firstPiece;
  std::uint32_t endBytes; // from `address` rounded down to a unit
};

template <std::uint32_t MaxSlices>
struct SliceArguments {
  SnapshotHeader header;
  Slice slices[MaxSlices];
};

// A recorder that makes no progress for this long has stalled. Were that not found within a snapshot's wait, every
// later snapshot would wait as long again.
SYMSCOPE_SHARED_CODE constexpr std::uint64_t stallLimitNs(std::uint64_t waitNs) {
  constexpr std::uint64_t kUsualNs = 500'000'000;
  // A long wait also outlasts a disk that holds writes up for some seconds.
  const std::uint64_t longestNs = waitNs / 12 > kUsualNs ? waitNs / 12 : kUsualNs;
  return waitNs / 2 < longestNs ? waitNs / 2 : longestNs;
}

SYMSCOPE_SHARED_CODE constexpr std::uint64_t unitsOfRegion(std::uint64_t address, std::uint64_t sizeBytes) {
  return (address % wire::kUnitBytes + sizeBytes + wire::kUnitBytes - 1) / wire::kUnitBytes;
}

constexpr std::uint64_t piecesOfRegion(std::uint64_t address, std::uint64_t sizeBytes) {
  return (unitsOfRegion(address, sizeBytes) + wire::kPieceUnits - 1) / wire::kPieceUnits;
}

// A batch is a piece for each warp of a block, all of one region.
constexpr std::uint64_t batchesOfRegion(std::uint64_t address, std::uint64_t sizeBytes, std::uint32_t warps) {
  return (piecesOfRegion(address, sizeBytes) + warps - 1) / warps;
}

// A slice takes two locks even where the region ends after one piece.
constexpr std::uint64_t shadowBytesOfRegion(std::uint64_t address, std::uint64_t sizeBytes) {
  return unitsOfRegion(address, sizeBytes) * wire::kUnitBytes + (piecesOfRegion(address, sizeBytes) + 1) * 4;
}

inline constexpr const char* kKernelPrefix = "symscope_";
inline constexpr const char* kFewSlicesKernel = "symscope_snapshot_few_slices";
inline constexpr const char* kManySlicesKernel = "symscope_snapshot_many_slices";
inline constexpr const char* kRegionsKernel = "symscope_snapshot_regions";
inline constexpr const char* kLeanRegionsKernel = "symscope_snapshot_regions_lean";
inline constexpr const char* kEndReplayKernel = "symscope_end_replay";

} // namespace symscope::agent
