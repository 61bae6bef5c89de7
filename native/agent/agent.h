// The agent's state in one process.
#pragma once

#include <deque>

#include "agent/control/earlier_modules.h"
#include "agent/control/former_agents.h"
#include "agent/control/gate.h"
#include "agent/graph/graph.h"
#include "agent/host/host_facts.h"
#include "agent/host/stand_ins.h"
#include "agent/link/connection.h"
#include "agent/state/memory_map.h"
#include "agent/state/modules.h"
#include "agent/state/timings.h"

namespace symscope::agent {

struct RecordedEvent {
  std::uint32_t id = 0;
  Context* context = nullptr;
};

// One for the process, so that it also holds calls back for an agent that is leaving.
Gate& processGate();

struct Agent {
  Agent(Connection opened, bool attached);

  [[nodiscard]] const Settings& settings() const { return connection.settings; }
  // Call these two without the lock. A notice is given once for each code.
  void notify(const std::string& code, const std::string& message);
  std::vector<Context*> liveContexts();
  // The context has been seen idle. The caller holds the lock.
  void announceRetirements(std::uint32_t context);

  Connection connection;
  // The process was running before the agent came.
  const bool attached;
  // Tells this agent from the next, which may get its address.
  const std::uint64_t serial;
  Gate& gate = processGate();
  // An eventfd that wakes the service thread.
  const wire::Descriptor wake;
  // False once the recorder is gone. Instrumented graphs are still looked after.
  std::atomic<bool> recording = false;
  std::atomic<int> openCaptures = 0;
  std::atomic<std::uint64_t> plainCubinBytes = 0;

  // Held while a context, module or buffer is set up, and never taken in a resource callback.
  std::recursive_timed_mutex setupLock;
  std::set<CUcontext> contextsFoundBusy;
  // With `serialize`: held from before an op until it has finished.
  std::timed_mutex serializeLock;

  // Guards everything below, and each context's tables. The driver calls back while it holds locks
  // of its own, so this one is never held across a CUDA or CUPTI call.
  std::mutex lock;
  Journal journal;
  const std::uint32_t process;
  HostFacts host;
  StandIns standIns{lock, journal};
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
  std::deque<EarlierModule> earlierModules;
  std::set<std::uint64_t> standInsTried;
  std::set<std::string> noticesGiven;
  std::uint64_t launchCount = 0;
};

// The one that records, or null. It is not destroyed at exit, since CUDA calls go on in other threads.
extern std::atomic<Agent*> theAgent;

// Makes an agent the one that this thread works for.
class AgentScope {
public:
  explicit AgentScope(Agent* chosen) : outer_(std::exchange(current, chosen)) {}
  AgentScope(const AgentScope&) = delete;
  AgentScope& operator=(const AgentScope&) = delete;
  ~AgentScope() { current = outer_; }

  static inline thread_local Agent* current = nullptr;

private:
  Agent* outer_;
};

inline Agent& agent() { return *AgentScope::current; }

// Whoever comes in from outside holds one: after a detach, the agent is destroyed once there is none.
class Visit {
public:
  Visit() : scope_(countAndFind()) {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { --count; }

  // False if there is no agent.
  explicit operator bool() const { return AgentScope::current != nullptr; }

  static inline std::atomic<int> count = 0;

private:
  static Agent* countAndFind() {
    ++count;
    return theAgent;
  }

  AgentScope scope_;
};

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
