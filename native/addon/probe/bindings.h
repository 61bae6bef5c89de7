// What `symscope doctor` tries for real. Loading a broken driver may hang or crash, so it uses a process of its own.
#pragma once

#include <napi.h>

namespace symscope::probe {

void registerProbes(Napi::Env env, Napi::Object exports);

} // namespace symscope::probe
