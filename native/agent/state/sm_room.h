// What kernels hold of the GPU's SMs, and which snapshots still fit beside them.
//
// Kernels that are resident on every SM may be waiting for one on another stream. If that one fits beside them, so must
// its snapshots. Two things can keep a block out: too few warps or registers, and the SM's split between shared memory
// and cache, which stays as it is while the SM is busy. By default a kernel needs a split that would hold as many of
// its blocks as an SM can run.
#pragma once

#include <cstdint>

namespace symscope::agent {

struct Sms {
  std::uint32_t count = 0;
  std::uint32_t blocksInEach = 0;
  std::uint32_t warpsInEach = 0;
  std::uint32_t registersInEach = 0;
  std::uint32_t sharedBytesInEach = 0;
  // What the driver adds to each block's shared memory.
  std::uint32_t reservedSharedBytes = 0;
};

// What kernels may hold for as long as they wait.
struct SmLoad {
  std::uint64_t blocks = 0;
  // A block counts by what it takes most of.
  double filledSms = 0;
  // The largest of the kernels may have its SMs set aside less shared memory than a snapshot needs by default.
  bool keepsLittleShared = false;

  // Of kernels that run in turn, and of those that may run at once.
  [[nodiscard]] SmLoad either(const SmLoad& other) const;
  [[nodiscard]] SmLoad both(const SmLoad& other) const;
  [[nodiscard]] bool mayHoldEvery(const Sms& sms) const { return blocks != 0 && blocks >= sms.count; }
};

// Which form of the snapshot kernels to launch. The last are lean ones that ask for little shared memory.
enum class SnapshotFit : std::uint8_t { Ordinary, Lean, LittleShared };

// All zero for work that has no kernel of the program's.
struct LaunchSize {
  // No block of an ordinary snapshot has more.
  static constexpr std::uint64_t kSnapshotThreads = 288;
  static constexpr std::uint64_t kSnapshotRegisters = 20'480;

  std::uint64_t blocks = 0;
  std::uint64_t threadsInBlock = 0;
  std::uint32_t registersInThread = 0;
  std::uint64_t sharedBytesInBlock = 0;
  // Negative where the program leaves it to the driver.
  int carveoutPercent = -1;

  // None if it takes so much that nothing runs beside it.
  [[nodiscard]] SmLoad loadOn(const Sms& sms) const;
  [[nodiscard]] SnapshotFit fitBeside(const SmLoad& others, const Sms& sms) const;
  // A graph's snapshots cannot always be changed when more comes to run beside it.
  [[nodiscard]] SnapshotFit fitInGraph(const SmLoad& others, const Sms& sms) const;
};

} // namespace symscope::agent
