// Keeps the latest contents of each region, and turns new contents into blocks of changes.
//
// A track is one page's changes over some steps, stored as the XOR of old and new so that bytes that stayed are zero.
// Some tracks begin with a key frame, the whole page, so that a reader never has far to go back.
#pragma once

#include <functional>
#include <unordered_map>

#include "addon/capture/format.h"

namespace symscope::capture {

using BlockSink = std::function<void(Block)>;

class ChangeLog {
public:
  // False if the region is there already.
  bool addRegion(std::uint32_t region, std::uint64_t sizeBytes);
  void removeRegion(std::uint32_t region);

  // The bytes lie inside the region, which was added. Steps never go down.
  void write(std::uint32_t region, std::uint64_t offset, std::span<const std::byte> bytes, std::uint64_t step);

  void takeBlocks(const BlockSink& sink);
  // A key frame of every page that was ever written. Nothing may be pending.
  void takeKeyFrames(std::uint64_t step, const BlockSink& sink);

  [[nodiscard]] std::size_t pendingBytes() const { return pendingBytes_; }

private:
  struct Page {
    Bytes bytes;
    std::uint64_t batch = 0; // `track` is open only in this batch
    std::size_t track = 0;
    std::size_t tracksSinceKey = 0;
    std::size_t bytesSinceKey = 0;
  };
  struct Image {
    std::uint64_t sizeBytes = 0;
    std::unordered_map<std::uint64_t, Page> pages;
  };
  struct Track {
    std::uint32_t region = 0;
    std::uint64_t page = 0;
    std::uint64_t firstStep = 0;
    std::uint64_t lastStep = 0;
    bool keyed = false;
    Bytes key; // empty for zeros
    Bytes runs;
    Bytes data;

    [[nodiscard]] std::size_t sizeBytes() const;
  };

  Track& openTrack(Page& page, std::uint32_t region, std::uint64_t pageIndex, std::uint64_t step);
  static Block encode(std::span<const Track> tracks);

  std::unordered_map<std::uint32_t, Image> images_;
  std::vector<Track> tracks_;
  std::uint64_t batch_ = 1;
  std::size_t pendingBytes_ = 0;
};

} // namespace symscope::capture
