// Waits, events, streams and captures: the calls that order work.
#include "agent/calls/call.h"

namespace symscope::agent {
namespace {

using wire::OpKind;
using wire::SyncKind;

// The caller holds the agent's lock. An event can order work in any context.
void noteOrderingEverywhere() {
  for (const auto& [handle, context] : agent().contexts) {
    context->coverage.noteOrdering();
  }
}

// Writes the op only if the wait succeeds; a query that finds work unfinished says nothing.
void recordWait(Call& call, Context* context, SyncKind kind, std::uint32_t stream, std::uint32_t event) {
  if (context == nullptr) {
    return;
  }
  const std::lock_guard guard(agent().lock);
  const wire::Op op{.relatedOp = agent().journal.lastOpId(),
                    .kind = OpKind::Sync,
                    .context = context->id,
                    .stream = stream,
                    .subject = event,
                    .detail = {static_cast<std::uint32_t>(kind)}};
  call.onSuccess = [op, kind, context, serial = context->coverage.serial()] {
    Agent& self = agent();
    const std::lock_guard exitGuard(self.lock);
    // A loop that polls finished work would fill the capture.
    static thread_local wire::Op last{};
    if (last.id != self.journal.lastOpId() || last.context != op.context || last.stream != op.stream ||
        last.subject != op.subject || last.relatedOp + 1 != last.id) {
      last = op;
      last.id = self.journal.writeOp(op);
    }
    if (kind == SyncKind::Context) {
      context->coverage.noteContextDone(serial);
    } else if (kind == SyncKind::Stream) {
      context->coverage.noteStreamDone(op.stream, serial);
    } else {
      noteOrderingEverywhere();
    }
    if (serial == context->coverage.serial() && context->coverage.busyOnlyOn(0)) {
      self.announceRetirements(context->id);
    }
  };
}

void onContextWait(Call& call) { recordWait(call, contextFor(call.data->context), SyncKind::Context, 0, 0); }

void onNamedContextWait(Call& call) {
  // The parameters are one CUcontext, which may be null for the current one.
  CUcontext named = call.parameters<CUcontext>();
  recordWait(call, contextFor(named != nullptr ? named : call.data->context), SyncKind::Context, 0, 0);
}

template <typename Parameters>
void onStreamWait(Call& call) {
  if (const auto stream = call.runningStream(call.parameters<Parameters>().hStream)) {
    recordWait(call, stream->context, SyncKind::Stream, stream->id, 0);
  }
}

std::optional<RecordedEvent> recordedEvent(CUevent handle) {
  const std::lock_guard guard(agent().lock);
  const auto found = agent().events.find(handle);
  return found != agent().events.end() ? std::optional(found->second) : std::nullopt;
}

template <typename Parameters>
void onEventWait(Call& call) {
  if (const auto event = recordedEvent(call.parameters<Parameters>().hEvent)) {
    recordWait(call, event->context, SyncKind::Event, 0, event->id);
  }
}

void recordEvent(Call& call, CUevent handle, Context* context, std::uint32_t stream) {
  if (context == nullptr) {
    return;
  }
  Agent& self = agent();
  const std::lock_guard guard(self.lock);
  RecordedEvent& event = self.events[handle];
  event = {event.id != 0 ? event.id : self.journal.newId(), context};
  call.op = self.journal.writeOp(
      {.kind = OpKind::EventRecord, .context = context->id, .stream = stream, .subject = event.id});
}

template <typename Parameters>
void onEventRecord(Call& call) {
  const auto& given = call.parameters<Parameters>();
  if (const auto stream = call.runningStream(given.hStream)) {
    recordEvent(call, given.hEvent, stream->context, stream->id);
  }
}

void holdForEvent(Call& call, CUevent handle, Context* context, std::uint32_t stream) {
  const auto event = recordedEvent(handle);
  if (context == nullptr) {
    return;
  }
  const std::lock_guard guard(agent().lock);
  context->coverage.noteOrdering();
  if (event) {
    call.op = agent().journal.writeOp(
        {.kind = OpKind::EventWait, .context = context->id, .stream = stream, .subject = event->id});
  }
}

void onStreamWaitsForEvent(Call& call) {
  const auto& given = call.parameters<cuStreamWaitEvent_params>();
  if (const auto stream = call.runningStream(given.hStream)) {
    holdForEvent(call, given.hEvent, stream->context, stream->id);
  }
}

void onContextEventRecord(Call& call) {
  const auto& given = call.parameters<cuCtxRecordEvent_params>();
  recordEvent(call, given.hEvent, contextFor(given.hCtx), 0);
}

void onContextWaitsForEvent(Call& call) {
  const auto& given = call.parameters<cuCtxWaitEvent_params>();
  holdForEvent(call, given.hEvent, contextFor(given.hCtx), 0);
}

void onEventDestroy(Call& call) {
  const std::lock_guard guard(agent().lock);
  agent().events.erase(call.parameters<cuEventDestroy_v2_params>().hEvent);
}

void onStreamDestroy(Call& call) {
  const std::lock_guard guard(agent().lock);
  agent().streams.erase(call.parameters<cuStreamDestroy_v2_params>().hStream);
}

template <typename Parameters>
void onBeginCapture(Call& call) {
  // Sets the context up while that is still harmless.
  static_cast<void>(call.runningStream(call.parameters<Parameters>().hStream));
  ++agent().openCaptures;
  call.onExit = [](CUresult result) { agent().openCaptures -= result != CUDA_SUCCESS ? 1 : 0; };
}

void onEndCapture(Call& call) {
  CUstream handle = call.explicitStream(call.parameters<cuStreamEndCapture_params>().hStream);
  // A call that fails may have ended the capture all the same.
  if (isCapturing(handle)) {
    call.onExit = [handle](CUresult) { agent().openCaptures -= isCapturing(handle) ? 0 : 1; };
  }
}

} // namespace

Handlers orderHandlers() {
  return {{"cuCtxSynchronize", onContextWait},
          {"cuCtxSynchronize_v2", onNamedContextWait},
          {"cuStreamSynchronize", onStreamWait<cuStreamSynchronize_params>},
          {"cuStreamQuery", onStreamWait<cuStreamQuery_params>},
          {"cuEventSynchronize", onEventWait<cuEventSynchronize_params>},
          {"cuEventQuery", onEventWait<cuEventQuery_params>},
          {"cuEventRecord", onEventRecord<cuEventRecord_params>},
          {"cuEventRecordWithFlags", onEventRecord<cuEventRecordWithFlags_params>},
          {"cuStreamWaitEvent", onStreamWaitsForEvent},
          {"cuCtxRecordEvent", onContextEventRecord},
          {"cuCtxWaitEvent", onContextWaitsForEvent},
          {"cuEventDestroy_v2", onEventDestroy},
          {"cuStreamDestroy_v2", onStreamDestroy},
          {"cuStreamBeginCapture_v2", onBeginCapture<cuStreamBeginCapture_v2_params>},
          {"cuStreamBeginCaptureToGraph", onBeginCapture<cuStreamBeginCaptureToGraph_params>},
          {"cuStreamEndCapture", onEndCapture}};
}

} // namespace symscope::agent
