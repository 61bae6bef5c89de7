// Which snapshots fit beside resident kernels. The sizes are an H100's, but for the number of SMs.
#include "tables_fixture.h"

namespace symscope::agent {
namespace {

constexpr Sms kSms{100, 32, 64, 65536, 228 << 10, 1024};
constexpr LaunchSize kOneThread{1, 1, 16};
constexpr LaunchSize kOneWideBlock{1, 256, 16};
constexpr SnapshotFit kOrdinary = SnapshotFit::Ordinary;
constexpr SnapshotFit kLean = SnapshotFit::Lean;
constexpr SnapshotFit kLittleShared = SnapshotFit::LittleShared;

SnapshotFit fitOf(const LaunchSize& size, std::initializer_list<LaunchSize> residents) {
  SmLoad load;
  for (const LaunchSize& resident : residents) {
    load = load.both(resident.loadOn(kSms));
  }
  return size.fitBeside(load, kSms);
}

} // namespace

TEST_CASE("snapshots are lean beside a kernel that leaves few warps or registers, or little shared memory") {
  CHECK(fitOf(kOneThread, {{799, 256, 32}}) == kLean);
  CHECK(fitOf(kOneThread, {{100, 1024, 45}}) == kLean);
  CHECK(fitOf(kOneThread, {{100, 128, 32, 200'000}}) == kLean);
  CHECK(fitOf(kOneThread, {{100, 1024, 32}}) == kOrdinary);
  // Where this fits, an ordinary snapshot does.
  CHECK(fitOf({1, 384, 64}, {{100, 128, 32, 200'000}}) == kOrdinary);
}

TEST_CASE("a kernel that leaves an SM empty, or no room at all, changes nothing") {
  for (const LaunchSize size : {LaunchSize{99, 1024, 64}, {800, 256, 32}, {50'000, 256, 32}, {100, 384, 168}}) {
    CHECK(fitOf(kOneWideBlock, {size}) == kOrdinary);
  }
  CHECK(kOneThread.fitBeside(kOneThread.loadOn({}), {}) == kOrdinary);
}

TEST_CASE("kernels that fill the SMs only together count together") {
  CHECK(fitOf(kOneThread, {{400, 256, 32}}) == kOrdinary);
  CHECK(fitOf(kOneThread, {{400, 256, 32}, {399, 256, 32}}) == kLean);
  CHECK(fitOf(kOneThread, {{50, 1024, 48}, {50, 128, 32, 200'000}}) == kLean);
}

TEST_CASE("snapshots ask for little shared memory only where both kernels need little") {
  CHECK(fitOf(kOneWideBlock, {{100, 1024, 32}}) == kLittleShared);
  CHECK(fitOf({}, {{100, 1024, 32}}) == kLittleShared);
  CHECK(fitOf({1, 1, 16, 0, 0}, {{100, 32, 32, 0, 0}}) == kLittleShared);
  CHECK(fitOf(kOneThread, {{100, 1024, 32}}) != kLittleShared);
  CHECK(fitOf(kOneWideBlock, {{100, 1024, 32, 40'000}}) != kLittleShared);
  CHECK(fitOf(kOneWideBlock, {{100, 1024, 32, 0, 100}}) != kLittleShared);
  CHECK(fitOf(kOneWideBlock, {{100, 128, 32, 200'000}, {1, 256, 32}}) != kLittleShared);
}

TEST_CASE("in a graph, a small kernel has lean snapshots whatever runs beside it") {
  CHECK(kOneThread.fitInGraph({}, kSms) == kLean);
  CHECK(LaunchSize{5000, 32, 16}.fitInGraph({}, kSms) == kOrdinary);
  CHECK(kOneWideBlock.fitInGraph({}, kSms) == kOrdinary);
  CHECK(kOneWideBlock.fitInGraph(LaunchSize{799, 256, 32}.loadOn(kSms), kSms) == kLittleShared);
}

TEST_CASE_FIXTURE(TablesFixture, "a stream's kernels load the SMs in turn, until they are seen to finish") {
  QueuedWork& queued = context.queued;
  const Stream first = newStream();
  const Stream second = newStream();
  const auto launch = [&](const Stream& stream, std::uint64_t blocks) {
    const WorkSerial serial = queued.note(stream, Needs::Sm);
    queued.noteLoad(stream.id, LaunchSize{blocks, 256, 32}.loadOn(kSms));
    return serial;
  };
  launch(first, 60);
  const WorkSerial last = launch(first, 30);
  launch(first, 50'000);
  launch(second, 40);
  CHECK(queued.loadBesides(StreamId::None).blocks == 100);
  CHECK(queued.loadBesides(second.id).blocks == 60);
  queued.noteDone(first.id, last);
  CHECK(queued.loadBesides(second.id).blocks == 0);
}

} // namespace symscope::agent
