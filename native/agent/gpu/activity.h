// CUPTI's timing of kernels, copies and memsets. Call these without the recording's lock.
#pragma once

#include "agent/state/timings.h"

namespace symscope::agent::activity {

// Runs on any thread. `wereAnyDropped`: CUPTI had no room for some.
using Receiver = void (*)(std::span<const Activity> activities, bool wereAnyDropped);

// False if CUPTI refuses.
bool start(Receiver receiver);
void stop();
void flush(bool force);

// CUPTI never frees the 9.6 MB that it sets aside for a context. Later contexts start with 64 KiB, and grow as needed.
void economiseOnContexts();

} // namespace symscope::agent::activity
