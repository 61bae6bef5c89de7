// Electron's entry point: one window, joined by IPC to one host on a thread of its own.
import { join } from 'node:path';
import { app, type BrowserWindow, dialog, ipcMain, Menu, nativeTheme } from 'electron';
import { version } from '../../package.json';
import { EVENT_CHANNEL, type HostEvent, REQUEST_CHANNEL, type Reply } from '../api/index.ts';
import { configFolder } from '../core/platform/paths.ts';
import { answerIfDesktop, failureOf } from '../host/gateway.ts';
import { desktopServices } from './desktop-services.ts';
import { HostThread } from './host-thread.ts';
import { createWindow, isFromRenderer, loadRenderer, registerScheme } from './window.ts';

/** A renderer that dies sooner than this after loading would only do so again. */
const LEAST_RENDERER_LIFE_MS = 5000;

function pathsOnCommandLine(): string[] {
  const words = process.argv.slice(1).filter((word) => !word.startsWith('-'));
  // Outside a package, the first word names the app itself.
  return words.slice(process.defaultApp ? 1 : 0);
}

function connect(window: BrowserWindow, host: HostThread): void {
  function send(event: HostEvent): void {
    if (event.type === 'state') nativeTheme.themeSource = event.state.settings.theme;
    if (!window.isDestroyed() && !window.webContents.isCrashed()) window.webContents.send(EVENT_CHANNEL, event);
  }
  const desktop = desktopServices(window, (command) => send({ type: 'command', command }));
  host.onEvent = send;
  ipcMain.handle(REQUEST_CHANNEL, async (event, message: unknown): Promise<Reply | string> => {
    if (isFromRenderer(event, window)) return answerIfDesktop(desktop, message) ?? host.request(message);
    return { ok: false, kind: 'internal', message: 'The request did not come from Symscope’s window.' };
  });
}

/** The recording and the open file live in this process, so a new renderer carries on from the old one. */
function reloadAfterCrash(window: BrowserWindow): void {
  let reloadedAtMs = Number.NEGATIVE_INFINITY;
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason === 'clean-exit') return;
    if (performance.now() - reloadedAtMs < LEAST_RENDERER_LIFE_MS) {
      dialog.showErrorBox('Symscope’s window keeps failing', `Its process ended (${reason}). Start Symscope again.`);
      return;
    }
    reloadedAtMs = performance.now();
    window.webContents.reload();
  });
}

function quitAfterHost(host: HostThread): void {
  app.once('will-quit', (event) => {
    event.preventDefault();
    host
      .shutDown()
      .catch(console.error)
      .finally(() => app.exit());
  });
}

async function start(): Promise<void> {
  const host = new HostThread({
    configFolder: configFolder(),
    capturesFolder: join(app.getPath('documents'), 'Symscope'),
    paths: pathsOnCommandLine(),
  });
  nativeTheme.themeSource = await host.started;
  const window = createWindow(nativeTheme.shouldUseDarkColors);
  connect(window, host);
  reloadAfterCrash(window);
  quitAfterHost(host);
  await loadRenderer(window);
}

app.setName('Symscope');
app.setPath('userData', join(configFolder(), 'chromium'));
app.setAboutPanelOptions({ applicationName: 'Symscope', applicationVersion: version });
// The GPU is being measured, so the window keeps off it.
app.disableHardwareAcceleration();
Menu.setApplicationMenu(null);
registerScheme();
app
  .whenReady()
  .then(start)
  .catch((error: unknown) => {
    dialog.showErrorBox('Symscope could not start', failureOf(error).message);
    app.exit(1);
  });
