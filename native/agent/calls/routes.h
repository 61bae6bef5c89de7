// Which of CUPTI's callbacks are on, and what each call means to the agent.
#pragma once

#include "agent/calls/call.h"

namespace symscope::agent {

struct DriverRoute {
  Handler handler = nullptr;
  bool perThreadDefault = false;
  bool outlivesRecording = false;
  bool isWork = false;
  // It may last for hours, so neither a pause nor a detach waits for it.
  bool onlyWaits = false;
};

struct RuntimeRoute {
  enum class Kind : std::uint8_t { Other, ToSymbol, FromSymbol, SymbolAddress, DeviceReset };

  std::string name;
  Kind kind = Kind::Other;
};

// Call once for each subscription, before the two below.
void enableRoutes();
const DriverRoute& driverRoute(CUpti_CallbackId id);
const RuntimeRoute& runtimeRoute(CUpti_CallbackId id);

} // namespace symscope::agent
