#include "agent/control/drain.h"

#include "agent/agent.h"
#include "agent/control/threads.h"
#include "agent/host/clock.h"

namespace symscope::agent {
namespace {

constexpr std::chrono::seconds kFirstLimit{2};
constexpr std::chrono::seconds kSecondLimit{20};

using Progress = std::shared_ptr<std::atomic<Drain>>;

// A wait that has run out of time goes on, also past a detach. One for each context is enough.
struct Waits {
  std::mutex lock;
  std::unordered_map<CUcontext, Progress> newest;
};

Waits& waits() {
  static auto* all = new Waits;
  return *all;
}

Drain freeSomething(CUcontext context) {
  const ContextScope scope(context);
  const RelaxedCapture relaxed;
  CUdeviceptr address = 0;
  CUresult result = driver.memAlloc(&address, 1);
  for (; result == CUDA_ERROR_OUT_OF_MEMORY; result = driver.memAlloc(&address, 1)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return result == CUDA_SUCCESS && driver.memFree(address) == CUDA_SUCCESS ? Drain::Done : Drain::Faulted;
}

Progress newestWait(CUcontext context) {
  const std::lock_guard guard(waits().lock);
  return waits().newest[context];
}

Progress startWait(CUcontext context) {
  auto progress = std::make_shared<std::atomic<Drain>>(Drain::Busy);
  if (startAgentThread([context, progress] { *progress = freeSomething(context); })) {
    const std::lock_guard guard(waits().lock);
    waits().newest[context] = progress;
  }
  return progress;
}

} // namespace

Drain drainSparingCaptures(CUcontext context, std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const auto ends = [&](const Progress& progress) {
    return !progress ||
           waitUntil(deadline - std::chrono::steady_clock::now(), [&] { return *progress != Drain::Busy; });
  };
  // An older wait says nothing of work that was queued since.
  if (!ends(newestWait(context))) {
    return Drain::Busy;
  }
  const Progress progress = startWait(context);
  ends(progress);
  return *progress;
}

bool awaitEarlierWork(CUcontext context) {
  Agent& self = agent();
  if (!self.contextsFoundBusy.contains(context)) {
    if (drainSparingCaptures(context, kFirstLimit) != Drain::Busy) {
      return true;
    }
    // The work may be waiting for the very thread that is held here.
    self.contextsFoundBusy.insert(context);
    self.notify("gpuBusy", "The GPU is still running work from before the attach. Recording starts when that ends.");
    return false;
  }
  if (const Progress first = newestWait(context); first && *first == Drain::Busy) {
    return false;
  }
  // The queue was only long, so holding the program back for the next one costs it nothing.
  if (drainSparingCaptures(context, kSecondLimit) == Drain::Busy) {
    const std::lock_guard guard(self.lock);
    self.journal.writeOp({.kind = wire::OpKind::Gap});
  }
  return true;
}

} // namespace symscope::agent
