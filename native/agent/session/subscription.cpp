#include "agent/session/subscription.h"

#include "agent/base/clock.h"
#include "agent/gpu/activity.h"
#include "agent/session/agents.h"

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
    // Finalising would free 12 MB of GPU memory, but CUPTI's next start would then wait for the GPU without a limit,
    // and the driver no longer answers whether that is safe in a process that has once had a subscriber.
    cupti.unsubscribe(std::exchange(cupti.subscriber, nullptr));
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
  waitUntil(1s, [] { return !Agents::Visit::isAnyOpen(); });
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
  activity::flush(true);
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
