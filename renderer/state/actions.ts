// What the user can ask of the host.
import type { RunSettings, Side } from '../../electron/api/index.ts';
import { callApp, callDesktop } from '../host/client.ts';
import { formatBytes } from '../ui/format.ts';
import { ask, useApp } from './app.ts';
import { dismissMessage, showMessage } from './messages.ts';
import { momentOf, useSelection } from './selection.ts';

export async function openPath(path: string): Promise<void> {
  dismissMessage();
  await callApp('open', { path });
}

export async function pickAndOpen(): Promise<void> {
  const path = await callDesktop('pickPath', { purpose: 'document' });
  if (path) await openPath(path);
}

export async function openExample(): Promise<void> {
  dismissMessage();
  await callApp('openExample', {});
}

export async function runAgain(change: Partial<RunSettings> = {}): Promise<void> {
  const { run, settings } = useApp.getState();
  const last = run?.settings ?? settings.recentRuns[0];
  dismissMessage();
  if (last) await callApp('run', { ...last, ...change });
}

export async function exportShown(side: Side, format: 'raw' | 'npy'): Promise<void> {
  const selection = useSelection.getState();
  const { subject } = selection;
  const { document } = useApp.getState();
  if (!subject || !document) return;
  const at = momentOf(selection);
  const info = await ask('value', { subject, at });
  if (info[side].level === 'not captured')
    return showMessage('error', `There is nothing to export. ${info[side].reason}`);

  const when = at ? `-${side}-${'launch' in at ? at.launch : `op${at.op}`}` : '';
  const stem = info.title
    .replace(/[^\p{L}\p{N}_.]+/gu, '_')
    .replace(/_$/, '')
    .slice(0, 100);
  const outputPath = await callDesktop('pickSavePath', {
    suggestedName: `${stem}${when}.${format === 'raw' ? 'bin' : format}`,
  });
  if (!outputPath) return;
  const request = { document: document.id, subject, at, side, format, outputPath, overwrite: true };
  const { sizeBytes, notes } = await callApp('exportValue', request);
  showMessage('info', [`Wrote ${formatBytes(sizeBytes)} to ${outputPath}.`, ...notes].join(' '));
}
