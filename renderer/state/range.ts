// The selected part of the run. Some views count in launches and some in time, so it is kept both ways.
import type { TimeRange } from '../../electron/api/index.ts';
import { ask } from './app.ts';
import { attempt } from './messages.ts';
import { type LaunchRange, select, useSelection } from './selection.ts';

export function clearRange(): void {
  select({ range: null, timeRange: null });
}

export function selectTimeRange(timeRange: TimeRange): void {
  select({ timeRange });
  attempt(async () => {
    const span = await ask('launchSpan', { range: timeRange });
    if (useSelection.getState().timeRange !== timeRange) return;
    select({ range: span && { firstLaunch: span.firstLaunch, lastLaunch: span.lastLaunch } });
  });
}

export function selectLaunchRange(range: LaunchRange): void {
  select({ range });
  attempt(async () => {
    const span = await ask('launchSpan', { range });
    if (useSelection.getState().range !== range) return;
    select({ timeRange: span && { startNs: span.startNs, endNs: span.endNs } });
  });
}

/** Makes the selected launch one end of the range. */
export function markRangeEnd(end: keyof LaunchRange, all: LaunchRange): void {
  const { launch, range } = useSelection.getState();
  if (launch === null) return;
  const firstLaunch = range && range.firstLaunch <= launch ? range.firstLaunch : all.firstLaunch;
  const lastLaunch = range && range.lastLaunch >= launch ? range.lastLaunch : all.lastLaunch;
  selectLaunchRange({ firstLaunch, lastLaunch, [end]: launch });
}
