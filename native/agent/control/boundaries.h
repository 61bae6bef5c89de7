// What a thread of the program does on either side of its work while a break or a step is armed.
#pragma once

#include "agent/calls/call.h"

namespace symscope::agent {

// These may pause. False if the recording ended meanwhile.
bool beforeLaunch(const KernelPtr& kernel);
bool beforeReplay(const Graph& graph);

// In lockstep, with the call still open. True if it left snapshots, and they have been taken.
bool finishesForVerdict(const Call& call);
// With the call no longer open.
void askForVerdict();

} // namespace symscope::agent
