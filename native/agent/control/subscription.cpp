#include "agent/control/subscription.h"

#include "agent/calls/routes.h"
#include "agent/host/clock.h"

namespace symscope::agent::subscription {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> releaseWanted = false;

std::mutex& releaseLock() {
  static auto* lock = new std::mutex;
  return *lock;
}

// False if another thread is at it.
bool releaseIfWanted() {
  const std::unique_lock lock(releaseLock(), std::try_to_lock);
  if (lock && releaseWanted) {
    cupti.unsubscribe(std::exchange(cupti.subscriber, nullptr));
    // Finalising frees CUPTI's 12 MB of GPU memory, but each new start then loses 0.6 MB for good.
    if (static bool finalized = false; !std::exchange(finalized, true)) {
      cupti.finalize();
    }
    releaseWanted = false;
  }
  return lock.owns_lock();
}

} // namespace

bool keep() {
  const std::lock_guard lock(releaseLock());
  releaseWanted = false;
  if (cupti.subscriber != nullptr) {
    return true;
  }
  waitUntil(1s, [] { return Visit::count == 0; });
  ++number;
  threadsWaiting = 0;
  processGate().forgetOpenCalls();
  return false;
}

void enableCallbacks() {
  // They are on already while a former agent keeps the subscription.
  static std::optional<std::uint32_t> enabledFor;
  if (std::exchange(enabledFor, number.load()) != number.load()) {
    enableRoutes();
  }
}

void release() {
  flushTimings(true);
  releaseWanted = true;
  // The exit of a call is the place that NVIDIA recommends, but an idle program makes none.
  if (!waitUntil(100ms, [] { return !releaseWanted; })) {
    waitUntil(2s, [] { return !releaseWanted || (threadsWaiting == 0 && releaseIfWanted()); });
  }
}

void reachSafePoint() {
  if (releaseWanted) {
    releaseIfWanted();
  }
}

} // namespace symscope::agent::subscription
