import { contextBridge, ipcRenderer, webUtils } from 'electron';
import { EVENT_CHANNEL, type HostEvent, REQUEST_CHANNEL, type Transport } from '../api/transport.ts';

const transport: Transport = {
  request: (envelope) => ipcRenderer.invoke(REQUEST_CHANNEL, envelope),
  subscribe(listener) {
    const forward = (_sender: unknown, event: HostEvent): void => listener(event);
    ipcRenderer.on(EVENT_CHANNEL, forward);
    return () => void ipcRenderer.off(EVENT_CHANNEL, forward);
  },
  pathOfFile: (file) => webUtils.getPathForFile(file),
};

contextBridge.exposeInMainWorld('symscope', transport);
