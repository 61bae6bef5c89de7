// symscope-synthetic: made-up load for the recorder. No GPU is involved, and its captures say so.
//
// Launch N sets `counter` to N. With --change-bytes it also rewrites that much of `grid`, going round it, with words
// of gridWord(N, index).
//
//   --launches N  --pace LAUNCHES_A_SECOND  --grid-bytes N  --change-bytes N  --exit N
//   --commands N  print that many commands from the recorder before ending
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "addon/recorder/protocol.h"
#include "arguments.h"
#include "producer.h"

namespace symscope::test {
namespace {

constexpr std::uint64_t kCounterAddress = 0x7000'0000'0000;
constexpr std::uint64_t kGridAddress = 0x7100'0000'0000;
constexpr std::size_t kTimingsAtOnce = 256;

// Floats between 1 and 2 with noisy mantissas, which compress about as badly as a simulation's.
std::uint64_t gridWord(std::uint64_t launch, std::uint64_t index) {
  const std::uint64_t noise = (launch * 0x9E3779B97F4A7C15ULL + index) * 0xD6E8FEB86659FD93ULL;
  return ((noise ^ (noise >> 29)) & 0x007FFFFF007FFFFFULL) | 0x3F8000003F800000ULL;
}

// Fills each '#' with the next value.
std::string fill(std::string text, std::initializer_list<std::uint64_t> values) {
  for (const std::uint64_t value : values) {
    text.replace(text.find('#'), 1, std::to_string(value));
  }
  return text;
}

class Program {
public:
  explicit Program(std::uint64_t gridBytes) : gridUnits_(gridBytes / wire::kUnitBytes) {
    const std::uint32_t process = producer_.newEntityId();
    const std::uint32_t module = producer_.newEntityId();
    producer_.writeEntity(fill(
        R"({"t":"process","id":#,"pid":#,"parentPid":#,"host":"synthetic",)"
        R"("executable":"symscope-synthetic","command":["symscope-synthetic"],)"
        R"("driverVersion":0,"hostNs":#,"unixMs":0})",
        {process, static_cast<std::uint64_t>(getpid()), static_cast<std::uint64_t>(getppid()), recorder::nowNs()}));
    producer_.writeEntity(fill(R"({"t":"context","id":#,"process":#,"device":0,"deviceName":"Synthetic device",)"
                               R"("sm":90,"smCount":1,"maxThreadsPerSm":2048,"maxBlocksPerSm":32,)"
                               R"("registersPerSm":65536,"sharedBytesPerSm":65536,"reservedSharedBytesPerBlock":0,)"
                               R"("pageableAccess":false})",
                               {context_, process}));
    producer_.writeEntity(fill(R"({"t":"stream","id":#,"context":#,"kind":"legacy","number":1})", {stream_, context_}));
    producer_.writeEntity(fill(R"({"t":"module","id":#,"context":#,"sm":90,"sizeBytes":0,"symbols":[)"
                               R"({"id":#,"name":"counter","space":"global","sizeBytes":8,"hidden":false},)"
                               R"({"id":#,"name":"grid","space":"global","sizeBytes":#,"hidden":false}]})",
                               {module, context_, counter_, grid_, gridBytes}));
    addRegion(counter_, kCounterAddress, "0x700000000000", 8);
    addRegion(grid_, kGridAddress, "0x710000000000", gridBytes);
    producer_.writeEntity(fill(R"({"t":"set","id":#,"regions":[#,#]})", {set_, counter_, grid_}));
    producer_.writeEntity(fill(R"({"t":"kernel","id":#,"context":#,"module":#,"name":"_Z9syntheticm","registers":16,)"
                               R"("staticSharedBytes":0,"localBytes":0,"parameters":[[0,8]]})",
                               {kernel_, context_, module}));
  }

  void launch(std::uint64_t number, std::uint64_t changeBytes) {
    const std::uint64_t now = recorder::nowNs();
    const wire::Op op{.id = number,
                      .hostNs = now,
                      .relatedOp = number - 1,
                      .kind = wire::OpKind::Launch,
                      .flags = wire::op_flag::kSnapshotAfter | (number == 1 ? wire::op_flag::kSnapshotBefore : 0),
                      .context = context_,
                      .stream = stream_,
                      .thread = 1,
                      .subject = kernel_,
                      .set = set_,
                      .detail = {1, 1, 1, 32, 1, 1}};
    producer_.writeRecord(wire::RecordType::Op, std::as_bytes(std::span(&op, 1)), std::as_bytes(std::span(&number, 1)));
    if (number == 1) {
      mark(wire::snapshotTag(number, wire::Side::Before), now);
    }
    const wire::Unit counter{number, 0};
    producer_.writeChanges(context_, counter_, 0, {&counter, 1});
    changeGrid(number, changeBytes / wire::kUnitBytes);
    mark(wire::snapshotTag(number, wire::Side::After), now);
    timings_.push_back({number, now, 200 + gridWord(number, 0) % 100});
    if (timings_.size() == kTimingsAtOnce) {
      flushTimings();
    }
  }

  void flushTimings() {
    producer_.writeRecord(wire::RecordType::Timings, std::as_bytes(std::span(timings_)));
    timings_.clear();
  }

  void printCommand() {
    if (auto message = wire::receiveMessage(producer_.socket())) {
      std::ranges::replace(message->body, '\0', ';');
      std::cout << "command " << message->body << '\n';
    }
  }

private:
  void addRegion(std::uint32_t id, std::uint64_t address, const std::string& addressText, std::uint64_t sizeBytes) {
    producer_.writeEntity(
        fill(R"({"t":"region","id":#,"context":#,"address":")" + addressText + R"(","sizeBytes":#,"kind":"symbol"})",
             {id, context_, sizeBytes}));
    producer_.write(wire::RecordType::Region, wire::Region{id, context_, address, sizeBytes});
  }

  void changeGrid(std::uint64_t launch, std::uint64_t units) {
    while (units > 0) {
      piece_.resize(std::min({units, wire::kPieceUnits - gridCursor_ % wire::kPieceUnits, gridUnits_ - gridCursor_}));
      for (std::size_t index = 0; index < piece_.size(); ++index) {
        const std::uint64_t word = 2 * (gridCursor_ + index);
        piece_[index] = {gridWord(launch, word), gridWord(launch, word + 1)};
      }
      producer_.writeChanges(context_, grid_, gridCursor_, piece_);
      gridCursor_ = (gridCursor_ + piece_.size()) % gridUnits_;
      units -= piece_.size();
    }
  }

  void mark(std::uint64_t tag, std::uint64_t nowNs) {
    producer_.writeMark(context_, {.tag = tag,
                                   .startPosition = producer_.devicePosition(context_),
                                   .startNs = nowNs,
                                   .endNs = nowNs + 100,
                                   .blockCount = 1});
  }

  Producer producer_{recorderSocket()};
  std::uint32_t context_ = producer_.newEntityId();
  std::uint32_t stream_ = producer_.newEntityId();
  std::uint32_t counter_ = producer_.newEntityId();
  std::uint32_t grid_ = producer_.newEntityId();
  std::uint32_t set_ = producer_.newEntityId();
  std::uint32_t kernel_ = producer_.newEntityId();
  std::uint64_t gridUnits_;
  std::uint64_t gridCursor_ = 0;
  std::vector<wire::Unit> piece_;
  std::vector<wire::Timing> timings_;
};

int run(const Arguments& arguments) {
  const auto launches = static_cast<std::uint64_t>(arguments.number("launches", 1000));
  const auto changeBytes = static_cast<std::uint64_t>(arguments.number("change-bytes", 0));
  const auto gridBytes = static_cast<std::uint64_t>(arguments.number("grid-bytes", 4096));
  const double pace = arguments.number("pace", 0);
  recorder::require(gridBytes > 0 && gridBytes % wire::kUnitBytes == 0, "--grid-bytes must be a multiple of 16");
  Program program(gridBytes);
  const auto started = std::chrono::steady_clock::now();
  for (std::uint64_t number = 1; number <= launches; ++number) {
    if (pace > 0) {
      std::this_thread::sleep_until(started + std::chrono::duration<double>(static_cast<double>(number - 1) / pace));
    }
    program.launch(number, changeBytes);
  }
  program.flushTimings();
  for (int left = static_cast<int>(arguments.number("commands", 0)); left > 0; --left) {
    program.printCommand();
  }
  std::cout << "made " << launches << " synthetic launches\n";
  return static_cast<int>(arguments.number("exit", 0));
}

} // namespace
} // namespace symscope::test

int main(int count, char** words) {
  try {
    return symscope::test::run({{words, static_cast<std::size_t>(count)},
                                {"launches", "pace", "grid-bytes", "change-bytes", "exit", "commands"}});
  } catch (const std::exception& error) {
    std::cerr << "symscope-synthetic: " << error.what() << '\n';
    return 2;
  }
}
