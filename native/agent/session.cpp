#include "agent/session.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "agent/agent.h"
#include "agent/calls/dispatch.h"
#include "agent/calls/nvtx.h"
#include "agent/control/controller.h"
#include "agent/control/release.h"
#include "agent/control/report.h"
#include "agent/control/subscription.h"
#include "agent/control/threads.h"
#include "agent/host/clock.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

using namespace std::chrono_literals;

constexpr int kFlushIntervalMs = 40;
constexpr std::chrono::milliseconds kRetryInterval{200};
constexpr std::chrono::seconds kHandoverLimit{3};
constexpr std::chrono::seconds kExitLimit{8};

// Held by a service thread whenever it is in CUDA or CUPTI, which it must not be once the process exits.
std::timed_mutex& serviceLock() {
  static auto* lock = new std::timed_mutex;
  return *lock;
}
std::atomic<bool> exiting = false;

// Takes the service lock. A thread that finds the process exiting sleeps until it has gone.
std::unique_lock<std::timed_mutex> takeService() {
  std::unique_lock lock(serviceLock());
  while (exiting) {
    lock = {};
    std::this_thread::sleep_for(1h);
  }
  return lock;
}

// Returns whether the recorder asked for the end, and so is still there to see it.
bool serve(Agent& self) {
  Controller controller;
  for (auto lastFlush = std::chrono::steady_clock::now();;) {
    std::array<pollfd, 2> sources{{{self.connection.socket.get(), POLLIN}, {self.wake.get(), POLLIN}}};
    poll(sources.data(), sources.size(), kFlushIntervalMs);
    const auto service = takeService();
    if (eventfd_t count = 0; sources[1].revents != 0) {
      eventfd_read(self.wake.get(), &count);
    }
    if (sources[0].revents != 0) {
      const std::optional<wire::Message> message = wire::receiveMessage(self.connection.socket.get());
      if (!message) {
        return false;
      }
      controller.obey(message->body);
    }
    if (controller.wantsDetach() || !self.recording) {
      return self.recording;
    }
    controller.advance();
    if (const auto now = std::chrono::steady_clock::now(); now - lastFlush >= 1ms * kFlushIntervalMs) {
      lastFlush = now;
      flushTimings(false);
      const std::lock_guard guard(self.lock);
      self.journal.catchUp();
      if (self.journal.overwhelmed()) {
        return false;
      }
    }
  }
}

// The caller holds the service lock. After this no thread can find the agent.
void withdraw(Agent& self) {
  Agent* expected = &self;
  theAgent.compare_exchange_strong(expected, nullptr);
  formerAgents.remove(self);
  if (theAgent == nullptr && formerAgents.empty()) {
    subscription::release();
  }
}

void reportDetached(const Agent& self, std::size_t graphs, bool released) {
  sendReport(self.connection.socket,
             {{"event", "detached"}, {"graphs", std::to_string(graphs)}, {"released", released ? "1" : "0"}});
}

void leave(Agent& self, bool recorderListens) {
  auto service = takeService();
  stopRecording(recorderListens);
  const std::size_t graphs = countInstrumentedGraphs();
  if (graphs != 0 || !releaseGpu()) {
    if (graphs != 0) {
      releaseShadows();
    }
    formerAgents.add(self);
    theAgent = nullptr;
    reportDetached(self, graphs, false);
    // Each try holds the program up for a moment, and a kernel may run for days.
    for (auto interval = kRetryInterval;; interval = std::min<std::chrono::milliseconds>(interval * 2, 10min)) {
      do {
        service = {};
        std::this_thread::sleep_for(countInstrumentedGraphs() != 0 ? kRetryInterval : interval);
        service = takeService();
      } while (countInstrumentedGraphs() != 0);
      if (releaseGpu()) {
        break;
      }
    }
  }
  withdraw(self);
  reportDetached(self, 0, true);
}

void destroyOnceUnvisited(Agent* self) {
  while (!waitUntil(10ms, [] { return Visit::count == 0; })) {
    std::this_thread::sleep_for(kRetryInterval);
  }
  delete self;
}

void serveUntilGone(Agent* self) {
  const AgentScope scope(self);
  // `symscope ps` looks for this name.
  pthread_setname_np(pthread_self(), "symscope-record");
  bool recorderListens = false;
  try {
    recorderListens = serve(*self);
  } catch (const std::exception& error) {
    self->notify("agentFailed", std::string("Recording stopped, and the program runs on: ") + error.what());
  }
  pthread_setname_np(pthread_self(), "symscope");
  leave(*self, recorderListens);
  destroyOnceUnvisited(self);
}

void finishAtExit() {
  if (exiting.exchange(true)) {
    return;
  }
  const InsideAgent inside;
  const std::unique_lock service(serviceLock(), kExitLimit);
  const Visit visit;
  if (!visit) {
    return;
  }
  Agent& self = agent();
  self.gate.clear();
  if (!self.recording) {
    return;
  }
  for (Context* context : self.liveContexts()) {
    takeFinalCheckpoint(*context);
  }
  flushTimings(true);
  self.host.describeMemory(true);
  const std::lock_guard guard(self.lock);
  self.journal.catchUp();
  self.recording = false;
}

// A forked child can use neither CUDA nor CUPTI, and must not keep the socket open.
void forgetInChild() {
  exiting = true;
  formerAgents.forgetInChild();
  if (Agent* parents = theAgent.exchange(nullptr)) {
    parents->connection.socket = {};
  }
}

void announceProcess(int driverVersion) {
  Agent& self = agent();
  Json entity = describeProcess(self.process).set("driverVersion", driverVersion);
  if (cupti.subscriber != nullptr) {
    entity.set("cuptiVersion", cupti.version).set("cuptiPath", cupti.path);
  }
  if (self.attached) {
    entity.set("attached", true);
  }
  const std::lock_guard guard(self.lock);
  self.journal.writeEntity(entity);
}

void refuse(Agent& self, int driverVersion, const char* code, const char* message) {
  announceProcess(driverVersion);
  self.notify(code, message);
  sendReport(self.connection.socket, {{"event", "refused"}, {"problem", message}});
}

// The caller holds the service lock. False if the agent cannot record, and has said why.
bool begin(Agent& self) {
  const AgentScope scope(&self);
  static std::once_flag forkHandler;
  std::call_once(forkHandler, [] { pthread_atfork(nullptr, nullptr, forgetInChild); });
  if (theAgent != nullptr) {
    refuse(self, 0, "alreadyRecorded", "Another Symscope is recording this process. Detach that one first.");
    return false;
  }
  int driverVersion = 0;
  try {
    const bool subscribed = subscription::keep();
    if (!subscribed) {
      loadDriver();
    }
    driver.driverGetVersion(&driverVersion);
    if (!subscribed) {
      subscribeToCupti(self.settings().cuptiCandidates, driverVersion, onCallback);
    }
  } catch (const std::exception& error) {
    cupti.subscriber = nullptr;
    refuse(self, driverVersion, dynamic_cast<const CuptiTaken*>(&error) != nullptr ? "cuptiTaken" : "cannotRecord",
           error.what());
    return false;
  }
  announceProcess(driverVersion);
  // From the second time on it is there because the agent loaded it.
  static const bool programHasCupti = cupti.loadedByProgram;
  if (programHasCupti) {
    self.notify("cuptiShared", "This program links CUPTI itself. A profiler inside it, such as torch.profiler, "
                               "gets no GPU data while Symscope records.");
  }
  theAgent = &self;
  startTimings();
  subscription::enableCallbacks();
  // Exit handlers run last first, and this one must come before those that CUPTI has just added.
  std::atexit(finishAtExit);
  if (self.attached) {
    listEarlierModules();
  }
  {
    // A call that is under way unrecorded must have queued its work before the first snapshot waits for that.
    const Gate::Hold hold(self.gate);
    static_cast<void>(self.gate.waitForOpenCalls(1s));
    self.gate.setBreaks(self.settings().breaks);
    self.recording = true;
  }
  recordEarlyRanges(!self.attached);
  sendReport(self.connection.socket, {{"event", "ready"}});
  return true;
}

} // namespace

void startRecording(const char* socketAddress) noexcept {
  const InsideAgent inside;
  try {
    auto self = std::make_unique<Agent>(Connection::open(socketAddress), false);
    if (const auto service = takeService(); begin(*self)) {
      startAgentThread([started = self.release()] { serveUntilGone(started); });
    }
  } catch (const std::exception&) {
    return; // There is nobody to tell, and the program's output is not ours to add to.
  }
}

void attach(const char* socketAddress) noexcept {
  startAgentThread([address = std::string(socketAddress)] {
    std::atexit(finishAtExit);
    auto self = std::make_unique<Agent>(Connection::open(address), true);
    // The recorder before this one may have only just gone.
    waitUntil(kHandoverLimit, [] { return theAgent == nullptr; });
    // CUPTI's threads take the name of the one that starts them, and may outlive the agent.
    pthread_setname_np(pthread_self(), "cupti");
    if (const auto service = takeService(); !begin(*self)) {
      return;
    }
    serveUntilGone(self.release());
  });
}

} // namespace symscope::agent
