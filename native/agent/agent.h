// The agent's state in one process.
#pragma once

#include <deque>

#include "agent/graph/graph.h"
#include "agent/host/host_facts.h"
#include "agent/link/connection.h"
#include "agent/state/memory_map.h"
#include "agent/state/modules.h"
#include "agent/state/timings.h"

namespace symscope::agent {

struct RecordedEvent {
  std::uint32_t id = 0;
  Context* context = nullptr;
};

struct Agent {
  explicit Agent(Connection opened);

  [[nodiscard]] const Settings& settings() const { return connection.settings; }
  // Call these two without the lock. A notice is given once for each code.
  void notify(const std::string& code, const std::string& message);
  std::vector<Context*> liveContexts();
  // The context has been seen idle. The caller holds the lock.
  void announceRetirements(std::uint32_t context);

  Connection connection;
  // False once the recorder is gone. Instrumented graphs are still looked after.
  std::atomic<bool> recording = false;
  std::atomic<bool> exiting = false;
  std::atomic<int> openCaptures = 0;
  std::atomic<std::uint64_t> plainCubinBytes = 0;

  // Held while a context, module or buffer is set up, and never taken in a resource callback.
  std::recursive_timed_mutex setupLock;
  // With `serialize`: held from before an op until it has finished.
  std::timed_mutex serializeLock;

  // Guards everything below, and each context's tables. The driver calls back while it holds locks
  // of its own, so this one is never held across a CUDA or CUPTI call.
  std::mutex lock;
  Journal journal;
  const std::uint32_t process;
  HostFacts host;
  MemoryMap memory;
  Timings timings;
  std::deque<std::unique_ptr<Context>> allContexts;
  std::unordered_map<CUcontext, Context*> contexts;
  std::vector<Context*> endedContexts;
  std::unordered_map<CUstream, Stream> streams;
  std::unordered_map<CUevent, RecordedEvent> events;
  std::unordered_map<CUlibrary, CodeOrigin> libraries;
  std::unordered_map<CUcontext, std::vector<std::shared_ptr<const UnboundCubin>>> unboundCubins;
  std::unordered_map<CUgraphExec, GraphPtr> graphs;
  std::unordered_map<std::string, std::uint32_t> failures;
  std::unordered_map<std::string, std::uint32_t> texts;
  std::vector<wire::Region> unannouncedRetirements;
  std::set<std::string> noticesGiven;
  std::uint64_t launchCount = 0;
};

// Never destroyed: CUDA calls go on in other threads and in exit handlers.
extern std::atomic<Agent*> theAgent;
inline Agent& agent() { return *theAgent.load(std::memory_order_acquire); }

class SetupGuard {
public:
  explicit operator bool() const { return guard_.owns_lock(); }

private:
  std::unique_lock<std::recursive_timed_mutex> guard_{agent().setupLock, std::chrono::seconds(30)};
};

// While one lives, this thread's CUDA calls are the agent's own and are not recorded.
class InsideAgent {
public:
  InsideAgent() { ++depth; }
  InsideAgent(const InsideAgent&) = delete;
  InsideAgent& operator=(const InsideAgent&) = delete;
  ~InsideAgent() {
    --depth;
    errno = programErrno_;
  }

  static inline thread_local int depth = 0;

private:
  int programErrno_ = errno;
};

} // namespace symscope::agent
