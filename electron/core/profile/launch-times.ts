import type { TimeRange } from '../../api/index.ts';
import type { CaptureView } from '../query/capture-view.ts';
import { type LaunchRange, requireLaunches } from '../query/launch-range.ts';
import type { OpTimes } from './op-times.ts';

/** From the start of the range's first launch on the GPU to the end of its last. */
export function timeRangeOf(view: CaptureView, times: OpTimes, range: LaunchRange): TimeRange {
  const { firstLaunch, lastLaunch } = requireLaunches(view, range);
  let [startNs, endNs] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let launch = firstLaunch; launch <= lastLaunch; launch++) {
    const row = view.run.ops.launchOps.get(launch) - times.firstOp;
    if (row < 0 || row >= times.count) continue;
    startNs = Math.min(startNs, times.startNs[row] as number);
    endNs = Math.max(endNs, (times.startNs[row] as number) + (times.durationNs[row] as number));
  }
  return { startNs, endNs };
}
