import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, test } from 'node:test';
import { WebSocket } from 'ws';
import { FAULT_SCENES } from '../../support/fault-scenes.ts';
import { json, programsFolder, recordingsFolder, run, symscope } from '../kit.ts';
import { gpuRig } from '../rig.ts';

describe('faults', { concurrency: 3 }, () => {
  for (const { name, skip, stage } of FAULT_SCENES) test(name, { skip }, (t) => stage(gpuRig(t)));
});

test('doctor finds this machine fit, and names a hidden GPU', async (t) => {
  const diagnoses: { check: string; status: string; detail: string }[] = await json('doctor');
  const text = diagnoses.map(({ check, status, detail }) => `${check} ${status}: ${detail}`).join('\n');
  t.diagnostic(text);
  assert.doesNotMatch(text, /^\w+ error/m);
  assert.match(text, /^driver ok: .*CUDA 1\d\.\d+\ngpu ok: 0: .+\(sm_\d+\).*\ncupti ok: .*\/symscope\/lib\/libcupti/m);
  const hidden = await run([symscope, 'doctor'], { CUDA_VISIBLE_DEVICES: '' }, 20);
  assert.equal(hidden.status, 1, hidden.stdout + hidden.stderr);
  assert.match(hidden.stdout, /^error +GPU .*\n +Fix: CUDA_VISIBLE_DEVICES/m);
});

test('serve, from the bundle, gives its page and records a program', { timeout: 25_000 }, async (t) => {
  const server = spawn(symscope, ['serve', '--json', '--port', '0', '--captures', recordingsFolder], {
    env: { ...process.env, XDG_CONFIG_HOME: join(recordingsFolder, 'config') },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  t.after(() => void server.kill('SIGKILL'));
  const { port, token } = JSON.parse((await once(createInterface(server.stdout), 'line'))[0]);
  const origin = `http://127.0.0.1:${port}`;
  const script = /<script[^>]* src="\.(.+?)"/.exec(await (await fetch(origin)).text())?.[1];
  assert.match(await (await fetch(origin + script)).text(), /Run and record/);

  const socket = new WebSocket(`ws://127.0.0.1:${port}/socket?token=${token}`, { origin });
  t.after(() => socket.terminate());
  const messages = on(socket, 'message');
  await once(socket, 'open');
  const params = { program: join(programsFolder, 'coral'), arguments: '', folder: '', environment: '', buffers: false };
  socket.send(JSON.stringify({ type: 'request', id: '1', envelope: { scope: 'app', method: 'run', params } }));
  for await (const [data] of messages) {
    const { reply, event } = JSON.parse(String(data));
    assert.notEqual(reply?.ok, false, String(data));
    if (event?.state?.document?.summary.state !== 'complete' || event.state.run.status !== 'ended') continue;
    assert.equal(event.state.run.outcome, 'Exited with status 0', String(data));
    assert.equal((await json('show', event.state.document.summary.path, 'frame')).value, 100);
    break;
  }
  server.kill('SIGINT');
  assert.deepEqual(await once(server, 'exit'), [0, null]);
});
