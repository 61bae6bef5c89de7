#include "agent/gpu/work_queue.h"

#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {
namespace {

// Past these the work may be waiting for what is being held back.
constexpr std::chrono::seconds kTurnLimit{2};
constexpr std::chrono::seconds kTransferLimit{1};
constexpr std::chrono::seconds kStrayLimit{5};

} // namespace

std::unique_lock<std::mutex> WorkQueue::lockForKernels(Context& context) {
  auto lock = recording_.lock();
  if (context.snapshottedTransfers != 0) {
    context.transferDone.wait_for(lock, kTransferLimit, [&] { return context.snapshottedTransfers == 0; });
  }
  return lock;
}

void WorkQueue::record(Work& work, Op& op, ByteSpan payload, std::uint32_t correlation) {
  Context& context = *work.stream.context;
  op.context = context.id;
  op.stream = work.stream.id;
  op.flags |= work.plan.flags;
  op.set = work.plan.set ? work.plan.set->id : SetId::None;
  op.related = work.plan.chainedTo;
  work.op = recording_.journal().writeOp(op, payload);
  work.serial = context.queued.open(work.stream, Needs::Sm);
  timings_.expect(correlation, work.op, op.kind);
}

void WorkQueue::shareSms(Work& work, const LaunchSize& size) {
  Context& context = *work.stream.context;
  work.fit = size.fitBeside(context.queued.loadBesides(work.stream.id), context.sms);
  context.queued.noteLoad(work.stream.id, size.loadOn(context.sms));
}

bool WorkQueue::snapshot(const Work& work, wire::Side side) {
  std::optional<ContextScope> scope;
  if (!work.isOwnerCurrent) {
    scope.emplace(work.stream.owner);
  }
  return work.stream.context->snapshotter->enqueue(*work.plan.set, work.stream,
                                                   wire::snapshotTag(numberOf(work.op), side), work.fit);
}

void WorkQueue::finish(const Work& work) {
  const bool snapshotted = work.snapshotsAfter() && snapshot(work, wire::Side::After);
  Context& context = *work.stream.context;
  const auto lock = recording_.lock();
  context.coverage.finish(work.plan, snapshotted ? work.op : OpId::None);
  context.queued.close(work.stream.id, work.serial);
}

void WorkQueue::checkpoint(const Stream& stream, wire::CheckpointReason reason) {
  const Op op{.kind = OpKind::Checkpoint, .detail = wire::CheckpointDetail{reason}};
  finish(begin(stream, op, {}, 0, [&](Coverage& coverage) { return coverage.planCheckpoint(stream.id); }));
}

void WorkQueue::checkpoint(const Stream& stream, wire::CheckpointReason reason, const std::vector<RegionPtr>& regions) {
  if (!regions.empty()) {
    const Op op{.kind = OpKind::Checkpoint, .detail = wire::CheckpointDetail{reason}};
    finish(begin(stream, op, {}, 0, [&](Coverage& coverage) { return coverage.planCheckpoint(stream.id, regions); }));
  }
}

void WorkQueue::sweep(const Stream& stream) {
  auto lock = recording_.lock();
  const std::vector<RegionPtr> regions = stream.context->coverage.takeSweep(stream.id);
  lock.unlock();
  checkpoint(stream, wire::CheckpointReason::Sweep, regions);
}

OpId WorkQueue::recordPlain(const Stream& stream, Op op, ByteSpan payload) {
  op.context = op.context != ContextId::None ? op.context : stream.context->id;
  op.stream = stream.id;
  stream.context->queued.note(stream, Needs::NoSm);
  return recording_.journal().writeOp(op, payload);
}

OpId WorkQueue::recordHold(const Stream& stream, const Op& op) {
  stream.context->coverage.noteOrdering();
  return recordPlain(stream, op);
}

WaitStart WorkQueue::beginWait(Context& context, StreamId stream) {
  return {&context, stream, recording_.journal().lastOp(), context.coverage.serial(),
          context.queued.queuedThrough(stream)};
}

void WorkQueue::noteDone(const WaitStart& wait) {
  Context& context = *wait.context;
  if (context.snapshotter) {
    context.snapshotter->ring().catchUp();
  }
  if (tables_.contexts.live().size() > 1) {
    tables_.noteOrdering();
  }
  if (wait.stream == StreamId::None) {
    context.coverage.noteContextDone(wait.planSerial);
    context.queued.noteAllDone(wait.work);
  } else {
    context.coverage.noteStreamDone(wait.stream, wait.planSerial);
    context.queued.noteDone(wait.stream, wait.work);
  }
}

void WorkQueue::recordWait(const WaitStart& wait, std::uint32_t flags) {
  noteDone(wait);
  const auto kind = wait.stream == StreamId::None ? wire::SyncKind::Context : wire::SyncKind::Stream;
  // A wait that began before any op has nothing to tell, and a related op of None would mean "up to this op".
  if (wait.lastOp != OpId::None) {
    recording_.journal().writeOp({.kind = OpKind::Sync,
                                  .flags = flags,
                                  .context = wait.context->id,
                                  .stream = wait.stream,
                                  .related = wait.lastOp,
                                  .detail = wire::SyncDetail{kind}});
  }
}

Progress WorkQueue::awaitStream(const Stream& stream, std::chrono::milliseconds limit) {
  auto lock = recording_.lock();
  const WaitStart wait = beginWait(*stream.context, stream.id);
  lock.unlock();
  const Progress progress = probe_.awaitOwn(stream, limit);
  if (progress == Progress::Done) {
    lock.lock();
    recordWait(wait, op_flag::kByAgent);
  }
  return progress;
}

bool WorkQueue::mayRunAlone(const Context& context) {
  if (!context.locksManagedMemory || !tables_.mayHaveManagedMemory) {
    return true;
  }
  recording_.notify("managedExclusive",
                    "On this GPU the host cannot touch managed memory while any kernel runs, so values are read only "
                    "next to the program's own kernels: not at copies, frees, pauses or the end.");
  return false;
}

void WorkQueue::awaitStraySnapshots(const Stream& stream) {
  if (stream.context->locksManagedMemory && tables_.mayHaveManagedMemory) {
    awaitStream(stream, kStrayLimit);
  }
}

WorkQueue::Turn WorkQueue::takeTurn() { return recording_.settings().serialize ? Turn(turnLock_, kTurnLimit) : Turn(); }

void WorkQueue::endTurn(Turn turn, const Stream& stream) {
  if (turn && awaitStream(stream, kTurnLimit) == Progress::Busy) {
    recording_.notify("serializeTimedOut",
                      "Work ran for over 2 s, so other streams were let in; some values may be overlapped.");
  }
}

} // namespace symscope::agent
