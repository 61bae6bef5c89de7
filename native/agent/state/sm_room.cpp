#include "agent/state/sm_room.h"

#include <algorithm>

namespace symscope::agent {
namespace {

// Registers are handed out in multiples of this for each thread.
constexpr std::uint64_t kRegisterGranule = 8;
// An ordinary snapshot's block takes a third of an SM, and blocks do not spread evenly over its four quarters.
constexpr double kFullestForOrdinary = 0.5;
constexpr double kFullestForLean = 31.0 / 32;
// A lean snapshot needs the next larger split, 32 KiB, as any kernel with blocks of one warp does.
constexpr std::uint64_t kLittleSharedBytes = 16 << 10;

std::uint64_t roundedUp(std::uint64_t count, std::uint64_t granule) {
  return (count + granule - 1) / granule * granule;
}

struct Block {
  std::uint64_t warps;
  std::uint64_t registers;
  std::uint64_t sharedBytes;

  Block(const LaunchSize& size, const Sms& sms)
      : warps(roundedUp(size.threadsInBlock, 32) / 32),
        registers(warps * 32 * roundedUp(size.registersInThread, kRegisterGranule)),
        sharedBytes(size.sharedBytesInBlock + sms.reservedSharedBytes) {}

  [[nodiscard]] double shareOf(const Sms& sms) const {
    const auto share = [](std::uint64_t taken, std::uint32_t all) {
      return static_cast<double>(taken) / std::max(all, 1U);
    };
    return std::max({share(1, sms.blocksInEach), share(warps, sms.warpsInEach), share(registers, sms.registersInEach),
                     share(sharedBytes, sms.sharedBytesInEach)});
  }
  [[nodiscard]] std::uint64_t mostOn(const Sms& sms) const {
    const auto most = [](std::uint64_t taken, std::uint32_t all) { return all / std::max<std::uint64_t>(taken, 1); };
    return std::min({most(1, sms.blocksInEach), most(warps, sms.warpsInEach), most(registers, sms.registersInEach),
                     most(sharedBytes, sms.sharedBytesInEach)});
  }
  [[nodiscard]] bool isSmallerThanSnapshots() const {
    return warps * 32 < LaunchSize::kSnapshotThreads || registers < LaunchSize::kSnapshotRegisters;
  }
};

bool needsLittleShared(const LaunchSize& size, const Sms& sms) {
  const Block block(size, sms);
  const std::uint64_t neededBytes =
      size.carveoutPercent < 0
          ? block.mostOn(sms) * block.sharedBytes
          : std::max(block.sharedBytes, std::uint64_t{sms.sharedBytesInEach} * size.carveoutPercent / 100);
  return size.blocks == 0 || neededBytes <= kLittleSharedBytes;
}

} // namespace

SmLoad SmLoad::either(const SmLoad& other) const {
  const SmLoad& larger = filledSms > other.filledSms ? *this : other;
  return {std::max(blocks, other.blocks), larger.filledSms, larger.keepsLittleShared};
}

SmLoad SmLoad::both(const SmLoad& other) const {
  return {blocks + other.blocks, filledSms + other.filledSms, either(other).keepsLittleShared};
}

SmLoad LaunchSize::loadOn(const Sms& sms) const {
  const Block block(*this, sms);
  if (blocks == 0 || blocks > sms.count * block.mostOn(sms)) {
    return {};
  }
  const double share = block.shareOf(sms);
  const std::uint64_t onEmptiestSm = blocks / sms.count;
  if (static_cast<double>(onEmptiestSm) * share > kFullestForLean) {
    return {};
  }
  return {blocks, static_cast<double>(blocks) * share, needsLittleShared(*this, sms)};
}

SnapshotFit LaunchSize::fitBeside(const SmLoad& others, const Sms& sms) const {
  if (!others.mayHoldEvery(sms)) {
    return SnapshotFit::Ordinary;
  }
  if (others.keepsLittleShared && needsLittleShared(*this, sms)) {
    return SnapshotFit::LittleShared;
  }
  const bool isScant = others.filledSms > kFullestForOrdinary * sms.count;
  return isScant && Block(*this, sms).isSmallerThanSnapshots() ? SnapshotFit::Lean : SnapshotFit::Ordinary;
}

// A kernel that leaves most of the GPU idle loses little by lean snapshots, if they need no larger split than it does.
SnapshotFit LaunchSize::fitInGraph(const SmLoad& others, const Sms& sms) const {
  const bool isSmall = blocks < sms.count && Block(*this, sms).isSmallerThanSnapshots();
  return isSmall && !needsLittleShared(*this, sms) ? SnapshotFit::Lean : fitBeside(others, sms);
}

} // namespace symscope::agent
