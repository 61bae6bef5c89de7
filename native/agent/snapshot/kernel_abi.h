// What the host passes to the snapshot kernel.
#pragma once

#include "wire/device_records.h"

namespace symscope::agent {

inline constexpr std::uint32_t kSnapshotWarps = 8;
inline constexpr std::uint32_t kSnapshotThreads = kSnapshotWarps * 32;
// The most ring space that one block takes at a time.
inline constexpr std::uint32_t kMaxReservationUnits =
    kSnapshotWarps * (wire::kChangesHeaderUnits + wire::kPieceUnits) + wire::kMarkUnits;

// Regions travel as arguments, so a new set needs no upload. A short list launches faster.
inline constexpr std::uint32_t kFewRegions = 12;
inline constexpr std::uint32_t kManyRegions = 120;

// In GPU memory, one for each context.
struct RingState {
  unsigned long long headUnits;
  unsigned long long consumedUnits; // the last value read from the host
  unsigned long long stalledAt;     // 1 + consumedUnits when a wait last saw no progress
  std::uint32_t cancelledEpochs;    // snapshots of an earlier epoch must not read: their memory may be gone
};

// In GPU memory, one for each instrumented graph.
struct GraphState {
  std::uint32_t replay;
  std::uint32_t disabled;
};

struct RegionArgument {
  std::uint64_t address;
  std::uint64_t shadow; // the region's units, then a lock word for each piece
  std::uint64_t sizeBytes;
  std::uint32_t id;
  std::uint32_t firstPiece;
};

struct SnapshotHeader {
  RingState* state;
  wire::DeviceRingHeader* ring;
  GraphState* graphState;
  std::uint64_t tag;
  std::uint64_t waitNs;
  std::uint32_t capacityUnits;
  std::uint32_t roomUnits; // the capacity, less what all resident blocks could reserve at once
  std::uint32_t graph;
  std::uint32_t epoch;
  std::uint32_t blockCount; // of all the launches that make up this snapshot
  std::uint32_t pieceCount;
  std::uint32_t regionCount;
};

template <std::uint32_t MaxRegions>
struct SnapshotArguments {
  SnapshotHeader header;
  RegionArgument regions[MaxRegions];
};

SYMSCOPE_SHARED_CODE constexpr std::uint64_t unitsOfRegion(std::uint64_t address, std::uint64_t sizeBytes) {
  return (address % wire::kUnitBytes + sizeBytes + wire::kUnitBytes - 1) / wire::kUnitBytes;
}

constexpr std::uint64_t piecesOfRegion(std::uint64_t address, std::uint64_t sizeBytes) {
  return (unitsOfRegion(address, sizeBytes) + wire::kPieceUnits - 1) / wire::kPieceUnits;
}

constexpr std::uint64_t shadowBytesOfRegion(std::uint64_t address, std::uint64_t sizeBytes) {
  return unitsOfRegion(address, sizeBytes) * wire::kUnitBytes + piecesOfRegion(address, sizeBytes) * 4;
}

inline constexpr const char* kKernelPrefix = "symscope_";
inline constexpr const char* kFewRegionsKernel = "symscope_snapshot_few";
inline constexpr const char* kManyRegionsKernel = "symscope_snapshot_many";
inline constexpr const char* kBeginReplayKernel = "symscope_begin_replay";

} // namespace symscope::agent
