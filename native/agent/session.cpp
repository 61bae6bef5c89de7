#include "agent/session.h"

#include <poll.h>
#include <pthread.h>

#include <csignal>

#include "agent/agent.h"
#include "agent/calls/dispatch.h"
#include "agent/calls/nvtx.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

constexpr int kFlushIntervalMs = 40;

// Keeps the service thread out of CUPTI once the process has begun to exit.
std::timed_mutex& flushLock() {
  static auto* lock = new std::timed_mutex;
  return *lock;
}

// With no recorder, nothing retires regions, and a full ring would hold every replay up.
void silenceGraphs() {
  std::vector<GraphPtr> graphs;
  {
    const std::lock_guard guard(agent().lock);
    for (const auto& [handle, graph] : agent().graphs) {
      if (graph->snapshotsRun()) {
        graph->disabled = true;
        graphs.push_back(graph);
      }
    }
  }
  for (const GraphPtr& graph : graphs) {
    const ContextScope scope(graph->context->handle);
    const RelaxedCapture relaxed;
    graph->context->snapshotter->heap().writeWord(graph->state + offsetof(GraphState, disabled), 1);
  }
}

void stopRecording() {
  agent().recording = false;
  silenceGraphs();
  for (Context* context : agent().liveContexts()) {
    if (context->snapshotter) {
      const ContextScope scope(context->handle);
      const RelaxedCapture relaxed;
      context->snapshotter->waitForEnqueuers();
      context->snapshotter->cancelQueued();
    }
  }
  stopTimings();
}

void serve() {
  const InsideAgent inside;
  Agent& self = agent();
  for (;;) {
    pollfd socket{.fd = self.connection.socket.get(), .events = POLLRDHUP};
    bool recorderGone = poll(&socket, 1, kFlushIntervalMs) > 0;
    const std::lock_guard flushing(flushLock());
    if (self.exiting) {
      return;
    }
    flushTimings(false);
    {
      const std::lock_guard guard(self.lock);
      self.journal.catchUp();
      recorderGone |= self.journal.overwhelmed();
    }
    if (recorderGone || !self.recording) {
      stopRecording();
      return;
    }
  }
}

// The program's signals must go to the program's threads.
void startServiceThread() {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  std::thread thread(serve);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_setname_np(thread.native_handle(), "symscope");
  thread.detach();
}

void finishAtExit() {
  if (theAgent == nullptr) {
    return;
  }
  const InsideAgent inside;
  Agent& self = agent();
  const std::unique_lock flushing(flushLock(), std::chrono::seconds(3));
  self.exiting = true;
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
  const std::lock_guard guard(self.lock);
  self.journal.writeEntity(entity);
}

} // namespace

void startRecording(const std::string& socketAddress) noexcept {
  const InsideAgent inside;
  try {
    theAgent = new Agent(Connection::open(socketAddress));
  } catch (const std::exception&) {
    return; // There is nobody to tell, and the program's output is not ours to add to.
  }
  Agent& self = agent();
  pthread_atfork(nullptr, nullptr, forgetInChild);
  int driverVersion = 0;
  try {
    loadDriver();
    driver.driverGetVersion(&driverVersion);
    subscribeToCupti(self.settings().cuptiCandidates, driverVersion, onCallback);
  } catch (const std::exception& error) {
    announceProcess(driverVersion);
    self.notify(dynamic_cast<const CuptiTaken*>(&error) != nullptr ? "cuptiTaken" : "cannotRecord", error.what());
    return;
  }
  announceProcess(driverVersion);
  if (cupti.loadedByProgram) {
    self.notify("cuptiShared", "This program links CUPTI itself. A profiler inside it, such as torch.profiler, "
                               "gets no GPU data while Symscope records.");
  }
  self.recording = true;
  recordEarlyRanges();
  startTimings();
  enableCallbacks();
  std::atexit(finishAtExit);
  startServiceThread();
}

} // namespace symscope::agent
