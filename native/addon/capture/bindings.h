#pragma once

#include <napi.h>

namespace symscope::capture {

// electron/core/capture/block-file.ts gives the types.
void registerCapture(Napi::Env env, Napi::Object exports);

} // namespace symscope::capture
