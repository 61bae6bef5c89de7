// A driver call of the program, from its entry to its exit.
#pragma once

#include <functional>
#include <map>

#include "agent/calls/work.h"
#include "agent/cuda/cupti_library.h"

namespace symscope::agent {

struct Call {
  const CUpti_CallbackData* data = nullptr;
  bool perThreadDefault = false; // a _ptsz or _ptds form
  bool madeByRuntime = false;

  // What a handler leaves for the exit.
  std::optional<Stream> stream;
  std::optional<Turn> turn;
  std::optional<Work> work;
  bool hostWaits = false;
  std::function<void()> onSuccess;
  std::function<void(CUresult)> onExit;
  // For a failure: the op that failed, and what the call was given.
  std::uint64_t op = 0;
  std::function<void(Json&)> describeArguments;

  template <typename Parameters>
  [[nodiscard]] const Parameters& parameters() const {
    return *static_cast<const Parameters*>(data->functionParams);
  }

  [[nodiscard]] CUstream explicitStream(CUstream handle) const {
    return handle != nullptr ? handle : perThreadDefault ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }

  // Empty if the work will not run now: it is being captured into a graph, or the stream is bad.
  [[nodiscard]] std::optional<Stream> runningStream(CUstream handle) const {
    handle = explicitStream(handle);
    return isCapturing(handle) ? std::nullopt : streamFor(data->context, handle);
  }
};

// A handler runs at the call's entry. Names are CUPTI's, without _ptsz or _ptds.
using Handler = void (*)(Call&);
using Handlers = std::map<std::string_view, Handler>;

Handlers launchHandlers();
Handlers transferHandlers();
Handlers memoryHandlers();
Handlers orderHandlers();
Handlers moduleHandlers();
Handlers graphHandlers();
// An instrumented graph needs these even after the recording has ended, or updating it would fail.
Handlers graphUpkeepHandlers();

} // namespace symscope::agent
