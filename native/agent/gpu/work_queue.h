// Records the program's work on a stream, and queues the snapshots around it.
#pragma once

#include "agent/cuda/driver.h"
#include "agent/gpu/stream_probe.h"
#include "agent/state/tables.h"
#include "wire/device_records.h"

namespace symscope::agent {

// One op, from its call's entry to its exit.
struct Work {
  Stream stream;
  Plan plan;
  // None if the ring had no room for it.
  OpId op{};
  WorkSerial serial{};
  SnapshotFit fit{};
  // As for a launch on a default stream, which is found by the current context.
  bool isOwnerCurrent = false;

  [[nodiscard]] bool snapshotsAfter() const { return op != OpId::None && plan.snapshotsAfter(); }
};

// What a wait that begins now will cover once it succeeds.
struct WaitStart {
  Context* context = nullptr;
  // None for the whole context.
  StreamId stream{};
  OpId lastOp{};
  std::uint64_t planSerial = 0;
  WorkSerial work{};
};

// Call these without the recording's lock, unless they say otherwise.
class WorkQueue {
public:
  // With `serialize`, its holder's work runs alone. Otherwise it owns nothing.
  using Turn = std::unique_lock<std::timed_mutex>;

  WorkQueue(Recording& recording, Tables& tables, Timings& timings, StreamProbe& probe)
      : recording_(recording), tables_(tables), timings_(timings), probe_(probe) {}

  // Records the op and queues its before snapshot. `planner` gets the Coverage, under the lock.
  template <typename Planner>
  Work begin(const Stream& stream, Op op, ByteSpan payload, std::uint32_t correlation, Planner planner,
             const Kernel* kernel = nullptr, const wire::LaunchDetail& shape = {}) {
    auto lock = op.kind == OpKind::Launch ? lockForKernels(*stream.context) : recording_.lock();
    Work work{stream, planner(stream.context->coverage)};
    record(work, op, payload, correlation);
    shareSms(work, kernel != nullptr ? kernel->sizeOf(shape) : LaunchSize{});
    lock.unlock();
    work.isOwnerCurrent = kernel != nullptr && isDefaultStream(stream.handle);
    if (work.op != OpId::None && work.plan.snapshotsBefore()) {
      snapshot(work, wire::Side::Before);
    }
    return work;
  }
  // Call once the program's own work is queued, or has failed.
  void finish(const Work& work);
  void checkpoint(const Stream& stream, wire::CheckpointReason reason);
  // Of these regions alone. With none, it does nothing.
  void checkpoint(const Stream& stream, wire::CheckpointReason reason, const std::vector<RegionPtr>& regions);
  // Behind a kernel: reads the buffers whose sweep is due.
  void sweep(const Stream& stream);

  // Takes the lock once no transfer's snapshots are under way: a kernel that overtook them could keep them from an SM.
  std::unique_lock<std::mutex> lockForKernels(Context& context);
  // Writes an op that has no snapshots, on the stream. Call with the lock.
  OpId recordPlain(const Stream& stream, Op op, ByteSpan payload = {});
  // As recordPlain, for an op that makes the stream wait, after which it may see what others have written.
  OpId recordHold(const Stream& stream, const Op& op);

  // Call these three with the lock. A stream of None stands for the context.
  WaitStart beginWait(Context& context, StreamId stream);
  // The program's wait has succeeded, though no op says so.
  void noteDone(const WaitStart& wait);
  // As noteDone, with a Sync op.
  void recordWait(const WaitStart& wait, std::uint32_t flags);
  // The agent waits for the stream of the call in hand, or for its own, and records that if the work finishes.
  Progress awaitStream(const Stream& stream, std::chrono::milliseconds limit);

  // False where a snapshot that is not next to a kernel of the program's could crash it: any of its threads may touch
  // managed memory while it has no kernel running. The user is told of the first that is left out.
  bool mayRunAlone(const Context& context);
  // Where that is so, waits for the snapshots around a launch that failed, as the program will not.
  void awaitStraySnapshots(const Stream& stream);

  Turn takeTurn();
  void endTurn(Turn turn, const Stream& stream);

private:
  void record(Work& work, Op& op, ByteSpan payload, std::uint32_t correlation);
  static void shareSms(Work& work, const LaunchSize& size);
  static bool snapshot(const Work& work, wire::Side side);

  Recording& recording_;
  Tables& tables_;
  Timings& timings_;
  StreamProbe& probe_;
  std::timed_mutex turnLock_;
};

} // namespace symscope::agent
