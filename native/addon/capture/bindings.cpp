#include "addon/capture/bindings.h"

#include <zstd.h>

#include <memory>
#include <span>

#include "addon/capture/block_file.h"

namespace symscope::capture {
namespace {

// (frame, target): whether the frame passed its checksum and filled the target exactly.
Napi::Value decompressBlock(const Napi::CallbackInfo& call) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const auto frame = call[0].As<Napi::Uint8Array>();
  auto target = call[1].As<Napi::Uint8Array>();
  if (!context) {
    throw Napi::Error::New(call.Env(), "Out of memory");
  }
  const std::size_t size =
      ZSTD_decompressDCtx(context.get(), target.Data(), target.ByteLength(), frame.Data(), frame.ByteLength());
  return Napi::Boolean::New(call.Env(), size == target.ByteLength());
}

// (payload): its frame.
Napi::Value compressBlock(const Napi::CallbackInfo& call) {
  const auto payload = call[0].As<Napi::Uint8Array>();
  try {
    const auto frame = compress(std::as_bytes(std::span(payload.Data(), payload.ByteLength())));
    return Napi::Buffer<std::byte>::Copy(call.Env(), frame.data(), frame.size());
  } catch (const std::exception& error) {
    throw Napi::Error::New(call.Env(), error.what());
  }
}

} // namespace

void registerCapture(Napi::Env env, Napi::Object exports) {
  exports.Set("compressBlock", Napi::Function::New<compressBlock>(env));
  exports.Set("decompressBlock", Napi::Function::New<decompressBlock>(env));
}

} // namespace symscope::capture
