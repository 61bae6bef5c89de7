#include "agent/gpu/endings.h"

#include "agent/gpu/activity.h"
#include "agent/gpu/graph_copies.h"
#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {
namespace {

constexpr std::chrono::seconds kFinalLimit{3};
constexpr std::chrono::seconds kCheckpointLimit{5};

} // namespace

Progress Endings::settle(Context& context, wire::CheckpointReason reason, std::chrono::milliseconds limit) {
  auto lock = recording_.lock();
  const WaitStart wait = work_.beginWait(context, StreamId::None);
  lock.unlock();
  const Progress progress = probe_.await(context, limit);
  if (progress != Progress::Done) {
    return progress;
  }
  lock.lock();
  // Without this the checkpoint would look unordered against the work that it waited for.
  work_.recordWait(wait, op_flag::kByAgent);
  if (!context.coverage.needsCheckpoint()) {
    return progress;
  }
  lock.unlock();
  if (!work_.mayRunAlone(context)) {
    return progress;
  }
  const ContextScope scope(context.handle);
  if (const std::optional<Stream> stream = streams_.own(context)) {
    work_.checkpoint(*stream, reason);
    return work_.awaitStream(*stream, kCheckpointLimit);
  }
  return progress;
}

void Endings::readBeforeFree(const RegionPtr& buffer) {
  Context& context = *buffer->context;
  auto lock = recording_.lock();
  const std::vector<RegionPtr> regions = context.coverage.takeLastReading(buffer);
  const WaitStart wait = work_.beginWait(context, StreamId::None);
  lock.unlock();
  if (regions.empty() || !work_.mayRunAlone(context) || probe_.await(context, kFinalLimit) != Progress::Done) {
    return;
  }
  const ContextScope scope(context.handle);
  if (const std::optional<Stream> stream = streams_.own(context)) {
    lock.lock();
    work_.recordWait(wait, op_flag::kByAgent);
    lock.unlock();
    work_.checkpoint(*stream, wire::CheckpointReason::BeforeFree, regions);
    work_.awaitStream(*stream, kCheckpointLimit);
  }
}

Progress Endings::takeFinalCheckpoint(Context& context) {
  standIns_.look(nullptr);
  return settle(context, wire::CheckpointReason::Final, kFinalLimit);
}

void Endings::unloadModules(const std::function<bool(const Module&)>& isUnloading) {
  auto lock = recording_.lock();
  const std::vector<LoadedModule> unloading = tables_.modules.where(isUnloading);
  lock.unlock();
  for (const auto& [context, module] : unloading) {
    if (!module->regions.empty()) {
      takeFinalCheckpoint(*context);
      retirement_.retireNow(module->regions, wire::DropReason::Freed, Retirement::kBlockingLimit);
    }
    const auto removing = recording_.lock();
    tables_.modules.remove(*context, module);
  }
}

void Endings::release(Context& context) {
  auto lock = recording_.lock();
  for (const RegionPtr& region : tables_.regions.all()) {
    if (region->context == &context && region->isWatched()) {
      context.coverage.remove(*region);
    }
  }
  lock.unlock();
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  probe_.destroyMarkers(context);
  streams_.destroyOwn(context);
  if (context.snapshotter) {
    context.snapshotter->releaseEverything(true);
  }
}

OpenEnding Endings::beginEnding(Context* context, bool isCertain) {
  if (context == nullptr) {
    return {};
  }
  OpenEnding ending{context, context->endLock.try_lock_for(kFinalLimit)};
  const Progress progress = takeFinalCheckpoint(*context);
  activity::flush(false);
  dropCopies(recording_, tables_.graphs, *context);
  ending.isReleased = isCertain && (progress == Progress::Done || progress == Progress::Faulted);
  if (ending.isReleased) {
    release(*context);
  }
  return ending;
}

void Endings::finishEnding(const OpenEnding& ending) {
  if (ending.hasEndLock) {
    ending.context->endLock.unlock();
  }
  if (ending.context != nullptr && ending.context->hasEnded) {
    contexts_.releaseEnded();
    activity::economiseOnContexts();
  } else if (ending.isReleased) {
    noteSurvived(*ending.context);
  }
}

// The call that was to end a released context has not, so its later values are labelled as not captured.
void Endings::noteSurvived(Context& context) {
  const auto lock = recording_.lock();
  for (const RegionPtr& region : tables_.regions.all()) {
    if (region->context == &context && region->isWatched()) {
      tables_.regions.remove(*region);
      recording_.journal().writeOp({.kind = OpKind::RegionDropped,
                                    .context = context.id,
                                    .subject = region->id,
                                    .detail = wire::RegionDroppedDetail{wire::DropReason::GivenBack}});
    }
  }
}

} // namespace symscope::agent
