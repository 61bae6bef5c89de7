// The comparison with the other capture. It may take long, so it is kept while other tabs are shown.
import { create } from 'zustand';
import type { Comparison, Tolerance, ValueDifference } from '../../electron/api/index.ts';
import { callApp, callDesktop, messageOf } from '../host/client.ts';
import { dismissMessage } from '../state/messages.ts';
import { select, selectElementOf, selectLaunch } from '../state/selection.ts';

type Outcome = { comparison: Comparison } | { error: string } | 'running' | 'cancelled';

interface Store {
  tolerance: Tolerance;
  /** The documents and tolerance that the outcome is for. */
  key: string;
  outcome: Outcome;
  shown: ValueDifference | null;
}

export const useComparison = create<Store>(() => ({ tolerance: {}, key: '', outcome: 'running', shown: null }));
let lastComparison = 0;

export async function compareWith(path: string | null): Promise<void> {
  dismissMessage();
  await callApp('compareWith', { path });
  select({ mainPanel: 'compare' });
}

export async function pickAndCompare(): Promise<void> {
  const path = await callDesktop('pickPath', { purpose: 'document' });
  if (path) await compareWith(path);
}

export function showDifference(shown: ValueDifference): void {
  useComparison.setState({ shown });
  if (shown.launch) selectLaunch(shown.launch.a);
  selectElementOf(shown.holder.a, shown.row);
}

export async function compare(document: number, key: string): Promise<void> {
  const { tolerance } = useComparison.getState();
  const run = ++lastComparison;
  useComparison.setState({ key, outcome: 'running', shown: null });
  const outcome: Outcome = await callApp('compare', { document, tolerance }).then(
    (comparison) => (comparison ? { comparison } : 'cancelled'),
    (error: unknown) => ({ error: messageOf(error) }),
  );
  if (run === lastComparison) useComparison.setState({ outcome });
}
