// Decides which snapshots a context's work needs. It makes no CUDA call; callers hold the agent's lock.
//
// Work that can write a region gets a snapshot after it. That snapshot also serves as the next
// op's "before", unless something else may have written in between. Work that can write none gets
// no snapshot, and a later one verifies that nothing changed.
#pragma once

#include <map>

#include "agent/link/journal.h"
#include "agent/state/module.h"

namespace symscope::agent {

struct Plan {
  RegionSetPtr set;
  std::uint32_t flags = 0; // SnapshotBefore, SnapshotAfter, Unobserved
  std::uint64_t standInOp = 0;
  std::uint32_t stream = 0;
  std::uint64_t serial = 0;
  bool alone = false;

  [[nodiscard]] bool snapshotsBefore() const { return (flags & wire::op_flag::kSnapshotBefore) != 0; }
  [[nodiscard]] bool snapshotsAfter() const { return (flags & wire::op_flag::kSnapshotAfter) != 0; }
};

class Coverage {
public:
  // A stray write by a kernel that is not snapshotted is found within this many launches.
  static constexpr std::uint32_t kVerifyEvery = 256;
  // Up to here a snapshot's cost is latency, not size, so it may as well cover everything.
  static constexpr std::uint64_t kSmallBytes = std::uint64_t{256} << 10;

  explicit Coverage(Journal& journal) : journal_(journal) {}

  void add(const RegionPtr& region);
  void remove(const Region& region);
  void expose(Region& region);
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  // These are null when empty. The last two include what is exposed, and take a null module.
  RegionSetPtr everything();
  RegionSetPtr regionsNear(Module* module);
  RegionSetPtr writableBy(Module* module);
  RegionSetPtr setOf(std::vector<RegionPtr> regions);

  // Each plan is closed by finish().
  Plan planLaunch(Module* module, std::uint32_t stream, bool selected, bool isKernelsFirst);
  Plan planWrite(const Region& region, std::uint32_t stream);
  Plan planCheckpoint(std::uint32_t stream);
  // snapshottedOp is the op, if its after snapshot was queued.
  void finish(const Plan& plan, std::uint64_t snapshottedOp);

  // Work that brings its own snapshots, or has none.
  void noteUnplannedWork(std::uint32_t stream);
  // The host or a stream waited for something, so earlier work elsewhere may now be visible.
  void noteOrdering();
  void noteStreamDone(std::uint32_t stream, std::uint64_t serialBeforeWait);
  void noteContextDone(std::uint64_t serialBeforeWait);

  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] bool hasUnseenRegions() const { return hasFresh_; }
  [[nodiscard]] bool busyOnlyOn(std::uint32_t stream) const;
  [[nodiscard]] bool needsCheckpoint() const {
    return !regions_.empty() && (hasFresh_ || serial_ != checkpointSerial_);
  }

private:
  template <typename Choose>
  RegionSetPtr cached(CachedSet& cache, Choose choose);
  std::vector<RegionPtr> exposedAnd(const Module* module, bool withConstants) const;
  Plan begin(std::uint32_t stream);
  Plan planSnapshots(Module* module, std::uint32_t stream, bool coverEverything);

  // The last after snapshot, for as long as nothing can have written since.
  struct Chain {
    std::uint64_t op = 0;
    std::uint32_t stream = 0;
    RegionSetPtr set;
  };

  Journal& journal_;
  std::map<std::uint32_t, RegionPtr> regions_;
  std::uint64_t totalBytes_ = 0;
  std::uint64_t generation_ = 1;
  bool hasFresh_ = false;
  CachedSet everything_;
  CachedSet exposed_;
  std::map<std::vector<std::uint32_t>, RegionSetPtr> sets_;

  Chain chain_;
  std::uint64_t serial_ = 0;
  std::uint64_t checkpointSerial_ = 0;
  std::uint32_t openPlans_ = 0;
  std::uint32_t launchesUnverified_ = 0;
  std::map<std::uint32_t, std::uint64_t> busyStreams_; // to the serial of their last snapshotted work
};

} // namespace symscope::agent
