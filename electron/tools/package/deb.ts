/** Makes a .deb of electron-builder's unpacked app. Its own target for that downloads tools; dpkg-deb needs none. */
import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { announce, outputOf, run } from '../run.ts';
import { REQUIREMENTS } from '../setup/requirements.ts';

const INSTALLED = 'opt/Symscope';

export interface DebOptions {
  /** It is moved into the package. */
  unpacked: string;
  work: string;
  version: string;
  description: string;
  compressionLevel: string;
}

function controlText({ version, description }: DebOptions, sizeKiB: number): string {
  const glibc = outputOf('getconf', ['GNU_LIBC_VERSION'])?.trim().split(' ')[1];
  // On Ubuntu 24.04 the old name alone may bring in an imitation, with which Electron does not start.
  const window = REQUIREMENTS.window.map(({ debianPackage: it }) => (it === 'libasound2' ? `${it}t64 | ${it}` : it));
  const fields = {
    Package: 'symscope',
    Version: version,
    Architecture: 'amd64',
    Maintainer: process.env.DEBEMAIL ?? 'The Symscope project',
    'Installed-Size': sizeKiB,
    Depends: [`libc6 (>= ${glibc})`, 'libstdc++6', ...window].join(', '),
    Section: 'devel',
    Priority: 'optional',
    Description: `${description}\n A desktop app and the symscope command. Recording needs the NVIDIA driver; viewing does not.`,
  };
  return Object.entries(fields)
    .map(([field, value]) => `${field}: ${value}\n`)
    .join('');
}

/** Gives the package's path. */
export function writeDeb(options: DebOptions): string {
  announce('Packing the .deb');
  const root = join(options.work, 'deb');
  const app = join(root, INSTALLED);
  for (const folder of ['opt', 'usr/bin', 'DEBIAN']) mkdirSync(join(root, folder), { recursive: true });
  renameSync(options.unpacked, app);
  renameSync(join(app, 'share'), join(root, 'usr/share'));
  rmSync(join(app, 'install.sh'));
  symlinkSync(`/${INSTALLED}/symscope`, join(root, 'usr/bin/symscope'));
  mkdirSync(join(root, 'usr/share/doc/symscope'), { recursive: true });
  for (const notices of ['THIRD-PARTY-NOTICES.txt', 'LICENSE.electron.txt', 'LICENSES.chromium.html']) {
    symlinkSync(`/${INSTALLED}/${notices}`, join(root, 'usr/share/doc/symscope', notices));
  }
  const sizeKiB = Number.parseInt(outputOf('du', ['-sk', root]) ?? '0', 10);
  writeFileSync(join(root, 'DEBIAN/control'), controlText(options, sizeKiB));
  run('chmod', ['-R', 'u=rwX,go=rX', root]);
  // Where user namespaces are restricted, Chromium's sandbox needs its helper to be setuid root.
  chmodSync(join(app, 'chrome-sandbox'), 0o4755);

  const deb = join(options.work, `symscope_${options.version}_amd64.deb`);
  run('dpkg-deb', ['--root-owner-group', '-Zxz', `-z${options.compressionLevel}`, '--build', root, deb]);
  return deb;
}
