// The digests of a snapshot. Each block reads part of one buffer, and the last of a buffer's blocks to finish writes
// its digest, if that has changed, and its mark.
//
// A digest is not read under a lock, so a slow reading on another stream could overwrite a newer one. Each reading
// therefore draws a ticket before it begins, and gives way to any that began later and has finished.
#pragma once

#include "agent/snapshot/digest_reader.cuh"
#include "agent/snapshot/locks.cuh"

namespace symscope::agent {
namespace {

constexpr unsigned kSumWords = offsetof(DigestSum, finishedBlocks) / 8;
constexpr std::uint32_t kDigestUnits = sizeof(wire::Digest) / wire::kUnitBytes;
constexpr std::uint32_t kExcerptUnits = wire::kExcerptBytes / wire::kUnitBytes;
static_assert(kSumWords <= 32 && kExcerptUnits == 32, "one for each lane");

enum class Merge { Add, AddReal, Or, Max };

__device__ Merge mergeOfWord(unsigned word) {
  const unsigned offset = word * 8;
  return offset < offsetof(wire::Digest, sum) || offset == offsetof(DigestSum, earlierHash) ? Merge::Add
         : offset < offsetof(wire::Digest, changedParts)                                    ? Merge::AddReal
         : offset == offsetof(wire::Digest, changedParts)                                   ? Merge::Or
                                                                                            : Merge::Max;
}

__device__ unsigned long long* wordsOf(DigestSum& sum) { return reinterpret_cast<unsigned long long*>(&sum); }

// Every lane merges in every way and then picks, because branches would run one after another.
template <unsigned Warps>
__device__ std::uint64_t mergeWarps(DigestSum (&shares)[Warps], unsigned word) {
  std::uint64_t sum = 0;
  double realSum = 0;
  std::uint64_t bits = 0;
  std::uint64_t greatest = 0;
#pragma unroll
  for (DigestSum& share : shares) {
    const std::uint64_t part = wordsOf(share)[word];
    sum += part;
    realSum += sameBits<double>(part);
    bits |= part;
    greatest = greater(greatest, part);
  }
  const Merge merge = mergeOfWord(word);
  const auto only = [merge](Merge kind, std::uint64_t value) { return value & -std::uint64_t{merge == kind}; };
  return only(Merge::Add, sum) | only(Merge::AddReal, sameBits<std::uint64_t>(realSum)) | only(Merge::Or, bits) |
         only(Merge::Max, greatest);
}

// Each lane has one word of its block's share. True for the last block.
__device__ bool addBlock(DigestSum& sum, std::uint32_t blocks, std::uint64_t value, unsigned lane) {
  unsigned long long* word = wordsOf(sum) + lane;
  if (lane < kSumWords && value != 0) {
    switch (mergeOfWord(lane)) {
    case Merge::Add:
      atomicAdd(word, value);
      break;
    case Merge::AddReal:
      atomicAdd(reinterpret_cast<double*>(word), sameBits<double>(value));
      break;
    case Merge::Or:
      atomicOr(word, value);
      break;
    case Merge::Max:
      atomicMax(word, value);
    }
  }
  __syncwarp();
  std::uint32_t earlier = 0;
  if (lane == 0) {
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(&sum.finishedBlocks), "r"(blocks - 1)
                 : "memory");
  }
  __syncwarp();
  return __any_sync(kAllLanes, earlier == blocks - 1);
}

// Its holder waits for nothing but room in the ring.
__device__ __noinline__ bool awaitLock(const SnapshotHeader& header, Guard* guard) {
  for (const std::uint64_t startNs = nowNs(); nowNs() - startNs < header.waitNs + header.lockPatienceNs;) {
    if (tryLockGuard(guard)) {
      return true;
    }
    __nanosleep(200);
  }
  return false;
}

__device__ Unit loadExcerpt(const DigestArgument& buffer, const wire::Digest& digest, unsigned lane) {
  if ((digest.form & wire::kDigestHasExcerpt) == 0) {
    return {};
  }
  const std::uint64_t excerpt =
      ~digest.invertedFirstNonFinite * wire::bytesOfElement(buffer.element) / wire::kExcerptBytes;
  return loadUnitWithin(buffer.address, excerpt * kExcerptUnits + lane, 0, buffer.sizeBytes);
}

__device__ void putDigest(const SnapshotHeader& header, std::uint64_t position, const DigestArgument& buffer,
                          const wire::Digest& digest, Unit excerpt, std::uint32_t recordUnits, unsigned lane) {
  const std::uint64_t payloadAt = position + wire::kChangesHeaderUnits;
  std::uint64_t checksum = 0;
  if (lane < kDigestUnits) {
    const auto* words = reinterpret_cast<const std::uint64_t*>(&digest);
    checksum = putUnit(header, payloadAt + lane, {words[2 * lane], words[2 * lane + 1]});
  }
  if ((digest.form & wire::kDigestHasExcerpt) != 0) {
    checksum += putUnit(header, payloadAt + kDigestUnits + lane, excerpt);
  }
  Unit unit{0, describeRecord(wire::DeviceRecordType::Changes, recordUnits, buffer.id)};
  if (lane == 1) {
    unit = {0, 0};
  } else if (lane == 2) {
    unit = {(std::uint64_t{1} << (recordUnits - wire::kChangesHeaderUnits)) - 1, 0};
  }
  putHead(header, position, wire::kChangesHeaderUnits, unit, checksum, lane);
}

// What the end of a reading needs from memory. Each round trip there delays the program's next kernel, so these are
// asked for together.
struct Ending {
  RingView ring;
  bool isLocked; // in lane 0
};

// For one warp, with the buffer's total in shared memory.
__device__ void publishDigest(const SnapshotHeader& header, const DigestArgument& buffer, DigestSum& total,
                              Ending ending, std::uint64_t tag, unsigned lane) {
  const BlockStart start{tag, ~total.invertedStartPosition, ~total.invertedStartNs};
  std::uint32_t recordUnits = 0;
  std::uint64_t position = 0;
  bool isLost = false;
  if (lane == 0) {
    const bool isRead = total.trouble == 0;
    ending.isLocked = ending.isLocked || (isRead && awaitLock(header, buffer.guard));
    isLost = total.trouble == DigestSum::kLost || (isRead && !ending.isLocked);
    LastDigest last{};
    if (isRead && ending.isLocked) {
      const auto* units = reinterpret_cast<const Unit*>(buffer.last);
      const Unit loaded[] = {loadUnit(reinterpret_cast<std::uint64_t>(units)),
                             loadUnit(reinterpret_cast<std::uint64_t>(units + 1))};
      memcpy(&last, loaded, sizeof last);
      recordUnits = last.advance(total, buffer.element);
    }
    position = reserve(header, ending.ring, recordUnits + wire::kMarkUnits, start.timeNs);
    // Without room the last digest stays as it was, so a later reading finds this change again.
    if (isRead && ending.isLocked && position != kNoRoom) {
      *buffer.last = last;
    }
  }
  __syncwarp();
  recordUnits = __shfl_sync(kAllLanes, recordUnits, 0);
  position = __shfl_sync(kAllLanes, position, 0);
  isLost = __any_sync(kAllLanes, isLost);

  // The record has its place, so all can be let go of. A fence behind the writes to the ring would wait for the host.
  const Unit excerpt = recordUnits != 0 ? loadExcerpt(buffer, total.digest, lane) : Unit{};
  __syncwarp();
  if (lane == 0) {
    leaveGuard(buffer.guard, ending.isLocked);
  }
  if (position == kNoRoom) {
    putLoneMark(header, start, wire::kMarkLost, lane);
    return;
  }
  if (recordUnits != 0) {
    putDigest(header, position, buffer, total.digest, excerpt, recordUnits, lane);
  }
  putMark(header, position + recordUnits, start, isLost ? wire::kMarkLost : 0, lane);
}

template <unsigned Warps>
__device__ void snapshotDigests(const DigestArguments& arguments) {
  __shared__ DigestSum shares[Warps];

  const SnapshotHeader& header = arguments.header;
  const unsigned lane = threadIdx.x % 32;
  const unsigned warp = threadIdx.x / 32;
  std::uint32_t index = 0;
  std::uint32_t block = blockIdx.x;
  for (; index < header.regionCount && block >= arguments.buffers[index].blocks; ++index) {
    block -= arguments.buffers[index].blocks;
  }
  const DigestArgument& buffer = arguments.buffers[index];
  if (lane < kSumWords) {
    wordsOf(shares[warp])[lane] = 0;
  }

  waitForPredecessor();
  const std::uint64_t graphState = loadGraphState(header);
  if (__syncthreads_or(isDisabled(graphState))) {
    return;
  }
  const std::uint64_t tag = tagOfReplay(header, graphState);
  // All of this part's buffers have been retired, and the snapshot still counts on a mark from it.
  if (header.regionCount == 0) {
    if (warp == 0) {
      putLoneMark(header, {tag, viewRing(header).headUnits, nowNs()}, 0, lane);
    }
    return;
  }

  // These wait for memory side by side, where there is a warp for each.
  const auto hasTask = [](unsigned task) { return threadIdx.x == (Warps >= 4 ? task * 32 : task); };
  DigestSum& own = shares[warp];
  bool isClosed = false;
  if (hasTask(0)) {
    isClosed = !enterGuard(buffer.guard);
  } else if (hasTask(1)) {
    own.invertedTicket = ~(atomicAdd(&header.state->digestTickets, 1) + 1);
  } else if (hasTask(2)) {
    own.invertedStartPosition = ~viewRing(header).headUnits;
    own.invertedStartNs = ~nowNs();
  } else if (hasTask(3) && loadFresh(&header.state->cancelledEpochs) > header.epoch) {
    own.trouble = DigestSum::kLost;
    isClosed = true;
  }
  const bool isOpen = __syncthreads_or(isClosed) == 0;
  if (isOpen) {
    readTiles<Warps>(header, buffer, arguments.readsForward, block * Warps + warp, own, lane);
  } else if (threadIdx.x == 0) {
    own.trouble = greater(own.trouble, DigestSum::kGuardClosed);
  }
  __syncthreads();
  if (warp != 0) {
    return;
  }

  std::uint64_t value = lane < kSumWords ? mergeWarps(shares, lane) : 0;
  if (buffer.blocks > 1 && !addBlock(arguments.sums[index], buffer.blocks, value, lane)) {
    if (lane == 0) {
      leaveGuard(buffer.guard);
    }
    return;
  }
  if (buffer.blocks > 1 && lane < kSumWords) {
    value = atomicExch(wordsOf(arguments.sums[index]) + lane, 0);
  }
  const Ending ending{viewRing(header), lane == 0 && tryLockGuard(buffer.guard)};
  if (lane < kSumWords) {
    wordsOf(shares[0])[lane] = value;
  }
  __syncwarp();
  publishDigest(header, buffer, shares[0], ending, tag, lane);
}

} // namespace
} // namespace symscope::agent
