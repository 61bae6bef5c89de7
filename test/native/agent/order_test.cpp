// Streams, their queued work, events, captures, timings and the gate.
#include <future>

#include "agent/control/gate.h"
#include "agent/state/stream_captures.h"
#include "tables_fixture.h"

namespace symscope::agent {

TEST_CASE_FIXTURE(TablesFixture,
                  "a default stream is another in each context and thread, and a handle may be used again") {
  const auto add = [&](const StreamKey& key) { return tables.streams.add(key, {.context = &context}, 0).id; };
  auto* handle = handleOf<CUstream>(2);
  const StreamId first = add({handle, context.handle, 1});
  CHECK(add({handle, context.handle, 1}) == first);
  CHECK(add({handle, context.handle, 2}) != first);
  CHECK(add({handle, newContext().handle, 1}) != first);

  const Stream created = newStream();
  tables.streams.remove(created.handle);
  CHECK(add({created.handle}) != created.id);
}

TEST_CASE_FIXTURE(TablesFixture, "a wait does not cover a call that was still open when it began") {
  QueuedWork& queued = context.queued;
  const Stream stream = newStream();
  const WorkSerial early = queued.note(stream, Needs::NoSm);
  const WorkSerial open = queued.open(stream, Needs::Sm);
  queued.noteAllDone(queued.queuedThrough(StreamId::None));
  CHECK((queued.isDoneThrough(early) && !queued.isDoneThrough(open)));
  queued.close(stream.id, open);
  queued.noteDone(stream.id, queued.queuedThrough(stream.id));
  CHECK(queued.all().empty());
}

TEST_CASE_FIXTURE(TablesFixture,
                  "a snapshot is held up by any kernel, and by copies only where its stream waits for them") {
  QueuedWork& queued = context.queued;
  const Stream legacy = newStream(StreamKind::Legacy);
  const Stream blocking = newStream(StreamKind::Blocking);
  const Stream free = newStream();
  queued.note(blocking, Needs::NoSm);
  CHECK((queued.isClearFor(free) && !queued.isClearFor(blocking) && !queued.isClearFor(legacy)));
  queued.note(blocking, Needs::Sm);
  CHECK((!queued.isClearFor(free) && queued.needsSmBesides(free.id) && !queued.needsSmBesides(blocking.id)));
}

TEST_CASE_FIXTURE(TablesFixture, "a wait for an event names its record, or says that the record is not known") {
  Events& events = tables.events;
  auto* event = handleOf<CUevent>(1);
  CHECK_FALSE(events.waitFor(event));
  CHECK(Events(journal, true).waitFor(event).value_or(Op{}).kind == OpKind::SignalWait);
  const auto waitKind = [&] { return events.waitFor(event).value_or(Op{}).kind; };

  const Op record = events.record(event, context);
  CHECK(events.waitFor(event).value_or(Op{}).subject == record.subject);
  events.noteRecordedUnseen(event);
  CHECK(waitKind() == OpKind::SignalWait);
  events.record(event, context);
  CHECK(waitKind() == OpKind::EventWait);
  events.forgetRecord(event);
  CHECK_FALSE(events.waitFor(event));

  events.noteShared(event);
  events.record(event, context);
  CHECK(waitKind() == OpKind::SignalWait);
}

TEST_CASE("no capture is open once every number is accounted for, and as long as each call is seen") {
  StreamCaptures captures;
  const StreamKey stream{handleOf<CUstream>(1)};
  for (const std::uint64_t number : {1, 3, 3, 0}) {
    captures.noteEnded(stream, number);
  }
  captures.noteNewest(3);
  CHECK_FALSE(captures.areAllOver());
  captures.noteEnded(stream, 2);
  captures.noteNewest(3);
  CHECK(captures.areAllOver());

  captures.noteBegun(stream);
  CHECK_FALSE(captures.areAllOver());
  captures.noteEnded(stream, 9);
  CHECK(captures.areAllOver());
  captures.noteSubscription(false);
  CHECK_FALSE(captures.areAllOver());
}

TEST_CASE("a timing goes to the op of its call and kind, or to its node of a replay, and only once") {
  std::mutex lock;
  Timings timings(lock);
  timings.expect(1, OpId{10}, OpKind::Copy);
  timings.expectGraph(2, OpId{20}, 2, {std::make_shared<const NodeIndexes>(NodeIndexes{{7, 0}, {8, 3}})});
  const std::array<Activity, 6> activities{{{OpKind::Launch, 1},
                                            {OpKind::Copy, 1},
                                            {OpKind::Copy, 1},
                                            {OpKind::Launch, 2, 8},
                                            {OpKind::Launch, 2, 9},
                                            {OpKind::Launch, 2, 7}}};
  std::vector<std::uint64_t> ops;
  std::ranges::transform(timings.match(activities), std::back_inserter(ops), &wire::Timing::op);
  CHECK(ops == std::vector<std::uint64_t>{10, 23, 20});
}

TEST_CASE("a paused gate holds calls back until it is resumed, and knows which are open") {
  using namespace std::chrono_literals;
  Gate gate([] {});
  gate.enter(false);
  gate.pause();
  CHECK_FALSE(gate.waitForOpenCalls(1ms));
  gate.leave();
  CHECK(gate.waitForOpenCalls(1ms));

  std::future<bool> call = std::async(std::launch::async, [&] { return gate.enter(true); });
  CHECK(call.wait_for(50ms) == std::future_status::timeout);
  gate.resume();
  CHECK_FALSE(call.get());
  CHECK_FALSE(gate.waitForOpenCalls(1ms));
}

} // namespace symscope::agent
