// CUPTI's one callback, and which calls reach it.
#pragma once

#include "agent/cuda/cupti_library.h"

namespace symscope::agent {

void CUPTIAPI onCallback(void* userData, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

// Call once subscribed.
void enableCallbacks();

// Gives CUPTI up, so that another tool can have it. If a thread of the program is in a long call, that
// happens when the call returns. Call once no agent is left.
void releaseCupti();
// Calls off a release that has not happened yet. True if the agent is still subscribed.
bool keepCupti();

} // namespace symscope::agent
