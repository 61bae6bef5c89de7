// The parts of the agent for one recording, and what each of them is handed. Nothing outside this folder knows of it.
#pragma once

#include "agent/calls/cupti_fit.h"
#include "agent/calls/failures.h"
#include "agent/calls/routes.h"
#include "agent/control/controller.h"
#include "agent/control/departure.h"
#include "agent/gpu/pools.h"

namespace symscope::agent {

// Call these without the recording's lock.
class Agent {
public:
  Agent(Connection connection, bool isAttached, Gate& gate, StreamCaptures& captures);

  Recording& recording() { return recording_; }
  // Tells this agent from the next, which may get its address.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  // For the program's threads.

  Topics& topics() { return topics_; }
  Failures& failures() { return failures_; }
  void beginCall(const DriverRoute& route, Call& call);
  void finishCall(Call& call, CUresult result);
  // In lockstep, with the call still open. True once the recorder can be asked about its values.
  bool finishesForVerdict(const Call& call);
  void askForVerdict() { boundaries_.askForVerdict(); }
  // Around the runtime's reset of the context's device, whose driver call CUPTI does not report in every version.
  OpenEnding beginReset(CUcontext handle);
  void finishReset(const OpenEnding& ending) { endings_.finishEnding(ending); }
  void finishAtExit();

  // For frameworks' adapters.

  Pools& pools() { return pools_; }
  KernelLookup& kernels() { return kernels_; }

  // For CUPTI's callbacks, in which no CUDA call can be made.

  void noteCubinLoaded(CUcontext context, std::uint32_t cuptiId, binary::Bytes bytes);
  void noteCubinUnloading(CUcontext context, std::uint32_t cuptiId);
  void noteContextEnding(CUcontext context);
  void recordTimings(std::span<const Activity> activities, bool wereAnyDropped);

  // For the service thread.

  Controller& controller() { return controller_; }
  Departure& departure() { return departure_; }
  // An eventfd that wakes it.
  [[nodiscard]] int wakeFd() const { return wake_.get(); }
  // After an attach. `wasDriverAsked`: the recorder could learn whether the work that is queued will finish.
  void catchUpWithProgram(bool wasDriverAsked);
  // False if the recorder has fallen so far behind that the recording must end.
  bool keepHouse();

private:
  const std::uint64_t serial_;
  const wire::Descriptor wake_;
  Gate& gate_;
  StreamCaptures& captures_;
  Recording recording_;
  std::atomic<bool> hasWorked_ = false;

  Tables tables_{recording_.journal(), recording_.isAttached()};
  Timings timings_{recording_.mutex()};
  HostProgram host_{recording_};
  StandIns standIns_{recording_};
  UploadSources uploadSources_{recording_};

  SetupLock setupLock_;
  StreamProbe probe_{recording_};
  EarlierWork earlierWork_{recording_, probe_, captures_};
  ContextLookup contexts_{recording_, tables_, setupLock_, earlierWork_};
  StreamLookup streams_{recording_, tables_, contexts_};
  WorkQueue work_{recording_, tables_, timings_, probe_};
  Retirement retirement_{recording_, tables_, streams_, probe_};
  Shadows shadows_{recording_, tables_, retirement_};
  Buffers buffers_{recording_, tables_, setupLock_, shadows_};
  Pools pools_{recording_, tables_, retirement_, host_};
  ModuleLookup modules_{recording_, tables_, setupLock_, shadows_, host_, standIns_};
  KernelLookup kernels_{recording_, tables_, modules_, shadows_, host_};
  Transfers transfers_{recording_, tables_,  timings_, probe_,    work_,
                       modules_,   buffers_, host_,    standIns_, uploadSources_};
  HostFunctions hostFunctions_{recording_, work_};
  Endings endings_{recording_, tables_, contexts_, streams_, probe_, work_, retirement_, standIns_};

  LaunchOrigins origins_{recording_, tables_, buffers_, host_};
  GraphReader graphReader_{recording_, kernels_, buffers_, origins_};
  Instrumenter instrumenter_{recording_, tables_, graphReader_, buffers_};
  Refitter refitter_{recording_, tables_.graphs, probe_, graphReader_};
  Replays replays_{recording_, tables_, timings_, probe_, work_, shadows_};

  Boundaries boundaries_{recording_, gate_, work_};
  Pauses pauses_{recording_, tables_, contexts_, streams_, work_, endings_};
  Controller controller_{recording_, gate_, pauses_};
  Departure departure_{recording_, tables_, gate_, contexts_, probe_, endings_, pauses_, host_};

  CuptiFit cuptiFit_{recording_, tables_, host_};
  Failures failures_{recording_, contexts_, shadows_, host_};
  Topics topics_{{recording_, tables_.events, streams_, kernels_, buffers_, work_, boundaries_, contexts_, origins_,
                  standIns_, uploadSources_},
                 {recording_, tables_.regions, streams_, transfers_, work_, boundaries_, contexts_, origins_},
                 {recording_, tables_, contexts_, streams_, shadows_, retirement_, endings_, host_},
                 {recording_, tables_, setupLock_, contexts_, retirement_},
                 {recording_, tables_, contexts_, streams_, probe_, work_, hostFunctions_, earlierWork_},
                 {recording_, tables_.streams, streams_, probe_, earlierWork_, retirement_},
                 {recording_, tables_, contexts_, modules_, kernels_, shadows_, endings_, host_},
                 {recording_, tables_, contexts_, probe_, shadows_, endings_},
                 {recording_, tables_.graphs, contexts_, streams_, graphReader_, instrumenter_, refitter_, replays_,
                  work_, shadows_, retirement_, boundaries_},
                 {recording_, tables_, contexts_}};
};

} // namespace symscope::agent
