#include "agent/control/settle.h"

#include "agent/calls/work.h"

namespace symscope::agent {
namespace {

constexpr std::chrono::seconds kOwnWorkLimit{5};

// The legacy stream would join, and so spoil, an open capture.
std::optional<Stream> ownStream(Context& context) {
  if (context.controlStream == nullptr &&
      driver.streamCreateWithPriority(&context.controlStream, CU_STREAM_NON_BLOCKING, 0) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  return streamFor(context.handle, context.controlStream);
}

bool finishOwnWork(const Stream& stream) {
  const bool done = waitForStream(stream.handle, kOwnWorkLimit) && driver.streamQuery(stream.handle) == CUDA_SUCCESS;
  if (done) {
    noteOwnWait(*stream.context, stream.id);
  }
  return done;
}

void checkpoint(Context& context, wire::CheckpointReason reason) {
  noteOwnWait(context, 0);
  {
    const std::lock_guard guard(agent().lock);
    if (!context.coverage.needsCheckpoint()) {
      return;
    }
  }
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  if (const std::optional<Stream> stream = ownStream(context)) {
    takeCheckpoint(*stream, reason);
    finishOwnWork(*stream);
  }
}

RegionPtr findRegion(std::uint32_t id) {
  Agent& self = agent();
  const std::lock_guard guard(self.lock);
  for (const auto& [handle, context] : self.contexts) {
    if (const RegionSetPtr all = context->coverage.everything()) {
      if (const auto found = std::ranges::find(all->regions, id, &Region::id); found != all->regions.end()) {
        return *found;
      }
    }
  }
  return nullptr;
}

} // namespace

Drain drainContext(Context& context, std::chrono::milliseconds limit) {
  if (agent().attached || agent().openCaptures != 0) {
    if (agent().recording) {
      context.knownWork.mark(context);
    }
    return context.knownWork.await(context, limit) ? drainSparingCaptures(context.handle, limit) : Drain::Busy;
  }
  if (waitForContext(context, limit)) {
    return Drain::Done;
  }
  const ContextScope scope(context.handle);
  const CUresult state = driver.streamQuery(CU_STREAM_LEGACY);
  return state == CUDA_SUCCESS || state == CUDA_ERROR_NOT_READY ? Drain::Busy : Drain::Faulted;
}

bool settle(wire::CheckpointReason reason, std::chrono::milliseconds limit) {
  bool settled = true;
  for (Context* context : agent().liveContexts()) {
    const Drain drain = drainContext(*context, limit);
    if (drain == Drain::Done) {
      checkpoint(*context, reason);
    }
    settled &= drain != Drain::Busy;
  }
  flushTimings(false);
  return settled;
}

void editRegion(std::uint32_t regionId, std::uint64_t offsetBytes, ByteSpan bytes) {
  const RegionPtr region = findRegion(regionId);
  if (!region) {
    throw std::runtime_error("It is not in GPU memory that Symscope watches");
  }
  if (bytes.empty() || offsetBytes > region->sizeBytes || bytes.size() > region->sizeBytes - offsetBytes) {
    throw std::runtime_error("The bytes do not lie inside it");
  }
  const ContextScope scope(region->context->handle);
  const RelaxedCapture relaxed;
  const std::optional<Stream> stream = ownStream(*region->context);
  if (!stream) {
    throw std::runtime_error("The driver gave no stream to write on");
  }
  wire::Op op{.kind = wire::OpKind::Edit,
              .flags = wire::op_flag::kWritesSubject | wire::op_flag::kHostWaits,
              .subject = region->id};
  setDetail64(op, 0, region->address + offsetBytes);
  setDetail64(op, 4, bytes.size());
  op.detail[6] = static_cast<std::uint32_t>(wire::MemoryKind::Device);
  op.detail[7] = static_cast<std::uint32_t>(wire::MemoryKind::Host);
  Work work(*stream, op, {}, 0, [&](Coverage& coverage) { return coverage.planWrite(*region, stream->id); });
  const CUresult result =
      driver.memcpyHtoDAsync(region->address + offsetBytes, bytes.data(), bytes.size(), stream->handle);
  work.finish();
  const bool finished = finishOwnWork(*stream);
  require(result, "The copy");
  if (!finished) {
    throw std::runtime_error("The GPU did not finish the copy");
  }
}

void noteOwnWait(Context& context, std::uint32_t stream) {
  Agent& self = agent();
  const std::lock_guard guard(self.lock);
  if (stream == 0) {
    context.coverage.noteContextDone(context.coverage.serial());
  } else {
    context.coverage.noteStreamDone(stream, context.coverage.serial());
  }
  self.journal.writeOp(
      {.relatedOp = self.journal.lastOpId(),
       .kind = wire::OpKind::Sync,
       .flags = wire::op_flag::kByAgent,
       .context = context.id,
       .stream = stream,
       .detail = {static_cast<std::uint32_t>(stream == 0 ? wire::SyncKind::Context : wire::SyncKind::Stream)}});
}

} // namespace symscope::agent
