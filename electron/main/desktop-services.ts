import { type BrowserWindow, dialog, type OpenDialogOptions } from 'electron';
import type { DesktopApi, DesktopRequest } from '../api/index.ts';
import { nativeMenu } from './menu.ts';

const PICKERS: Record<DesktopRequest<'pickPath'>['purpose'], OpenDialogOptions> = {
  document: { title: 'Open a capture or a CUDA binary', properties: ['openFile'] },
  program: { title: 'Choose the program to run', properties: ['openFile'] },
  folder: { title: 'Choose the working folder', properties: ['openDirectory'] },
  data: { title: 'Choose a raw or npy file', properties: ['openFile'] },
};

export function desktopServices(window: BrowserWindow, onCommand: (command: string) => void): DesktopApi {
  const showMenu = nativeMenu(onCommand);
  return {
    async pickPath({ purpose }) {
      return (await dialog.showOpenDialog(window, PICKERS[purpose])).filePaths[0] ?? null;
    },
    async pickDocuments() {
      const picker: OpenDialogOptions = { ...PICKERS.document, properties: ['openFile', 'multiSelections'] };
      return (await dialog.showOpenDialog(window, picker)).filePaths;
    },
    async pickSavePath({ suggestedName }) {
      const { canceled, filePath } = await dialog.showSaveDialog(window, {
        defaultPath: suggestedName,
        properties: ['showOverwriteConfirmation'],
      });
      return canceled ? null : filePath;
    },
    async setMenu({ entries }) {
      showMenu(entries);
      return null;
    },
  };
}
