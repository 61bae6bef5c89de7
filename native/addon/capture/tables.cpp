#include "addon/capture/tables.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <set>

namespace symscope::capture {
namespace {

template <typename Row, typename Field>
void appendColumn(Bytes& target, const std::vector<Row>& rows, Field field) {
  using Value = std::remove_cvref_t<std::invoke_result_t<Field&, const Row&>>;
  std::size_t at = target.size();
  target.resize(at + rows.size() * sizeof(Value));
  for (const Row& row : rows) {
    const Value value = std::invoke(field, row);
    std::memcpy(&target[at], &value, sizeof value);
    at += sizeof value;
  }
}

// Indexes and times rise steadily, so their differences compress far better than they do.
template <typename Row, typename Field>
void appendDeltas(Bytes& target, const std::vector<Row>& rows, Field field) {
  std::uint64_t previous = 0;
  appendColumn(target, rows, [&](const Row& row) {
    const std::uint64_t value = std::invoke(field, row);
    return value - std::exchange(previous, value);
  });
}

template <typename Row>
void appendOpRange(Bytes& summary, const std::vector<Row>& rows) {
  const auto [least, greatest] = std::ranges::minmax(rows, {}, &Row::op);
  appendVarints(summary, {least.op, greatest.op - least.op});
}

} // namespace

std::uint64_t OpTable::add(std::uint32_t connection, const wire::Op& op, std::span<const std::byte> payload) {
  rows_.push_back({op, connection, static_cast<std::uint32_t>(payload.size())});
  append(payloads_, payload);
  launches_ += op.kind == wire::OpKind::Launch ? 1 : 0;
  return ++count_;
}

Block OpTable::take() {
  Block block{BlockType::Ops};
  std::uint64_t launches = 0;
  std::uint32_t kinds = 0;
  std::uint32_t flags = 0;
  std::set<std::uint32_t> writtenRegions;
  for (const Row& row : rows_) {
    launches += row.op.kind == wire::OpKind::Launch ? 1 : 0;
    kinds |= 1U << static_cast<std::uint32_t>(row.op.kind);
    flags |= row.op.flags;
    if ((row.op.flags & wire::op_flag::kWritesSubject) != 0) {
      writtenRegions.insert(row.op.subject);
    }
  }
  appendVarints(block.summary,
                {count_ - rows_.size() + 1, rows_.size(), launches_ - launches + 1, launches, kinds, flags});
  for (const std::uint32_t region : writtenRegions) {
    appendVarint(block.summary, region);
  }

  Bytes& out = block.payload;
  out.reserve(rows_.size() * sizeof(Row) + payloads_.size());
  appendDeltas(out, rows_, [](const Row& row) { return row.op.hostNs; });
  std::uint64_t index = count_ - rows_.size();
  appendColumn(out, rows_, [&index](const Row& row) {
    ++index;
    return row.op.relatedOp == 0 ? 0 : index - row.op.relatedOp;
  });
  appendColumn(out, rows_, [](const Row& row) { return row.op.kind; });
  appendColumn(out, rows_, &Row::connection);
  for (const auto field : {&wire::Op::flags, &wire::Op::context, &wire::Op::stream, &wire::Op::thread,
                           &wire::Op::subject, &wire::Op::site, &wire::Op::set}) {
    appendColumn(out, rows_, [field](const Row& row) { return row.op.*field; });
  }
  appendColumn(out, rows_, &Row::payloadBytes);
  appendColumn(out, rows_, [](const Row& row) { return std::to_array(row.op.detail); });
  append(out, payloads_);
  rows_.clear();
  payloads_.clear();
  return block;
}

Block TimingTable::take() {
  Block block{BlockType::Timings};
  appendVarint(block.summary, rows_.size());
  appendOpRange(block.summary, rows_);
  block.payload.reserve(rows_.size() * sizeof(wire::Timing));
  appendDeltas(block.payload, rows_, &wire::Timing::op);
  appendDeltas(block.payload, rows_, &wire::Timing::startNs);
  appendColumn(block.payload, rows_, &wire::Timing::durationNs);
  rows_.clear();
  return block;
}

Block StepTable::take() {
  Block block{BlockType::Steps};
  appendVarints(block.summary, {count_ - rows_.size() + 1, rows_.size()});
  appendOpRange(block.summary, rows_);
  std::set<std::uint32_t> contexts;
  for (const Step& step : rows_) {
    contexts.insert(step.context);
  }
  for (const std::uint32_t context : contexts) {
    appendVarint(block.summary, context);
  }

  Bytes& out = block.payload;
  out.reserve(rows_.size() * sizeof(Step));
  appendDeltas(out, rows_, &Step::op);
  appendDeltas(out, rows_, &Step::start);
  appendDeltas(out, rows_, &Step::gpuStartNs);
  appendColumn(out, rows_, [](const Step& step) { return step.gpuEndNs - step.gpuStartNs; });
  appendColumn(out, rows_, &Step::context);
  appendColumn(out, rows_, &Step::flags);
  rows_.clear();
  return block;
}

} // namespace symscope::capture
