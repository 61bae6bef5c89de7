#include "addon/recorder/raw_stream.h"

#include <zstd.h>

#include "addon/capture/block_file.h"
#include "addon/recorder/protocol.h"

namespace symscope::recorder {

RawStreamWriter::RawStreamWriter(wire::Descriptor file, std::uint64_t originNs)
    : file_(std::move(file)), originNs_(originNs), context_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      output_(ZSTD_CStreamOutSize()) {
  if (!context_) {
    throw std::bad_alloc();
  }
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  compress(capture::bytesOf(RawStreamHeader{.originNs = originNs}), false);
}

void RawStreamWriter::write(ChunkType type, std::uint32_t connection, std::uint32_t context,
                            std::span<const std::byte> records) {
  const ChunkHeader header{type, connection, context, static_cast<std::uint32_t>(records.size()), nowNs() - originNs_};
  compress(capture::bytesOf(header), false);
  compress(records, false);
}

void RawStreamWriter::finish() { compress({}, true); }

void RawStreamWriter::compress(std::span<const std::byte> bytes, bool last) {
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  for (bool more = error_.empty(); more;) {
    ZSTD_outBuffer output{output_.data(), output_.size(), 0};
    const std::size_t left = ZSTD_compressStream2(context_.get(), &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
    try {
      if (ZSTD_isError(left) != 0) {
        throw std::runtime_error(ZSTD_getErrorName(left));
      }
      capture::writeAll(file_.get(), std::span(output_).first(output.pos));
    } catch (const std::exception& error) {
      error_ = error.what();
      return;
    }
    more = last ? left != 0 : input.pos < input.size;
  }
}

} // namespace symscope::recorder
