#pragma once

#include <napi.h>

namespace symscope::recorder {

// electron/core/record/native-recorder.ts gives the types.
void registerRecorder(Napi::Env env, Napi::Object exports);

} // namespace symscope::recorder
