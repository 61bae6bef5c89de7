// The host's thread. However long a query takes here, the window, its menus and its dialogs keep answering.
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { answer, failureOf, type Services } from '../host/gateway.ts';
import { Host } from '../host/host.ts';
import type { FromHost, HostStart, ToHost } from './host-messages.ts';

const post = (message: FromHost): void => parentPort?.postMessage(message);

const { paths, ...folders }: HostStart = workerData;
const host = await Host.create({ ...folders, overviewScript: join(import.meta.dirname, 'overview-worker.js') });
const services: Services = { app: host, document: (id) => host.document(id) };
const report = (error: unknown): void => host.report(failureOf(error).message);

// A thread ends at its first uncaught error, and would take a recording with it.
process.on('uncaughtException', report);
host.subscribe((event) => post({ type: 'event', event }));
post({ type: 'started', theme: host.settings.theme });
if (paths.length > 0) await host.openAll({ paths }).catch(report);

parentPort?.on('message', async (message: ToHost) => {
  if (message.type === 'request') {
    post({ type: 'reply', id: message.id, json: JSON.stringify(await answer(services, message.message)) });
  } else {
    await host.shutDown().catch(console.error);
    post({ type: 'shutDown' });
  }
});
