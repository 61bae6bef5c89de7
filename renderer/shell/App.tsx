import './shell.css';
import { CircleAlert, Info, X } from 'lucide-react';
import { type ReactNode, useEffect, useLayoutEffect, useState } from 'react';
import { transport } from '../host/client.ts';
import { StartScreen } from '../start/StartScreen.tsx';
import { openPath } from '../state/actions.ts';
import { DocumentContext, useApp } from '../state/app.ts';
import { attempt, dismissMessage, showMessage, useMessage } from '../state/messages.ts';
import { Button } from '../ui/Button.tsx';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';
import { useDark } from '../ui/use-dark.ts';
import { Workspace } from './Workspace.tsx';

/** Opens a file dropped anywhere on the window. True while one is held over it. */
function useFileDrop(): boolean {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const listen = (type: 'dragover' | 'dragleave' | 'drop', listener: (event: DragEvent) => void): void =>
      window.addEventListener(type, listener, { signal: listening.signal });
    listen('dragover', (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setOver(true);
    });
    listen('dragleave', (event) => event.relatedTarget === null && setOver(false));
    listen('drop', (event) => {
      setOver(false);
      const file = event.dataTransfer?.files[0];
      if (!file) return;
      event.preventDefault();
      const path = transport.pathOfFile(file);
      if (path) attempt(() => openPath(path));
      else showMessage('error', `${file.name} is not a file on this machine. Save it first, then open it.`);
    });
    return () => listening.abort();
  }, []);
  return over;
}

function Toast(): ReactNode {
  const message = useMessage((store) => store.message);
  if (!message) return null;
  const Icon = message.tone === 'error' ? CircleAlert : Info;
  return (
    <div className={`toast ${message.tone}`} role={message.tone === 'error' ? 'alert' : 'status'}>
      <Icon size={16} aria-hidden />
      <span>{message.text}</span>
      <Button icon={X} label="Dismiss" onClick={dismissMessage} />
    </div>
  );
}

export function App(): ReactNode {
  const connected = useApp((app) => app.connected);
  const open = useApp((app) => app.document);
  const dark = useDark();
  const dropping = useFileDrop();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  }, [dark]);

  return (
    <>
      <title>{open ? `${open.summary.title} – Symscope` : 'Symscope'}</title>
      <DocumentContext value={open}>
        <ErrorBoundary key={open?.id}>{open ? <Workspace /> : connected && <StartScreen />}</ErrorBoundary>
      </DocumentContext>
      {dropping && <div className="drop-target">Drop a capture or a CUDA binary to open it</div>}
      <Toast />
    </>
  );
}
