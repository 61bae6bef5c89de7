// Decides which snapshots a context's work needs.
//
// Work that can write a region gets a snapshot after it. That snapshot also serves as the next
// op's "before", unless something else may have written in between: the two ops are then chained.
// Work that can write none gets no snapshot, and a later one verifies that nothing changed.
//
// Symbols are chosen here, and buffers by BufferCoverage.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "agent/link/journal.h"
#include "agent/state/buffer_coverage.h"
#include "agent/state/module.h"

namespace symscope::agent {

struct Plan {
  RegionSetPtr set;
  std::uint32_t flags = 0; // SnapshotBefore, SnapshotAfter, Unobserved
  // The op whose after snapshot is this one's before.
  OpId chainedTo{};
  StreamId stream{};
  std::uint64_t serial = 0;
  // No other plan was open when it was made.
  bool alone = false;

  [[nodiscard]] bool snapshotsBefore() const { return (flags & op_flag::kSnapshotBefore) != 0; }
  [[nodiscard]] bool snapshotsAfter() const { return (flags & op_flag::kSnapshotAfter) != 0; }
};

class Coverage {
public:
  // A stray write by a kernel that is not snapshotted is found within this many launches.
  static constexpr std::uint32_t kVerifyEvery = 256;
  // Up to here a snapshot's cost is latency, not size, so it may as well cover everything.
  static constexpr std::uint64_t kSmallBytes = std::uint64_t{256} << 10;
  static constexpr std::size_t kSmallCount = 120;

  explicit Coverage(Journal& journal) : journal_(journal) {}

  void add(const RegionPtr& region);
  void remove(Region& region);
  // A region has become exposed or shared.
  void noteExposure();

  BufferCoverage& buffers() { return buffers_; }
  [[nodiscard]] bool isEmpty() const { return regions_.empty() && buffers_.isEmpty(); }

  // Each of these gives null for an empty set.
  RegionSetPtr everything();
  // The module's symbols and all exposed ones. A kernel whose module is not known has null.
  const RegionSetPtr& regionsNear(Module* module);
  // As regionsNear, without the module's constants.
  const RegionSetPtr& writableBy(Module* module);
  // The symbols that writableBy gives, and the buffers that the launch may write.
  RegionSetPtr writableBy(Module* module, const Reach& reach);
  // `unwritten` are covered too, although the work is not expected to write them.
  RegionSetPtr setOf(std::vector<RegionPtr> regions, std::vector<RegionPtr> unwritten = {});
  RegionSetPtr setOf(RegionSetPtr symbols, BufferReading reading);

  // Each plan is closed by finish().
  Plan planLaunch(Module* module, StreamId stream, bool selected, bool isKernelsFirst, const Reach& reach = {});
  // Of a symbol or a buffer.
  Plan planWrite(const RegionPtr& region, StreamId stream);
  Plan planCheckpoint(StreamId stream);
  Plan planCheckpoint(StreamId stream, std::vector<RegionPtr> regions);
  // For a checkpoint on the stream: the buffers whose sweep is due, and those that were written unseen.
  std::vector<RegionPtr> takeSweep(StreamId stream);
  std::vector<RegionPtr> takeUnseenBuffers(StreamId stream);
  // For a checkpoint before the buffer is freed. Empty if it was read after the last work, or costs too much.
  std::vector<RegionPtr> takeLastReading(const RegionPtr& buffer);
  // `snapshotted` is the op, if its after snapshot was queued.
  void finish(const Plan& plan, OpId snapshotted);

  // Work that brings its own snapshots, as a graph does.
  void noteUnplannedWork(StreamId stream);
  // A write that has no snapshots. The next launch on each stream takes one that covers the region.
  void noteUnseenWrite(const RegionPtr& region, StreamId stream);
  // Something that the agent cannot see may have written since the last snapshot.
  void breakChain() { chain_ = {}; }
  // Anything may be written, on any stream.
  void noteUnknownWork();
  // The host or a stream waited for something, so earlier work elsewhere may now be visible.
  void noteOrdering();
  void noteStreamDone(StreamId stream, std::uint64_t serialBeforeWait);
  void noteContextDone(std::uint64_t serialBeforeWait);

  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] bool hasUnreadRegions() const { return hasUnread_; }
  // Whether the stream's next launch should take a snapshot, because of a write that had none.
  [[nodiscard]] bool hasUnseenWritesFor(StreamId stream) const;
  [[nodiscard]] bool needsCheckpoint() const;

private:
  template <typename Choose>
  const RegionSetPtr& cached(CachedSet& cache, Choose choose);
  std::vector<RegionPtr> exposedAnd(const Module* module, bool withConstants) const;
  [[nodiscard]] bool busyOnlyOn(StreamId stream) const;
  void markBusy(StreamId stream);
  void forgetSets();
  RegionSetPtr withUnseenWrites(RegionSetPtr set, StreamId stream);
  Plan begin(StreamId stream);
  const RegionSetPtr& allSymbols();
  RegionSetPtr chooseSymbols(Module* module, StreamId stream, bool coverAll);
  Plan planSnapshots(RegionSetPtr symbols, BufferReading buffers, StreamId stream);
  [[nodiscard]] bool has(const Region& region) const;
  [[nodiscard]] BufferCoverage::IsBusy busyTest() const;

  // The last after snapshot, for as long as nothing can have written since.
  struct Chain {
    OpId op{};
    StreamId stream{};
    RegionSetPtr set;
  };

  Journal& journal_;
  BufferCoverage buffers_;
  // The symbols.
  std::map<RegionId, RegionPtr> regions_;
  std::uint64_t totalBytes_ = 0;
  std::uint64_t generation_ = 1;
  // Some symbol has never been in a snapshot, or may have been written by unknown work since.
  bool hasUnread_ = false;
  CachedSet allSymbols_;
  CachedSet exposed_;
  // By a hash of their regions.
  std::unordered_map<std::uint64_t, RegionSetPtr> sets_;

  Chain chain_;
  std::uint64_t serial_ = 0;
  std::uint64_t checkpointSerial_ = 0;
  std::uint32_t openPlans_ = 0;
  std::uint32_t launchesUnverified_ = 0;
  // To the serial of their last work that could write. None stands for a stream that is not known.
  std::map<StreamId, std::uint64_t> busyStreams_;
  // Writes that no snapshot is known to follow, by region and stream, and the streams that have looked since.
  std::set<std::pair<RegionId, StreamId>> unseenWrites_;
  std::set<StreamId> streamsThatLooked_;
};

} // namespace symscope::agent
