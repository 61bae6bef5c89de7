// Every command, once. Menus, shortcuts and buttons all come from this list.
import type { MenuEntry, Side, Theme } from '../../electron/api/index.ts';
import { callApp } from '../host/client.ts';
import { exportShown, openExample, pickAndOpen, runAgain } from '../state/actions.ts';
import { isRunning, useApp } from '../state/app.ts';
import { attempt } from '../state/messages.ts';
import { launchCount, stepChange, stepLaunch } from '../state/navigation.ts';
import { followLaunch, goBack, select, useSelection, type ValueView } from '../state/selection.ts';

export interface Command extends Pick<MenuEntry, 'label' | 'menu' | 'group' | 'shortcut'> {
  enabled?: () => boolean;
  checked?: () => boolean;
  run: () => unknown;
}

const app = useApp.getState;
const selection = useSelection.getState;
const running = (): boolean => isRunning(app());
const idle = (): boolean => !running();
const hasDocument = (): boolean => app().document !== null;
const hasLaunches = (): boolean => launchCount() > 0;
const hasSubject = (): boolean => selection().subject !== null;
const hasHistory = (): boolean => hasSubject() && app().document?.summary.kind === 'capture';

function focus(elementId: string): void {
  const element = document.getElementById(elementId);
  element?.focus();
  if (element instanceof HTMLInputElement) element.select();
}

function focusCommand(label: string, shortcut: string, elementId: string, enabled: () => boolean): Command {
  return { label, menu: 'Go', group: 'focus', shortcut, enabled, run: () => focus(elementId) };
}

function viewCommand(label: string, shortcut: string, view: ValueView): Command {
  return {
    label,
    menu: 'View',
    group: 'value',
    shortcut,
    enabled: hasSubject,
    run: () => select({ view, mainPanel: 'value' }),
  };
}

function exportCommand(side: Side, format: 'raw' | 'npy', shortcut?: string): Command {
  const label = `Export value ${side} as ${format === 'raw' ? 'raw bytes' : 'npy'}…`;
  return { label, menu: 'File', group: 'export', shortcut, enabled: hasSubject, run: () => exportShown(side, format) };
}

function themeCommand(label: string, theme: Theme): Command {
  const checked = (): boolean => app().settings.theme === theme;
  return { label, menu: 'View', group: 'theme', checked, run: () => callApp('setTheme', { theme }) };
}

function toggleFollow(): void {
  select({ follow: !selection().follow });
  followLaunch(app().document?.newestFinishedLaunch ?? 0);
}

const definitions = {
  open: {
    label: 'Open capture or binary…',
    menu: 'File',
    group: 'open',
    shortcut: 'Ctrl+O',
    enabled: idle,
    run: pickAndOpen,
  },
  openExample: { label: 'Open the example', menu: 'File', group: 'open', enabled: idle, run: openExample },
  close: {
    label: 'Close and go to the start screen',
    menu: 'File',
    group: 'open',
    shortcut: 'Ctrl+W',
    enabled: () => hasDocument() && idle(),
    run: () => callApp('close', {}),
  },
  exportAfterNpy: exportCommand('after', 'npy', 'Ctrl+E'),
  exportAfterRaw: exportCommand('after', 'raw'),
  exportBeforeNpy: exportCommand('before', 'npy', 'Ctrl+Shift+E'),
  exportBeforeRaw: exportCommand('before', 'raw'),

  runAgain: {
    label: 'Run again',
    menu: 'Run',
    group: 'run',
    shortcut: 'Ctrl+R',
    enabled: () => idle() && app().settings.recentRuns.length > 0,
    run: () => runAgain(),
  },
  stop: {
    label: 'Stop the program',
    menu: 'Run',
    group: 'run',
    shortcut: 'Shift+F5',
    enabled: running,
    run: () => callApp('stop', {}),
  },
  follow: {
    label: 'Follow the newest launch',
    menu: 'Run',
    group: 'watch',
    shortcut: 'Ctrl+L',
    enabled: () => app().document?.summary.state === 'growing',
    checked: () => selection().follow,
    run: toggleFollow,
  },

  previousLaunch: {
    label: 'Previous launch',
    menu: 'Go',
    group: 'launch',
    shortcut: 'Alt+Up',
    enabled: hasLaunches,
    run: () => stepLaunch('previous'),
  },
  nextLaunch: {
    label: 'Next launch',
    menu: 'Go',
    group: 'launch',
    shortcut: 'Alt+Down',
    enabled: hasLaunches,
    run: () => stepLaunch('next'),
  },
  previousChange: {
    label: 'Previous change',
    menu: 'Go',
    group: 'change',
    shortcut: 'Shift+F3',
    enabled: hasHistory,
    run: () => stepChange('previous'),
  },
  nextChange: {
    label: 'Next change',
    menu: 'Go',
    group: 'change',
    shortcut: 'F3',
    enabled: hasHistory,
    run: () => stepChange('next'),
  },
  back: {
    label: 'Back to the previous value',
    menu: 'Go',
    group: 'change',
    shortcut: 'Alt+Left',
    enabled: () => selection().trail.length > 0,
    run: goBack,
  },
  goToLaunch: focusCommand('Go to launch number', 'Ctrl+G', 'launch-number', hasLaunches),
  filterLaunches: focusCommand('Filter launches', 'Ctrl+F', 'launch-filter', hasLaunches),
  filterSymbols: focusCommand('Filter symbols', 'Ctrl+Shift+F', 'symbol-filter', hasDocument),
  editExpression: focusCommand(
    'Go to a field or slice',
    'Ctrl+I',
    'expression',
    () => hasSubject() && selection().mainPanel === 'value',
  ),

  table: viewCommand('Table', 'Ctrl+1', 'table'),
  hex: viewCommand('Hex', 'Ctrl+2', 'hex'),
  line: viewCommand('Line plot', 'Ctrl+3', 'line'),
  heat: viewCommand('Heat map', 'Ctrl+4', 'heat'),
  changedOnly: {
    label: 'Changed only',
    menu: 'View',
    group: 'options',
    shortcut: 'Ctrl+D',
    enabled: hasHistory,
    checked: () => selection().changedOnly,
    run: () => select({ changedOnly: !selection().changedOnly, view: 'table', mainPanel: 'value' }),
  },
  chooseType: {
    label: 'Choose type…',
    menu: 'View',
    group: 'options',
    shortcut: 'Ctrl+T',
    enabled: hasSubject,
    run: () => select({ dialog: 'type' }),
  },
  systemTheme: themeCommand('System theme', 'system'),
  lightTheme: themeCommand('Light theme', 'light'),
  darkTheme: themeCommand('Dark theme', 'dark'),
} satisfies Record<string, Command>;

export type CommandId = keyof typeof definitions;
export const commands: Record<CommandId, Command> = definitions;

export function isCommandId(id: string): id is CommandId {
  return Object.hasOwn(commands, id);
}

export function isEnabled(id: CommandId): boolean {
  return commands[id].enabled?.() ?? true;
}

export function runCommand(id: CommandId): void {
  if (isEnabled(id)) attempt(commands[id].run);
}

/** Calls back whenever a command may have become enabled or checked, or ceased to be. */
export function watchCommands(listener: () => void): () => void {
  const stops = [useApp.subscribe(listener), useSelection.subscribe(listener)];
  return () => {
    for (const stop of stops) stop();
  };
}
