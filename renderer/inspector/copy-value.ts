import { ask } from '../state/app.ts';
import { showMessage } from '../state/messages.ts';
import { momentOf, useSelection } from '../state/selection.ts';
import { formatCount, plural } from '../ui/format.ts';
import { sidesAt } from './sides.tsx';
import { rowText } from './ValueTable.tsx';

const MOST_ROWS = 10_000;

/** Puts the table on the clipboard, with tabs between its cells. */
export async function copyValue(): Promise<void> {
  const selection = useSelection.getState();
  const { subject } = selection;
  if (!subject) return;
  const at = momentOf(selection);
  const { title, changedRows } = await ask('value', { subject, at });
  const changedOnly = selection.changedOnly && at !== undefined && changedRows !== null;
  const { total, rows } = await ask('valueRows', { subject, at, changedOnly, offset: 0, count: MOST_ROWS });
  const sides = sidesAt(at);
  const heading = ['element', ...(at ? sides : ['value'])].join('\t');
  await navigator.clipboard.writeText([heading, ...rows.map((row) => rowText(row, title, sides))].join('\n'));
  if (total > rows.length)
    showMessage(
      'warning',
      `Copied the first ${formatCount(rows.length)} of ${formatCount(total)} rows. Export gives all of them.`,
    );
  else showMessage('info', `Copied ${plural(total, 'row')}.`);
}
