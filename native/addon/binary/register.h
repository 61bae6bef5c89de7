#pragma once

#include <napi.h>

namespace symscope::addon {

/// Adds the functions that electron/core/binary/native.ts declares.
void registerBinary(Napi::Env env, Napi::Object exports);

} // namespace symscope::addon
