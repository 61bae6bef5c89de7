// The search for the first launch where a condition holds.
import { create } from 'zustand';
import type { ConditionSearch } from '../../electron/api/index.ts';
import { callApp, messageOf } from '../host/client.ts';
import { useApp } from '../state/app.ts';
import { select, selectElementOf, selectOp } from '../state/selection.ts';

export type SearchOutcome = { error: string } | (ConditionSearch & { afterLaunch: number | undefined });

interface Search {
  condition: string;
  running: boolean;
  /** The document that the outcome is about. */
  document: number;
  outcome: SearchOutcome | null;
}

export const useSearch = create<Search>(() => ({ condition: '', running: false, document: 0, outcome: null }));
let lastSearch = 0;

export function showMatch({ match }: ConditionSearch): void {
  if (!match) return;
  selectOp(match);
  selectElementOf(match.holder, match.row);
  select({ mainPanel: 'value' });
}

export async function findFirst(condition: string, afterLaunch?: number): Promise<void> {
  const document = useApp.getState().document?.id;
  if (document === undefined) return;
  const search = ++lastSearch;
  select({ finding: true });
  useSearch.setState({ condition, document, running: true, outcome: null });
  const outcome = await callApp('findFirst', { document, condition, afterLaunch }).then(
    (found) => found && { ...found, afterLaunch },
    (error: unknown) => ({ error: messageOf(error) }),
  );
  if (search !== lastSearch) return;
  useSearch.setState({ running: false, outcome });
  if (outcome && 'match' in outcome && useApp.getState().document?.id === document) showMatch(outcome);
}
