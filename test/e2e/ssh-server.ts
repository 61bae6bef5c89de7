// An sshd for the running test: on loopback, with keys and settings of its own, and able only to forward one port.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';

export const SSHD = '/usr/sbin/sshd';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function startUntil(program: string, args: string[], sign: RegExp) {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => void child.kill());
  const said: string[] = [];
  return new Promise<ChildProcess>((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => (sign.test(line) ? resolve(child) : said.push(line)));
    child.on('error', reject).on('close', () => reject(new Error(`${program} ended:\n${said.join('\n')}`)));
  });
}

/** Gives a function that runs `ssh` with the given words, and with every host name leading to this sshd. */
export async function startSshServer(forwardedPort: number) {
  // ssh's settings do not take every name of a folder.
  const folder = mkdtempSync(join(tmpdir(), 'symscope-ssh-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const file = (name: string, lines: string[]) => {
    writeFileSync(join(folder, name), `${lines.join('\n')}\n`);
    return join(folder, name);
  };
  for (const key of ['host', 'user']) execFileSync('ssh-keygen', ['-qN', '', '-t', 'ed25519', '-f', join(folder, key)]);
  const port = await freePort();
  const serverSettings = file('sshd_config', [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${folder}/host`,
    `AuthorizedKeysFile ${folder}/user.pub`,
    'AuthenticationMethods publickey',
    `PermitOpen 127.0.0.1:${forwardedPort}`,
    'AllowTcpForwarding local',
    'MaxSessions 0',
    'StrictModes no',
    'PidFile none',
  ]);
  const clientSettings = file('ssh_config', [
    'HostName 127.0.0.1',
    `Port ${port}`,
    `IdentityFile ${folder}/user`,
    'IdentitiesOnly yes',
    'IdentityAgent none',
    `UserKnownHostsFile ${file('known_hosts', [`[127.0.0.1]:${port} ${readFileSync(`${folder}/host.pub`, 'utf8')}`])}`,
    'BatchMode yes',
    'ExitOnForwardFailure yes',
  ]);
  // As root, sshd insists on the empty folder that its service would have made.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });
  await startUntil(SSHD, ['-De', '-f', serverSettings], /Server listening/);
  return (words: string[]) => startUntil('ssh', ['-v', '-F', clientSettings, ...words], /Entering interactive session/);
}
