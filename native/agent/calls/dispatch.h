// CUPTI's one callback, and which calls reach it.
#pragma once

#include "agent/cuda/cupti_library.h"

namespace symscope::agent {

void CUPTIAPI onCallback(void* userData, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

// Call once subscribed.
void enableCallbacks();

} // namespace symscope::agent
