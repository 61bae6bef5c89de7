#include "agent/calls/cupti_fit.h"

#include "agent/calls/routes.h"
#include "agent/cuda/cupti_choice.h"
#include "agent/host/named_calls.h"

namespace symscope::agent {
namespace {

constexpr std::size_t kMaxListedCalls = 8;

std::string listOfCalls(const std::vector<std::string>& calls) {
  std::string list;
  for (std::size_t index = 0; index < std::min(calls.size(), kMaxListedCalls); ++index) {
    list += (index == 0 ? "" : ", ") + calls[index];
  }
  return calls.size() > kMaxListedCalls ? list + " and others" : list;
}

} // namespace

void CuptiFit::beforeWork() {
  if (looksLeft_ > 0) {
    --looksLeft_;
    lookForForeignCupti();
    lookAtCaller();
  }
  // An unreported copy may lie between any two launches, so each needs a before snapshot of its own.
  if (mayMissCalls_) {
    const auto lock = recording_.lock();
    tables_.graphs.noteUnseenCalls();
    for (Context* context : tables_.contexts.live()) {
      context->coverage.breakChain();
    }
  }
}

void CuptiFit::lookForForeignCupti() {
  if (const std::vector<std::string> paths = foreignCuptis(); !paths.empty()) {
    recording_.notify("cuptiForeign", "The program has loaded " + paths.front() +
                                          ". Symscope reads only CUPTI 12 and 13, and runs its own beside it. Keep "
                                          "the program's profiler off: with both at work, either may lose calls.");
  }
}

void CuptiFit::lookAtCaller() {
  const std::string caller = cupti.isOlderThanDriver ? host_.callingImage() : "";
  if (const auto lock = recording_.lock(); caller.empty() || !callersSeen_.insert(caller).second) {
    return;
  }
  std::vector<std::string> missed;
  std::ranges::copy_if(driverCallsNamedIn(caller), std::back_inserter(missed),
                       [](const std::string& name) { return isMissedByCupti(name) && driverOffers(name); });
  if (missed.empty()) {
    return;
  }
  mayMissCalls_ = true;
  const char* step = cupti.loadedByProgram ? "The program loads that CUPTI itself: give it a newer one."
                                           : "Set CUDA_HOME to a toolkit as new as the program, and record again.";
  recording_.notify("cuptiTooOld", cupti.path + " is older than " + caller + ", and does not report " +
                                       listOfCalls(missed) +
                                       ". Waits and copies made through those are missing from the capture. " + step);
}

} // namespace symscope::agent
