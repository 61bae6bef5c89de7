// The Run menu: what acts on a running program.
import { callApp } from '../host/client.ts';
import { runAgain } from '../state/actions.ts';
import { isRunning, useApp } from '../state/app.ts';
import { followLaunch, select, useSelection } from '../state/selection.ts';
import type { Command } from './command.ts';

const app = useApp.getState;
const selection = useSelection.getState;
const running = (): boolean => isRunning(app());
const idle = (): boolean => !running();

function toggleFollow(): void {
  select({ follow: !selection().follow });
  followLaunch(app().document?.newestFinishedLaunch ?? 0);
}

export const runCommands = {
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
} satisfies Record<string, Command>;
