// The Run menu: what acts on a running program.
import type { ControlState } from '../../electron/api/index.ts';
import { callApp } from '../host/client.ts';
import { livePhase } from '../live/control.ts';
import { togglePin } from '../live/pins.ts';
import { attachAgain, runAgain } from '../state/actions.ts';
import { isRunning, useApp } from '../state/app.ts';
import { followLaunch, select, useSelection } from '../state/selection.ts';
import type { Command } from './command.ts';

const app = useApp.getState;
const selection = useSelection.getState;
const running = (): boolean => isRunning(app());
const idle = (): boolean => !running();
const isIn = (...phases: ControlState['phase'][]): boolean => phases.some((phase) => phase === livePhase(app()));
const isControlled = (): boolean => livePhase(app()) !== null && !isIn('detaching');

function toggleFollow(): void {
  select({ follow: !selection().follow });
  followLaunch(app().document?.newestFinishedLaunch ?? 0);
}

function canPin(): boolean {
  const kind = selection().subject?.kind;
  return app().document?.summary.kind === 'capture' && (kind === 'symbol' || kind === 'buffer');
}

export const runCommands = {
  pauseOrResume: {
    label: 'Pause or resume the program',
    menu: 'Run',
    group: 'control',
    shortcut: 'F8',
    enabled: () => isIn('running', 'stepping', 'pausing', 'paused'),
    run: () => callApp(isIn('pausing', 'paused') ? 'resume' : 'pause', {}),
  },
  step: {
    label: 'Step one launch',
    menu: 'Run',
    group: 'control',
    shortcut: 'F10',
    enabled: () => isIn('paused'),
    run: () => callApp('step', {}),
  },
  breaks: {
    label: 'Breaks…',
    menu: 'Run',
    group: 'control',
    shortcut: 'F9',
    enabled: isControlled,
    run: () => select({ dialog: 'breaks' }),
  },
  editValue: {
    label: 'Edit a value while paused…',
    menu: 'Run',
    group: 'control',
    shortcut: 'F2',
    enabled: () => isIn('paused'),
    run: () => select({ dialog: 'edit' }),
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
  pin: {
    label: 'Pin or unpin the value',
    menu: 'Run',
    group: 'watch',
    shortcut: 'Ctrl+P',
    enabled: canPin,
    run: togglePin,
  },
  detach: {
    label: 'Detach and leave the program running',
    menu: 'Run',
    group: 'end',
    shortcut: 'Ctrl+Shift+D',
    enabled: isControlled,
    run: () => callApp('detach', {}),
  },
  stop: {
    label: 'Stop the program',
    menu: 'Run',
    group: 'end',
    shortcut: 'Shift+F5',
    enabled: () => running() && Boolean(app().run?.settings),
    run: () => callApp('stop', {}),
  },
  attachAgain: {
    label: 'Attach again',
    menu: 'Run',
    group: 'again',
    enabled: () => app().run?.isLeftRunning === true,
    run: () => attachAgain(),
  },
  runAgain: {
    label: 'Run again',
    menu: 'Run',
    group: 'again',
    shortcut: 'Ctrl+R',
    enabled: () => idle() && app().run?.settings !== null && app().settings.recentRuns.length > 0,
    run: () => runAgain(),
  },
} satisfies Record<string, Command>;
