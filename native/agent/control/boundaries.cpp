#include "agent/control/boundaries.h"

#include "agent/control/report.h"
#include "agent/control/settle.h"
#include "agent/host/clock.h"

namespace symscope::agent {
namespace {

// The work may be waiting for this very thread.
constexpr std::chrono::seconds kWorkLimit{10};

void tellOfLateBreak(const char* cause) {
  agent().notify("breakMayBeLate", std::string(cause) + ", so the program ran on and a break may come late.");
}

} // namespace

bool beforeLaunch(const KernelPtr& kernel) {
  Agent& self = agent();
  if (self.gate.engaged()) {
    self.gate.reachLaunch({&kernel, 1});
  }
  return self.recording;
}

bool beforeReplay(const Graph& graph) {
  Agent& self = agent();
  if (self.gate.engaged()) {
    std::vector<KernelPtr> kernels;
    {
      const std::lock_guard guard(self.lock);
      for (const GraphNode& node : graph.nodes) {
        if (node.kernel && node.enabled) {
          kernels.push_back(node.kernel);
        }
      }
    }
    self.gate.reachLaunch(kernels);
  }
  return self.recording;
}

bool finishesForVerdict(const Call& call) {
  Agent& self = agent();
  if (!self.recording || !call.stream || !(call.work ? call.work->snapshotsAfter() : call.turn.has_value())) {
    return false;
  }
  const Stream& stream = *call.stream;
  const ContextScope scope(stream.context->handle);
  const RelaxedCapture relaxed;
  CUresult state = CUDA_ERROR_NOT_READY;
  const bool inTime = waitUntil(kWorkLimit, [&] {
    return (state = driver.streamQuery(stream.handle)) != CUDA_ERROR_NOT_READY || !self.gate.inLockstep();
  });
  if (!inTime) {
    tellOfLateBreak("Work ran for over 10 s");
  }
  if (state == CUDA_SUCCESS) {
    noteOwnWait(*stream.context, stream.id);
  }
  return state == CUDA_SUCCESS;
}

void askForVerdict() {
  Agent& self = agent();
  const bool answered = self.gate.awaitVerdict([&](std::uint64_t number) {
    return sendReport(self.connection.socket, {{"event", "check"}, {"number", std::to_string(number)}});
  });
  if (!answered) {
    tellOfLateBreak("Symscope did not answer in time");
  }
}

} // namespace symscope::agent
