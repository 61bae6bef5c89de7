#include "addon/capture/change_log.h"

#include <algorithm>
#include <tuple>

namespace symscope::capture {
namespace {

constexpr std::size_t kMaxTrackBytes = kTargetBlockBytes / 2;
// Stands for a track's bookkeeping, in memory and in the block's directory.
constexpr std::size_t kTrackOverheadBytes = 128;

// A key frame is due once it is cheap beside the changes since the last, or those lie in too many blocks.
bool keyFrameIsDue(std::size_t pageBytes, std::size_t tracksSinceKey, std::size_t bytesSinceKey) {
  return bytesSinceKey >= 4 * pageBytes || (tracksSinceKey >= 16 && 8 * bytesSinceKey >= pageBytes) ||
         tracksSinceKey >= 128;
}

} // namespace

std::size_t ChangeLog::Track::sizeBytes() const { return kTrackOverheadBytes + key.size() + runs.size() + data.size(); }

bool ChangeLog::addRegion(std::uint32_t region, std::uint64_t sizeBytes) {
  return images_.try_emplace(region, Image{sizeBytes}).second;
}

void ChangeLog::removeRegion(std::uint32_t region) { images_.erase(region); }

void ChangeLog::write(std::uint32_t region, std::uint64_t offset, std::span<const std::byte> bytes,
                      std::uint64_t step) {
  Image& image = images_.at(region);
  while (!bytes.empty()) {
    const std::uint64_t pageIndex = offset / kPageBytes;
    std::size_t start = offset % kPageBytes;
    auto fresh = bytes.first(std::min<std::size_t>(bytes.size(), kPageBytes - start));
    bytes = bytes.subspan(fresh.size());
    offset += fresh.size();

    Page& page = image.pages[pageIndex];
    page.bytes.resize(std::min(kPageBytes, image.sizeBytes - pageIndex * kPageBytes));
    for (; !fresh.empty() && fresh.front() == page.bytes[start]; ++start) {
      fresh = fresh.subspan(1);
    }
    while (!fresh.empty() && fresh.back() == page.bytes[start + fresh.size() - 1]) {
      fresh = fresh.first(fresh.size() - 1);
    }
    if (fresh.empty()) {
      continue;
    }

    Track& track = openTrack(page, region, pageIndex, step);
    const std::size_t sizeBefore = track.sizeBytes();
    appendVarints(track.runs, {step - std::exchange(track.lastStep, step), start, fresh.size()});
    append(track.data, fresh);
    const auto stored = std::span(track.data).last(fresh.size());
    const auto current = std::span(page.bytes).subspan(start, fresh.size());
    std::transform(fresh.begin(), fresh.end(), current.begin(), stored.begin(), std::bit_xor<>());
    std::copy(fresh.begin(), fresh.end(), current.begin());
    page.bytesSinceKey += track.sizeBytes() - sizeBefore;
    pendingBytes_ += track.sizeBytes() - sizeBefore;
  }
}

ChangeLog::Track& ChangeLog::openTrack(Page& page, std::uint32_t region, std::uint64_t pageIndex, std::uint64_t step) {
  if (page.batch == batch_ && tracks_[page.track].sizeBytes() < kMaxTrackBytes) {
    return tracks_[page.track];
  }
  Track& track = tracks_.emplace_back(Track{region, pageIndex, step, step});
  if (page.batch == 0) {
    track.keyed = true;
  } else if (keyFrameIsDue(page.bytes.size(), page.tracksSinceKey, page.bytesSinceKey)) {
    track.keyed = true;
    track.key = page.bytes;
    page.tracksSinceKey = 0;
    page.bytesSinceKey = 0;
  }
  page.batch = batch_;
  page.track = tracks_.size() - 1;
  ++page.tracksSinceKey;
  pendingBytes_ += track.sizeBytes();
  return track;
}

void ChangeLog::takeBlocks(const BlockSink& sink) {
  std::stable_sort(tracks_.begin(), tracks_.end(), [](const Track& left, const Track& right) {
    return std::tie(left.region, left.page) < std::tie(right.region, right.page);
  });
  for (std::span<const Track> rest = tracks_; !rest.empty();) {
    std::size_t count = 0;
    std::size_t sizeBytes = 0;
    while (count < rest.size() && (count == 0 || sizeBytes + rest[count].sizeBytes() <= kTargetBlockBytes)) {
      sizeBytes += rest[count++].sizeBytes();
    }
    sink(encode(rest.first(count)));
    rest = rest.subspan(count);
  }
  tracks_.clear();
  pendingBytes_ = 0;
  ++batch_;
}

void ChangeLog::takeKeyFrames(std::uint64_t step, const BlockSink& sink) {
  for (const auto& [region, image] : images_) {
    for (const auto& [pageIndex, page] : image.pages) {
      pendingBytes_ += tracks_.emplace_back(Track{region, pageIndex, step, step, true, page.bytes}).sizeBytes();
      if (pendingBytes_ >= kTargetBlockBytes) {
        takeBlocks(sink);
      }
    }
  }
  takeBlocks(sink);
}

Block ChangeLog::encode(std::span<const Track> tracks) {
  Block block{BlockType::Changes};
  std::size_t sizeBytes = 0;
  for (std::size_t first = 0, end = 0; first < tracks.size(); first = end) {
    const Track& head = tracks[first];
    std::uint64_t firstStep = head.firstStep;
    std::uint64_t lastStep = head.lastStep;
    std::uint64_t lastPage = head.page;
    for (; end < tracks.size() && tracks[end].region == head.region && tracks[end].page <= lastPage + 1; ++end) {
      firstStep = std::min(firstStep, tracks[end].firstStep);
      lastStep = std::max(lastStep, tracks[end].lastStep);
      lastPage = tracks[end].page;
      sizeBytes += tracks[end].sizeBytes();
    }
    appendVarints(block.summary, {head.region, head.page, lastPage - head.page, firstStep, lastStep - firstStep});
  }
  block.payload.reserve(sizeBytes);
  for (const Track& track : tracks) {
    appendVarints(block.payload, {track.region, track.page, track.firstStep, track.keyed ? track.key.size() + 1 : 0,
                                  track.runs.size(), track.data.size()});
    append(block.payload, track.key);
    append(block.payload, track.runs);
    append(block.payload, track.data);
  }
  return block;
}

} // namespace symscope::capture
