#include "agent/calls/work.h"

namespace symscope::agent {
namespace {

// Past this the work may be waiting for what is being held back.
constexpr std::chrono::seconds kTurnLimit{2};

} // namespace

Turn::Turn() {
  if (agent().settings().serialize) {
    held_ = std::unique_lock(agent().serializeLock, kTurnLimit);
  }
}

void Turn::end(const Stream& stream) {
  if (!held_) {
    return;
  }
  Agent& self = agent();
  const std::unique_lock released = std::move(held_);
  const ContextScope scope(stream.context->handle);
  if (!waitForStream(stream.handle, kTurnLimit)) {
    self.notify("serializeTimedOut",
                "Work ran for over 2 s, so other streams were let in; some values may be overlapped.");
    return;
  }
  const std::lock_guard guard(self.lock);
  stream.context->coverage.noteStreamDone(stream.id, stream.context->coverage.serial());
  self.journal.writeOp({.relatedOp = self.journal.lastOpId(),
                        .kind = wire::OpKind::Sync,
                        .flags = wire::op_flag::kByAgent,
                        .context = stream.context->id,
                        .stream = stream.id,
                        .detail = {static_cast<std::uint32_t>(wire::SyncKind::Stream)}});
}

void Work::record(wire::Op& op, ByteSpan payload, std::uint32_t correlation) {
  op.context = stream_.context->id;
  op.stream = stream_.id;
  op.flags |= plan_.flags;
  op.set = plan_.set ? plan_.set->id : 0;
  op.relatedOp = plan_.standInOp;
  op_ = agent().journal.writeOp(op, payload);
  if (op_ != 0 && correlation != 0) {
    agent().timings.expect(correlation, op_, op.kind);
  }
}

bool Work::snapshot(wire::Side side) {
  const ContextScope scope(stream_.context->handle);
  return stream_.context->snapshotter->enqueue(*plan_.set, stream_.handle, wire::snapshotTag(op_, side));
}

void Work::finish(bool hostWaited) {
  const bool snapshotted = op_ != 0 && plan_.snapshotsAfter() && snapshot(wire::Side::After);
  const std::lock_guard guard(agent().lock);
  Coverage& coverage = stream_.context->coverage;
  if (hostWaited) {
    coverage.noteStreamDone(stream_.id, plan_.serial);
  }
  coverage.finish(plan_, snapshotted ? op_ : 0);
}

void takeCheckpoint(const Stream& stream, wire::CheckpointReason reason) {
  const wire::Op op{.kind = wire::OpKind::Checkpoint, .detail = {static_cast<std::uint32_t>(reason)}};
  Work(stream, op, {}, 0, [&](Coverage& coverage) { return coverage.planCheckpoint(stream.id); }).finish();
}

} // namespace symscope::agent
