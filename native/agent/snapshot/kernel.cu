// Compares regions with their shadows and appends what changed to the device ring.
//
// A warp takes one piece at a time under that piece's lock, and puts the same bytes in the shadow
// and in the ring. So for each piece the ring's order is the shadow's order, however many
// snapshots run at once, and the capture cannot drift from the shadow. The kernel's cost is a chain
// of round trips to L2, which is why independent reads are issued together.
#include "agent/snapshot/kernel_abi.h"

namespace symscope::agent {
namespace {

using wire::Unit;

constexpr unsigned kAllLanes = 0xFFFFFFFFU;
constexpr int kUnitsPerLane = wire::kPieceUnits / 32;
constexpr std::uint64_t kNoRoom = ~std::uint64_t{0};
constexpr std::uint64_t kStallNs = 500'000'000;
constexpr std::uint64_t kLockPatienceNs = 1'000'000'000;

__device__ std::uint64_t nowNs() {
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

template <typename Word>
__device__ Word loadFresh(const Word* word) {
  return *static_cast<const volatile Word*>(word);
}

__device__ bool tryLock(std::uint32_t* lock) {
  std::uint32_t held;
  asm volatile("atom.acquire.gpu.global.exch.b32 %0, [%1], 1;" : "=r"(held) : "l"(lock) : "memory");
  return held == 0;
}

__device__ void unlock(std::uint32_t* lock, bool wroteShadow) {
  if (wroteShadow) {
    asm volatile("st.release.gpu.global.b32 [%0], 0;" ::"l"(lock) : "memory");
  } else {
    asm volatile("st.relaxed.gpu.global.b32 [%0], 0;" ::"l"(lock) : "memory");
  }
}

__device__ Unit loadUnit(std::uint64_t address) {
  const ulonglong2 words = __ldcg(reinterpret_cast<const ulonglong2*>(address));
  return {words.x, words.y};
}

__device__ void storeUnit(void* target, Unit unit) {
  __stcg(static_cast<ulonglong2*>(target), make_ulonglong2(unit.low, unit.high));
}

// The bytes of the word at `offset` that lie in [begin, end).
__device__ std::uint64_t maskWord(std::uint64_t word, std::uint64_t offset, std::uint64_t begin, std::uint64_t end) {
  if (offset + 8 <= begin || offset >= end) {
    return 0;
  }
  if (offset < begin) {
    word &= ~std::uint64_t{0} << 8 * (begin - offset);
  }
  if (offset + 8 > end) {
    word &= ~std::uint64_t{0} >> 8 * (offset + 8 - end);
  }
  return word;
}

struct Piece {
  const RegionArgument* region;
  std::uint64_t index;
  std::uint64_t regionUnits;

  __device__ std::uint32_t* lock() const {
    return reinterpret_cast<std::uint32_t*>(region->shadow + regionUnits * wire::kUnitBytes) + index;
  }
  __device__ std::uint64_t unitOfLane(int round, unsigned lane) const {
    return index * wire::kPieceUnits + round * 32 + lane;
  }
};

__device__ Piece findPiece(const RegionArgument* regions, std::uint32_t regionCount, std::uint32_t piece) {
  std::uint32_t low = 0;
  for (std::uint32_t high = regionCount; high - low > 1;) {
    const std::uint32_t middle = (low + high) / 2;
    if (regions[middle].firstPiece <= piece) {
      low = middle;
    } else {
      high = middle;
    }
  }
  const RegionArgument* region = regions + low;
  return {region, piece - region->firstPiece, unitsOfRegion(region->address, region->sizeBytes)};
}

struct Difference {
  Unit live[kUnitsPerLane];
  std::uint32_t changed[kUnitsPerLane];
  std::uint32_t recordUnits;
};

__device__ Difference comparePiece(const Piece& piece, unsigned lane) {
  const std::uint64_t begin = piece.region->address % wire::kUnitBytes;
  const std::uint64_t end = begin + piece.region->sizeBytes;
  Difference result{};
  Unit shadow[kUnitsPerLane]{};
#pragma unroll
  for (int round = 0; round < kUnitsPerLane; ++round) {
    const std::uint64_t unit = piece.unitOfLane(round, lane);
    if (unit < piece.regionUnits) {
      result.live[round] = loadUnit(piece.region->address - begin + unit * wire::kUnitBytes);
      shadow[round] = loadUnit(piece.region->shadow + unit * wire::kUnitBytes);
    }
  }
  std::uint32_t count = 0;
#pragma unroll
  for (int round = 0; round < kUnitsPerLane; ++round) {
    const std::uint64_t offset = piece.unitOfLane(round, lane) * wire::kUnitBytes;
    Unit& live = result.live[round];
    if (offset < begin || offset + wire::kUnitBytes > end) {
      live = {maskWord(live.low, offset, begin, end), maskWord(live.high, offset + 8, begin, end)};
    }
    result.changed[round] = __ballot_sync(kAllLanes, live.low != shadow[round].low || live.high != shadow[round].high);
    count += __popc(result.changed[round]);
  }
  result.recordUnits = count == 0 ? 0 : wire::kChangesHeaderUnits + count;
  return result;
}

// Returns the unit's share of its record's checksum.
__device__ std::uint64_t putUnit(const SnapshotHeader& header, std::uint64_t position, Unit unit) {
  Unit* units = reinterpret_cast<Unit*>(reinterpret_cast<char*>(header.ring) + wire::kRingHeaderBytes);
  storeUnit(units + (position & (header.capacityUnits - 1)), unit);
  return wire::unitChecksum(unit, position);
}

__device__ std::uint64_t describeRecord(wire::DeviceRecordType type, std::uint32_t sizeUnits, std::uint32_t subject) {
  return static_cast<std::uint64_t>(type) | std::uint64_t{sizeUnits} << 16 | std::uint64_t{subject} << 32;
}

__device__ std::uint64_t joinWords(std::uint32_t low, std::uint32_t high) { return low | std::uint64_t{high} << 32; }

// Lane i holds unit i of a record's head; `checksum` is each lane's share of the units after it.
__device__ void putHead(const SnapshotHeader& header, std::uint64_t position, std::uint32_t headUnits, Unit unit,
                        std::uint64_t checksum, unsigned lane) {
  if (lane < headUnits) {
    checksum += wire::unitChecksum(unit, position + lane);
  }
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
    checksum += __shfl_xor_sync(kAllLanes, checksum, distance);
  }
  if (lane < headUnits) {
    putUnit(header, position + lane, lane == 0 ? Unit{checksum, unit.high} : unit);
  }
}

__device__ void putChanges(const SnapshotHeader& header, std::uint64_t position, const Piece& piece,
                           const Difference& difference, unsigned lane) {
  std::uint64_t checksum = 0;
  std::uint64_t next = position + wire::kChangesHeaderUnits;
#pragma unroll
  for (int round = 0; round < kUnitsPerLane; ++round) {
    const std::uint32_t changed = difference.changed[round];
    if (changed >> lane & 1) {
      storeUnit(reinterpret_cast<Unit*>(piece.region->shadow) + piece.unitOfLane(round, lane), difference.live[round]);
      checksum += putUnit(header, next + __popc(changed & ((1U << lane) - 1)), difference.live[round]);
    }
    next += __popc(changed);
  }
  const std::uint32_t* changed = difference.changed;
  Unit unit{0, describeRecord(wire::DeviceRecordType::Changes, difference.recordUnits, piece.region->id)};
  if (lane == 1) {
    unit = {piece.index, 0};
  } else if (lane == 2) {
    unit = {joinWords(changed[0], changed[1]), joinWords(changed[2], changed[3])};
  }
  putHead(header, position, wire::kChangesHeaderUnits, unit, checksum, lane);
}

struct BlockStart {
  std::uint64_t tag;
  std::uint64_t position;
  std::uint64_t timeNs;
};

__device__ void putMark(const SnapshotHeader& header, std::uint64_t position, const BlockStart& start, bool lost,
                        unsigned lane) {
  Unit unit{0, describeRecord(wire::DeviceRecordType::Mark, wire::kMarkUnits, header.graph)};
  if (lane == 1) {
    unit = {start.tag, start.position};
  } else if (lane == 2) {
    unit = {start.timeNs, nowNs()};
  } else if (lane == 3) {
    unit = {joinWords(header.blockCount, lost ? wire::kMarkLost : 0), 0};
  }
  putHead(header, position, wire::kMarkUnits, unit, 0, lane);
}

// Waits while the recorder makes progress, within the snapshot's time limit. After a stall no
// snapshot waits again until the recorder has moved.
__device__ bool waitForRoom(const SnapshotHeader& header, std::uint32_t roomUnits, std::uint64_t startNs) {
  RingState* state = header.state;
  std::uint64_t lastConsumed = kNoRoom;
  std::uint64_t lastProgressNs = 0;
  for (;;) {
    const std::uint64_t consumed = loadFresh(&header.ring->consumedUnits);
    atomicMax(&state->consumedUnits, consumed);
    if (loadFresh(&state->headUnits) <= consumed + roomUnits) {
      return true;
    }
    const std::uint64_t timeNs = nowNs();
    if (consumed != lastConsumed) {
      lastConsumed = consumed;
      lastProgressNs = timeNs;
    } else if (timeNs - lastProgressNs > kStallNs) {
      atomicExch(&state->stalledAt, consumed + 1);
    }
    if (timeNs - startNs >= header.waitNs || loadFresh(&state->stalledAt) == consumed + 1) {
      return false;
    }
    __nanosleep(20'000);
  }
}

struct RingView {
  std::uint64_t headUnits;
  std::uint64_t consumedUnits;
};

// A check and then an add is safe, since roomUnits leaves space for every block that has passed the check.
__device__ std::uint64_t reserve(const SnapshotHeader& header, RingView ring, std::uint32_t sizeUnits,
                                 std::uint64_t startNs) {
  // Changes leave the last eighth to marks, so that a gap can still be labelled.
  const std::uint32_t roomUnits = header.roomUnits - (sizeUnits > wire::kMarkUnits ? header.capacityUnits / 8 : 0);
  if (ring.headUnits > ring.consumedUnits + roomUnits && !waitForRoom(header, roomUnits, startNs)) {
    return kNoRoom;
  }
  return atomicAdd(&header.state->headUnits, sizeUnits);
}

struct WarpReport {
  std::uint16_t recordUnits;
  bool hasMore;
  bool gaveUp;
};

__device__ __forceinline__ void snapshot(const SnapshotHeader& header, const RegionArgument* regions) {
  // Two rounds' worth, so that a round without changes needs only one barrier.
  __shared__ WarpReport reports[2][kSnapshotWarps];
  __shared__ std::uint64_t reservedPosition;

  const unsigned lane = threadIdx.x % 32;
  const unsigned warp = threadIdx.x / 32;
  const std::uint32_t stride = gridDim.x * kSnapshotWarps;
  std::uint32_t next = blockIdx.x * kSnapshotWarps + warp;
  Piece piece = findPiece(regions, header.regionCount, next);

#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  BlockStart start{header.tag, 0, nowNs()};
  if (header.graphState != nullptr) {
    const std::uint64_t graph = loadFresh(reinterpret_cast<const std::uint64_t*>(header.graphState));
    // The flag may be set while the block starts, and its threads must agree.
    if (__syncthreads_or(graph >> 32 != 0)) {
      return;
    }
    start.tag |= graph << 32;
  }

  bool lost = false;
  for (unsigned round = 0;; ++round) {
    const RingView ring{loadFresh(&header.state->headUnits), loadFresh(&header.state->consumedUnits)};
    const std::uint32_t cancelledEpochs = loadFresh(&header.state->cancelledEpochs);
    const bool hasPiece = next < header.pieceCount;
    // A warp never waits for a lock: its block may hold one that the other block needs.
    const bool locked = hasPiece && __shfl_sync(kAllLanes, lane == 0 && tryLock(piece.lock()), 0);
    const bool gaveUp =
        __any_sync(kAllLanes, cancelledEpochs > header.epoch ||
                                  (hasPiece && !locked && nowNs() - start.timeNs > header.waitNs + kLockPatienceNs));
    if (round == 0) {
      start.position = ring.headUnits;
    }
    const Difference difference = locked && !gaveUp ? comparePiece(piece, lane) : Difference{};
    next += locked ? stride : 0;
    if (lane == 0) {
      reports[round % 2][warp] = {static_cast<std::uint16_t>(difference.recordUnits), next < header.pieceCount, gaveUp};
    }
    __syncthreads();

    std::uint32_t unitsBefore = 0;
    std::uint32_t changesUnits = 0;
    bool hasMore = false;
#pragma unroll
    for (unsigned other = 0; other < kSnapshotWarps; ++other) {
      const WarpReport report = reports[round % 2][other];
      unitsBefore += other < warp ? report.recordUnits : 0;
      changesUnits += report.recordUnits;
      hasMore |= report.hasMore;
      lost |= report.gaveUp;
    }
    const bool isLast = lost || !hasMore;

    std::uint64_t position = 0;
    if (changesUnits != 0 || isLast) {
      if (threadIdx.x == 0) {
        reservedPosition = reserve(header, ring, changesUnits + (isLast ? wire::kMarkUnits : 0), start.timeNs);
      }
      __syncthreads();
      position = reservedPosition;
    }
    const bool hasRoom = position != kNoRoom;
    const bool writes = hasRoom && difference.recordUnits != 0;
    if (hasRoom && isLast && warp == 0) {
      putMark(header, position + changesUnits, start, lost, lane);
    }
    if (writes) {
      putChanges(header, position + unitsBefore, piece, difference, lane);
    }
    __syncwarp();
    if (locked && lane == 0) {
      unlock(piece.lock(), writes);
    }

    // The shadows are as they were, so a later snapshot finds these changes again.
    if (!hasRoom && warp == 0) {
      const RingView now{loadFresh(&header.state->headUnits), loadFresh(&header.state->consumedUnits)};
      position = __shfl_sync(kAllLanes, lane == 0 ? reserve(header, now, wire::kMarkUnits, start.timeNs) : 0, 0);
      if (position != kNoRoom) {
        putMark(header, position, start, true, lane);
      }
    }
    if (isLast || !hasRoom) {
      return;
    }
    piece = findPiece(regions, header.regionCount, next);
  }
}

} // namespace

extern "C" __global__ void __launch_bounds__(kSnapshotThreads)
    symscope_snapshot_few(const __grid_constant__ SnapshotArguments<kFewRegions> arguments) {
  snapshot(arguments.header, arguments.regions);
}

extern "C" __global__ void __launch_bounds__(kSnapshotThreads)
    symscope_snapshot_many(const __grid_constant__ SnapshotArguments<kManyRegions> arguments) {
  snapshot(arguments.header, arguments.regions);
}

extern "C" __global__ void symscope_begin_replay(GraphState* state) { ++state->replay; }

} // namespace symscope::agent
