import type { ReactNode } from 'react';
import type { EventRow, LaunchRow, LaunchStatus } from '../../electron/api/index.ts';
import { formatDuration } from '../ui/format.ts';

export const STATUS_LABELS: Partial<Record<LaunchStatus, string>> = {
  failed: 'failed',
  faulted: 'faulted',
  suspect: 'may have faulted',
  notRun: 'not run',
  damaged: 'damaged',
};

export function StatusBadge({ status }: { status: LaunchStatus }): ReactNode {
  const label = STATUS_LABELS[status];
  return label && <span className={`badge ${status === 'notRun' ? '' : 'error'}`}>{label}</span>;
}

export function durationText({ durationNs, durationEstimated }: LaunchRow): string {
  return durationNs === null ? '–' : `${durationEstimated ? '≈' : ''}${formatDuration(durationNs)}`;
}

export function isTrouble({ failed, kind }: EventRow): boolean {
  return failed || kind === 'failure' || kind === 'gap';
}
