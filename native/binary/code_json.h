// The JSON form of a model. electron/core/binary/native.ts declares its shape.
#pragma once

#include "binary/code_model.h"
#include "binary/json_writer.h"

namespace symscope::binary {

struct Answer {
  std::string json;
  /// Initial values and banks, which the JSON names as `[offset, size]`.
  std::vector<std::uint8_t> bytes;
};

void writeSource(JsonWriter& json, const SourceLine& source);
/// The fields `sourceFile` and `symbols`, without initial values.
void writeDeclaredSymbols(JsonWriter& json, const CodeModel& model);
/// The field `kernels`, with only what their declarations say.
void writeDeclaredKernels(JsonWriter& json, const CodeModel& model);
/// All fields. Appends to `bytes`.
void writeCode(JsonWriter& json, const CodeModel& model, std::vector<std::uint8_t>& bytes);

} // namespace symscope::binary
