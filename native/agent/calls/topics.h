// The driver's calls by topic. Each topic lists what its handlers may use, and has a file of its own.
#pragma once

#include <map>

#include "agent/calls/call.h"
#include "agent/control/boundaries.h"
#include "agent/gpu/endings.h"
#include "agent/gpu/host_functions.h"
#include "agent/graph/instrumenter.h"
#include "agent/graph/refitter.h"
#include "agent/graph/replay.h"

namespace symscope::agent {

// A handler runs at the call's entry, without the recording's lock. Names are CUPTI's, without _ptsz or _ptds.
template <typename Topic>
using Handlers = std::map<std::string_view, void (*)(Topic&, Call&)>;

// An entry of Handlers, for a handler that is a template over the call's parameters.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name takes none
#define SYMSCOPE_ON(handler, name)                                                                                     \
  { #name, handler < name##_params> }
// NOLINTEND(bugprone-macro-parentheses)

struct LaunchCalls {
  // What cuLaunch and cuLaunchGrid take from earlier calls.
  struct Prepared {
    wire::LaunchDetail shape{};
    std::vector<std::byte> arguments;
  };

  static Handlers<LaunchCalls> handlers();
  static Handlers<LaunchCalls> preparationHandlers();

  Recording& recording;
  Events& events;
  StreamLookup& streams;
  KernelLookup& kernels;
  Buffers& buffers;
  WorkQueue& work;
  Boundaries& boundaries;
  ContextLookup& contexts;
  LaunchOrigins& origins;
  StandIns& standIns;
  UploadSources& uploadSources;
  std::unordered_map<CUfunction, Prepared> prepared;
};

struct TransferCalls {
  static Handlers<TransferCalls> handlers();

  Recording& recording;
  Regions& regions;
  StreamLookup& streams;
  Transfers& transfers;
  WorkQueue& work;
  Boundaries& boundaries;
  ContextLookup& contexts;
  LaunchOrigins& origins;
};

struct MemoryCalls {
  static Handlers<MemoryCalls> handlers();

  Recording& recording;
  Tables& tables;
  ContextLookup& contexts;
  StreamLookup& streams;
  Shadows& shadows;
  Retirement& retirement;
  Endings& endings;
  HostProgram& host;
  std::atomic<std::uint64_t> callCount = 0;
};

// Calls that change who can reach memory.
struct AccessCalls {
  static Handlers<AccessCalls> handlers();

  Recording& recording;
  Tables& tables;
  SetupLock& setupLock;
  ContextLookup& contexts;
  Retirement& retirement;
};

// Waits, events, signals and host functions.
struct OrderCalls {
  static Handlers<OrderCalls> handlers();
  static Handlers<OrderCalls> signalHandlers();

  Recording& recording;
  Tables& tables;
  ContextLookup& contexts;
  StreamLookup& streams;
  StreamProbe& probe;
  WorkQueue& work;
  HostFunctions& hostFunctions;
  EarlierWork& earlierWork;
  std::set<CUcontext> greensThatWait;
};

// The ends of streams, and their capture into graphs.
struct StreamCalls {
  static Handlers<StreamCalls> handlers();
  // For an agent that no longer records, and must know when the GPU is idle so that it can free its memory.
  // These leave nothing for the exit.
  static Handlers<StreamCalls> handlersWhileLeaving();

  Recording& recording;
  Streams& table;
  StreamLookup& streams;
  StreamProbe& probe;
  EarlierWork& earlierWork;
  Retirement& retirement;
};

struct ModuleCalls {
  static Handlers<ModuleCalls> handlers();
  // The program has been given this address, so any kernel may now write the symbol there.
  void noteAddressTaken(std::uint64_t address) const;

  Recording& recording;
  Tables& tables;
  ContextLookup& contexts;
  ModuleLookup& modules;
  KernelLookup& kernels;
  Shadows& shadows;
  Endings& endings;
  HostProgram& host;
};

struct ContextCalls {
  static Handlers<ContextCalls> handlers();
  [[nodiscard]] OpenEnding beginReset(CUdevice device) const;

  Recording& recording;
  Tables& tables;
  ContextLookup& contexts;
  StreamProbe& probe;
  Shadows& shadows;
  Endings& endings;
};

struct GraphCalls {
  static Handlers<GraphCalls> handlers();
  static Handlers<GraphCalls> launchHandlers();
  // An instrumented graph needs these even after the recording has ended, or updating it would fail.
  static Handlers<GraphCalls> upkeepHandlers();
  [[nodiscard]] GraphPtr find(CUgraphExec handle) const;

  Recording& recording;
  Graphs& graphs;
  ContextLookup& contexts;
  StreamLookup& streams;
  GraphReader& reader;
  Instrumenter& instrumenter;
  Refitter& refitter;
  Replays& replays;
  WorkQueue& work;
  Shadows& shadows;
  Retirement& retirement;
  Boundaries& boundaries;
};

// A call whose effect is not known counts as work that may write anything, on any stream.
struct UnknownCalls {
  void record(Call& call) const;

  Recording& recording;
  Tables& tables;
  ContextLookup& contexts;
};

struct Topics : LaunchCalls,
                TransferCalls,
                MemoryCalls,
                AccessCalls,
                OrderCalls,
                StreamCalls,
                ModuleCalls,
                ContextCalls,
                GraphCalls,
                UnknownCalls {};

} // namespace symscope::agent
