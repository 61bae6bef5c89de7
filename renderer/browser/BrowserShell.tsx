// What a page in a browser has in place of the desktop's menu bar and file dialogs.
import './browser.css';
import * as Dialog from '@radix-ui/react-dialog';
import { type ReactNode, useEffect } from 'react';
import { type BrowserTransport, useBrowserShell } from '../host/browser-transport.ts';
import { useLink } from '../host/link.ts';
import { showMessage } from '../state/messages.ts';
import { FileDialog } from './FileDialog.tsx';
import { isBrowsersOwn, MenuBar } from './MenuBar.tsx';

const LINK_TROUBLE = {
  lost: {
    title: 'Reconnecting…',
    text: 'The link to the server is down. A recording carries on there. If the ssh tunnel has ended, start it again.',
  },
  refused: {
    title: 'This page needs the server’s token',
    text: 'Open the whole address that “symscope serve” printed. Each start of the server makes a new one.',
  },
};

/** Modal, so that commands do not pile up and run when the link is back. */
function LinkTrouble(): ReactNode {
  const status = useLink((link) => link.status);
  if (status !== 'lost' && status !== 'refused') return null;
  return (
    <Dialog.Root open>
      <Dialog.Portal>
        <Dialog.Overlay className="dialog-overlay" />
        <Dialog.Content className="dialog" role="alertdialog">
          <Dialog.Title>{LINK_TROUBLE[status].title}</Dialog.Title>
          <Dialog.Description>{LINK_TROUBLE[status].text}</Dialog.Description>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

/** Keeps from the app the keys and drops that it should not act on in a browser. */
function screenEvents(): () => void {
  const listening = new AbortController();
  const first = { capture: true, signal: listening.signal };
  const screenKey = (event: KeyboardEvent): void => {
    const shortcut = `${event.ctrlKey || event.metaKey ? 'Ctrl+' : ''}${event.shiftKey ? 'Shift+' : ''}${event.key}`;
    if (isBrowsersOwn(shortcut) || useLink.getState().status !== 'connected') event.stopImmediatePropagation();
  };
  const screenDrag = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type !== 'drop') return;
    showMessage('error', `This page opens files that are on ${useLink.getState().host}. Choose File, then Open.`);
  };
  addEventListener('keydown', screenKey, first);
  addEventListener('dragover', screenDrag, first);
  addEventListener('drop', screenDrag, first);
  return () => listening.abort();
}

export function BrowserShell({ transport, children }: { transport: BrowserTransport; children: ReactNode }): ReactNode {
  const picking = useBrowserShell((shell) => shell.picking);
  useEffect(screenEvents, []);
  return (
    <div className="browser-shell">
      <MenuBar onCommand={(command) => transport.emit({ type: 'command', command })} />
      <div className="browser-app">{children}</div>
      {picking && <FileDialog picking={picking} transport={transport} />}
      <LinkTrouble />
    </div>
  );
}
