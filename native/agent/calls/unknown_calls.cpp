#include "agent/calls/topics.h"

namespace symscope::agent {
namespace {

// The caller holds the lock.
void assumeAnyWork(Tables& tables) {
  tables.graphs.noteUnseenCalls();
  for (Context* context : tables.contexts.live()) {
    context->coverage.noteUnknownWork();
    for (const Stream& stream : tables.streams.in(*context)) {
      context->queued.note(stream, Needs::Sm);
    }
  }
}

} // namespace

void UnknownCalls::record(Call& call) const {
  const std::string name = call.data->functionName;
  contexts.of(call.data->context);
  recording.notify("unknownCall", "The program calls " + name +
                                      ", which Symscope cannot follow, so values around such calls are not exact.");
  const auto lock = recording.lock();
  for (const Context* context : tables.contexts.live()) {
    call.op = recording.journal().writeOp(
        {.kind = OpKind::UnknownCall, .context = context->id, .subject = recording.idOfText(name)});
  }
  assumeAnyWork(tables);
  // Another thread's snapshot may be queued ahead of the call's work.
  call.onExit = [this](CUresult) {
    const auto exiting = recording.lock();
    assumeAnyWork(tables);
  };
}

} // namespace symscope::agent
