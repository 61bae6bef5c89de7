import type { Subject, ValueInfo } from '../../electron/api/index.ts';
import { ask } from '../state/app.ts';
import { momentOf, useSelection } from '../state/selection.ts';

/** The selected element or, without one, the whole value on show. */
export async function selectedValue(): Promise<{ subject: Subject; info: ValueInfo } | null> {
  const selection = useSelection.getState();
  const { subject: whole, element: row } = selection;
  if (!whole) return null;
  const at = momentOf(selection);
  const element = row === null ? null : await ask('valueElement', { subject: whole, at, element: { row } });
  const subject = element?.subject ?? whole;
  return { subject, info: await ask('value', { subject, at }) };
}
