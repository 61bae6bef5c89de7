import { app, Menu, type MenuItemConstructorOptions } from 'electron';
import type { MenuEntry } from '../api/index.ts';

const SEPARATOR: MenuItemConstructorOptions = { type: 'separator' };

/** The native menu for the renderer's commands. */
export function buildMenu(entries: MenuEntry[], onCommand: (command: string) => void): Menu {
  function itemsOf(menu: MenuEntry['menu']): MenuItemConstructorOptions[] {
    const own = entries.filter((entry) => entry.menu === menu);
    return own.flatMap(({ command, label, group, shortcut, enabled, checked }, index) => {
      const item: MenuItemConstructorOptions = {
        id: command,
        label,
        enabled,
        ...(checked !== undefined && { type: 'checkbox', checked }),
        // Shown only: the renderer handles the keys, as it must in a browser.
        accelerator: shortcut,
        registerAccelerator: false,
        click: () => onCommand(command),
      };
      return index > 0 && own[index - 1]?.group !== group ? [SEPARATOR, item] : [item];
    });
  }

  return Menu.buildFromTemplate([
    { label: '&File', submenu: [...itemsOf('File'), SEPARATOR, { role: 'quit' }] },
    {
      label: '&Edit',
      submenu: [{ role: 'undo' }, { role: 'redo' }, SEPARATOR, { role: 'cut' }, { role: 'copy' }, { role: 'paste' }],
    },
    {
      label: '&View',
      submenu: [
        ...itemsOf('View'),
        SEPARATOR,
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { role: 'resetZoom' },
        { role: 'togglefullscreen' },
      ],
    },
    { label: '&Go', submenu: itemsOf('Go') },
    { label: '&Run', submenu: itemsOf('Run') },
    { label: '&Help', submenu: [{ label: 'About Symscope', click: () => app.showAboutPanel() }] },
  ]);
}
