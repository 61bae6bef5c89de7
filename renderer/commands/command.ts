import type { MenuEntry } from '../../electron/api/index.ts';

export interface Command extends Pick<MenuEntry, 'label' | 'menu' | 'group' | 'shortcut'> {
  enabled?: () => boolean;
  checked?: () => boolean;
  run: () => unknown;
}
