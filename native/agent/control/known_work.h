// The work on the streams that the agent has seen, as something to poll.
//
// While drainSparingCaptures waits, the driver holds up every thread's launches. A kernel that waits for
// the host might then never end, so that wait begins only once this work is done.
#pragma once

#include <chrono>
#include <vector>

#include "agent/cuda/driver.h"

namespace symscope::agent {

struct Context;

class KnownWork {
public:
  // Call while recording, with the gate shut and no call open: only then is every known stream alive.
  void mark(const Context& context);
  // Whether all that was queued before the last mark has ended, or faulted.
  bool await(const Context& context, std::chrono::milliseconds limit);

private:
  void forget();

  std::vector<CUevent> marks_;
  // An event there would make all blocking streams wait for each other, so it is polled itself.
  bool awaitsLegacyStream_ = false;
};

} // namespace symscope::agent
